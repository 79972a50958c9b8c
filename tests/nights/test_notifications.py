"""Notifications, as a webhook on loopback receives them."""

import json
import sys
import types

import pytest

from pipeline.nights.notifications import notify
from pipeline.runs.folders import folder_at
from tests.commands import SWEEP, assert_squares, contents, run, sweep
from tests.servers import http_server, tcp_server

SECRET = "hunter2"


@pytest.fixture
def hook(monkeypatch):
    hook = types.SimpleNamespace(messages=[], status=200)

    def answer(request):
        hook.messages.append(json.loads(request.body))
        return hook.status, {}, request.path.encode()

    with http_server(answer) as port:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("HOOK", f"json://me:{SECRET}@127.0.0.1:{port}/{SECRET}")
        yield hook


NOTIFY = 'notify = [\n  "${HOOK}",\n]\n'


def assert_secret_is_kept(night, folder):
    written = [content or b"" for content in contents(folder / "runs").values()]
    assert SECRET not in night.out + night.err and SECRET.encode() not in b"".join(written)


def test_only_a_failure_is_notified_with_its_job_cause_and_log(config, hook, tmp_path, no_reports):
    assert sweep("nightly", config(NOTIFY, good={})).status == 0
    assert hook.messages == []
    night = sweep("nightly", config(NOTIFY, good={}, bad={"source": "missing"}), "--json")
    [message] = hook.messages
    assert (night.status, message["type"]) == (1, "failure")
    assert f"bad: {tmp_path}/missing can't be read" in message["message"]
    assert f"Log: {night.json['log']}" in message["message"]
    assert_secret_is_kept(night, tmp_path)


@pytest.mark.parametrize(
    ("search", "good", "bad"),
    [
        ("numbers grade", "nums,target,answer\n2 3,6,2*3\n", "two three,6,2*3\n"),
        ("sudoku solve", "..23........34..\n11..............\n", "..23........34.\n"),
    ],
)
def test_a_job_that_reads_too_little_fails_notifies_and_deletes_nothing(
    config, hook, tmp_path, no_reports, search, good, bad
):
    source, folder = tmp_path / "input.csv", tmp_path / "runs/nights/j"
    path = config(f"keep = 1\n{NOTIFY}", j={"search": search, "sources": "input.csv"})
    source.write_text(good + bad)
    assert (sweep("nightly", path).status, hook.messages) == (0, [])
    last_good = (folder / "latest").resolve()
    kept = contents(last_good)
    for nights, text in enumerate([good + bad * 3] * 2 + [good.partition("2")[0] + bad * 3], 1):
        source.write_text(text)
        assert (sweep("nightly", path).status, len(hook.messages)) == (1, nights)
        assert ((folder / "latest").resolve(), contents(last_good)) == (last_good, kept)
    assert "can't be read" in hook.messages[0]["message"]


@pytest.mark.parametrize(
    ("search", "good", "spoilt"),
    [
        ("numbers label", '[{"nums": [2, 3], "target": 6}]', '[{"cards": [2, 3], "goal": 6}]'),
        ("sudoku solve", '["..23........34.."]', "<h1>Service unavailable</h1>"),
    ],
)
def test_so_does_one_that_would_skip_a_file_that_it_used_to_read(
    config, hook, tmp_path, no_reports, search, good, spoilt
):
    (inbox := tmp_path / "inbox").mkdir()
    path = config(f"keep = 1\n{NOTIFY}", j={"search": search, "sources": "inbox"})
    for files, status in [
        ({"a.json": good, "b.json": good, "notes.md": "Some words."}, 0),
        ({"c.json": good, "notes.md": "More words."}, 0),
        ({"a.json": spoilt}, 1),
        ({}, 1),
    ]:
        before = contents(tmp_path / "runs/nights/j")
        for name, text in files.items():
            (inbox / name).write_text(text)
        assert sweep("nightly", path).status == status
        assert (contents(tmp_path / "runs/nights/j") == before) == status
    assert ["a.json" in each["message"] for each in hook.messages] == [True, True]
    (inbox / "a.json").unlink()
    assert sweep("nightly", path).status == 0


def test_a_message_gives_errors_and_then_numbers_but_no_grid(config, hook, tmp_path, no_reports):
    job = {"search": "sudoku solve", "sources": "..23........34..", "expect": "multiple = 1"}
    path = config(NOTIFY, squares={}, sudoku=job)
    assert [sweep("nightly", path).status for _ in ("finished", "skipped")] == [1, 1]
    assert len(hook.messages) == 2
    for message in hook.messages:
        _, error, _, total, _, counts = message["message"].splitlines()
        assert error == "sudoku: expected 'multiple = 1', but found 0"
        assert total == "  total: 332,833,500"
        assert counts.startswith("  puzzles: 1; unique: 1;") and "23" not in counts


@pytest.mark.slow
def test_a_message_is_cut_to_what_its_service_accepts(monkeypatch):
    """Gotify stands for Discord and the rest: it has a limit, and can be on loopback."""
    import apprise

    bodies = []

    def answer(request):
        bodies.append(json.loads(request.body)["message"])
        return 200, {}, b"{}"

    with http_server(answer) as port:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        url = f"gotify://127.0.0.1:{port}/token"
        most = apprise.Apprise([url])[0].body_maxlen
        assert notify({1: url}, "failed", "Log: here. " + "x" * most, failed=True)
    assert [(body[:10], len(body)) for body in bodies] == [("Log: here.", most)]


def test_run_sends_nothing_so_it_needs_no_secret_and_no_apprise(config, monkeypatch):
    path = config('notify = ["${NOT_SET_ANYWHERE}", "json://127.0.0.1:1"]', j={})
    assert "NOT_SET_ANYWHERE is not set" in sweep("nightly", path, "--dry-run").err
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert sweep("run", path).status == 0
    assert "notify: Expected" in sweep("run", config("notify = 3", j={})).err


@pytest.mark.slow
def test_always_also_notifies_a_success(config, hook, no_reports):
    night = sweep("nightly", config(NOTIFY + 'notify-on = "always"', j={}), "--quiet")
    [message] = hook.messages
    assert (night.status, night.out, night.err, message["type"]) == (0, "", "", "success")
    assert "j: finished" in message["message"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("top", "cause"),
    [
        (NOTIFY + "kep = 1", "Unknown key 'kep'"),
        ("keep = 0\n" + NOTIFY, "keep: Expected"),
        (NOTIFY + 'out = "${NOT_SET_ANYWHERE}"', "NOT_SET_ANYWHERE is not set"),
        (NOTIFY + 'out = "config.toml/runs"', "can't be written"),
        ('notify = ["${NOT_SET_ANYWHERE}", "${HOOK}"]', "URL 1: the variable"),
    ],
)
def test_a_config_that_cannot_be_used_is_notified(config, hook, top, cause):
    assert sweep("nightly", config(top, j={}), "--dry-run").status == 2
    assert hook.messages == []
    assert sweep("nightly", config(top, j={})).status == 2
    [message] = hook.messages
    assert cause in message["message"]


def test_a_night_whose_config_is_not_toml_can_only_say_so_on_stderr(config, hook, tmp_path):
    night = sweep("nightly", config(NOTIFY + "keep = = 1", j={}), "--quiet")
    assert (night.status, hook.messages, list(contents(tmp_path))) == (2, [], ["config.toml"])
    assert "not TOML" in night.err and "line 4" in night.err


@pytest.mark.slow
def test_a_night_that_is_blocked_or_gains_nothing_is_notified(config, hook, tmp_path):
    with folder_at(tmp_path / "runs/nights/j").locked():
        assert sweep("nightly", config(NOTIFY, j={})).status == 3
    assert sweep("nightly", config(NOTIFY, j={}), "--max-time", 0).status == 3
    blocked, stalled = (each["message"] for each in hook.messages)
    assert "still running" in blocked and "j: it is unfinished, and made no progress" in stalled


@pytest.mark.slow
def test_a_refused_notification_is_logged_and_costs_no_result(config, hook, tmp_path, no_reports):
    hook.status = 500
    night = sweep("nightly", config(NOTIFY + 'notify-on = "always"', j={}), "--quiet")
    [log] = tmp_path.glob("runs/nights/_logs/*.log")
    assert night.status == 0 and json.loads(log.with_suffix(".json").read_text())["finished"]
    assert "URL 1 was not sent" in log.read_text() and "URL 1 was not sent" in night.err
    assert_squares(tmp_path / "runs/nights/j/latest")
    assert_secret_is_kept(night, tmp_path)


@pytest.mark.slow
def test_a_server_that_never_ends_its_answer_does_not_keep_the_process_alive(config):
    def trickle(connection, closing):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n")
        while not closing.wait(0.5):
            connection.sendall(b".")

    with tcp_server(trickle) as port:
        path = config(f'notify = "json://127.0.0.1:{port}"')
        night = run([*SWEEP, "nightly", path], no_proxy="*")
    assert night.status == 2 and "over 30 seconds" in night.err


@pytest.mark.parametrize(
    "text",
    [
        'notify = ["nothing://URL"]\n[jobs.j]\nsearch = "hanoi"',
        'notify = [["URL"]]\n[jobs.j]\nsearch = "hanoi"',
        'notify = ["URL${"]\n[jobs.j]\nsearch = "hanoi"',
        'notify = ["URL]',
        "notify = URL",
        'notify-on = "URL"\n[jobs.j]\nsearch = "hanoi"',
        '[jobs]\nnotify = ["URL"]',
        '[jobs.j]\nsearch = "hanoi"\nnotify = ["URL"]',
        '[jobs.j]\nsearch = "hanoi"\n[jobs.j.each]\nnotify = ["URL"]',
    ],
)
def test_no_error_in_a_config_repeats_a_url(tmp_path, caplog, text):
    (tmp_path / "config.toml").write_text(text.replace("URL", SECRET))
    refused = sweep("nightly", tmp_path / "config.toml", "--dry-run")
    assert refused.status == 2 and SECRET not in refused.err + caplog.text

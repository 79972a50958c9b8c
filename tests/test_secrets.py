"""A URL's password and query reach its server, and no file, message or page."""

import base64
import dataclasses
import json
import traceback
import types
import urllib.request

import pandas as pd
import pytest

import pipeline
from pipeline.engine.planning import RunOptions, make_plan
from pipeline.puzzles.sudoku import Solve
from pipeline.runs.spec import default_out
from pipeline.web import runs
from tests.commands import contents, sweep
from tests.searches import Squares
from tests.servers import http_server, ranged
from tests.serving import serving

SECRET = "hunter"
PUZZLE = b"..23........34..\n"
FAULTS = {
    "refused": lambda request, content: (403, {}, request.path.encode()),
    "missing": lambda request, content: (404, {}, b""),
    "broken": lambda request, content: (500, {}, b""),
    "cut": lambda request, content: (200, {"Content-Length": len(content)}, content[:5]),
    "garbled": lambda request, content: (200, {"Content-Length": "many"}, content),
    "redirected for ever": lambda request, content: (302, {"Location": request.path}, b""),
    "changed": lambda request, content: ranged(request, content.replace(b"23", b"32")),
}


@pytest.fixture
def site():
    """It wants both secrets. Its `fault` begins after `sound` more requests."""
    site = types.SimpleNamespace(content=PUZZLE * 9, version=2, fault=None, sound=0, requests=0)

    def answer(request):
        secret, site.requests = f"{SECRET}{site.version}", site.requests + 1
        login = "Basic " + base64.b64encode(f"ann:{secret}".encode()).decode()
        if (request.headers["Authorization"], request.path[-7:]) != (login, secret):
            return 401, {}, b""
        site.sound -= 1
        return (site.fault if site.fault and site.sound < 0 else ranged)(request, site.content)

    with http_server(answer) as port:
        site.name = f"http://127.0.0.1:{port}/input.txt"
        site.url = lambda: "http://ann:{0}@127.0.0.1:{1}/input.txt?token={0}".format(
            f"{SECRET}{site.version}", port
        )
        yield site


def assert_no_secret(folder, *shown):
    for name, content in contents(folder).items():
        if "part-" in name:  # It is compressed.
            content = pd.read_parquet(folder / name).to_csv().encode()
        assert SECRET not in name and SECRET.encode() not in (content or b""), name
    for each in shown:
        assert SECRET not in str(each)


def test_a_run_has_none_and_goes_on_with_another(site, out):
    solve = ["sudoku", "solve", "--out", out, "--shards", 2]
    shown = [sweep(*solve, site.url(), *flags) for flags in (["--dry-run"], ["--max-time", 0])]
    site.version = 3
    shown += [sweep(*solve, site.url(), *flags) for flags in ([], ["--json"])]
    for command in ("status", "show", "stats", "verify", "report"):
        shown.append(sweep(command, out))
    assert [each.status for each in shown] == [0, 3, *[0] * 7]
    assert set(pd.read_parquet(out / "puzzles")["source"]) == {site.name}
    assert_no_secret(out, *shown, Solve(sources=site.url()), pipeline.open_run(out).options)


@pytest.mark.slow
@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_nor_has_a_run_whose_server_fails_at_any_request(site, tmp_path, cluster, fault):
    def solve(name):
        options = {"shards": 2, "client": cluster.client()}
        try:
            pipeline.run(Solve(sources=site.url()), tmp_path / name, **options)
        except (pipeline.InputError, pipeline.SweepError):
            return traceback.format_exc()

    assert solve("sound") is None
    site.fault, errors = fault, []
    for sound in range(0, site.requests, 2):
        site.sound = sound
        errors.append(solve(str(sound)))
    assert any(site.name in each for each in filter(None, errors))
    assert_no_secret(tmp_path, *errors, sweep("status", tmp_path))


def test_sources_that_differ_only_in_their_queries_are_told_apart(out):
    files = {"a": PUZZLE, "b": PUZZLE * 2, "c": PUZZLE * 3}

    def answer(request):
        status, headers, body = ranged(request, files[request.path[-1]])
        return status, headers | {"ETag": '"1"'}, body

    with http_server(answer) as port:
        name = f"http://127.0.0.1:{port}/get"
        first, second, third = (f"{name}?token={SECRET}&file={each}" for each in files)
        assert sweep("sudoku", "solve", first, second, first, "--out", out).status == 0
        other = sweep("sudoku", "solve", first, third, first, "--out", out)
    assert pd.read_parquet(out / "puzzles")["source"].tolist() == [name, *[f"{name}#2"] * 2]
    assert other.status == 2 and f"{name}#2 has changed" in other.err
    assert_no_secret(out, other)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Fetching(Squares):
    url: str = ""

    def scan(self, shard):
        try:
            urllib.request.urlopen(self.url.replace("http", "unknown"), timeout=10)
        except OSError as error:
            raise ValueError(f"no answer from {self.url!r}") from error
        yield from ()


def test_a_users_search_may_have_one_in_its_options_and_its_errors(site, out, cluster):
    with pytest.raises(pipeline.SweepError, match=f"no answer from '{site.name}'") as failure:
        pipeline.run(Fetching(url=site.url()), out, shards=1, client=cluster.client())
    assert list(out.glob("_failures/*"))
    assert_no_secret(out, failure.value, sweep("status", out))


def test_its_runs_are_told_apart_by_user_and_query_but_not_by_password():
    def folder(login, query):
        search = Fetching(url=f"see postgres://{login}@host/db?key={SECRET}{query}")
        spec = make_plan(search, RunOptions()).store.manifest.spec
        assert SECRET not in str(spec)
        return default_out(search)

    first = folder(f"ann:{SECRET}", 1)
    assert folder("ann:other", 1) == first
    assert first not in (folder(f"bob:{SECRET}", 1), folder(f"ann:{SECRET}", 2))


@pytest.mark.parametrize("slip", [" http://", "http:/", "htps://", None])
def test_a_mistyped_url_is_not_shown_or_taken_for_an_empty_inbox(site, tmp_path, slip):
    site.fault, config = FAULTS["refused"], tmp_path / "config.toml"
    url = site.url().replace("http://", slip) if slip else site.url().partition("@")[2]
    config.write_text(f'[jobs.j]\nsearch = "sudoku solve"\nsources = "{url}"')
    shown = [sweep("nightly", config), sweep("sudoku", "solve", url, "--dry-run")]
    assert all(each.status for each in shown)
    assert_no_secret(tmp_path / "runs", *shown)


@pytest.mark.parametrize(
    "arguments",
    [
        ["sudoku", "solve", "{}"],
        ["numbers", "grade", "{}"],
        ["tiles", "{}"],
        ["hanoi", "--out", "{}"],
        ["hanoi", "--disks", "{}"],
        ["hanoi", "{}"],
        ["{}"],
        *([command, "{}"] for command in ("status", "show", "stats", "verify", "run", "serve")),
        ["diff", "{}", "{}"],
    ],
    ids=" ".join,
)
def test_a_refusal_has_none(site, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    site.fault = FAULTS["refused"]
    refused = sweep(*(each.format(site.url()) for each in arguments))
    assert refused.status == 2
    assert_no_secret(tmp_path, refused)


@pytest.mark.slow
def test_a_night_its_notifications_and_its_pages_have_none(site, tmp_path, monkeypatch):
    config, folder, messages = tmp_path / "night.toml", tmp_path / "runs", []
    config.write_text(
        'notify = ["${HOOK}"]\nrepeat = true\n'
        '[jobs.one]\nsearch = "sudoku solve"\nsources = "URL"\n'
        '[jobs.many]\nsearch = "sudoku solve"\n[jobs.many.each]\nsources = ["URL"]\n'
    )
    config.write_text(config.read_text().replace("URL", site.url()))
    with http_server(lambda request: (messages.append(request.body), (200, {}, b""))[1]) as port:
        monkeypatch.setenv("HOOK", f"json://127.0.0.1:{port}")
        shown = [sweep("nightly", config, "--dry-run"), sweep("nightly", config, "--json")]
        requests = site.requests
        for site.fault in (FAULTS["cut"], FAULTS["refused"]):
            for site.sound in (0, requests // 4):
                shown.append(sweep("nightly", config))
    assert [each.status for each in shown] == [0, 0, 1, 1, 1, 1] and len(messages) == 4
    shown += [sweep(command, config, "--json") for command in ("status", "clean")]
    with serving(folder) as server:
        for run in folder.glob("nights/*/2*"):
            asked = {"run": str(run.relative_to(folder))}
            shown += [server.get(route.path, params=asked).text for route in runs.router.routes]
    assert site.name in json.dumps(shown, default=str)
    assert_no_secret(folder, *shown, *messages)

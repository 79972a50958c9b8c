"""`sweep schedule`: what it prints must work as it is."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.commands import ROOT, sweep

ODD = 'it\'s a "night" 100% $HOME `x` a\\\\b\\%c #[é]; &'


@pytest.fixture
def config(tmp_path):
    (tmp_path / ODD).mkdir()
    (tmp_path / ODD / "my night.toml").write_text('[jobs.j]\nsearch = "hanoi"\n')
    return tmp_path / ODD / "my night.toml"


def as_cron_reads(command, halves_backslashes):
    """crontab(5): a bare % ends the command, and `\\%` is a %. Debian's also halves `\\\\`."""
    pieces = re.findall(r"\\.|.", command)
    assert "%" not in pieces
    meanings = {"\\%": "%", **({"\\\\": "\\"} if halves_backslashes else {})}
    return "".join(meanings.get(piece, piece) for piece in pieces)


@pytest.mark.parametrize("halves_backslashes", [False, True])
def test_odd_characters_reach_the_command_through_either_kind_of_cron(config, halves_backslashes):
    *when, command = sweep("schedule", config, "--at", "2:05").out.rstrip("\n").split(" ", 5)
    assert when == ["5", "2", "*", "*", "*"]
    echo = "printf '%s\\n' " + as_cron_reads(command, halves_backslashes)
    words = subprocess.check_output(["/bin/sh", "-c", echo], text=True).splitlines()
    assert (words[0], words[-3:]) == (sys.executable, ["nightly", "--quiet", str(config)])


@pytest.mark.slow
def test_the_line_works_in_crons_bare_environment(config, tmp_path, monkeypatch):
    monkeypatch.chdir(config.parent)
    command = sweep("schedule", config.name).out.rstrip("\n").split(" ", 5)[5]
    (tmp_path / "numbers.py").write_text("raise SystemExit('a file at home was imported')")
    bare = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}
    bare["PYTHONPATH"] = str(ROOT)
    night = ["/bin/sh", "-c", as_cron_reads(command, True)]
    assert subprocess.check_output(night, cwd=tmp_path, env=bare, stderr=subprocess.STDOUT) == b""
    assert (config.parent / "runs/nights/j/latest/_report.html").exists()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
@pytest.mark.parametrize("python_folder", ["plain", "two words 100%", ODD])
def test_systemd_accepts_the_units_and_reads_their_paths(
    config, tmp_path, monkeypatch, python_folder
):
    python = tmp_path / python_folder / "python"
    python.parent.mkdir(exist_ok=True)
    python.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    printed = sweep("schedule", config, "--at", "23:59", "--systemd").out
    _, *units = re.split(r"^# ~/.config/systemd/user/(\S+)\n", printed, flags=re.MULTILINE)
    assert units[::2] == ["sweep-my-night.service", "sweep-my-night.timer"]
    for name, text in zip(units[::2], units[1::2], strict=True):
        (tmp_path / name).write_text(text)
    verify = ["systemd-analyze", "verify", *(str(tmp_path / name) for name in units[::2])]
    quiet = subprocess.run(verify, capture_output=True, text=True)
    assert quiet.returncode == 0 and "sweep-my-night" not in quiet.stderr
    env = os.environ | {"SYSTEMD_LOG_LEVEL": "debug", "LC_ALL": "C.UTF-8"}
    dump = subprocess.run(verify, capture_output=True, text=True, env=env).stdout
    # The dump quotes as a shell does, and comes before `$$` is made `$`.
    echo = "printf '%s\\n' " + re.search(r"Command Line: (.*)", dump)[1]
    words = (
        subprocess.check_output(["/bin/sh", "-c", echo], text=True).replace("$$", "$").splitlines()
    )
    assert words[-7:] == [str(python), "-P", "-m", "jobs", "nightly", "--quiet", str(config)]
    assert "OnCalendar: *-*-* 23:59:00" in dump


@pytest.mark.parametrize("at", ["24:00", "2", "02:60", "2am", ""])
def test_a_time_that_is_none_is_refused(config, at):
    refused = sweep("schedule", config, "--at", at)
    assert (refused.status, refused.out) == (2, "") and "is not a time of day" in refused.err


def test_a_line_break_in_a_path_and_a_faulty_config_are_refused(config):
    broken = shutil.copy(config, config.with_name("two\nlines.toml"))
    config.write_text("kep = 1")
    for path, cause in {broken: "has a control character", config: "Did you mean 'keep'?"}.items():
        refused = sweep("schedule", path)
        assert (refused.status, refused.out) == (2, "") and cause in refused.err


def test_a_variable_that_is_not_set_hides_no_other_fault(config):
    config.write_text('notify = ["${NOT_SET_HERE}", "nothing://"]\n' + config.read_text())
    refused = sweep("schedule", config)
    assert refused.status == 2 and "URL 2: Apprise knows no such service" in refused.err


def test_the_default_hour_is_safe_from_clock_changes_and_others_get_a_warning(config):
    default = sweep("schedule", config)
    assert default.out.startswith("0 4 * * * ") and default.err == ""
    for flags in ([], ["--systemd"]):
        risky = sweep("schedule", config, "--at", "2:30", *flags)
        assert risky.status == 0 and "02:30 may be skipped" in risky.err


@pytest.mark.parametrize("flags", [[], ["--systemd"]])
def test_the_variables_are_named_and_their_values_are_not(config, monkeypatch, flags):
    monkeypatch.setenv("HOOK", "json://127.0.0.1:1/secret")
    top = 'out = "${NOT_SET_HERE}/$${PLAIN}"\nnotify = ["${HOOK}"]\n'
    config.write_text(top + config.read_text())
    printed = sweep("schedule", config, *flags)
    assert printed.status == 0 and "HOOK" in printed.err and "NOT_SET_HERE" in printed.err
    assert not re.search("secret|PLAIN", printed.out + printed.err)
    assert ("EnvironmentFile=" in printed.out) == bool(flags)

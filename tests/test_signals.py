"""Signals that come at awkward moments, to real processes."""

import os
import signal
import subprocess
import sys

import pytest

from tests.commands import ROOT, SWEEP, ended, environment, recorded, run, started, wait_until
from tests.searches import tries

STOPPED = "Stopped. To resume, run the same command again.\n"


def under_the_handler(*lines):
    """Runs `sweep` with these lines in place of its commands."""
    start = ["import gc, signal, sys, time, types", "def app(**_):"]
    end = [
        "sys.modules['jobs.app'] = types.SimpleNamespace(app=app)",
        "import jobs.main; jobs.main.main()",
    ]
    return run([sys.executable, "-c", "\n".join(start + [f"    {line}" for line in lines] + end)])


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "QUIT", "USR1", "USR2", "XCPU", "ALRM"])
def test_each_signal_is_an_interrupt(name):
    stopped = under_the_handler(f"signal.raise_signal(signal.SIG{name})")
    assert (stopped.status, stopped.err) == (3, STOPPED)


def test_a_signal_inside_a_garbage_collectors_callback_is_not_swallowed():
    stopped = under_the_handler(
        "gc.callbacks.append(lambda *_: (gc.callbacks.clear(), signal.raise_signal(15)))",
        "gc.collect()",
        "time.sleep(600)",
    )
    assert (stopped.status, stopped.err) == (3, STOPPED)


def test_a_second_signal_does_not_cut_the_clean_up_short():
    stopped = under_the_handler(
        "try: signal.raise_signal(signal.SIGHUP)",
        "finally: signal.raise_signal(signal.SIGTERM); print('cleaned')",
    )
    assert (stopped.status, stopped.out) == (3, "cleaned\n")


def test_an_interrupt_that_a_library_turns_into_an_error_is_still_an_interrupt():
    stopped = under_the_handler(
        "try: signal.raise_signal(signal.SIGINT)", "except KeyboardInterrupt: raise RuntimeError"
    )
    assert (stopped.status, stopped.err) == (3, STOPPED)


@pytest.mark.parametrize("by_parent", [False, True])
def test_a_child_leaves_the_terminals_signals_to_its_parent(by_parent):
    code = f"""
import concurrent.futures, contextlib, multiprocessing, signal
from pipeline import signals
context = multiprocessing.get_context("spawn")
with signals.blocked_in_children() if {by_parent} else contextlib.nullcontext():
    pool = concurrent.futures.ProcessPoolExecutor(
        1, context, None if {by_parent} else signals.leave_to_parent
    )
    pool.submit(int).result()
for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
    pool.submit(signal.raise_signal, number).result()
print("alive", flush=True)
pool.shutdown()
signal.raise_signal(signal.SIGHUP)
"""
    parent = run([sys.executable, "-c", code])
    assert (parent.status, parent.out) == (-signal.SIGHUP, "alive\n")


def test_ctrl_c_during_the_first_imports_gets_one_line(tmp_path):
    code = """
import signal, sys, time
def interrupt(event, details):
    if event == "import" and details[0] == "typer":
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
from jobs.main import main
main()
"""
    never = ["--scheduler", tmp_path / "never.json", "--out", tmp_path / "run"]
    stopped = run([sys.executable, "-c", code, "hanoi", *never])
    assert stopped.status == 3 and stopped.err.endswith(STOPPED) and "Traceback" not in stopped.err


@pytest.fixture
def held(out, script):
    (script / "hold-999").touch()
    return [*SWEEP, "squares", "--out", out, "--shards", 10, "--script", script]


@pytest.mark.slow
def test_under_nohup_a_hang_up_stays_ignored(held, script):
    with started(["nohup", *held]) as process:
        wait_until(lambda: tries(script)[900], process)
        process.send_signal(signal.SIGHUP)
        (script / "hold-999").unlink()
        assert ended(process).status == 0


@pytest.mark.slow
def test_a_terminal_that_hangs_up_stops_the_command_cleanly(held, out, script):
    ours, theirs = os.openpty()
    details = {"cwd": ROOT, "env": environment(), "preexec_fn": lambda: os.login_tty(theirs)}
    with subprocess.Popen(list(map(str, held)), **details) as process:
        try:
            os.close(theirs)
            wait_until(lambda: os.read(ours, 2**16) and recorded(out) == 9 and tries(script)[900])
            os.close(ours)
            assert process.wait(30) == 3
        finally:
            process.kill()
    assert not list(out.rglob("*.tmp"))

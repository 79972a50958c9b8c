"""Real processes that are killed, signalled or starved. Each run ends with a clean run's rows."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from tests.commands import (
    ROOT,
    SWEEP,
    assert_squares,
    ended,
    recorded,
    run,
    started,
    sweep,
    wait_until,
)
from tests.searches import tries

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture
def held(out, script):
    """A command that does nine shards of ten, and then waits in the last."""
    (script / "hold-999").touch()
    return ["squares", "--out", out, "--shards", 10, "--script", script]


def test_after_kill_9_the_same_command_does_just_the_rest(held, out, script):
    with started([*SWEEP, *held]) as process:
        wait_until(lambda: recorded(out) == 9 and tries(script)[900], process)
        process.kill()
    (script / "hold-999").unlink()
    assert sweep(*held).status == 0
    assert tries(script) == {start: 2 if start == 900 else 1 for start in range(0, 1000, 100)}
    assert_squares(out)


@pytest.mark.slow
@pytest.mark.parametrize("is_changed", [False, True])
def test_a_killed_commands_shards_are_redone_if_an_input_changed_and_was_restored(
    held, out, script, is_changed
):
    source = script / "offset"
    source.write_text("0")
    command, first_state = [*held, "--source", source], source.stat()
    (script / "hold-999").unlink()
    for number in (0, 999):
        (script / f"fail-{number}").write_text("3")
    assert (sweep(*command).status, recorded(out)) == (1, 8)
    for number in (0, 999):
        (script / f"hold-{number}").touch()
    with started([*SWEEP, *command, "--workers", 2]) as process:
        wait_until(lambda: tries(script)[0] == tries(script)[900] == 4, process)
        if is_changed:
            source.write_text("1")
        (script / "hold-0").unlink()
        wait_until(lambda: recorded(out) == 9, process)
    (script / "hold-999").unlink()
    if is_changed:
        assert "offset has changed" in sweep(*command).err
        source.write_text("0")
        os.utime(source, ns=(first_state.st_atime_ns, first_state.st_mtime_ns))
    done = sweep(*command)
    assert (done.status, "redoing its 1 shard" in done.err) == (0, is_changed)
    assert [tries(script)[start] for start in (0, 100, 900)] == [4 + is_changed, 1, 5]
    assert not (out / "_unchecked.json").exists()
    assert_squares(out)


@pytest.mark.slow
def test_a_run_that_is_killed_again_and_again_at_any_moment_ends_whole(out):
    command = ["squares", "--below", 200_000, "--out", out, "--shards", 1000]
    for goal in (0, 3, 150, 400, 700):
        with started([*SWEEP, *command]) as process:
            wait_until(lambda goal=goal: out.exists() and recorded(out) >= goal, process)
    assert sweep(*command).status == 0
    assert sweep("verify", out).status == 0
    assert_squares(out, below=200_000)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_shard_that_would_never_end(held, out, script, stop):
    with started([*SWEEP, *held]) as process:
        wait_until(lambda: recorded(out) == 9 and tries(script)[900], process)
        process.send_signal(stop)
        stopped = ended(process, patience=15)
    assert stopped.status == 3
    assert "same command" in stopped.out and "Traceback" not in stopped.err
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    assert not list(out.rglob("*.tmp"))
    (script / "hold-999").unlink()
    assert sweep(*held).status == 0
    assert_squares(out)


@pytest.mark.slow
def test_a_signal_does_not_wait_for_a_kernel_to_compile(out, tmp_path):
    command = [*SWEEP, "magic", "--order", 4, "--out", out]
    with started(command, NUMBA_CACHE_DIR=tmp_path / "cache") as process:
        assert any("Compiling" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        stopped = ended(process, patience=15)
    assert (stopped.status, stopped.err, recorded(out)) == (3, "", 0)


@pytest.mark.slow
def test_compiling_names_only_the_puzzle_and_is_no_shards_time(out, tmp_path):
    done = run([*SWEEP, "magic", "--out", out, "--json"], NUMBA_CACHE_DIR=tmp_path / "cache")
    notes = [line.partition(" for ")[0] for line in done.err.splitlines() if "Compiling" in line]
    assert (done.status, notes) == (0, ["Compiling the magic kernels"])
    records = [json.loads(path.read_text()) for path in out.glob("_shards/*.json")]
    assert max(record["seconds"] for record in records) < done.json["seconds"] / 2


@pytest.mark.slow
def test_a_signal_does_not_wait_for_a_shard_that_never_yields(held, out, script):
    os.mkfifo(script / "fail-999")  # Reading it blocks.
    # Shutting Python down beside a shard crashes now and then. This makes it crash every time.
    code = f"import atexit, os; atexit.register(os.abort); {SWEEP[-1]}"
    with started([sys.executable, "-c", code, *held]) as process:
        wait_until(lambda: recorded(out) == 9 and tries(script)[900], process)
        process.terminate()
        assert ended(process, patience=15).status == 3


def in_own_mounts(commands, **changes):
    """Run shell commands where they may mount things that no one else sees."""
    if not shutil.which("unshare") or subprocess.run([*OWN_MOUNTS, "true"]).returncode:
        pytest.skip("this needs a mount namespace, which `unshare` can't make here")
    return run([*OWN_MOUNTS, "sh", "-c", "\n".join(commands)], **changes)


def shell(*words):
    return shlex.join(map(str, words))


@pytest.mark.slow
def test_a_full_disk_stops_the_run_and_room_lets_it_go_on(tmp_path, out):
    disk = tmp_path / "disk"
    disk.mkdir()
    command = shell(*SWEEP, "squares", "--below", 300_000, "--shards", 30, "--out", disk, "--force")
    done = in_own_mounts(
        [
            shell("mount", "-t", "tmpfs", "-o", "size=400k", "tmpfs", disk),
            f"{command}; echo status $?",
            shell("mount", "-o", "remount,size=50m", disk),
            f"{command}; echo status $?",
            shell("cp", "-r", disk, out),
        ]
    )
    assert "Error: the disk is full" in done.err and "Traceback" not in done.err
    assert done.out.index("status 1") < done.out.index("done before") < done.out.index("status 0")
    assert_squares(out, below=300_000)


@pytest.mark.slow
def test_a_read_only_install_and_home_only_cost_time(tmp_path, out):
    home = tmp_path / "home"
    home.mkdir()
    done = in_own_mounts(
        [
            "set -e; unset NUMBA_CACHE_DIR XDG_CACHE_HOME XDG_CONFIG_HOME",
            *(shell("mount", "--bind", "-o", "ro", each, each) for each in (ROOT, home)),
            "cd",
            shell(*SWEEP, "hanoi", "--disks", 12, "--out", out, "--json"),
            shell(*SWEEP, "squares", "--out", home / "run"),
        ],
        HOME=home,
    )
    assert done.json["rows"] == {"moves": 4095}
    assert done.status == 2 and "can't be written: Read-only file system" in done.err

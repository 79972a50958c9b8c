"""`sweep schedule`: a crontab line, or systemd units, that start `sweep nightly` each night."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from jobs.configs import ConfigPath, config_at
from jobs.terminal import Status, examples
from pipeline.errors import InputError
from pipeline.nights.config import Config
from pipeline.options import quoted

app = typer.Typer()

_LONGEST_CRON_COMMAND = 990
_CRONS_PATH = "/usr/bin:/bin"


@app.command(
    epilog=examples(
        "sweep schedule configs/nightly.toml --at 02:00",
        "sweep schedule configs/nightly.toml --at 02:00 --systemd",
    )
)
def schedule(
    config: ConfigPath,
    at: Annotated[str, typer.Option(metavar="HH:MM", help="The local time of day.")] = "02:00",
    systemd: Annotated[
        bool, typer.Option("--systemd", help="Print a systemd service and timer instead.")
    ] = False,
) -> None:
    """Print a crontab line that runs a config every night. Nothing is installed."""
    hour, minute = _time_of_day(at)
    settings = config_at(config)
    command = _command(settings)
    if systemd:
        text = _units(command, settings.path.stem, hour, minute)
    else:
        text = f"{minute} {hour} * * * {_for_cron(command)}\n"
    sys.stdout.buffer.write(os.fsencode(text))  # A path is bytes, which must arrive as they are.


def _time_of_day(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text.strip())
    if not found:
        raise InputError(f"--at: {quoted(text)} is not a time of day from 00:00 to 23:59")
    return int(found[1]), int(found[2])


def _command(config: Config) -> list[str]:
    # With -P, no file in the folder where cron starts can stand in for a module.
    command = [sys.executable, "-P", "-m", "jobs", "nightly", str(config.path)]
    if config.cluster.slurm is not None and (sbatch := shutil.which("sbatch")):
        path = f"PATH={Path(sbatch).absolute().parent}:{_CRONS_PATH}"
        conf = [f"SLURM_CONF={os.environ['SLURM_CONF']}"] if "SLURM_CONF" in os.environ else []
        command = ["/usr/bin/env", path, *conf, *command]
    for word in command:
        if re.search(r"[\x00-\x1f\x7f]", word):
            raise InputError(f"{quoted(word)} has a control character, so it can't be scheduled")
    return command


def _for_cron(command: list[str]) -> str:
    # Cron ends the command at a bare %, and some crons halve two backslashes that stand together.
    line = shlex.join(re.sub(r"[%\\]", lambda found: f"\0{found[0]}", word) for word in command)
    line = line.replace("\0%", "'\\%'").replace("\0\\", "\\''")
    if len(os.fsencode(line)) > _LONGEST_CRON_COMMAND:
        raise InputError("these paths are too long for a crontab line: use --systemd")
    return line


def _units(command: list[str], config_name: str, hour: int, minute: int) -> str:
    name = "sweep-" + (re.sub(r"[^A-Za-z0-9_]+", "-", config_name).strip("-")[:100] or "nightly")
    if re.search(r"""["'\\$]""", command[0]):  # systemd starts no program with these in its path.
        command = ["/bin/sh", "-c", 'exec "$@"', "sh", *command]
    return f"""\
# ~/.config/systemd/user/{name}.service
[Unit]
Description=puzzle-sweep: a night of {name}

[Service]
Type=oneshot
ExecStart={" ".join(map(_for_systemd, command))}
SuccessExitStatus={Status.WORK_LEFT.value}

# ~/.config/systemd/user/{name}.timer
# Start it with: systemctl --user enable --now {name}.timer
[Unit]
Description=puzzle-sweep: start {name} every night

[Timer]
OnCalendar=*-*-* {hour:02}:{minute:02}:00
Persistent=true

[Install]
WantedBy=timers.target
"""


def _for_systemd(word: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_/.=:-]+", word):
        return word
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"}
    # A unit file must be UTF-8, so any other bytes of a path are written as their codes.
    escapes |= {chr(0xDC00 + byte): f"\\x{byte:02x}" for byte in range(128, 256)}
    return '"' + "".join(escapes.get(letter, letter) for letter in word) + '"'

"""A crontab line, or systemd units, that start `sweep nightly` each night."""

import logging
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from pipeline.errors import InputError
from pipeline.nights.config import Config
from pipeline.options import quoted

_log = logging.getLogger(__name__)

DEFAULT_TIME = "04:00"

_MAX_CRON_COMMAND_BYTES = 990
_CRON_PATH = "/usr/bin:/bin"
_CLOCK_CHANGE_HOURS = (23, 0, 1, 2, 3)


def cron_line(config: Config, at: str) -> str:
    hour, minute = _time_of_day(at)
    line = f"{minute} {hour} * * * {_quote_for_cron(_command(config))}\n"
    if names := config.variable_names():
        lines = "".join(f"\n  {name}=..." for name in names)
        _log.warning(
            "Cron has none of your variables. Set these in the crontab, above this line:%s", lines
        )
    return line


def systemd_units(config: Config, at: str) -> str:
    """A service and its timer. Exit status 3, for work that is left, is no failure."""
    (hour, minute), command = _time_of_day(at), _command(config)
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", config.path.stem).strip("-")[:100]
    name = f"sweep-{stem or 'nightly'}"
    if re.search(r"""["'\\$]""", command[0]):  # systemd starts no program with these in its path.
        command = ["/bin/sh", "-c", 'exec "$@"', "sh", *command]
    environment = ""
    if names := config.variable_names():  # With the dash, a night without the file can say so.
        path, lines = f".config/puzzle-sweep/{name}.env", ", ".join(f"{each}=..." for each in names)
        environment = f"# This file needs the lines: {lines}\nEnvironmentFile=-%h/{path}\n"
        _log.warning("The service needs %s. Set them in ~/%s.", ", ".join(names), path)
    return f"""\
# ~/.config/systemd/user/{name}.service
[Unit]
Description=puzzle-sweep: a night of {name}

[Service]
Type=oneshot
{environment}ExecStart={" ".join(map(_quote_for_systemd, command))}
SuccessExitStatus=3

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


def _time_of_day(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text.strip())
    if not found:
        raise InputError(f"--at: {quoted(text)} is not a time of day from 00:00 to 23:59")
    hour, minute = int(found[1]), int(found[2])
    if hour in _CLOCK_CHANGE_HOURS:
        _log.warning(
            "Where clocks change, %02d:%02d may be skipped once a year, or come twice. "
            "04:00 is safe everywhere.",
            *(hour, minute),
        )
    return hour, minute


def _command(config: Config) -> list[str]:
    # With -P, no file in the folder where cron starts can stand in for a module.
    command = [sys.executable, "-P", "-m", "jobs", "nightly", "--quiet", str(config.path)]
    if config.uses_slurm and (sbatch := shutil.which("sbatch")):
        path = f"PATH={Path(sbatch).absolute().parent}:{_CRON_PATH}"
        conf = [f"SLURM_CONF={os.environ['SLURM_CONF']}"] if "SLURM_CONF" in os.environ else []
        command = ["/usr/bin/env", path, *conf, *command]
    for word in command:
        if re.search(r"[\x00-\x1f\x7f]", word):
            raise InputError(f"{quoted(word)} has a control character, so it can't be scheduled")
    return command


def _quote_for_cron(command: list[str]) -> str:
    # Cron ends the command at a bare %, and some crons halve two backslashes that stand together.
    line = shlex.join(re.sub(r"[%\\]", lambda found: f"\0{found[0]}", word) for word in command)
    line = line.replace("\0%", "'\\%'").replace("\0\\", "\\''")
    if len(os.fsencode(line)) > _MAX_CRON_COMMAND_BYTES:
        raise InputError("these paths are too long for a crontab line: use --systemd")
    return line


def _quote_for_systemd(word: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_/.=:-]+", word):
        return word
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"}
    # A unit file must be UTF-8, so any other bytes of a path are written as their codes.
    escapes |= {chr(0xDC00 + byte): f"\\x{byte:02x}" for byte in range(128, 256)}
    return '"' + "".join(escapes.get(letter, letter) for letter in word) + '"'

"""`[cluster.slurm]`: its keys, their check, and the scheduler and batch script that they give."""

import dataclasses
import functools
import inspect
import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from typing import Any

import dask.config
from dask.utils import parse_bytes
from distributed import Scheduler, Security

from pipeline.clusters.dask_internals import slurm_job_classes, slurm_script
from pipeline.clusters.security import mutual_tls, new_keys
from pipeline.errors import InputError, errors_in
from pipeline.options import Reader, between, boolean, location, quoted
from pipeline.wording import counted

_OWN_KEYS = {"jobs", "scheduler_options", "security", "shared_temp_directory", "silence_logs"}
# We give the scheduler's address, and dask-jobqueue has deprecated the others.
_EXCLUDED_KEYS = {"scheduler", "env_extra", "extra", "header_skip", "job_extra", "project"}
_PATH_KEYS = ("log_directory", "shared_temp_directory")
_MIN_MEMORY_BYTES = 50e6
_WALLTIME = re.compile(r"([0-9]+-)?[0-9]+(:[0-9]+){0,2}|infinite|unlimited|-1", re.IGNORECASE)


def _lines(value: object) -> list[str]:
    lines = [value] if isinstance(value, str) else value
    if not (isinstance(lines, list) and all(isinstance(each, str | int) for each in lines)):
        raise InputError(f"{quoted(value)} is not a list of strings")
    return list(map(str, lines))


def _memory(value: Any) -> Any:
    try:
        size = parse_bytes(value)
    except (ValueError, TypeError, AttributeError, ArithmeticError):
        raise InputError(f'{quoted(value)} is not a size, such as "4GB"') from None
    if size < _MIN_MEMORY_BYTES:
        raise InputError(f'{quoted(value)} is only {size:,} bytes: give a size such as "4GB"')
    return value


def _walltime(value: object) -> object:
    if not _WALLTIME.fullmatch(str(value).strip("'\" ")):
        raise InputError(f'{quoted(value)} is not a time that SLURM takes, such as "01:30:00"')
    return value


def _scheduler_options(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{quoted(value)} is not a table")
    options = {key.replace("-", "_"): each for key, each in value.items()}
    if unknown := options.keys() - _arguments(Scheduler) - {"local_directory"}:
        raise InputError(f"{quoted(min(unknown))} is not an argument of Dask's Scheduler")
    if options.get("jupyter"):
        raise InputError("jupyter would let any user of this machine run code as you")
    return options


_READERS: dict[str, Reader] = {
    "jobs": between(1, 10_000),
    "memory": _memory,
    "walltime": _walltime,
    "scheduler_options": _scheduler_options,
    **dict.fromkeys(("cores", "processes", "job_cpu"), between(1, 100_000)),
    **dict.fromkeys(("security", "nanny"), boolean),
    **dict.fromkeys((*_PATH_KEYS, "local_directory", "python", "interface", "protocol"), location),
    **dict.fromkeys(("job_script_prologue", "job_extra_directives"), _lines),
    **dict.fromkeys(("job_directives_skip", "worker_extra_args"), _lines),
}


def known_settings() -> list[str]:
    """`jobs`, and those arguments of dask-jobqueue's `SLURMCluster` that a config can give."""
    try:
        classes = slurm_job_classes()
    except ImportError:
        raise InputError("it needs dask-jobqueue: install puzzle-sweep's `slurm` extra") from None
    return sorted(_OWN_KEYS.union(*map(_arguments, classes)) - _EXCLUDED_KEYS)


def read_settings(table: Mapping[str, Any], absolute: Callable[[str], str]) -> dict[str, Any]:
    """Check a table of known keys, by writing a job's script. `absolute` resolves its paths."""
    values = dict(table)
    for key in values.keys() & _READERS.keys():
        with errors_in(key.replace("_", "-")):
            values[key] = _READERS[key](values[key])
    try:
        settings = Settings(values)
        if settings.get("security", True) and not settings.get("shared_temp_directory"):
            values["shared_temp_directory"] = "."  # Workers can read that, wherever cron starts.
        for key in values.keys() & _PATH_KEYS:
            path = os.path.expandvars(values[key]) if values[key][0] == "$" else values[key]
            values[key] = absolute(path)
        Settings(values).check()
    except (ValueError, TypeError, ArithmeticError, AttributeError) as error:
        raise InputError(error) from None
    return values


@dataclasses.dataclass(frozen=True)
class Settings:
    values: Mapping[str, Any]

    def get(self, key: str, default: Any = None) -> Any:
        """From the config, or else from dask-jobqueue's own configuration."""
        slurm_job_classes()  # Importing it loads that configuration.
        section = self.values.get("config_name", "slurm")
        value = self.values.get(key, dask.config.get(f"jobqueue.{section}.{key}", None))
        return default if value is None else value

    @functools.cached_property
    def security(self) -> Security:
        """Keys made for this command or, with `security = false`, Dask's configuration."""
        return mutual_tls(*new_keys()) if self.get("security", True) else Security()

    @property
    def serves_http(self) -> bool:
        """Whether the scheduler has been asked for its dashboard, or for WebSockets."""
        options = self._scheduler_options()
        asked = options.get("dashboard", options.get("dashboard_address"))
        return bool(asked) or self.protocol in ("ws", "wss")

    @property
    def protocol(self) -> str:
        default = "tls" if self.security.require_encryption else "tcp"
        return self.get("protocol", default).removesuffix("://")

    def describe(self) -> str:
        jobs, cores = counted(self.get("jobs", 1), "job"), counted(int(self.get("cores")), "core")
        queue = f"queue {self.get('queue')}" if self.get("queue") else "the default queue"
        return f"SLURM, {jobs} of {cores} and {self.get('memory')}, in {queue}"

    def check(self) -> None:
        if None in (self.get("cores"), self.get("memory")):
            raise InputError("give each job's `cores` and `memory`")
        if self.get("processes", 1) > (self.get("cores") if self.get("nanny", True) else 1):
            raise InputError("processes: it must be at most `cores`, and 1 with nanny = false")
        if self.security.require_encryption and self.protocol not in ("tls", "wss"):
            raise InputError(f"protocol: TLS is required, and {self.protocol} has none")
        if self.protocol == "tls" and not self.security.get_tls_config_for_role("worker")["cert"]:
            raise InputError("TLS needs keys: remove security = false")
        # A job would make its log directory at once.
        Settings({**self.values, "log_directory": os.curdir}).script("tcp://host:1", {}, "check")

    def scheduler_arguments(self) -> dict[str, Any]:
        options = self._scheduler_options()
        if "host" not in options:
            options.setdefault("interface", self.get("interface"))
        ours = {"protocol": self.protocol, "security": self.security}
        http = {"dashboard": self.serves_http, "dashboard_address": "127.0.0.1:0"}
        return {**http, **ours, **options}

    def _scheduler_options(self) -> dict[str, Any]:
        return {
            **_scheduler_options(Settings({}).get("scheduler_options", {})),
            **self.values.get("scheduler_options", {}),
        }

    def script(self, scheduler: str, tls_files: Mapping[str, str], name: str) -> str:
        """A job's batch script. `tls_files` has the path of its `ca_file`, `cert` and `key`."""
        # A worker always has an HTTP port, for its health and metrics, and TLS doesn't cover it.
        extra = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        extra += self.get("worker_extra_args", [])
        for role, path in tls_files.items():
            extra += [f"--tls-{role.replace('_', '-')}", shlex.quote(path)]
        scratch = self.get("local_directory")
        if scratch and " " in scratch and not set(scratch) & set("\"'\\"):
            scratch = f'"{scratch}"'  # Double quotes, since the job's shell is to expand $TMPDIR.
        if not (scratch or dask.config.get("temporary-directory", None)):
            scratch = '"`mktemp -d`"'  # For the same reason as `security.private_scratch`.
        arguments = {key: value for key, value in self.values.items() if key not in _OWN_KEYS}
        arguments.pop("name", None)
        arguments |= {
            "processes": self.get("processes", 1),  # Kernels release the GIL.
            # Without -P, a pipeline.py in the job's folder would hide this package.
            "python": f"{self.get('python', shlex.quote(sys.executable))} -P",
            "protocol": self.protocol,
            "local_directory": scratch,
            "worker_extra_args": extra,
        }
        return slurm_script(scheduler, name, arguments)


def _arguments(cls: Any) -> set[str]:
    parameters = inspect.signature(cls.__init__).parameters.values()
    return {each.name for each in parameters if each.kind != each.VAR_KEYWORD} - {"self"}

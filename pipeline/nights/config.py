"""Reads a TOML config into jobs and a cluster. All of it is checked before anything runs."""

import dataclasses
import os
from pathlib import Path

from pipeline.clusters.cluster import ClusterOptions
from pipeline.inputs.files import read_text
from pipeline.inputs.sources import named_file
from pipeline.nights import toml
from pipeline.nights.jobs import NIGHT_KEYS, Job, job_tables, night_keys
from pipeline.nights.keys import CLUSTER_KEYS, Keys, errors_in, known_keys, path_from, read_key
from pipeline.options import duration, location, option, read_fields, switch

_TOP_KEYS = ["out", "max_time", "cluster", "jobs", *NIGHT_KEYS]
_MAX_BYTES = 2**22


@dataclasses.dataclass(frozen=True, kw_only=True)
class Overrides:
    """What the command line may say in place of the config."""

    out: str | None = option(None, location, "In place of the config's `out`.", metavar="DIR")
    max_time: float | None = option(
        None, duration, "In place of the config's `max-time`.", metavar="TIME"
    )
    overwrite: bool = switch("Replace each job's run. Nothing that is not a run is deleted.")

    def __post_init__(self) -> None:
        read_fields(self)


@dataclasses.dataclass(frozen=True)
class Config:
    path: Path
    out: str
    max_time: float | None
    cluster: ClusterOptions
    jobs: tuple[Job, ...]

    def under_out(self, *names: str) -> str:
        return "/".join([self.out.rstrip("/"), *names])


def read_config(path: str, overrides: Overrides | None = None) -> Config:
    given = overrides or Overrides()
    file = Path(os.path.abspath(location(path)))  # noqa: PTH100 - links keep their names
    text = read_text(named_file(str(file)), _MAX_BYTES)
    with errors_in(path):
        keys, folder = known_keys(toml.parse(text), _TOP_KEYS), file.parent
        out = path_from(folder, read_key(keys, "out", location, "runs"))
        max_time = read_key(keys, "max_time", duration)
        with errors_in("[cluster]"):
            cluster = _cluster_options(keys.get("cluster", {}), folder)
        defaults = night_keys(keys)
        jobs = [table.load(defaults) for table in job_tables(keys.get("jobs"), folder)]
    return Config(
        file,
        given.out or out,
        max_time if given.max_time is None else given.max_time,
        cluster,
        tuple(map(_overwriting, jobs) if given.overwrite else jobs),
    )


def _overwriting(job: Job) -> Job:
    return dataclasses.replace(job, options=dataclasses.replace(job.options, overwrite=True))


def _cluster_options(table: object, folder: Path) -> ClusterOptions:
    keys = known_keys(table, CLUSTER_KEYS)
    scheduler = read_key(keys, "scheduler", location)
    if scheduler and ":" not in scheduler:
        keys["scheduler"] = path_from(folder, scheduler)
    if "slurm" in keys:
        with errors_in("slurm"):
            keys["slurm"] = _slurm_options(keys["slurm"], folder)
    return ClusterOptions(**keys)


def _slurm_options(table: object, folder: Path) -> Keys:
    from pipeline.clusters.slurm_settings import known_settings, read_settings

    return read_settings(known_keys(table, known_settings()), lambda path: path_from(folder, path))

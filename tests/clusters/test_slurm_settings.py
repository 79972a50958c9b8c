"""The check of `[cluster.slurm]`. tests/clusters/test_slurm.py runs what it passes."""

import dask.config
import pytest

from pipeline.clusters.slurm_settings import Settings, read_settings
from pipeline.errors import InputError
from tests.commands import sweep

SLURM = "[cluster.slurm]\ncores = 2\nmemory = '1GB'\n"


def read(**given):
    return read_settings({"cores": 2, "memory": "1GB"} | given, lambda path: f"/config/{path}")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"memory": 4000}, "memory: 4000 is only 4,000 bytes"),
        ({"memory": "4000"}, "is only 4,000 bytes"),
        ({"memory": ["1GB"]}, "is not a size"),
        ({"walltime": "soon"}, "walltime: 'soon' is not a time that SLURM takes"),
        ({"walltime": "1h"}, "is not a time"),
        ({"cores": 0}, "cores: 0 is out of range"),
        ({"cores": 1.5}, "is not a whole number"),
        ({"processes": 3}, "at most `cores`"),
        ({"processes": 2, "nanny": False}, "1 with nanny = false"),
        ({"security": "yes"}, "security: 'yes' is not true or false"),
        ({"protocol": "tcp://"}, "TLS is required"),
        ({"protocol": "tls", "security": False}, "TLS needs keys"),
        ({"scheduler_options": {"jupyter": True}}, "run code as you"),
        ({"job_script_prologue": {"a": 1}}, "job-script-prologue: {'a': 1} is not a list"),
        ({"scheduler_options": {"prot": 1}}, "'prot' is not an argument"),
        ({"scheduler_options": "port"}, "is not a table"),
    ],
)
def test_what_would_fail_later_is_refused_with_its_cause(given, cause):
    with pytest.raises(InputError) as refused:
        read(**given)
    assert cause in str(refused.value)


@pytest.mark.parametrize("time", [90, "90:30", "1:30:00", "2-0", "2-12:30:00", "UNLIMITED"])
def test_a_walltime_may_have_any_of_slurms_forms(time):
    script = Settings(read(walltime=time)).script("tcp://host:1", {}, "name")
    assert f"#SBATCH -t {time}\n" in script


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (f"{SLURM}jobs = 3\nqueue = 'long'", "SLURM, 3 jobs of 2 cores and 1GB, in queue long."),
        (f"{SLURM}partition = 'long'", "dask-jobqueue calls it 'queue'"),
        (f"{SLURM}job-extra = '--exclusive'", "'job-extra'"),
        ("[cluster]\nscheduler = '127.0.0.1:1'", "Cluster: the scheduler at 127.0.0.1:1."),
        ("[cluster]\nworkers = 3", "Cluster: local, on 3 cores."),
    ],
)
def test_a_dry_run_tells_of_the_cluster(tmp_path, table, said):
    (tmp_path / "config.toml").write_text(f"{table}\n[jobs.j]\nsearch = 'squares'")
    done = sweep("run", tmp_path / "config.toml", "--dry-run")
    assert said in done.out + done.err


def test_security_false_is_plain_tcp():
    settings = Settings(read(security=False))
    assert settings.scheduler_arguments()["protocol"] == "tcp"
    assert "tls" not in settings.script("tcp://host:1", {}, "name")


def test_the_check_makes_no_folder_and_resolves_paths(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRATCH", str(tmp_path))
    table = {"cores": 1, "memory": "1GB", "log_directory": "$SCRATCH/logs"}
    values = read_settings(table, lambda path: str(tmp_path / path))
    paths = [values["log_directory"], values["shared_temp_directory"]]
    assert (paths, list(tmp_path.iterdir())) == ([f"{tmp_path}/logs", str(tmp_path)], [])


def test_dask_jobqueues_own_configuration_applies():
    read()  # Its defaults must be loaded before they are changed.
    theirs = {"cores": 4, "memory": "2GB", "processes": 2, "worker-extra-args": ["--lifetime=1h"]}
    with dask.config.set({f"jobqueue.slurm.{key}": value for key, value in theirs.items()}):
        script = Settings(read_settings({}, str)).script("tcp://host:1", {}, "name")
    assert "--nthreads 2 " in script and "--nworkers 2 " in script and "--lifetime=1h" in script

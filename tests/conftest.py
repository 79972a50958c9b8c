import signal

import hypothesis
import pytest

from pipeline.clusters.cluster import Cluster, ClusterOptions

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

# A shell ignores these in a background job, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(scope="module")
def cluster():
    with Cluster(ClusterOptions(workers=2)) as local:
        local.client()
        yield local


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def script(tmp_path):
    """The folder from which `Squares` takes its orders."""
    (tmp_path / "script").mkdir()
    return tmp_path / "script"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """xdist can't send on a captured log that names a file whose name isn't UTF-8."""
    report = yield
    report.sections = [
        (title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections
    ]
    return report

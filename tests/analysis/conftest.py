import functools
import itertools

import pytest

import pipeline
from pipeline.clusters.local import local_client
from pipeline.runs import sql
from tests.runs import search_for


@pytest.fixture(scope="module")
def shards_run(tmp_path_factory):
    """Sweeps a search into a new folder. One cluster serves a whole file of tests."""
    folder, numbers = tmp_path_factory.mktemp("runs"), itertools.count()
    with local_client(2, dashboard=False) as client:
        yield lambda search, shards=3: pipeline.run(
            search, folder / str(next(numbers)), shards=shards, client=client
        )


@pytest.fixture(scope="module")
def run_of(shards_run):
    """The run of one of `tests.runs.SEARCHES`, which must not be changed."""
    return functools.cache(lambda name, shards=3: shards_run(search_for(name), shards))


@pytest.fixture
def tiny_chunks(monkeypatch):
    """So that a small run streams as a large one does."""
    monkeypatch.setattr(sql, "CHUNK_BYTES", 1)

import pytest

from pipeline.puzzles.sudoku import Solve
from tests.scanning import scan


@pytest.fixture
def read(tmp_path):
    def rows(content, shards=1, **options):
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return scan(Solve(sources=path, near=0, **options), shards)["puzzles"]

    return rows

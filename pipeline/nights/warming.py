"""Compiles kernels ahead of time, by taking small requests through all that a command does.

A search that has kernels lists its requests in `_warm_ups`, each a dict of options. Where one
needs files, that option's value is a dict of their names and texts.
"""

import itertools
import multiprocessing
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import pipeline
from pipeline import puzzles
from pipeline.children import follow_parent
from pipeline.errors import InputError, SweepError
from pipeline.options import quoted
from pipeline.wording import suggestion


def searches_named(arguments: Sequence[str]) -> list[str]:
    """All, or those named, in quotes or not. A first word alone stands for all that have it."""
    names = puzzles.search_names()
    words, chosen = " ".join(arguments).split(), []
    while words:
        length = 2 if " ".join(words[:2]) in names else 1
        wanted, words = " ".join(words[:length]), words[length:]
        if not (found := [name for name in names if wanted in (name, name.split()[0])]):
            raise InputError(f"{quoted(wanted)} is not a search. {suggestion(wanted, names)}")
        chosen += found
    return list(dict.fromkeys(chosen or names))


def warm_ups(name: str) -> Sequence[dict[str, Any]]:
    return getattr(puzzles.search_class(name), "_warm_ups", ())


def warm(names: Sequence[str]) -> Iterator[str]:
    """Yield each search once its kernels are cached. Numba needs a process for each core."""
    from pipeline.clusters.dask_internals import CPU_COUNT
    from pipeline.kernels.cache import check_writable

    check_writable()
    # A search's requests share kernels, so side by side they would only wait for each other.
    rounds = itertools.zip_longest(*([(name, each) for each in warm_ups(name)] for name in names))
    requests = list(filter(None, itertools.chain(*rounds)))
    left = Counter(name for name, _ in requests)
    yield from (name for name in names if not left[name])
    others = set(multiprocessing.active_children())
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(CPU_COUNT, multiprocessing.get_context("spawn"), follow_parent) as pool,
    ):
        try:
            futures = {
                pool.submit(run_request, name, each, scratch): name for name, each in requests
            }
            for future in as_completed(futures):
                name = futures[future]
                if error := future.exception():
                    raise SweepError(f"{name} can't be compiled: {error}") from error
                left[name] -= 1
                if not left[name]:
                    yield name
        finally:  # After an error or a signal, the pool would wait for every compilation.
            for process in set(multiprocessing.active_children()) - others:
                process.kill()


def run_request(name: str, options: dict[str, Any], scratch: str) -> None:
    folder = Path(tempfile.mkdtemp(dir=scratch))
    given = {
        key: _written(value, folder) if isinstance(value, dict) else value
        for key, value in options.items()
    }
    run = pipeline.run(puzzles.search_class(name)(**given), folder / "run", workers=1, shards=2)
    dict(pipeline.stats(run))


def _written(files: dict[str, str], folder: Path) -> list[str]:
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return [str(folder / name) for name in files]

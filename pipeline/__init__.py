"""Search a puzzle's whole space on Dask, and write every solution and near miss to Parquet.

    import pipeline
    from pipeline.puzzles.numbers import Reach

    run = pipeline.run(Reach(targets="100-999"), out="runs/game")
    pipeline.stats(run)["by_target"]

The names here and in each puzzle's package are public. Every other module is private.
"""

import lazy_loader

# Every command imports this package, so the names in `__init__.pyi` are loaded when first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

"""The names by which our own output is told from users' files.

They lie below `inputs/`, which skips that output, and so below the modules that write it.
"""

MANIFEST = "_run.json"
"""A folder that holds this file is a run."""
RECORDS, SUCCESS = "_shards", "_SUCCESS"
NIGHTS = "nights"
"""The folder under a config's `out` for dated runs, beside those that are named for its jobs."""
LOGS = "_logs"
"""The folder in `NIGHTS` for their logs and summaries."""
UNFINISHED = "0-unfinished-run.parquet"
"""In each table of an unfinished run. It is not Parquet, and it sorts before the parts, so pandas,
Dask and DuckDB fail at once, with its name in their message."""

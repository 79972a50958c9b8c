"""Starts or joins a Dask cluster, and runs tasks on it.

The rest of the pipeline uses `cluster` (which cluster, and its workers) and `tasks` (the work),
and never Dask itself. `local`, `processes`, `existing` and `slurm` are the kinds of cluster.
"""

"""Starts or joins a Dask cluster: a local one, an existing one, or one on SLURM."""

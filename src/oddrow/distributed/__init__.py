"""Split work over a Dask cluster, call the single-machine code, and merge."""

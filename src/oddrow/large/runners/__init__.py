"""Run the work on pieces here or on Dask."""

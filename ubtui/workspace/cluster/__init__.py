"""Judging mutants on a Dask cluster: `dispatch` on the client, `outpost` and `visit` on each worker."""

"""Judging mutants on a Dask cluster: `dispatch` on the client, `outpost` and `visit` on each worker."""

from importlib.util import find_spec

from analyzers.errors import UsageError


def require_dask() -> None:
    if find_spec("distributed") is None:
        raise UsageError("A scheduler needs Dask. Install it with: pip install 'ubtui[cluster]'")

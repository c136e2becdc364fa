import os
from pathlib import Path

import pytest

# Read before each test gets a cache folder of its own, in which Go would compile its standard library anew.
_GO_CACHE = os.environ.get("GOCACHE") or Path(
    os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "go-build"
)


@pytest.fixture(autouse=True)
def warm_go_cache(monkeypatch):
    monkeypatch.setenv("GOCACHE", str(_GO_CACHE))

import pytest


@pytest.fixture(autouse=True)
def no_incidental_plugins(monkeypatch):
    """The plugins that are installed beside ubtui would double the time of every start."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")

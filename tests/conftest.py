import pytest

from tests.support import Project


@pytest.fixture(autouse=True)
def private_user_folders(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("user")
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(home / name.lower()))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "my project")

import shutil

import pytest

from tests.agents.stage import FILES, Stage
from tests.support import Project


@pytest.fixture(scope="session")
def measured_cart(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cart")
    project = Project(folder / "project").write(FILES)
    project.commit()
    done = Stage(project, folder / "home").run("check")
    assert done.returncode == 2, done.stderr
    return project.root


@pytest.fixture
def bare(project, tmp_path):
    return Stage(project, tmp_path / "home")


@pytest.fixture
def stage(bare, measured_cart):
    """With one surviving mutant, and a warm cache."""
    shutil.copytree(measured_cart, bare.project.root, dirs_exist_ok=True)
    return bare

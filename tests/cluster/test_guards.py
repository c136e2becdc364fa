import os
import subprocess
import sys

import pytest

from analyzers.errors import MeasureError, Outdated, UsageError
from analyzers.execution.tree import Tree
from tests.support import Project
from ubtui.workspace.cluster import parcel
from ubtui.workspace.cluster.outpost import Outpost
from ubtui.workspace.config import load_settings, user_file
from ubtui.workspace.stored.store import Store

FILES = {
    ".gitignore": "*.key\nbuilt/\n",
    "shop.py": "",
    "déjà vu.txt": "",
    ".env": "",
    "deep/.env.local": "",
    "deep/site.key": "",
    "built/version.py": "",
}


def snapshot(root):
    store = Store(root)
    tree = Tree.read(root, store)
    store.close()
    return tree


def sent(root, *also):
    return set(parcel.pack(snapshot(root), [], also).files)


@pytest.mark.parametrize("in_git", [True, False])
def test_ignored_files_and_env_files_stay_unless_asked_for(project, in_git):
    project.write(FILES)
    if in_git:
        project.git("init", "-q")
    assert sent(project.root) == {".gitignore", "shop.py", "déjà vu.txt"}
    assert sent(project.root, "built/") - sent(project.root) == {"built/version.py"}


def test_the_rules_of_repositories_around_and_inside_the_root_hold(project, tmp_path):
    project.write({".gitignore": "*.key", "common/a.txt": "", "app/b.key": "", "app/c.txt": ""})
    project.git("init", "-q")
    Project(project.root / "app/lib").write({".gitignore": "*.pem", "d.pem": "", "e.txt": ""}).commit()
    expected = {"../.gitignore", "../common/a.txt", "c.txt", "lib/.gitignore", "lib/e.txt"}
    packed = parcel.pack(snapshot(project.root / "app"), [], [])
    assert set(packed.files) == expected
    assert set(snapshot(packed.unpack(tmp_path / "worker")).files) == expected


def test_links_arrive_as_links_and_programs_as_programs(project, tmp_path):
    project.write({".gitignore": "*.key", "site.key": "secret", "run.sh": "true"})
    (project.root / "run.sh").chmod(0o755)
    (project.root / "start").symlink_to(project.root / "run.sh")
    (project.root / "key").symlink_to("site.key")
    root = parcel.pack(snapshot(project.root), [], []).unpack(tmp_path / "worker")
    assert (root / "start").resolve() == root / "run.sh"
    assert os.access(root / "start", os.X_OK)
    assert (root / "key").is_symlink() and not (root / "key").exists()


def test_a_worker_lends_its_own_node_modules(project, tmp_path, monkeypatch):
    project.write({"node_modules/pad/index.js": "client"})
    monkeypatch.chdir(Project(tmp_path / "start").write({"node_modules/pad/index.js": "worker"}).root)
    root = parcel.pack(snapshot(project.root), [], []).unpack(tmp_path / "worker")
    assert (root / "node_modules/pad/index.js").read_text() == "worker"


def test_a_file_saved_after_the_snapshot_is_not_sent_as_part_of_it(project):
    tree = snapshot(project.write({"shop.py": "a = 1"}).root)
    project.edit("shop.py", "1", "2")
    with pytest.raises(Outdated):
        parcel.pack(tree, [], [])


def test_a_project_that_is_too_large_is_refused(project):
    with (project.root / "film.mov").open("wb") as file:
        file.truncate(parcel.BYTE_LIMIT + 1)
    with pytest.raises(MeasureError, match=r"largest file is film\.mov"):
        sent(project.root)


@pytest.mark.parametrize(("name", "heading"), [("ubtui.toml", ""), ("pyproject.toml", "[tool.ubtui]\n")])
def test_a_project_cannot_name_a_scheduler(project, name, heading):
    project.write({name: f'{heading}scheduler = "somewhere"'})
    with pytest.raises(UsageError, match="cannot name a scheduler"):
        load_settings(project.root)


def test_the_user_can_name_a_scheduler(project):
    Project(user_file().parent).write({"config.toml": 'scheduler = "mine"'})
    assert load_settings(project.root).scheduler == "mine"


def test_a_worker_with_another_ubtui_refuses_the_work():
    with pytest.raises(RuntimeError, match=r"this is ubtui 0\.0\.1\. Install the same"):
        Outpost("ubtui 0.0.1", b"", 1)


def test_dask_is_not_imported_without_a_scheduler():
    program = (
        "import sys, ubtui.cli.mutate, ubtui.workspace.verification.testing; sys.exit('dask' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0

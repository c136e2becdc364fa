import os

import pytest

from analyzers.errors import MeasureError, Outdated
from analyzers.execution import tree as tree_module
from analyzers.execution import workshop
from analyzers.execution.process import Cancellation
from analyzers.execution.tree import Tree
from analyzers.execution.workshop import Workshop
from tests.support import Project
from ubtui.workspace.stored.store import Store


def snapshot(project):
    return Tree.read(project.root, Store(project.root))


def bench_for(project, shop=None):
    return (shop or Workshop(1)).benches(snapshot(project), Cancellation())[0]


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_hints_give_the_snapshot_that_a_full_walk_would(project):
    project.write({"a.py": "1", "old/b.py": "2", "kept/c.py": "3"})
    before = snapshot(project)
    (project.root / "old").rename(project.root / "new")
    project.write({"a.py": "9", "deep/er/d.py": "4", "kept/.c.py.swp": "noise"})
    after = before.updated(["a.py", "old", "new", "deep/er/d.py", "kept/.c.py.swp", "never/there"])
    assert sorted(after.files) == ["a.py", "deep/er/d.py", "kept/c.py", "new/b.py"]
    assert before.digest != after.digest == snapshot(project).digest


def test_an_edit_that_keeps_size_and_time_is_seen(project):
    project.write({"a.py": "x == y"})
    before, stamp = snapshot(project), (project.root / "a.py").stat()
    project.write({"a.py": "x != y"})
    os.utime(project.root / "a.py", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert snapshot(project).digest != before.digest


def test_a_repair_undoes_whatever_happened_to_the_copy(project):
    project.write({"a.py": "1", "data/b.txt": "2", "run.sh": "3"})
    (project.root / "run.sh").chmod(0o755)
    bench = bench_for(project)
    (bench.copy / "a.py").write_text("9")
    (bench.copy / "data/b.txt").unlink()
    (bench.copy / "made").mkdir()
    (bench.copy / "made/stray").touch()
    bench.restore()
    assert listing(bench.copy) == ["a.py", "data/b.txt", "run.sh"]
    assert (bench.copy / "a.py").read_text() == "1"
    assert os.access(bench.copy / "run.sh", os.X_OK)
    assert not bench.copy.is_relative_to(project.root)


def test_writing_through_a_link_in_the_copy_never_reaches_the_project(project):
    project.write({"real/a.py": "1", "node_modules/left-pad/index.js": "", "packages/ui/index.js": "2"})
    (project.root / "absolute.py").symlink_to(project.root / "real/a.py")
    (project.root / "node_modules/ui").symlink_to("../packages/ui")
    bench = bench_for(project)
    (bench.copy / "absolute.py").write_text("changed")
    (bench.copy / "node_modules/ui/index.js").write_text("changed")
    assert [(project.root / name).read_text() for name in ("real/a.py", "packages/ui/index.js")] == ["1", "2"]
    assert (bench.copy / "node_modules/left-pad").resolve() == project.root / "node_modules/left-pad"


def test_a_file_that_changed_since_the_snapshot_is_not_copied_as_if_it_had_not(project):
    tree = snapshot(project.write({"a.py": "1"}))
    project.write({"a.py": "2"})
    with pytest.raises(Outdated):
        Workshop(1).benches(tree, Cancellation())


def test_two_runs_at_once_get_their_own_copies_and_a_later_one_gets_the_first_again(project):
    project.write({"a.py": "1"})
    first, second = Workshop(1), Workshop(1)
    place = bench_for(project, first).copy
    assert bench_for(project, second).copy != place
    first.close()
    assert bench_for(project).copy == place


def test_copies_of_old_projects_are_cleared_but_never_one_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(workshop, "KEPT_WORKSHOPS", 1)
    projects = [Project(tmp_path / name).write({"a.py": ""}) for name in ("busy", "old", "new")]
    shops = [Workshop(1) for _ in projects]
    busy, old = (bench_for(project, shop).copy for project, shop in zip(projects[:2], shops, strict=False))
    shops[1].close()
    for marker in workshop.cache_folder().glob("*/root"):
        os.utime(marker, (1, 1))
    new = bench_for(projects[2], shops[2]).copy
    assert (busy.exists(), old.exists(), new.exists()) == (True, False, True)


def test_a_project_past_the_limit_is_refused_with_the_way_out(project, monkeypatch):
    monkeypatch.setattr(tree_module, "FILE_LIMIT", 3)
    project.write({f"data/{number}": "" for number in range(5)})
    with pytest.raises(MeasureError, match=r"CACHEDIR\.TAG"):
        snapshot(project)
    assert snapshot(project.write({"data/CACHEDIR.TAG": ""})).files == []

import contextlib
import shutil
import sys
import threading
from types import SimpleNamespace

import pytest

from tests.support import wait_until
from ubtui.workspace import watcher
from ubtui.workspace.settings import Settings


@contextlib.contextmanager
def watching(project, **settings):
    seen = SimpleNamespace(hints=set(), problems=[])
    stop, ready = threading.Event(), threading.Event()
    arguments = (Settings(project.root, **settings), stop, seen.hints.update, seen.problems.append, ready.set)
    thread = threading.Thread(target=watcher.watch, args=arguments)
    thread.start()
    try:
        assert ready.wait(30)
        yield seen
    finally:
        stop.set()
        thread.join()


def hints_after(project, seen):
    """Everything reported so far: a last write proves that the watcher has caught up."""
    project.write({"last.txt": "x"})
    wait_until(lambda: "last.txt" in seen.hints)
    hints = seen.hints - {"last.txt"}
    seen.hints.clear()
    return hints


both_ways = pytest.mark.parametrize("poll", [False, True], ids=["events", "polling"])


@both_ways
def test_every_save_by_rename_is_seen(project, poll):
    project.write({"src/café.py": "a = 0"})
    with watching(project, poll=poll) as seen:
        for number in (1, 2, 3):
            project.write({"src/café.py~": f"a = {number}"})
            (project.root / "src/café.py~").replace(project.root / "src/café.py")
            wait_until(lambda: seen.hints == {"src/café.py"})
            seen.hints.clear()


@both_ways
def test_a_recreated_folder_is_watched_again(project, poll):
    project.write({"src/deep/a.py": "a = 0"})
    with watching(project, poll=poll) as seen:
        shutil.rmtree(project.root / "src")
        project.write({"src/deep/b.py": "b = 0"})
        wait_until(lambda: seen.hints & {"src", "src/deep/b.py"})
        hints_after(project, seen)
        project.write({"src/deep/c.py": "c = 0"})
        wait_until(lambda: "src/deep/c.py" in seen.hints)


def test_files_of_a_new_folder_are_reported(project):
    with watching(project) as seen:
        project.write({"new/deep/er/a.py": "a = 0"})
        wait_until(lambda: "new/deep/er/a.py" in seen.hints)


def test_ignored_and_heavy_folders_get_no_watch(project):
    project.write(
        {
            ".gitignore": "build/\nout*\n",
            "build/a.py": "",
            "node_modules/x/a.js": "",
            "env/pyvenv.cfg": "",
            "web/.gitignore": "dist/\n!output/\n",
            "web/dist/a.js": "",
            "web/output/a.js": "",
        }
    )
    assert set(watcher.watched_folders(Settings(project.root))) == {"", "web/", "web/output/"}
    assert "build/" in watcher.watched_folders(Settings(project.root, include=("build/a.py",)))


def test_a_folder_that_is_no_longer_ignored_is_picked_up(project):
    project.write({".gitignore": "lib/\n", "lib/a.py": ""})
    with watching(project) as seen:
        project.write({".gitignore": ""})
        wait_until(lambda: "lib/a.py" in seen.hints)


@both_ways
def test_reading_files_and_editor_scratch_files_cause_no_hint(project, poll):
    project.write({"a.py": "a = 0"})
    with watching(project, poll=poll) as seen:
        (project.root / "a.py").read_text()
        project.write({".a.py.swp": "x", "__pycache__/a.pyc": "x", ".ubtui/cache.sqlite": "x"})
        assert hints_after(project, seen) == set()


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS allows no such name")
def test_a_name_that_is_not_utf8_does_not_end_the_watch(project):
    with watching(project) as seen:
        project.write({"caf\udce9/a.py": ""})
        wait_until(lambda: "caf\udce9/a.py" in seen.hints and seen.problems)
    with watching(project) as seen:
        assert hints_after(project, seen) == set()


def refuse_watches(*_):
    raise OSError("OS file watch limit reached")


@pytest.mark.parametrize(
    ("target", "stand_in", "cause"),
    [
        ("ubtui.workspace.watcher.RustNotify", refuse_watches, "watch limit reached"),
        ("psutil.disk_partitions", lambda all: [SimpleNamespace(mountpoint="/", fstype="9p")], "9p"),
    ],
)
def test_it_polls_and_says_so_where_events_cannot_be_had(project, monkeypatch, target, stand_in, cause):
    monkeypatch.setattr(target, stand_in)
    with watching(project) as seen:
        project.write({"a.py": "a = 1"})
        wait_until(lambda: seen.hints == {"a.py"})
    [problem] = seen.problems
    assert cause in problem.message
    assert not problem.blocking

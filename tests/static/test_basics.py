"""What all the engines share: wording, the machine, folders and errors."""

import os

import pytest

from analyzers import machine
from analyzers.errors import MeasureError, Problem, explaining_os_errors
from analyzers.folders import Nearest, repository_of
from analyzers.wording import count, count_files, duration, some_of


def test_amounts_read_as_english():
    assert [count(number, "test") for number in range(3)] == ["0 tests", "1 test", "2 tests"]
    assert [some_of(names) for names in ("abc", "abcde")] == ["a, b, c", "a, b, c and 2 more"]


@pytest.mark.parametrize(
    ("seconds", "words"), [(99.4, "99s"), (100, "2 min"), (5990, "100 min"), (6000, "1.7 h")]
)
def test_a_longer_wait_is_given_in_a_coarser_unit(seconds, words):
    assert duration(seconds) == words


@pytest.mark.parametrize(("load", "slowdown"), [(0.5, 1), (12, 4)])
def test_a_busy_machine_allows_a_run_more_time(monkeypatch, load, slowdown):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: {} if pid else {0, 2, 5}, raising=False)
    monkeypatch.setattr(os, "getloadavg", lambda: (load, 99, 99))
    assert (machine.cores(), machine.crowding()) == (3, slowdown)


@pytest.mark.parametrize(("counted", "cores"), [(8, 8), (None, 1)])
def test_where_a_process_cannot_be_tied_to_cores_all_count(monkeypatch, counted, cores):
    monkeypatch.delattr(os, "sched_getaffinity", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: counted)
    assert machine.cores() == cores


def test_files_are_grouped_by_their_nearest_manifest(project):
    project.write({"a/go.mod": "", "a/b/go.work": ""})
    files = ["a/x.go", "a/b/c/y.go", "a/d/z.go", "loose.go"]
    assert Nearest(project.root, "go.mod", "go.work").group(files) == {
        "a": ["a/x.go", "a/d/z.go"],
        "a/b": ["a/b/c/y.go"],
    }


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (OSError(28, "No space left on device", "a.db"), "Cannot use a.db: No space left on device."),
        (OSError("it is locked"), "Cannot use a file: it is locked."),
    ],
)
def test_trouble_with_the_disk_becomes_a_problem_that_names_it(error, message):
    with pytest.raises(MeasureError) as raised, explaining_os_errors():
        raise error
    assert raised.value.as_problem("tests") == Problem("tests", message, blocking=True)


def test_an_error_shows_its_message_without_its_fix():
    assert str(MeasureError(message="No pytest.", fix="pip install pytest")) == "No pytest."


def test_the_repository_is_the_nearest_folder_with_a_dot_git(project):
    project.write({".git/HEAD": "", "sub/.git": "gitdir: elsewhere"})
    assert [repository_of(project.root / it) for it in ("a/b", "sub")] == [project.root, project.root / "sub"]


def test_javascript_files_are_not_called_typescript():
    assert [count_files(2, it) for it in ("go", "typescript")] == [
        "2 go files",
        "2 typescript/javascript files",
    ]

"""A scan that is shared with helper processes."""

import subprocess
import sys
import threading

import psutil
import pytest

from analyzers.source import pool, scan

FUNCTION = "def f(a):\n    return a + 2\n"


def scan_with_a_helper(project, monkeypatch):
    """The results, and how many files this process scanned. It waits until the helper has ended."""
    project.write({f"m{number}.py": FUNCTION * (number + 1) for number in range(4)})
    jobs = [(str(project.root), f"m{number}.py", None, False, True) for number in range(4)]
    threads_before, scanned_here = set(threading.enumerate()), []

    def scan_file(*job):
        for thread in set(threading.enumerate()) - threads_before:
            thread.join()
        scanned_here.append(job)
        return scan.scan_file(*job)

    monkeypatch.setattr(pool, "cores", lambda: 2)
    results = pool.run_jobs(scan_file, jobs, [pool.BYTES_PER_HELPER] * 4)
    assert [row[0] for row in results] == [scan.scan_file(*job)[0] for job in jobs]
    return len(scanned_here)


def test_a_helper_scans_even_where_the_project_has_a_package_named_analyzers(project, monkeypatch):
    project.write({"analyzers/__init__.py": "raise SystemExit", "tree_sitter.py": "raise SystemExit"})
    monkeypatch.chdir(project.root)
    monkeypatch.setattr(sys, "path", ["", str(project.root), *sys.path])
    assert scan_with_a_helper(project, monkeypatch) <= 1


def test_the_work_of_a_helper_that_dies_is_not_lost(project, monkeypatch):
    dies_on_its_first_batch = pool._START.replace("serve()", "sys.stdin = None; serve()")
    monkeypatch.setattr(pool, "_START", dies_on_its_first_batch)
    assert scan_with_a_helper(project, monkeypatch) == 4


def test_a_batch_ends_with_the_item_that_fills_it():
    assert pool.in_batches([9, 2, 3, 4, 1, 1], int, 5) == [[9], [2, 3], [4, 1], [1]]


@pytest.mark.parametrize(("cores", "sizes", "helpers"), [(1, 9, 0), (3, 9, 2), (9, 3.9, 3), (9, 0.9, 0)])
def test_helpers_are_tried_as_far_as_cores_and_work_allow_and_the_largest_job_is_first(
    monkeypatch, cores, sizes, helpers
):
    tried, order = [], []

    def cannot_start(*arguments, **options):
        tried.append(arguments)
        raise OSError("no more processes")

    def negated(number):
        order.append(number)
        return -number

    monkeypatch.setattr(subprocess, "Popen", cannot_start)
    monkeypatch.setattr(pool, "cores", lambda: cores)
    assert pool.run_jobs(negated, [(1,), (2,)], [1, int(sizes * pool.BYTES_PER_HELPER)]) == [-1, -2]
    assert (len(tried), order) == (helpers, [2, 1])


def test_no_helper_is_left_when_a_job_fails(monkeypatch):
    def scan_file():
        raise KeyboardInterrupt

    monkeypatch.setattr(pool, "cores", lambda: 2)
    children, threads = set(psutil.Process().children()), set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        pool.run_jobs(scan_file, [()] * 3, [pool.BYTES_PER_HELPER] * 3)
    assert set(psutil.Process().children()) <= children and set(threading.enumerate()) <= threads

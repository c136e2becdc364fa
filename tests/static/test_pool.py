"""A scan that is shared with helper processes."""

import gc
import io
import os
import subprocess
import sys
import threading

import psutil
import pytest

from analyzers.source import pool, scan
from tests.support import wait_until

FUNCTION = "def f(a):\n    return a + 2\n"
PATIENCE = 15  # Seconds after which a helper ends itself, so that a fault fails a test and does not hang it.


@pytest.fixture
def with_a_helper(project, monkeypatch):
    """Runs jobs of one batch each, beside a helper that first runs some code."""

    def run(prelude, task, jobs):
        start = f"import signal; signal.alarm({PATIENCE}); {prelude}; serve()"
        monkeypatch.setattr(pool, "_START", pool._START.replace("serve()", start))
        return pool.run_jobs(task, jobs, [pool.BYTES_PER_HELPER] * len(jobs))

    monkeypatch.chdir(project.root)
    monkeypatch.setattr(pool, "cores", lambda: 2)
    children = set(psutil.Process().children())
    yield run
    assert set(psutil.Process().children()) <= children


def scanned_here(project, with_a_helper, prelude):
    """How many of four files this process scanned. It waits until the helper has ended."""
    project.write({f"m{number}.py": FUNCTION * (number + 1) for number in range(4)})
    jobs = [(str(project.root), f"m{number}.py", None, False, True) for number in range(4)]
    threads_before, done = set(threading.enumerate()), []

    def scan_file(*job):
        for thread in set(threading.enumerate()) - threads_before:
            thread.join()
        done.append(job)
        return scan.scan_file(*job)

    results = with_a_helper(prelude, scan_file, jobs)
    assert [row[0] for row in results] == [scan.scan_file(*job)[0] for job in jobs]
    return len(done)


def test_a_helper_scans_even_where_the_project_has_a_package_named_analyzers(
    project, with_a_helper, monkeypatch
):
    scan.scan("a.py", b"")  # This process must have its parser before the project is on its path.
    project.write({"analyzers/__init__.py": "raise SystemExit", "tree_sitter.py": "raise SystemExit"})
    monkeypatch.setattr(sys, "path", ["", str(project.root), *sys.path])
    assert scanned_here(project, with_a_helper, "pass") <= 1


def test_the_work_of_a_helper_that_dies_is_not_lost(project, with_a_helper):
    assert scanned_here(project, with_a_helper, "sys.stdin = None") == 4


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


# The helper's job leaves a file as it begins, takes a while and gives True.
SLOW_JOB = (
    "import os, time; from analyzers.source import scan; "
    "scan.job = lambda name: os.mkdir(name) or not time.sleep(0.05)"
)


def test_a_helper_that_is_still_starting_is_ended_and_shares_no_terminal(with_a_helper):
    def job():
        helper = max(psutil.Process().children(), key=psutil.Process.create_time)
        return os.getsid(helper.pid) == helper.pid

    assert with_a_helper("import os, time; time.sleep(5); os.mkdir('started')", job, [()]) == [True]
    assert not os.listdir()


def test_a_helper_at_work_is_waited_for(with_a_helper):
    def job(name):
        return not wait_until(os.listdir, PATIENCE)

    assert with_a_helper(SLOW_JOB, job, [("a",), ("b",)]).count(False) <= 1


def test_a_helper_takes_no_more_work_once_the_scan_is_interrupted(with_a_helper):
    def job(name):
        wait_until(os.listdir, PATIENCE)
        raise InterruptedError

    with pytest.raises(InterruptedError):
        with_a_helper(SLOW_JOB, job, [(str(number),) for number in range(100)])
    assert len(os.listdir()) < 99


def test_a_helper_says_that_it_is_ready_and_answers_each_batch_at_once(project, monkeypatch):
    job = (str(project.write({"a.py": FUNCTION}).root), "a.py")
    asked, answered = io.BytesIO(), io.BytesIO()
    pool._send(asked, ("read", [(7, job)]))
    asked.seek(0)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(asked))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BufferedWriter(answered)))
    monkeypatch.setattr(gc, "disable", lambda: None)
    with pytest.raises(EOFError):
        pool.serve()
    answered.seek(0)
    assert [pool._receive(answered), pool._receive(answered)] == [True, [(7, FUNCTION.encode())]]

"""What happens to a project in a long day, under a ubtui that stays open or is killed."""

import gc
import json
import random
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from analyzers.cache import digest
from tests.faults.samples import SUMS, VERDICTS, statuses, statuses_in, watching
from tests.support import UBTUI, is_alive, wait_until

MUTATE = [UBTUI, "mutate", "--format=json", f"--python={sys.executable}"]


def started_in(folder):
    """Whatever their parents, which a killed ubtui no longer is."""
    found = (it for it in psutil.process_iter(["cwd"]) if (it.info["cwd"] or "").startswith(str(folder)))
    return list(filter(is_alive, found))


@pytest.mark.parametrize("route", ["fast", "plain"])
def test_a_kill_at_any_moment_leaves_no_process_and_the_next_run_is_right(
    project, tmp_path, monkeypatch, route
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    project.write({**SUMS, ".gitignore": ".metrics/"}).commit()
    command, dice = [*MUTATE, f"--route={route}"], random.Random(3)
    for _ in range(4):
        with subprocess.Popen([*command, "--mutate-all"], cwd=project.root, stdout=subprocess.DEVNULL) as run:
            wait_until(lambda: started_in(tmp_path / "cache") or run.poll() is not None)
            time.sleep(dice.random() * 0.6)  # The moment is what varies.
            run.kill()
        wait_until(lambda: not started_in(tmp_path), seconds=20)
    assert project.git("status", "--porcelain") == ""
    assert statuses(project.json(*command[1:])) == VERDICTS


def test_the_app_and_a_command_work_side_by_side(project):
    project.write(SUMS)
    with (
        subprocess.Popen(MUTATE, cwd=project.root, stdout=subprocess.PIPE) as command,
        watching(project) as app,
    ):
        assert statuses(json.loads(command.communicate()[0])) == VERDICTS
        app.at_rest(lambda view: statuses_in(view) == VERDICTS)
        project.edit("test_sums.py", "sums.other(2)", "self.assertEqual(sums.other(2), 0)")
        assert set(statuses(project.json(*MUTATE[1:])).values()) == {"killed"}
        assert not app.at_rest(lambda view: set(statuses_in(view).values()) == {"killed"}).problems


@pytest.mark.parametrize("poll", [False, True], ids=["events", "polling"])
def test_a_project_that_is_deleted_is_named_and_is_picked_up_when_it_returns(project, tmp_path, poll):
    project.write(SUMS)
    with watching(project, poll=poll) as app:
        app.at_rest(lambda view: statuses_in(view) == VERDICTS)
        shutil.rmtree(project.root)
        view = app.at_rest(
            lambda view: any("is gone" in it.message for it in view.problems) and not view.suites
        )
        assert (view.files, sum(problem.blocking for problem in view.problems)) == ({}, 1)
        assert not project.root.exists()
        project.write(SUMS)
        app.at_rest(lambda view: statuses_in(view) == VERDICTS and not view.problems)


def test_a_branch_switch_of_thousands_of_files_is_followed(project):
    def modules(numbers, body):
        return {f"part{n % 50}/module{n}.py": f"def f{n}(a):\n    return {body}\n" for n in numbers}

    def complexities(view):
        return {risk.unit.name: risk.unit.complexity for file in view.files.values() for risk in file.risks}

    project.write(modules(range(20), "a")).commit()
    project.git("switch", "-qc", "other")
    (project.root / "part0/module0.py").unlink()
    project.write(modules(range(1, 5001), "a or 1")).commit()
    project.git("switch", "-q", "main")
    on_main = {f"f{n}": 1 for n in range(20)}
    with watching(project, paused=True) as app:
        app.until(lambda view: complexities(view) == on_main)
        project.git("switch", "-q", "other")
        app.until(lambda view: complexities(view) == {f"f{n}": 2 for n in range(1, 5001)})
        project.git("switch", "-q", "main")
        assert not app.until(lambda view: complexities(view) == on_main).problems


def test_saves_leave_nothing_behind_in_memory(project):
    def objects_after(numbers):
        for number in numbers:
            project.write({"sums.py": SUMS["sums.py"].replace("n + 2", f"n + {number} - {number - 2}")})
            app.at_rest(is_judged)
        gc.collect()
        return len(gc.get_objects())

    def is_judged(view):
        is_read = view.files["sums.py"].digest == digest((project.root / "sums.py").read_bytes())
        return is_read and statuses_in(view) == VERDICTS

    with watching(project.write(SUMS)) as app:
        app.at_rest(lambda view: statuses_in(view) == VERDICTS)
        warm = objects_after(range(10, 15))
        assert objects_after(range(15, 30)) - warm < 150

"""The loop behind the app, with real saves and warm processes that are kept between them."""

import contextlib
import random
import sys

import psutil
import pytest

from tests.python.harness import by_change, results
from tests.python.test_incremental import SLOTS, cold_outcome, summary, write
from tests.support import wait_until
from ubtui.reports.metrics import follow_app
from ubtui.workspace.live import Live
from ubtui.workspace.settings import Settings
from ubtui.workspace.workspace import Workspace

SUMS = "def add(n):\n    return n + 2\n\n\ndef other(n):\n    return n - 2\n"
TESTS = "import sums\ndef test_add(): assert sums.add(2) == 4\ndef test_other(): assert sums.other(2) == 0\n"


class Screen:
    def __init__(self, project, **settings):
        self.views = []
        self.workspace = Workspace(
            Settings(project.root, python=sys.executable, **settings), on_view=self.views.append
        )
        self.live = Live(self.workspace, follow_app)

    def settled(self, condition=lambda view: True):
        def is_settled():
            view = self.views[-1] if self.views else None
            idle = view and not view.progress.activity and view.suites
            return idle and not any(result.stale for result in results(view)) and condition(view) and view

        return wait_until(is_settled)


@contextlib.contextmanager
def starting(project, **settings):
    screen = Screen(project, **settings)
    with screen.workspace:
        screen.live.start()
        try:
            yield screen
        finally:
            screen.live.stop()


@contextlib.contextmanager
def watching(project, **settings):
    with starting(project, **settings) as screen:
        screen.settled()
        yield screen


def probes():
    found = set()
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if "ubtui_probe" in child.cmdline():
                found.add(child.pid)
    return found


def test_saves_in_a_running_app_give_the_results_of_a_cold_run(project, tmp_path):
    dice = random.Random(7)
    choice = {slot: spellings[0] for slot, spellings in SLOTS.items()}
    write(project, choice)
    with watching(project, max_workers=2) as screen:
        for slot in ["special", "table", "assertion", "special", "padding", "table", "warm", "default"]:
            choice[slot] = dice.choice([spelling for spelling in SLOTS[slot] if spelling != choice[slot]])
            write(project, choice)
            expected = cold_outcome(project, tmp_path / "cold")
            screen.settled(lambda view, expected=expected: summary(view) == expected)


def test_an_edit_to_a_body_keeps_the_collected_tests_and_runs_the_new_code(project):
    project.write({"sums.py": SUMS, "test_sums.py": TESTS})
    with watching(project, max_workers=1, operators="classic") as screen:
        wait_until(lambda: len(probes()) == 2)  # The runner, and its fork that has collected the tests.
        warm = probes()
        project.edit("sums.py", "return n + 2", "doubled = n * 2\n    return doubled")
        view = screen.settled(
            lambda view: "add: * -> /" in by_change(view) and by_change(view)["add: * -> /"].route
        )
        assert by_change(view)["add: * -> /"].status == "killed"
        assert [(risk.unit.name, risk.covered_lines) for risk in view.files["sums.py"].risks] == [
            ("add", (2, 3)),
            ("other", (7,)),
        ]
        assert warm <= probes()
    assert not warm & probes()


def test_undoing_an_edit_to_code_that_runs_at_import_imports_the_project_again(project, tmp_path):
    started = tmp_path / "started"
    source = (
        "def limit():\n    return 2\n\n\nLIMITS = [limit()]\n\n\ndef fits(n):\n    return n < LIMITS[0]\n"
    )
    tests = f"""
        import os, time, sizes
        def test_fits():
            if sizes.LIMITS != [2] and not os.path.exists({str(started)!r}):
                open({str(started)!r}, "w").close(), time.sleep(600)
            assert sizes.fits(2) == (sizes.LIMITS == [9])
    """
    project.write({"sizes.py": source, "test_sizes.py": tests})
    with watching(project, max_workers=1, operators="classic") as screen:
        project.edit("sizes.py", "return 2", "return 9")
        wait_until(started.exists)
        project.write({"sizes.py": source.replace("[0]", "[-1]")})
        view = screen.settled(lambda view: view.suites[0].state == "passed")
        assert by_change(view)["fits: < -> <="].status == "killed"


def test_a_save_cancels_the_run_that_it_outdates_and_old_results_stay_marked(project, tmp_path):
    project.write({"sums.py": SUMS, "test_sums.py": TESTS})
    with watching(project, max_workers=1, operators="classic") as screen:
        started = tmp_path / "started"
        hang = f"open({str(started)!r}, 'w').close(); __import__('time').sleep(600)\n    return n + 2"
        project.edit("sums.py", "return n + 2", hang)
        wait_until(started.exists)
        file = screen.views[-1].files["sums.py"]
        assert [(result.verdict.status, result.stale) for result in file.mutants] == [("killed", True)] * 2
        assert (file.risks[0].coverage, file.risks[0].stale) == (100.0, True)
        project.write({"sums.py": SUMS})
        view = screen.settled(lambda view: view.suites[0].state == "passed")
        assert not any(risk.stale for risk in view.files["sums.py"].risks)


def test_the_saved_functions_kills_do_not_wait_for_its_slow_tests(project, tmp_path):
    gate = tmp_path / "gate"
    slow = f"""def test_slow():
    sums.add(3), time.sleep(0.4)
    while os.path.exists({str(gate)!r}): time.sleep(0.05)
"""
    project.write({"sums.py": SUMS, "test_sums.py": f"import os, time\n{TESTS}{slow}"})
    with watching(project, max_workers=1, operators="classic") as screen:

        def statuses(view):
            return [result.verdict.status for result in view.files["sums.py"].mutants if not result.stale]

        gate.touch()
        project.edit("sums.py", "return n + 2", "return n + n * 1")
        wait_until(
            lambda: statuses(screen.views[-1]).count("killed") == 2 and len(results(screen.views[-1])) == 4
        )
        gate.unlink()
        screen.settled(lambda view: statuses(view) == ["killed", "survived", "killed", "killed"])


def test_while_paused_saves_are_scored_and_no_test_runs(project):
    project.write({"sums.py": SUMS, "test_sums.py": TESTS})
    with watching(project, max_workers=1, operators="classic") as screen:
        screen.live.pause(True)
        project.edit("sums.py", "n + 2", "n + 2 if n else n * 2")
        wait_until(lambda: screen.views[-1].files["sums.py"].risks[0].unit.complexity == 2)
        assert by_change(screen.views[-1])["add: * -> /"].status == "pending"
        screen.live.pause(False)
        screen.settled(lambda view: by_change(view)["add: * -> /"].status == "uncovered")


@pytest.mark.parametrize("route", ["fast", "plain"])
def test_asking_again_runs_a_mutant_again(project, tmp_path, route):
    strict = tmp_path / "strict"
    test = (
        f"import os, sums\ndef test_add(): assert sums.add(2) == 4 or not os.path.exists({str(strict)!r})\n"
    )
    project.write({"sums.py": SUMS.partition("\n\n")[0], "test_sums.py": test})
    with watching(project, max_workers=1, operators="classic", route=route) as screen:
        (result,) = results(screen.settled(lambda view: results(view)[0].verdict.route))
        assert result.verdict.status == "survived"
        strict.touch()
        screen.live.rerun([result.mutant.id])
        screen.settled(lambda view: results(view)[0].verdict.status == "killed")


def test_snapshots_follow_the_app_only_where_their_folder_exists(project):
    project.write({"sums.py": SUMS, "test_sums.py": TESTS})
    snapshot = project.root / ".metrics/crap.edn"
    with watching(project, max_workers=1, operators="classic"):
        assert not snapshot.parent.exists()
        snapshot.parent.mkdir()
        project.edit("sums.py", "n + 2", "n + 2 if n else n")
        wait_until(lambda: snapshot.exists() and ":complexity 2" in snapshot.read_text())

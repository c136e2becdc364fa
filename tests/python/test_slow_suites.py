"""A suite of minutes in the app: what is shown before it ends, and what a save costs it."""

import errno
import os
from types import SimpleNamespace

import pytest

from analyzers.toolchains.python.fork import first_look, meter, route
from tests.python.harness import by_change, fast_statuses, results, verdicts
from tests.python.test_incremental import cold_outcome, summary
from tests.python.test_live import SUMS, TESTS, starting, watching
from tests.support import wait_until
from ubtui.workspace.verification import judging

PRICES = """
    def price(total):
        if total >= 100:
            return total - 5
        return total
"""
SPLIT = """
    def price(total):
        return _reduced(total) if total >= 100 else total


    def _reduced(total):
        if total > 9000:
            return 9000
        return total - 5
"""
PRICE_TESTS = "import prices\ndef test_price(): assert prices.price(200) == 195 and prices.price(5) == 5\n"


@pytest.fixture
def gate(tmp_path):
    """While this file exists, the suite cannot end."""
    return tmp_path / "gate"


@pytest.fixture
def shop(project, gate, monkeypatch):
    monkeypatch.setattr(first_look, "_SLOW_SECONDS", 0)
    monkeypatch.setattr(first_look, "_WORTHWHILE_SECONDS", 0)
    monkeypatch.setattr(first_look, "_TESTS_SECONDS", (20, 20))
    monkeypatch.setattr(first_look, "_MUTANTS_FLOOR_SECONDS", 60)
    others = f"""
        import os, time, pytest
        @pytest.mark.parametrize("n", range(30))
        def test_something_else(n):
            while os.path.exists({str(gate)!r}): time.sleep(0.02)
    """
    return project.write({"prices.py": PRICES, "test_prices.py": PRICE_TESTS, "test_others.py": others})


def shown(screen):
    found = results(screen.views[-1]) if screen.views else []
    return {(it.mutant.original, it.mutant.replacement): (it.verdict.status, it.stale) for it in found}


def test_at_the_first_start_uncommitted_code_has_likely_verdicts_before_the_suite_ends(shop, gate):
    shop.commit()
    shop.edit("prices.py", "total - 5", "(total - 5)")
    gate.touch()
    with starting(shop, max_workers=1, operators="classic") as screen:
        wait_until(lambda: shown(screen) == {(">=", ">"): ("survived", True), ("-", "+"): ("killed", True)})
        assert by_change(screen.views[-1])["price: >= -> >"].reason == (
            "1 test runs this line; none has total == 100. So far only the nearest of 31 tests have run."
        )
        gate.unlink()
        screen.settled(lambda view: shown(screen)["-", "+"] == ("killed", False))
        assert shown(screen)[">=", ">"] == ("survived", False)


def test_a_function_that_is_split_has_its_kills_and_likely_scores_before_the_suite_ends(shop, gate):
    with watching(shop, max_workers=2, operators="classic") as screen:
        gate.touch()
        shop.write({"prices.py": SPLIT})
        wait_until(lambda: (">", ">=") in shown(screen) and shown(screen)["-", "+"] == ("killed", False))
        risks = screen.views[-1].files["prices.py"].risks
        assert [(risk.unit.name, round(risk.coverage), risk.stale) for risk in risks] == [
            ("price", 100, True),
            ("_reduced", 67, True),
        ]
        gate.unlink()
        view = screen.settled(lambda view: view.suites[0].state == "passed")
        assert [round(risk.coverage) for risk in view.files["prices.py"].risks] == [100, 67]


def test_an_early_kill_on_a_full_disk_does_not_count(shop, monkeypatch):
    full = f"assert prices.price(200) == 195, {os.strerror(errno.ENOSPC)!r}"
    shop.write({"test_prices.py": f"import prices\ndef test_price(): {full}\n"})
    with watching(shop, max_workers=1, operators="classic") as screen:
        disk = SimpleNamespace(f_bavail=100, f_frsize=1 << 20, f_files=0)
        monkeypatch.setattr(os, "statvfs", lambda _: disk)
        shop.edit("prices.py", "total - 5", "total + -5")
        wait_until(lambda: any("is full" in problem.message for problem in screen.views[-1].problems))
        assert shown(screen)["+", "-"] == ("pending", False)


def test_the_run_shows_its_progress_and_a_failure_before_it_ends(project, gate, monkeypatch):
    monkeypatch.setattr(meter, "_ESTIMATE_AFTER_SECONDS", 0)
    tests = f"""
        import os, time
        def test_broken(): time.sleep(0.3); assert 1 == 2
        def test_slow():
            while os.path.exists({str(gate)!r}): time.sleep(0.02)
        def test_last(): pass
    """
    gate.touch()
    with starting(project.write({"sums.py": SUMS, "test_sums.py": tests}), max_workers=1) as screen:
        (problem,) = wait_until(lambda: screen.views and screen.views[-1].problems)
        assert problem.message == "Failing so far, and still to be confirmed: test_sums.py::test_broken."
        assert screen.views[-1].progress[:3] == ("running tests", 1, 3)
        assert screen.views[-1].progress.seconds_left >= 0.6
        gate.unlink()
        view = screen.settled(lambda view: view.suites[0].state == "failed")
        assert [problem.blocking for problem in view.problems] == [True]


@pytest.mark.parametrize(
    ("old", "new", "ran_again"),
    [
        ("n + 2", "2 + n", "add writer gate reader"),
        ("n * 2", "n * 3", "writer add writer other gate reader"),
        ("def other(n)", "def other(n, m=0)", "add writer other gate reader"),
    ],
    ids=["a body", "what a test leaves", "a signature"],
)
def test_a_run_that_a_save_cuts_short_goes_on_from_there(
    project, tmp_path, gate, monkeypatch, old, new, ran_again
):
    monkeypatch.setattr(first_look, "_WORTHWHILE_SECONDS", 1000)
    monkeypatch.setenv("LOG", str(log := tmp_path / "log"))
    tests = f"""
        import os, time, sums
        def note(name):
            os.write(os.open(os.environ["LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT), name + b" ")
        def test_add(): note(b"add"); assert sums.add(2) == 4
        def test_writer(): note(b"writer"); sums.remember(2)
        def test_other(): note(b"other"); time.sleep(0.3 * os.path.exists({str(gate)!r})); sums.other(2)
        def test_gate():
            note(b"gate")
            while os.path.exists({str(gate)!r}): time.sleep(0.02)
        def test_reader(): note(b"reader"); assert sums.SEEN[0] > 3
    """
    remembering = "\n\nSEEN = []\n\n\ndef remember(n):\n    SEEN.append(n * 2)\n"
    project.write({"sums.py": SUMS + remembering, "test_sums.py": tests})
    gate.touch()
    with starting(project, max_workers=1) as screen:
        wait_until(lambda: screen.views and screen.views[-1].progress.done == 3 and "gate" in log.read_text())
        screen.live.pause(True)
        wait_until(lambda: not screen.views[-1].progress.activity)
        gate.unlink(), log.unlink()
        before = screen.views[-1].files["sums.py"].digest
        project.edit("sums.py", old, new)
        wait_until(lambda: screen.views[-1].files["sums.py"].digest != before)
        screen.live.pause(False)
        view = screen.settled(lambda view: view.suites[0].state == "passed")
    assert log.read_text().startswith(ran_again)
    assert summary(view) == cold_outcome(project, tmp_path / "cold")


def test_one_test_that_hangs_does_not_get_the_time_of_the_whole_suite(project, monkeypatch):
    monkeypatch.setattr(route, "_TEST_FLOOR_SECONDS", 0)
    monkeypatch.setattr(route, "_START_UP_SECONDS", 1000)
    tests = "import naps\ndef test_nap(): naps.nap(300)\n"
    project.write({"naps.py": "import time\ndef nap(n):\n    time.sleep(n - 300)\n", "test_naps.py": tests})
    assert fast_statuses(project, operators="classic", timeout_factor=1) == {"nap: - -> +": "timeout"}


def test_a_test_that_leaves_random_data_does_not_send_everything_to_the_whole_suite(project, tmp_path):
    log = tmp_path / "log"
    tests = f"""
        import os, sums
        KEPT = {{}}
        def test_leaves_noise(): KEPT["noise"] = os.urandom(8)
        def test_add(): KEPT["noise"] = sums.add(1) * 0
        def test_unrelated(): os.write(os.open({str(log)!r}, os.O_WRONLY | os.O_APPEND | os.O_CREAT), b"ran ")
    """
    project.write({"test_sums.py": tests})
    for body in ("n + 2", "2 + n"):
        project.write({"sums.py": f"def add(n):\n    return {body}\n"})
        verdict = verdicts(project, operators="classic")["add: + -> -"]
        assert (verdict.status, verdict.route) == ("survived", "fork")
        assert log.read_text() == "ran "


def test_mutants_that_need_the_whole_suite_go_last(project, monkeypatch):
    monkeypatch.setattr(judging, "_SLOW_SUITE_SECONDS", 0)
    project.write({"sums.py": f"class Shape:\n    sides = 2 + 2\n\n\n{SUMS}", "test_sums.py": TESTS})
    order = []
    monkeypatch.setattr(judging.Judging, "_show", lambda _, mutant, verdict: order.append(mutant.function))
    verdicts(project, operators="standard")
    assert list(dict.fromkeys(order)) == ["add", "other", None]

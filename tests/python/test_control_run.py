"""Not tested, tests fail and not measured are three different things, and none of them is a pass."""

import subprocess
import sys
import venv

import pytest

from tests.python.harness import JUDGE, by_change, measure, statuses
from ubtui.workspace.request import Request

ROUTES = pytest.mark.parametrize("route", ["fast", "plain"])
SCORE = Request(coverage=True)
SUMS = "def add(n):\n    return n + 2\n\ndef untested(n):\n    return n - 2\n"
PASSING = "import sums\ndef test_add(): assert sums.add(2) == 4\n"


def coverage(view):
    return {risk.unit.name: risk.coverage for file in view.files.values() for risk in file.risks}


@ROUTES
def test_a_failing_test_is_named_with_its_output_and_can_be_left_out(project, route):
    failing = "def test_broken():\n    sums.untested(2)\n    assert 'left' == 'right'\n"
    project.write({"sums.py": SUMS, "test_sums.py": "import sums\n" + failing + PASSING})
    view = measure(project, JUDGE._replace(coverage=True), operators="classic", route=route)
    assert (view.suites[0].state, view.suites[0].failed) == ("failed", ("test_sums.py::test_broken",))
    assert "'left' == 'right'" in view.problems[0].output
    assert {verdict.status for verdict in by_change(view).values()} == {"pending"}
    assert coverage(view) == {"add": None, "untested": None}

    found = statuses(project, operators="classic", route=route, skip_failing_tests=True)
    assert found["add: + -> -"] == "killed"
    assert found["untested: - -> +"] in ("survived", "uncovered")


@ROUTES
def test_a_test_file_that_does_not_load_is_a_failure_that_cannot_be_skipped(project, route):
    project.write({"sums.py": SUMS, "test_sums.py": PASSING, "test_half.py": "def test_half(:\n"})
    view = measure(project, operators="classic", route=route, skip_failing_tests=True)
    assert view.suites[0].state == "failed"
    assert "SyntaxError" in view.problems[0].output
    assert {verdict.status for verdict in by_change(view).values()} == {"pending"}


@ROUTES
@pytest.mark.parametrize(
    ("arguments", "state"), [("-k nothing", "no tests"), ("--no-such-flag", "not measured")]
)
def test_a_run_without_tests_is_not_a_survival(project, route, arguments, state):
    project.write({"sums.py": SUMS, "test_sums.py": PASSING})
    view = measure(project, operators="classic", route=route, test_args={"python": tuple(arguments.split())})
    assert view.suites[0].state == state
    assert view.problems[0].blocking
    assert {verdict.status for verdict in by_change(view).values()} == {"pending"}


@ROUTES
def test_coverage_is_of_the_body_and_each_test_gets_its_lines(project, route):
    project.write(
        {
            "parts.py": '''
                def never(n):
                    """Its def line runs at import."""
                    return n

                def half(n):
                    if n:
                        return (1 +
                                2)
                    n += 1
                    return n

                def excused(n):
                    if n:  # pragma: no cover
                        raise ValueError
            ''',
            "unloaded.py": "def lonely():\n    return 1\n",
            "test_parts.py": """
                import parts
                def test_one(): parts.half(1)
                def test_two(): parts.half(1); parts.excused(0)
            """,
        }
    )
    expected = {"never": 0.0, "half": 50.0, "excused": 100.0, "lonely": 0.0}
    assert coverage(measure(project, SCORE, route=route)) == expected
    project.edit("test_parts.py", "def test_one(): parts.half(1)\n", "")
    assert coverage(measure(project, SCORE, route=route)) == expected


def test_an_uncalled_function_on_one_line_is_not_covered_by_its_import(project):
    project.write({"short.py": "def used(): return 1\ndef unused(): return 2\n"})
    project.write({"test_short.py": "import short\ndef test_used(): short.used()\n"})
    assert coverage(measure(project, SCORE)) == {"used": 100.0, "unused": 0.0}


def test_a_missing_runner_is_not_measured_and_comes_with_the_fix(project):
    venv.create(project.root / ".venv")
    project.write({"sums.py": SUMS, "test_sums.py": PASSING})
    view = measure(project, SCORE, python=None)
    assert coverage(view) == {"add": None, "untested": None}
    assert view.problems[0].fix == f"uv pip install --python '{project.root}/.venv/bin/python' pytest"


def test_unittest_alone_needs_nothing_installed_and_nothing_is(project):
    venv.create(project.root / ".venv")
    project.write(
        {
            "sums.py": SUMS + "\ndef shared():\n    return 3 * 2\n",
            "tests/test_sums.py": """
                import unittest, sums

                class Sums(unittest.TestCase):
                    @classmethod
                    def setUpClass(cls):
                        cls.value = sums.shared()

                    def test_add(self):
                        with self.subTest():
                            self.assertEqual(sums.add(2), 4)

                    def test_shared(self):
                        self.assertEqual(self.value, 6)
            """,
        }
    )
    for route in ("fast", "plain"):
        view = measure(project, JUDGE._replace(coverage=True), python=None, operators="classic", route=route)
        assert coverage(view) == {"add": 100.0, "untested": 0.0, "shared": 100.0}
        assert {name: verdict.killed_by for name, verdict in by_change(view).items()} == {
            "add: + -> -": "test_sums.Sums.test_add",
            "untested: - -> +": None,
            "shared: * -> /": "test_sums.Sums.test_shared",
        }
    assert subprocess.run(
        [project.root / ".venv/bin/python", "-c", "import coverage"], capture_output=True
    ).returncode


@ROUTES
def test_coverage_gates_and_workers_in_addopts_are_switched_off(project, route):
    options = "-p xdist.plugin -p pytest_cov.plugin -n 2 --cov=sums --cov-fail-under=100"
    project.write(
        {"sums.py": SUMS, "test_sums.py": PASSING, "pytest.ini": f"[pytest]\naddopts = {options}\n"}
    )
    view = measure(project, JUDGE._replace(coverage=True), operators="classic", route=route)
    assert coverage(view) == {"add": 100.0, "untested": 0.0}
    assert by_change(view)["add: + -> -"].route == {"fast": "fork", "plain": "plain"}[route]
    assert by_change(view)["untested: - -> +"].status in ("survived", "uncovered")


def test_the_users_own_command_judges_and_never_meets_old_bytecode(project, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path / "bytecode"))
    project.write(
        {
            "src/same.py": "def same(a, b):\n    return a == b\n\ndef unchecked(a, b):\n    return a != b\n",
            "check.sh": "python -c 'import same; assert same.same(1, 1)'\n",
        }
    )
    assert statuses(project, operators="classic", test_command="sh check.sh") == {
        "same: == -> !=": "killed",
        "unchecked: != -> ==": "survived",
    }


def test_a_command_that_tests_the_original_yields_no_survivor(project):
    project.write({"sums.py": SUMS})
    command = f"cd '{project.root}' && '{sys.executable}' -Bc 'import sums; assert sums.add(2) == 4'"
    view = measure(project, operators="classic", test_command=command)
    assert {(verdict.status, "another copy" in verdict.reason) for verdict in by_change(view).values()} == {
        ("uncovered", True)
    }


def test_a_command_that_cannot_run_kills_nothing(project):
    view = measure(project.write({"sums.py": SUMS}), operators="classic", test_command="no-such-runner")
    assert view.suites[0].state == "not measured"
    assert {verdict.status for verdict in by_change(view).values()} == {"pending"}

"""Ordinary tests run without pytest's hooks. Whatever fails a test under pytest must still kill."""

import pytest

from tests.python.harness import fast_statuses

STRICT = "[pytest]\nfilterwarnings = error\n"
CALLS = "def test_it(): work(2)"
# The source's misdeed once `+` has become `-`, the tests, further files, and the verdict.
CASES = {
    "a warning made an error": ("warnings.warn('old')", CALLS, {"pytest.ini": STRICT}, "killed"),
    "a mere warning": ("warnings.warn('old')", CALLS, {}, "survived"),
    "a bad log call": ("logging.error('%d', 'text')", CALLS, {}, "killed"),
    "an unraisable error": (
        "type('A', (), {'__del__': len})()",
        CALLS,
        {"pytest.ini": STRICT},
        "killed",
    ),
    "closed output": ("sys.stdout.close()", CALLS, {}, "killed"),
    "replaced output": (
        "setattr(sys, 'stdout', None)",
        f"{CALLS}\ndef test_next(): sys.stdout.flush()",
        {},
        "survived",
    ),
    "a skip": ("raise unittest.SkipTest", CALLS, {}, "survived"),
    "a file that is skipped": (
        "raise KeyError",
        CALLS,
        {"test_extra.py": "import pytest\npytest.importorskip('absent')"},
        "killed",
    ),
    "an expected failure": ("raise KeyError", f"@pytest.mark.xfail\n{CALLS}", {}, "survived"),
    "a mark added by a fixture": (
        "raise KeyError",
        "@pytest.fixture(autouse=True)\ndef lax(request): request.applymarker(pytest.mark.xfail)\n" + CALLS,
        {},
        "survived",
    ),
    "a fixture's clean-up": (
        "raise KeyError",
        "@pytest.fixture\ndef after():\n    yield\n    work(2)\ndef test_it(after): pass",
        {},
        "killed",
    ),
    "a subtest": (
        "raise KeyError",
        "class T(unittest.TestCase):\n    def test_it(self):\n        with self.subTest(): work(2)",
        {},
        "killed",
    ),
    "a class's clean-up": (
        "raise KeyError",
        "class T(unittest.TestCase):\n    def test_it(self): self.addClassCleanup(work, 2)",
        {},
        "killed",
    ),
    "a hook that fails tests which print": (
        "print('noise')",
        CALLS,
        {
            "conftest.py": """
                import pytest
                @pytest.hookimpl(wrapper=True)
                def pytest_runtest_makereport():
                    report = yield
                    report.outcome = "failed" if report.capstdout else report.outcome
                    return report
            """
        },
        "killed",
    ),
    "a test that only passes under pytest's hooks": (
        "raise KeyError",
        "@pytest.fixture\ndef phase(): return os.environ['PYTEST_CURRENT_TEST']\n"
        "def test_it(phase):\n    assert phase.endswith('(setup)')\n    work(2)",
        {},
        "killed",
    ),
}


@pytest.mark.parametrize(("misdeed", "tests", "files", "status"), CASES.values(), ids=CASES)
def test_the_verdict_is_pytests_own(project, misdeed, tests, files, status):
    imports = "import logging, os, sys, unittest, warnings\n"
    project.write(
        {
            "job.py": f"{imports}def work(n):\n    if not n + 2:\n        {misdeed}\n",
            "test_job.py": f"{imports}import pytest\nfrom job import work\n{tests}\n",
            **files,
        }
    )
    assert fast_statuses(project, operators="classic")["work: + -> -"] == status

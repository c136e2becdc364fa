import json
import subprocess
import sys

import pytest

from analyzers.mutation.model import Mutant, Status, Verdict
from tests.cli.samples import CLASSIC, RISKY, TESTED, WEAK_TEST, WITH_A_SURVIVOR, copy_named, findings, gates
from ubtui.gates.mutants import without_verdict
from ubtui.workspace.selection import select
from ubtui.workspace.view import FileResults, MutantResult, View


def test_a_tested_project_passes_every_gate(project):
    done = project.write(TESTED).run("check", "--format", "json")
    document = json.loads(done.stdout)
    assert (done.returncode, document["passed"], document["problems"]) == (0, True, [])
    assert set(gates(document).values()) == {"passed"}
    assert not (project.root / ".metrics").exists()


def test_each_failure_has_its_place_and_next_step_and_the_limits_are_settings(project):
    done = project.write({**WITH_A_SURVIVOR, "grades.py": RISKY}).run("check")
    assert done.returncode == 2
    assert "  grades.py:1:1: grade has CRAP 20.0: complexity 4, 0.0% covered\n" in done.stdout
    assert "Test the code that no test runs (lines 2-8) to get under 10." in done.stdout
    assert "  civic.py:2:16: survived in can_vote: `>=` to `>`\n" in done.stdout
    assert "next to test_civic.py::test_boundary" in done.stdout
    assert "mutants" not in gates(project.json("check", "--fail-fast"))
    project.write({"ubtui.toml": f"{CLASSIC}crap_limit = 20.1\nmax_survived = 1\nmax_uncovered = 3\n"})
    assert project.run("check").returncode == 0


@pytest.mark.parametrize(
    ("files", "args", "cause"),
    [
        ({"test_civic.py": "def test_it():\n    assert False\n"}, [], "test_it"),
        ({"test_more.py": "import not_installed\n"}, [], "not_installed"),
        ({"test_civic.py": ""}, [], "no tests"),
        ({}, ["--no-coverage", "--gate", "crap"], "No score for 1 function"),
        ({"civic.py": "def can_vote(:\n    return (\n"}, ["--gate", "duplicates"], "civic.py"),
        ({"ubtui.toml": 'include = ["scr/"]'}, [], "no source files"),
        ({}, ["--changed"], "not in a git repository"),
    ],
)
def test_what_was_not_measured_is_never_green(project, files, args, cause):
    done = project.write({**TESTED, **files}).run("check", *args, "--format", "json")
    document = json.loads(done.stdout)
    assert (done.returncode, document["passed"]) == (4, False)
    assert "unmeasured" in gates(document).values()
    assert cause in json.dumps(document["problems"])


def test_without_git_installed_only_changed_is_refused(project):
    project.write(TESTED).commit()
    no_git = {"PATH": str(project.root)}
    assert project.run("check", "--gate", "duplicates", env=no_git).returncode == 0
    done = project.run("check", "--changed", env=no_git)
    assert (done.returncode, "Git is not installed" in done.stderr) == (4, True)


def test_a_crash_is_not_a_pass_nor_a_usage_error(project):
    crash = "from ubtui.gates import run; run.conclude = None; from ubtui.cli import main; main()"
    command = [sys.executable, "-c", crash, "check", "--gate", "duplicates"]
    done = subprocess.run(command, cwd=project.write(TESTED).root, capture_output=True, text=True)
    assert (done.returncode, "TypeError" in done.stderr) == (4, True)


def test_a_run_of_timeouts_or_with_verdicts_missing_is_not_a_measurement():
    def gaps(*statuses):
        mutant = Mutant("id", "signature", "a.py", 1, 1, None, "boolean", 0, 4, "True", "False", False)
        results = tuple(MutantResult(mutant, Verdict(status)) for status in statuses)
        view = View({"a.py": FileResults("a.py", "python", "", mutants=results)})
        return " ".join(problem.message for problem in without_verdict(view))

    assert gaps(Status.KILLED, Status.TIMEOUT, Status.TIMEOUT) == ""
    assert "Most mutants timed out" in gaps(Status.KILLED, *[Status.TIMEOUT] * 9)
    assert "No verdict for 2 mutants" in gaps(Status.KILLED, Status.PENDING, Status.ERROR)


def test_changed_judges_the_new_function_and_leaves_old_faults_alone(project):
    project.write(WITH_A_SURVIVOR).commit()
    unchanged = project.run("check", "--changed")
    assert (unchanged.returncode, "use --base" in unchanged.stderr) == (0, True)
    project.write({"grades.py": RISKY})
    expected = {("crap", "grades.py", "grade"), ("uncovered", "grades.py", "grade")}
    assert set(findings(project.json("check", "--changed"))) == expected
    project.commit()
    assert set(findings(project.json("check", "--base", "HEAD~"))) == expected


def test_a_new_copy_of_untouched_code_is_found_and_blamed_on_the_new_file(project):
    project.write({"a.py": copy_named("ship")}).commit()
    project.write({"b.py": copy_named("wage")})
    assert findings(project.json("check", "--changed", "--gate", "duplicates")) == [
        ("duplicate", "b.py", "wage")
    ]


@pytest.mark.parametrize(
    ("test", "rule"),
    [(WEAK_TEST, "survived"), ("def test_boundary():\n    pass\n", "uncovered"), (None, "uncovered")],
    ids=["weakened", "emptied", "deleted"],
)
def test_a_changed_test_rechecks_what_it_used_to_kill_with_no_cache(project, test, rule):
    project.write({**TESTED, "test_other.py": "def test_other():\n    pass\n"}).commit()
    (project.root / "test_civic.py").unlink()
    if test:
        project.write({"test_civic.py": test})
    assert findings(project.json("check", "--changed")) == [(rule, "civic.py", "can_vote")]


def test_renaming_a_source_selects_nothing_but_renaming_a_test_away_loses_its_kills(project):
    project.write({**TESTED, "grades.py": RISKY, "test_other.py": "def test_other():\n    pass\n"}).commit()
    project.git("mv", "grades.py", "marks.py")
    assert project.run("check", "--changed").returncode == 0
    project.git("mv", "test_civic.py", "test_civic.py.off")
    assert ("uncovered", "civic.py", "can_vote") in findings(project.json("check", "--changed"))


def test_an_edit_to_inline_tests_is_a_changed_test(project):
    tests = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn it() { assert!(super::adult(18)); }\n}\n"
    project.write({"src/lib.rs": f"fn adult(age: u8) -> bool {{ age >= 18 }}\n\n{tests}"}).commit()
    project.edit("src/lib.rs", ">= 18", "> 17")
    assert select(project.root, changed=True).changed_tests == set()
    project.edit("src/lib.rs", "adult(18)", "adult(30)")
    assert select(project.root, changed=True).changed_tests == {"src/lib.rs"}


def test_a_change_to_code_that_is_left_out_still_needs_passing_tests(project):
    project.write({**TESTED, "ubtui.toml": 'exclude = ["made.py"]', "made.py": ""})
    project.write({"test_made.py": "def test_made():\n    import made\n"}).commit()
    project.write({"made.py": "raise ValueError\n"})
    assert project.run("check", "--changed").returncode == 4


def test_a_change_with_nothing_to_mutate_still_needs_passing_tests(project):
    test = "from pathlib import Path\n\n\ndef test_data():\n    assert Path('data.txt').read_text() == 'a'\n"
    project.write({**TESTED, "test_data.py": test, "data.txt": "a"}).commit()
    project.write({"data.txt": "b"})
    assert project.run("check", "--changed").returncode == 4

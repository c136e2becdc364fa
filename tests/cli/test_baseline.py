import shutil

import pytest

from tests.cli.samples import RISKY, TESTED, WITH_A_SURVIVOR, copy_named, findings, other_copy_named
from tests.support import Project

DUPLICATES = ("--gate", "duplicates")
SPLIT = """
def grade(score):
    if score > 90:
        return "A"
    return lower_grade(score)


def lower_grade(score):
    if score > 80:
        return "B"
    return lowest_grade(score)


def lowest_grade(score):
    return "C" if score > 70 else "F"
"""


@pytest.fixture
def known_pair(project):
    project.write({"a.py": copy_named("ship"), "b.py": copy_named("wage")})
    assert project.run("baseline", *DUPLICATES).returncode == 0
    return project


def test_old_findings_pass_after_moves_and_in_another_checkout(project, tmp_path):
    project.write({**WITH_A_SURVIVOR, "grades.py": RISKY})
    assert project.run("baseline").returncode == 0
    elsewhere = Project(
        shutil.copytree(project.root, tmp_path / "ci", ignore=shutil.ignore_patterns(".ubtui"))
    )
    elsewhere.edit("civic.py", "def can_vote", "import os\n\n\ndef can_vote")
    (elsewhere.root / "grades.py").rename(elsewhere.root / "marks.py")
    assert elsewhere.run("check").returncode == 0
    assert elsewhere.run("check", "--no-baseline").returncode == 2


def test_a_worse_function_fails_and_so_does_splitting_it_without_tests(project):
    project.write({**TESTED, "grades.py": RISKY}).run("baseline")
    project.edit("grades.py", '    return "F"', '    return "F" if score else None')
    assert findings(project.json("check", "--gate", "crap")) == [("crap", "grades.py", "grade")]
    project.write({"grades.py": SPLIT})
    assert findings(project.json("check")) == [
        ("uncovered", "grades.py", "lower_grade"),
        ("uncovered", "grades.py", "lowest_grade"),
    ]


def test_one_more_copy_of_a_known_pair_is_new(known_pair):
    assert known_pair.run("check", *DUPLICATES).returncode == 0
    known_pair.write({"c.py": copy_named("toll")})
    assert known_pair.run("check", *DUPLICATES).returncode == 2


def test_one_clone_cannot_take_the_place_of_another(known_pair):
    known_pair.write({"a.py": other_copy_named("load"), "b.py": other_copy_named("read")})
    assert known_pair.run("check", *DUPLICATES).returncode == 2


def test_tightening_drops_what_was_fixed_and_accepts_nothing_new(known_pair):
    known_pair.write({"b.py": ""})
    assert "1 finding fixed since the baseline" in known_pair.run("check", *DUPLICATES).stderr
    known_pair.write({"c.py": other_copy_named("load"), "d.py": other_copy_named("read")})
    assert "0 findings (was 1)" in known_pair.run("baseline", "--tighten", *DUPLICATES).stdout
    known_pair.write({"b.py": copy_named("wage")})
    assert len(findings(known_pair.json("check", *DUPLICATES))) == 2


def test_a_baseline_is_kept_when_it_cannot_be_read_or_renewed(known_pair):
    path = known_pair.root / "ubtui-baseline.json"
    recorded = path.read_text()
    assert known_pair.run("baseline", "--no-coverage").returncode == 4
    assert path.read_text() == recorded
    for damaged, complaint in [
        (f"<<<<<<< ours\n{recorded}", "merge conflict"),
        (recorded.replace('"version": 1', '"version": 2'), "newer ubtui"),
    ]:
        path.write_text(damaged)
        done = known_pair.run("baseline", *DUPLICATES)
        assert (done.returncode, complaint in done.stderr, path.read_text()) == (1, True, damaged)

"""The flags, output and exit codes of `crap`, `dry`, `mutate` and `doctor`."""

import json
import os
import re
import subprocess
import sys
import venv

import pytest

from tests.cli.samples import RISKY, TESTED, VOTING, WITH_A_SURVIVOR, copy_named
from tests.support import UBTUI, Project
from ubtui.cli.extras import command_to_install


def names(document):
    return [function["name"] for function in document["functions"]]


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        ("crap --bogus", "No such option"),
        ("crap --no-coverage --coverage-command true", "cannot be used together"),
        ("crap --no-coverage civic.pyy", "'civic.pyy' is not a path"),
        ("crap --root nowhere", "The root nowhere is not a folder"),
        ("check ..", "outside the root"),
        ("check --gate style", "There is no gate 'style'"),
        ("dry --min-lines -1", "min_lines must be 0 or more"),
        ("mutate --scan --mutate-all", "cannot be used together"),
        ("mutate test_civic.py", "tests are not mutated"),
        ("mutate --shard 3/2", "expected K/N"),
        ("mutate --timeout-factor 0", "timeout_factor must be above 0"),
        ("chekc", "'chekc' is neither a path nor a command"),
        ("", "The app needs a terminal"),
    ],
)
def test_a_usage_error_exits_1_and_names_its_cause(project, args, complaint):
    done = project.write(TESTED).run(*args.split(), stdin="")
    assert (done.returncode, done.stdout) == (1, "")
    assert complaint in done.stderr
    assert "Traceback" not in done.stderr


def test_crap_scores_worst_first_and_fails_only_above_the_threshold(project):
    project.write({**TESTED, "grades.py": RISKY})
    document = project.json("crap")
    assert (document["version"], document["problems"]) == (1, [])
    scores = [(one["name"], one["complexity"], one["coverage"], one["crap"]) for one in document["functions"]]
    assert scores == [("grade", 4, 0, 20), ("can_vote", 1, 100, 1)]
    assert project.run("crap", "--threshold", "20").returncode == 0
    done = project.run("crap", "--threshold", "19.9")
    assert (done.returncode, done.stderr) == (2, "CRAP threshold exceeded: 20.0 > 19.9\n")
    assert done.stdout.splitlines()[1].split() == ["20.0", "4", "0.0%", "grade", "grades.py:1"]


def test_a_threshold_cannot_pass_without_coverage_or_sources(project):
    assert project.run("crap").stdout == "No source files to analyze.\n"
    assert project.run("crap", "--threshold", "5").returncode == 4
    project.write(TESTED)
    assert project.run("crap", "--no-coverage", "--threshold", "5").returncode == 4
    assert project.run("crap", "--use-existing-coverage", "--threshold", "5").returncode == 4
    failing = project.run("crap", "--coverage-command", "echo boom; exit 7", "--threshold", "5")
    assert failing.returncode == 4
    assert "status 7" in failing.stderr and "boom" in failing.stderr


def test_coverage_comes_from_a_command_or_from_disk_when_asked(project):
    report = "SF:grades.py\nDA:2,1\nDA:3,1\nDA:4,0\nDA:5,0\nend_of_record\n"
    project.write({"grades.py": RISKY, "measured.txt": report})
    command = "mkdir coverage && cat measured.txt > coverage/lcov.info"
    assert project.json("crap", "--coverage-command", command)["functions"][0]["crap"] == 6
    project.write({"coverage/lcov.info": report.replace(",0", ",1")})
    assert project.json("crap", "--use-existing-coverage")["functions"][0]["crap"] == 4


def test_paths_filters_and_source_roots_select_files(project):
    project.write({**TESTED, "lib/grades.py": RISKY, "lib/ship.py": copy_named("ship")})
    assert names(project.json("crap", "--no-coverage", "lib/", "hip")) == ["ship"]
    assert names(project.json("crap", "--no-coverage", "-s", "lib")) == ["grade", "ship"]
    assert names(project.json("crap", "--no-coverage", "test_civic.py")) == ["test_boundary"]
    assert names(project.json("--root", "lib", "crap", "--no-coverage", "grades.py")) == ["grade"]


def test_changed_selects_functions_rather_than_files(project):
    project.write({"both.py": f"{VOTING}\n{RISKY}"})
    assert project.run("crap", "--changed").returncode == 128
    project.commit()
    project.edit("both.py", "18", "21")
    assert names(project.json("crap", "--no-coverage", "--changed")) == ["can_vote"]


def test_dry_reports_without_failing_and_compares_a_path_with_the_whole_project(project):
    project.write({"a.py": copy_named("ship"), "b.py": copy_named("wage"), "c.py": VOTING})
    done = project.run("dry", "b.py")
    assert done.returncode == 0
    assert done.stdout.startswith("DUPLICATE score=1.00\n  a.py:1-5  ship\n  b.py:1-5  wage\n")
    (pair,) = project.json("dry")["pairs"]
    assert (pair["score"], pair["left"]["name"], pair["right"]["end_line"]) == (1, "ship", 5)
    assert project.run("dry", "--min-lines", "6").stdout == "No duplicate candidates found.\n"
    assert project.run("dry", "c.py", "--edn").stdout == "{:candidates []}\n"
    assert project.run("dry", "--format", "xml").returncode == 2


def test_mutate_exits_3_for_a_survivor_until_a_test_kills_it(project):
    project.write(WITH_A_SURVIVOR)
    assert "* civic.py:2 >= -> > [can_vote]" in project.run("mutate", "--scan").stdout
    assert not (project.root / ".metrics").exists()
    done = project.run("mutate", "--mutation-warning", "0")
    assert done.returncode == 3
    assert done.stdout.startswith("SURVIVED  civic.py:2:16  >= -> >\n")
    assert "civic.py ran 1 mutant" in done.stderr
    project.write(TESTED)
    assert project.run("mutate").returncode == 0
    (mutant,) = project.json("mutate", "--since-last-run")["mutants"]
    assert (mutant["status"], mutant["killed_by"], mutant["cached"]) == (
        "killed",
        "test_civic.py::test_boundary",
        True,
    )
    (again,) = project.json("mutate", "--mutate-all", "--route", "plain")["mutants"]
    assert (again["status"], again["route"], again["cached"]) == ("killed", "plain", False)


def test_mutate_exits_2_when_the_tests_fail_unless_told_to_do_without_them(project):
    project.write({**TESTED, "test_broken.py": "def test_broken():\n    assert 1 == 2\n"})
    done = project.run("mutate")
    assert done.returncode == 2
    assert "test_broken" in done.stderr and "assert 1 == 2" in done.stderr
    assert project.run("mutate", "--skip-failing-tests").returncode == 0
    assert project.run("mutate", "--test-args", "python:-k 'not broken'").returncode == 0


def test_mutate_does_not_pass_code_that_no_test_reaches_at_all(project):
    project.write({**TESTED, "grades.py": RISKY})
    done = project.run("mutate", "--lines", "4,6", "--format", "json")
    assert done.returncode == 3
    assert [(one["line"], one["status"]) for one in json.loads(done.stdout)["mutants"]] == [
        (4, "uncovered"),
        (6, "uncovered"),
    ]


def test_shards_split_the_mutants_that_a_changed_test_reaches(project):
    project.write({**TESTED, "ubtui.toml": "", "grades.py": RISKY}).commit()
    project.edit("test_civic.py", "(17)", "(16)")
    shares = [project.json("mutate", "--changed", "--shard", shard)["mutants"] for shard in ("1/2", "2/2")]
    assert [[mutant["replacement"] for mutant in share] for share in shares] == [["None"], [">"]]


def test_doctor_names_what_it_found_and_the_command_for_what_it_did_not(project, tmp_path):
    project.write({**TESTED, "pytest.ini": "[pytest]\n"})
    healthy = project.run("doctor")
    assert healthy.returncode == 0
    assert sys.prefix in healthy.stdout and "1 python file" in healthy.stdout
    venv.create(tmp_path / "bare")
    lacking = project.run("doctor", "--python", str(tmp_path / "bare/bin/python"))
    assert lacking.returncode == 4
    assert re.search(r"missing .*\n +Run: .*install.* pytest", lacking.stdout)


def test_headless_commands_import_neither_textual_nor_rich(project):
    project.write(WITH_A_SURVIVOR)
    for args in (["check", "--report", "html:report.html"], ["crap"], ["dry"], ["mutate"], ["--help"]):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", UBTUI, *args],
            cwd=project.root,
            capture_output=True,
            text=True,
        )
        imported = set(re.findall(r"\| +(\w+)", done.stderr))
        assert "click" in imported
        assert imported & {"textual", "rich"} == set()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("mu", "plain,mutate"),
        ("--root lib mu", "plain,mutate"),
        ("--root lib check --gate d", "plain,duplicates"),
        ("dry --format e", "plain,edn"),
        ("--the", "plain,--theme"),
        ("src/", "file,src/"),
        ("src lib", "file,lib"),
        ("--root li", "file,li"),
    ],
)
def test_the_shell_completes_commands_flags_and_paths(project, typed, offered):
    line = {"COMP_WORDS": f"ubtui {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert project.run(env={"_UBTUI_COMPLETE": "bash_complete", **line}).stdout == f"{offered}\n"


@pytest.mark.parametrize(
    ("package", "args", "status"), [("distributed", ["mutate", "--scheduler=mine"], 1), ("mcp", ["mcp"], 4)]
)
def test_a_missing_extra_comes_with_a_command_for_this_installation(project, package, args, status):
    lacking = f"import sys; sys.modules[{package!r}] = None; from ubtui.cli import main; main()"
    command = [sys.executable, "-c", lacking, *args]
    done = subprocess.run(command, cwd=project.write(TESTED).root, capture_output=True, text=True)
    assert done.returncode == status
    assert os.path.normpath(sys.executable) in done.stderr and f" '{package}" in done.stderr


def test_under_pipx_an_extra_is_injected(tmp_path, monkeypatch):
    Project(tmp_path / "ubtui").write({"pipx_metadata.json": "{}"})
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "ubtui"))
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert command_to_install("mcp").startswith("pipx inject ubtui 'mcp")

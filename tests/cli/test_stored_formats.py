"""What users stored with format version 1 opens whole, and what a later release stored is left alone.

The samples were written by the first release, about the project beside them. Never edit or regenerate them.
"""

import contextlib
import json
import shutil
import sqlite3
import tomllib

import pytest

from tests.agents.stage import Stage
from tests.cli.samples import findings
from tests.support import REPOSITORY
from ubtui.agents import settings_document
from ubtui.agents.fix.lessons import Lessons
from ubtui.agents.fix.scoring import Failure
from ubtui.workspace.config import load_settings, user_file
from ubtui.workspace.stored.history import History, Score

SAMPLES = REPOSITORY / "tests/fixtures/version1"
RUN = "20270102-144012-316"
RUN_FOLDER = f".ubtui/agents/runs/{RUN}"
HISTORY, LESSONS = ".ubtui/history.sqlite", ".ubtui/agents/lessons.sqlite"
INSTALLED = ".ubtui/agents/installed.json"


@pytest.fixture
def stage(project, tmp_path):
    shutil.copytree(SAMPLES / "project", project.root, dirs_exist_ok=True)
    return Stage(project, tmp_path / "home")


def restore(project, path):
    """Puts the sample of that name where it belongs."""
    project.write({path: (SAMPLES / path.rpartition("/")[2]).read_bytes()})
    return project.root / path


def restore_run(project, name):
    shutil.copytree(SAMPLES / "runs" / name / RUN, project.root / RUN_FOLDER)
    return project.root / RUN_FOLDER


def checked(stage):
    return json.loads(stage.run("check", "--format=json").stdout)


def test_every_entry_of_a_baseline_holds_and_follows_a_moved_file(stage):
    baseline = restore(stage.project, "ubtui-baseline.json")
    assert stage.run("baseline", "--tighten").returncode == 0
    assert baseline.read_bytes() == (SAMPLES / baseline.name).read_bytes()
    (stage.project.root / "ranks.py").rename(stage.project.root / "moved.py")
    held = {gate["name"]: gate["in_baseline"] for gate in checked(stage)["gates"]}
    assert held == {"architecture": 1, "duplicates": 1, "crap": 2, "mutants": 15}


def test_every_triage_decision_holds_and_follows_a_moved_file(stage):
    restore(stage.project, "ubtui-triage.toml")
    (stage.project.root / "ranks.py").rename(stage.project.root / "moved.py")
    assert [it for it in findings(checked(stage)) if it[0] != "uncovered"] == [
        ("violation", "grades.py", None),
        ("crap", "grades.py", "grade"),
    ]
    mutants = json.loads(stage.run("mutate", "--scan", "--format=json").stdout)["mutants"]
    assert [(it["file"], it["line"], it["reason"]) for it in mutants if it["status"] == "ignored"] == [
        ("cart.py", 2, "equivalent: Agreed at the café"),
        ("moved.py", 2, "dismissed: Agreed at the café"),
    ]


def test_every_setting_keeps_its_name_and_value(project):
    user_file().parent.mkdir(parents=True)
    shutil.copy(SAMPLES / "settings.toml", user_file())
    written = tomllib.loads(user_file().read_text(encoding="utf-8"))
    read = json.loads(json.dumps(settings_document(load_settings(project.root))))
    assert {key: read[key] for key in written} == written


def test_proposals_keep_their_names_and_levels(stage):
    restore(stage.project, "ubtui-proposals.toml")
    assert stage.project.json("arch", "--proposal", "cart first")["levels"] == [["cart"], ["grades", "ranks"]]
    assert "Saved: cart first." in stage.run("arch", "--proposal", "other").stderr


def test_the_history_keeps_its_totals_and_scores_and_takes_more(project):
    restore(project, HISTORY)
    history = History(project.root)
    history.add_totals({"crap": 3})
    assert history.totals() == {"crap": [42, 22.5, 3], "duplicates": [1, 0]}
    assert history.scores_at("0123abcd" * 5) == {
        "cart.py::shipping": Score(2, 100, 0),
        "grades.py::grade": Score(4, 0, 7),
        "ranks.py::rank": Score(4, 0, 7),
    }


def test_lessons_are_recalled_and_a_failure_that_comes_back_is_recognised(project):
    restore(project, LESSONS)
    lessons = Lessons(project.root)
    lessons.learn([], [Failure("mutants", "cart.py:2: survived in shipping: `>=` to `>`")], "", "cart")
    assert lessons.recall("cart shipping") == [
        "Seen 2 times: mutants: PATH: survived in shipping: `>=` to `>` Not yet repaired.",
        "Seen once: integrity: The change makes or alters more, which is a link, hidden or very large. "
        "A repair that held: Added a test at the boundary.",
    ]


def test_a_run_that_was_interrupted_resumes_its_agent_on_the_edits_so_far(stage):
    folder = restore_run(stage.project, "interrupted")
    before = json.loads((folder / "state.json").read_text())
    stage.script({"say": "Nothing more."})

    assert "Not fixed after 3 rounds" in stage.run("fix", "--resume").stdout

    (call,) = stage.calls()
    assert before["session"] in call["argv"] and "Keep the names" in call["prompt"]
    assert "shipping(51)" in call["files"]["tests/test_cart.py"]
    after = json.loads((folder / "state.json").read_text())
    assert all(after[key] == before[key] for key in ("id", "agent", "settings", "targets", "notes", "round"))
    assert all(after[key][: len(before[key])] == before[key] for key in ("failed_gates", "history"))


def test_a_run_that_waited_for_an_answer_is_applied_on_its_proof(stage):
    before = json.loads((restore_run(stage.project, "waiting") / "proof.json").read_text())
    proof = json.loads(stage.run("fix", "--resume", "--yes", "--format=json").stdout)
    assert {key: proof[key] for key in before} == before | {"outcome": "fixed"}
    assert b"shipping(50) == 0" in stage.files()["tests/test_cart.py"]
    assert stage.calls() == stage.log("gates") == []


def test_an_install_is_undone_to_the_byte(stage):
    restore(stage.project, INSTALLED)
    stage.project.write({".mcp.json": (SAMPLES / "installed-mcp.json").read_bytes()})
    stage.run("agents", "uninstall")
    assert stage.files()[".mcp.json"] == b'{"mcpServers":{ }}'


def test_a_saved_result_is_read_back_whole(stage):
    saved = json.loads(restore(stage.project, "mutants.json").read_text())
    merged = json.loads(stage.run("merge", "mutants.json", "--format=json").stdout)
    for key in ("mutants", "suites"):
        assert all(old.items() <= new.items() for old, new in zip(saved[key], merged[key], strict=True))
    assert stage.run("merge", "mutants.json", "--format=html").stderr == ""


@pytest.mark.parametrize(
    ("path", "args", "status"),
    [
        ("ubtui-baseline.json", "baseline", 1),
        ("ubtui-triage.toml", "check --gate duplicates", 4),
        ("ubtui-proposals.toml", "arch --proposal any", 1),
        ("mutants.json", "merge mutants.json", 1),
        (INSTALLED, "agents uninstall", 1),
        (f"{RUN_FOLDER}/state.json", "fix --resume --yes", 1),
    ],
)
def test_a_newer_file_is_refused_by_name_and_left_as_it_is(stage, path, args, status):
    restore_run(stage.project, "waiting")
    file = stage.project.root / path if RUN in path else restore(stage.project, path)
    newer = (
        file.read_bytes().replace(b'"version": 1', b'"version": 2').replace(b"version = 1", b"version = 2")
    )
    file.write_bytes(newer)
    before = stage.files()

    done = stage.run(*args.split())

    assert (done.returncode, file.name in done.stderr, "Upgrade" in done.stderr) == (status, True, True)
    assert (file.read_bytes(), stage.files()) == (newer, before)


def test_newer_databases_are_named_and_left_as_they_are(project):
    files = [restore(project, path) for path in (HISTORY, LESSONS)]
    for file in files:
        with contextlib.closing(sqlite3.connect(file)) as db:
            db.execute("PRAGMA user_version = 2")
    before = [file.read_bytes() for file in files]
    history, lessons = History(project.root), Lessons(project.root)

    history.add_totals({"crap": 3})
    history.keep_scores("0123abcd" * 5, {})
    lessons.learn([], [Failure("crap", "f is risky")], "", "cart")

    assert (history.totals(), lessons.recall("cart")) == ({}, [])
    assert HISTORY in history.trouble and LESSONS in lessons.trouble
    assert [file.read_bytes() for file in files] == before

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest

from tests.tui.findings import group, mutant, risk
from ubtui.workspace.stored.triage import Triage, new_decision
from ubtui.workspace.stored.triage_file import TRIAGE_FILE, TriageError


def decide(project, finding, **more):
    place, entry = new_decision(finding, "equivalent")
    return Triage(project.root).save({place: {**entry, **more}})


def ignored(project, *mutants, known=("a.py",)):
    return Triage(project.root).ignored(mutants, known)


def text(project):
    return (project.root / TRIAGE_FILE).read_bytes().decode()


def test_a_decision_holds_until_the_code_changes(project):
    reason = 'a "quoted" [b]\nreason é }  # x'
    decide(project, mutant(signature="same"), reason=reason)
    moved_down, edited = mutant(line=40, signature="same"), mutant(signature="other")
    assert ignored(project, moved_down, edited) == {moved_down.id: f"equivalent: {reason}"}


def test_a_decision_follows_a_moved_file_but_not_a_copy(project):
    project.write({"a.py": ""})
    decide(project, mutant("a.py"))
    assert not ignored(project, mutant("b.py"), known=["a.py", "b.py"])
    (project.root / "a.py").rename(project.root / "b.py")
    assert ignored(project, mutant("b.py"), known=["b.py"])


def test_an_accepted_function_comes_back_when_it_gets_worse(project):
    decide(project, risk(complexity=8, covered=5))
    triage = Triage(project.root)
    assert triage.accepts_risk(risk(complexity=8, covered=6))
    assert triage.accepts_risk(risk("moved.py", complexity=8, covered=5))
    assert not triage.accepts_risk(risk(complexity=8, covered=4))
    assert not triage.accepts_risk(risk(complexity=9, covered=10))


def test_an_accepted_group_comes_back_with_another_copy_or_a_closer_one(project):
    project.write({"a.py": "", "b.py": "", "c.py": ""})
    decide(project, group("a.py", "b.py", "c.py"))
    triage = Triage(project.root)
    assert triage.accepts_group(group("b.py", "c.py", score=0.85))
    assert not triage.accepts_group(group("a.py", "b.py", "c.py", "d.py"))
    assert not triage.accepts_group(group("a.py", "b.py", "d.py"))
    assert not triage.accepts_group(group("a.py", "b.py", score=0.95))


def test_undo_restores_the_file(project):
    decide(project, mutant(line=1))
    before = text(project)
    undo = decide(project, mutant(line=2))
    Triage(project.root).save(undo)
    assert text(project) == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_lines_are_sorted_and_comments_stay_with_them(project, newline):
    lines = ["version = 1", "[mutants]", "# Ask Ana", '"a.py::s3" = { decision = "dismissed" }  # why', ""]
    project.write({TRIAGE_FILE: b"\xef\xbb\xbf" + newline.join(lines).encode()})
    for line in (4, 1, 3, 2):
        decide(project, mutant(line=line))
    saved = text(project).split(newline)
    assert [line[:10] for line in saved[2:7]] == [
        '"a.py::s1"',
        '"a.py::s2"',
        "# Ask Ana",
        '"a.py::s3"',
        '"a.py::s4"',
    ]
    assert saved[5].endswith("}  # why")


def test_a_layout_of_the_users_own_is_edited_in_place(project):
    project.write({TRIAGE_FILE: 'version = 1\n# mine\n[mutants."a.py::s1"]\ndecision = "dismissed"\n'})
    decide(project, mutant(line=1))
    decide(project, mutant(line=2))
    assert list(ignored(project, mutant(line=1), mutant(line=2)).values()) == ["equivalent"] * 2
    assert "# mine" in text(project)


def test_decisions_of_two_branches_merge(project):
    decide(project, mutant("m.py"))
    project.commit()
    project.git("checkout", "-qb", "other")
    decide(project, mutant("a.py"))
    project.commit()
    project.git("checkout", "-q", "main")
    decide(project, mutant("z.py"))
    project.commit()
    project.git("merge", "-q", "other", "-m", "merge")
    assert text(project).count("equivalent") == 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version = 1\n<<<<<<< HEAD\n=======\n>>>>>>> other\n", "merge markers at line 2"),
        (b"version = 2\n", "format version 2"),
        (b"[mutants\n", "not valid TOML"),
        (b'[risks]\n"a.py::f" = { crap = "high" }\n', "needs a valid 'crap'"),
        (b"[mutant]\n", "'mutant' is not one of the tables"),
        (b"\xff\xfe", "cannot be read"),
    ],
)
def test_a_file_that_cannot_be_used_is_reported_and_never_overwritten(project, content, cause):
    project.write({TRIAGE_FILE: content})
    [problem] = Triage(project.root).problems
    assert cause in problem.message
    with pytest.raises(TriageError, match=cause):
        decide(project, mutant())
    assert (project.root / TRIAGE_FILE).read_bytes() == content


def test_reload_tells_whether_anything_changed(project):
    triage = Triage(project.root)
    assert not triage.reload()
    decide(project, mutant())
    assert [triage.reload(), triage.reload()] == [True, False]


def test_two_processes_lose_no_decision(project):
    mutants = [mutant(line=line) for line in range(40)]
    with ProcessPoolExecutor(2, mp_context=get_context("spawn")) as pool:
        list(pool.map(Triage(project.root).save, [dict([new_decision(m, "dismissed")]) for m in mutants]))
    assert len(ignored(project, *mutants)) == 40


def test_a_failed_write_leaves_the_old_file_and_no_litter(project, monkeypatch):
    def disk_full(_):
        raise OSError("No space left on device")

    decide(project, mutant(line=1))
    before = text(project)
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(TriageError, match="No space left"):
        decide(project, mutant(line=2))
    assert (text(project), os.listdir(project.root)) == (before, [TRIAGE_FILE])

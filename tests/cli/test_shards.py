import json

import pytest

from tests.cli.samples import RISKY, WITH_A_SURVIVOR
from tests.support import Project
from ubtui.reports.results import read_result


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shards") / "project")
    project.write({**WITH_A_SURVIVOR, "grades.py": RISKY})
    env = {"XDG_CACHE_HOME": str(project.root.parent / "cache"), "XDG_CONFIG_HOME": str(project.root.parent)}
    for name, args in {
        "1": ["--shard", "1/3"],
        "2": ["--shard", "2/3"],
        "3": ["--shard", "3/3"],
        "other": ["--shard", "3/3", "grades.py"],
        "whole": [],
    }.items():
        (project.root.parent / f"{name}.json").write_text(json.dumps(project.json("mutate", *args, env=env)))
    return project


def stored(project, name):
    return json.loads((project.root.parent / f"{name}.json").read_text())


def verdicts(document):
    return [(mutant["id"], mutant["status"]) for mutant in document["mutants"]]


def test_shards_are_even_and_merge_into_the_whole_run(sharded):
    assert [len(stored(sharded, number)["mutants"]) for number in "123"] == [2, 1, 1]
    done = sharded.run("merge", "../3.json", "../1.json", "../2.json", "--format", "json")
    assert done.returncode == 3
    assert verdicts(json.loads(done.stdout)) == verdicts(stored(sharded, "whole"))
    assert sharded.run("merge", "../1.json", "../2.json", "../3.json", "--check").returncode == 2


@pytest.mark.parametrize(
    ("names", "status", "complaint"),
    [
        ("1 3", 4, "Shard 2/3 is missing"),
        ("1 2 2 3", 4, "Shard 2/3 is given more than once"),
        ("1 2 other", 4, "are of different runs"),
        ("whole", 4, "is not from `ubtui mutate --shard K/N`"),
        ("1 2 absent", 1, "Cannot read ../absent.json"),
    ],
)
def test_merge_refuses_anything_but_the_shards_of_one_run(sharded, names, status, complaint):
    done = sharded.run("merge", *(f"../{name}.json" for name in names.split()))
    assert (done.returncode, done.stdout) == (status, "")
    assert complaint in done.stderr


def test_a_shard_that_was_cut_short_is_refused(sharded, tmp_path):
    (tmp_path / "cut.json").write_text(json.dumps(stored(sharded, "3"))[:-40])
    done = sharded.run("merge", "../1.json", "../2.json", str(tmp_path / "cut.json"))
    assert (done.returncode, "is not a whole result" in done.stderr) == (1, True)


def test_the_result_of_check_can_be_read_back_for_triage(sharded, tmp_path):
    sharded.run("check", "--report", f"json:{tmp_path / 'check.json'}")
    (survivor,) = read_result(tmp_path / "check.json").view.files["civic.py"].mutants
    assert (survivor.mutant.original, survivor.verdict.tests) == (">=", ("test_civic.py::test_boundary",))


@pytest.mark.parametrize(("files", "cause"), [({}, "cannot be read"), ({"civic.py": "\n"}, "has changed")])
def test_a_report_never_shows_other_source_than_was_measured(sharded, project, files, cause):
    shards = (str(sharded.root.parent / f"{number}.json") for number in "123")
    done = project.write(files).run("merge", *shards, "--format", "html")
    assert (done.returncode, done.stdout, f"civic.py, which {cause}" in done.stderr) == (4, "", True)

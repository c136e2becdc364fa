import json
import subprocess

from tests.cli.samples import CLASSIC, RISKY, STRONG_TEST, TESTED, VOTING, copy_named
from tests.support import require
from ubtui.reports.snapshots import edn

# Clojure reads each file and prints it as JSON, keywords as ":name".
AS_JSON = """
(require '[clojure.edn :as edn] '[clojure.string :as string])
(defn as-json [x]
  (cond (map? x) (str "{" (string/join "," (for [[k v] x] (str (as-json k) ":" (as-json v)))) "}")
        (vector? x) (str "[" (string/join "," (map as-json x)) "]")
        (or (keyword? x) (string? x)) (str \\" (string/join (map #(format "\\\\u%04x" (int %)) (str x))) \\")
        (nil? x) "null"
        :else (pr-str x)))
(doseq [path (line-seq (java.io.BufferedReader. *in*))] (println (as-json (edn/read-string (slurp path)))))
"""


def snapshot(project, name):
    return edn.loads((project.root / ".metrics" / name).read_text())


def counts(form):
    return form["killed"], form["survived"], form["uncovered"], form["sites"]


def test_clojure_reads_every_snapshot(project, tmp_path):
    require("clojure")
    awkward = 'src/é "q" \\b.py'
    project.write({"src/civic.py": VOTING, "test_civic.py": STRONG_TEST, "ubtui.toml": CLASSIC})
    project.write({awkward: copy_named("ship"), "src/pay.py": copy_named("_wage")})
    project.write({"pytest.ini": "[pytest]\npythonpath = src\n"})
    for command in ("crap", "dry", "mutate"):
        project.run(command)
    names = ("crap.edn", "dry.edn", "mutate/civic.edn", "mutate/pay.edn")
    paths = "\n".join(str(project.root / ".metrics" / name) for name in names)
    done = subprocess.run(
        ["clojure", "-M", "-e", f"(do {AS_JSON})"], input=paths, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    crap, dry, civic, pay = map(json.loads, done.stdout.splitlines())
    scores = {":name": "can_vote", ":namespace": "civic", ":complexity": 1, ":coverage": 100.0, ":crap": 1.0}
    assert crap[":entries"][-1] == {**scores, ":file": "src/civic.py", ":line": 1}
    (pair,) = dry[":candidates"]
    assert (pair[":score"], pair[":language"], pair[":left-nodes"] > 20) == (1.0, "python", True)
    assert pair[":right"] == {":file": awkward, ":start-line": 1, ":end-line": 5}
    assert civic[":outcomes"] == {'["src/civic.py","civic","defn/can_vote",34,36,">=",">"]': ":killed"}
    assert civic[":forms"] == [
        {
            ":id": "defn/can_vote",
            ":kind": "defn",
            ":file": "src/civic.py",
            ":line": 1,
            ":end-line": 2,
            ":hash": "cebc6100baf29ab29585d78cacbf217b691715c08f23ed9a32fa7511fcd8f6d7",
            ":killed": 1,
            ":survived": 0,
            ":uncovered": 0,
            ":sites": 1,
        }
    ]
    assert [(form[":id"], form[":uncovered"]) for form in pay[":forms"]] == [("defn-/_wage", 3)]


def test_a_partial_run_keeps_the_rest_and_forgets_deleted_files(project):
    project.write({"civic.py": VOTING, "grades.py": RISKY, "ship.py": copy_named("ship")})
    project.run("crap", "--no-coverage")
    project.edit("civic.py", "age >= 18", "age >= 18 and age < 150")
    (project.root / "ship.py").unlink()
    project.run("crap", "--no-coverage", "civic.py")
    entries = snapshot(project, "crap.edn")["entries"]
    assert [(one["name"], one["complexity"], one["crap"]) for one in entries] == [
        ("grade", 4, None),
        ("can_vote", 2, None),
    ]


def test_a_partial_run_keeps_what_the_original_tool_wrote(project):
    theirs = '{:entries [{:name "can_vote", :namespace "civic", :complexity 9, :coverage nil, :crap nil}\n'
    theirs += '{:name "checkout", :namespace "shop", :complexity 7, :coverage 66.6667, :crap 8.8148}]}'
    project.write({"civic.py": VOTING, "shop.py": RISKY, ".metrics/crap.edn": theirs})
    project.run("crap", "--no-coverage", "civic.py")
    entries = snapshot(project, "crap.edn")["entries"]
    assert [(one["name"], one["complexity"]) for one in entries] == [("checkout", 7), ("can_vote", 1)]


def test_mutation_snapshots_change_only_with_their_results(project):
    project.write({**TESTED, "civic.py": f"{VOTING}\n{RISKY}", "ship.py": copy_named("ship")}).run("mutate")
    folder = project.root / ".metrics" / "mutate"
    written = {path.name: path.stat().st_ino for path in folder.iterdir()}
    assert set(written) == {"civic.edn", "ship.edn"}

    (project.root / ".ubtui" / "cache.sqlite").unlink()
    project.run("mutate", "civic.py", "--lines", "6")
    assert {path.name: path.stat().st_ino for path in folder.iterdir()} == written

    project.edit("test_civic.py", "can_vote(18)", "can_vote(19)")
    (project.root / "ship.py").unlink()
    project.run("check")
    assert [path.name for path in folder.iterdir()] == ["civic.edn"]
    assert list(map(counts, snapshot(project, "mutate/civic.edn")["forms"])) == [(0, 1, 0, 1), (0, 0, 3, 3)]


def test_a_run_on_some_mutants_of_a_function_keeps_the_outcomes_of_the_others(project):
    project.write({**TESTED, "ubtui.toml": ""}).run("mutate")
    (project.root / ".ubtui" / "cache.sqlite").unlink()
    project.edit("test_civic.py", "can_vote(18)", "can_vote(19)")
    project.run("mutate", "--shard", "2/2")
    assert list(map(counts, snapshot(project, "mutate/civic.edn")["forms"])) == [(1, 1, 0, 2)]

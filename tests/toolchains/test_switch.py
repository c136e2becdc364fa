"""What the switch route must do in every language."""

import fcntl
import re
import sys
import textwrap
from typing import NamedTuple

import pytest

from tests.support import require
from tests.toolchains.harness import link_node_modules
from tests.toolchains.poms import pom
from tests.toolchains.switching import mutate, outline


class Dialect(NamedTuple):
    """Enough of a language to write tests of `Add`, which has one mutant."""

    prepare: object
    files: dict
    test_file: str
    heading: str
    test: str  # From a name, and a condition under which it fails.
    creates: str  # A condition: this folder was not there, and now is.
    runs: str  # A condition: this program is started, and succeeds.
    ending: str = ""
    condition: object = str  # Translates one from C's notation.


def prefixed(condition):
    condition = re.sub(r"Add\((\d), (\d)\) (\S+) (\d)", r"(\3 (Add \1 \2) \4)", condition)
    for operator, head in (("&&", "and"), ("||", "or")):
        if operator in condition:
            condition = f"({head} {condition.replace(operator, '')})"
    return condition.replace("!=", "not=").replace("!(", "(not ")


GO = Dialect(
    lambda _: require("go"),
    {
        "go.mod": "module shop\n\ngo 1.12\n",
        "add.go": "package shop\n\nfunc Add(a, b int) int { return a + b }\n",
    },
    "add_test.go",
    """
        package shop
        import ("os"; "testing")
        func runs(path string) bool {
            child, _ := os.StartProcess(path, []string{path}, &os.ProcAttr{})
            state, _ := child.Wait()
            return state.Success()
        }
    """,
    "func Test%s(t *testing.T) { if %s { t.Fail() } }\n",
    "os.Mkdir(`%s`, 0755) == nil",
    "runs(`%s`)",
)
JEST = Dialect(
    link_node_modules,
    {
        "package.json": '{"scripts": {"test": "jest"}, "jest": {"transform": {}}}',
        "add.js": "exports.Add = (a, b) => a + b;\n",
    },
    "add.test.js",
    'const fs = require("fs"), { Add } = require("./add");\n',
    'it("Test%s", () => expect(%s).toBeFalsy());\n',
    "fs.mkdirSync(`%s`, { recursive: true })",
    'require("child_process").spawnSync(`%s`, { stdio: "ignore" }).status === 0',
)
VITEST = JEST._replace(
    files={
        "package.json": '{"scripts": {"test": "vitest --globals --testTimeout=0"}}',
        "add.js": "export const Add = (a, b) => a + b;\n",
    },
    heading='import { spawnSync } from "child_process";\nimport { Add } from "./add";\n',
    runs='spawnSync(`%s`, { stdio: "ignore" }).status === 0',
)
RUST = Dialect(
    lambda _: require("cargo"),
    {
        "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n[lib]\ntest = false\ndoctest = false\n',
        "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a + b }\n",
    },
    "tests/add.rs",
    "extern crate shop;\nuse shop::add as Add;\n",
    "#[test] fn Test%s() { assert!(!(%s)) }\n",
    'std::fs::create_dir("%s").is_ok()',
    'std::process::Command::new("%s").status().unwrap().success()',
)
JAVA = Dialect(
    lambda _: require("mvn"),
    {
        "pom.xml": pom(),
        "src/main/java/Sum.java": "class Sum { static int Add(int a, int b) { return a + b; } }\n",
    },
    "src/test/java/SumTest.java",
    "public class SumTest extends Sum {\n",
    "@org.junit.Test public void Test%s() throws Exception { org.junit.Assert.assertFalse(%s); }\n",
    'new java.io.File("%s").mkdir()',
    'new ProcessBuilder("%s").start().waitFor() == 0',
    "}\n",
)
CLOJURE = Dialect(
    lambda _: require("clojure"),
    {"deps.edn": '{:mvn/repos {"clojars" nil}}', "src/sum.clj": "(ns sum)\n(defn Add [a b] (+ a b))\n"},
    "test/sum_test.clj",
    "(ns sum-test (:use clojure.test sum))\n",
    "(deftest Test%s (is (not %s)))\n",
    '(.mkdir (java.io.File. "%s"))',
    '(zero? (.waitFor (.exec (Runtime/getRuntime) (into-array ["%s"]))))',
    condition=prefixed,
)
DIALECTS = {"go": GO, "jest": JEST, "rust": RUST, "java": JAVA, "clojure": CLOJURE, "vitest": VITEST}


@pytest.fixture(params=["go", "jest", "rust", "java", "clojure"])
def dialect(request, project):
    chosen = DIALECTS[request.param]
    chosen.prepare(project)
    project.write(chosen.files)
    return chosen


def speaking(*names):
    return pytest.mark.parametrize("dialect", names, indirect=True)


def with_tests(project, dialect, **failing_when):
    tests = "".join(dialect.test % (name, dialect.condition(when)) for name, when in failing_when.items())
    return project.write({dialect.test_file: dialect.heading + tests + dialect.ending})


def with_script(project, dialect, body):
    """The only test calls `Add`, and then runs this Python, in which `notes` is a folder that lasts."""
    notes = project.root.with_name("notes")
    notes.mkdir()
    heading = f"import os, pathlib, time\nnotes = pathlib.Path({str(notes)!r})\n"
    (notes / "script").write_text(f"#!{sys.executable} -S\n{heading}{textwrap.dedent(body)}")
    (notes / "script").chmod(0o755)
    with_tests(project, dialect, Script=f"Add(1, 1) > 9 || !({dialect.runs % (notes / 'script')})")
    return notes


def test_a_flaky_test_earns_no_kill(project, dialect, tmp_path):
    once = dialect.creates % (tmp_path / "failed once")
    verdicts, problems = mutate(with_tests(project, dialect, Flaky=f"Add(2, 3) != 5 && {once}"))
    assert outline(verdicts) == [("survived", "switch")]
    assert "TestFlaky is flaky" in problems


def test_a_failing_test_stops_the_run_or_is_left_out(project, dialect):
    with_tests(project, dialect, Broken="Add(1, 1) < 9", Add="Add(2, 3) != 5")
    verdicts, problems = mutate(project)
    assert outline(verdicts) == [("pending", "")]
    assert "TestBroken" in problems
    (verdict,), _ = mutate(project, skip_failing_tests=True)
    assert (verdict.killed_by[-7:], verdict.route) == ("TestAdd", "switch")


@speaking(*DIALECTS)
def test_a_run_leaves_no_damage_and_no_process_for_the_next(project, dialect, monkeypatch):
    script = """
        import fcntl, signal
        litter = os.environ["TMPDIR"] + "/litter"
        with open(notes / "runs", "a") as log:
            variables = map(os.environ.get, ["GIT_DIR", "UBTUI_WORKER"])
            print(os.path.exists("data"), os.path.exists(litter), *variables, file=log)
        os.rmdir("data")
        os.mkdir(litter)
        port = open(notes / "port", "w")
        signal.signal(signal.SIGALRM, lambda *_: (notes / "port was taken").touch() or os._exit(0))
        signal.alarm(5)
        fcntl.flock(port, fcntl.LOCK_EX)
        if not os.fork():
            os.setsid()
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            time.sleep(100)
    """
    (project.root / "data").mkdir()
    notes = with_script(project, dialect, script)
    monkeypatch.setenv("GIT_DIR", str(project.root / ".git"))
    verdicts, problems = mutate(project)
    assert (outline(verdicts), problems) == ([("survived", "switch")], "")
    assert set((notes / "runs").read_text().splitlines()) == {"True False None 0"}
    assert not (notes / "port was taken").exists()
    assert (project.root / "data").exists()
    with (notes / "port").open() as port:
        fcntl.flock(port, fcntl.LOCK_EX | fcntl.LOCK_NB)


@speaking("go", "jest")
def test_tests_that_collide_run_one_at_a_time(project, dialect):
    script = """
        try:
            os.mkdir(notes / "database")
        except FileExistsError:
            (notes / "collided").touch()
            raise
        while not (notes / "collided").exists():
            time.sleep(0.02)
        os.rmdir(notes / "database")
    """
    with_script(project, dialect, script)
    if dialect is JEST:  # In a process that is warm by then, the failure has another possible cause.
        project.write({"a.test.js": 'it("comes first", () => {});'})
    verdicts, problems = mutate(project, max_workers=2)
    assert outline(verdicts) == [("survived", "switch")]
    assert "one at a time" in problems


@speaking("go", "rust")
def test_a_run_that_takes_all_memory_is_ended(project, dialect):
    script = """
        if (notes / "recorded").exists():
            hoard = b"x" * (200 << 20)
            time.sleep(100)
        (notes / "recorded").touch()
    """
    with_script(project, dialect, script)
    (verdict,), _ = mutate(project, memory_limit_mb=100, timeout_factor=1000)
    assert (verdict.reason, verdict.route) == ("The tests ran out of memory.", "switch")


@speaking("go")
def test_a_machine_that_has_become_slow_makes_no_timeout(project, dialect):
    script = """
        with open(notes / "runs", "a") as log:
            log.write(".")
        if (notes / "runs").read_text() in ("..", "..."):
            time.sleep(100)
    """
    with_script(project, dialect, script)
    assert outline(mutate(project, timeout_factor=2)[0]) == [("survived", "switch")]

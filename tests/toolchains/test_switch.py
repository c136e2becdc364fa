"""What the switch route must do in every language."""

import re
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
    removes: str  # A condition: this folder was there, and now is not.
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
    'package shop\nimport ("os"; "testing")\nvar _ = os.Args\n',
    "func Test%s(t *testing.T) { if %s { t.Fail() } }\n",
    "os.Mkdir(`%s`, 0755) == nil",
    "os.Remove(`%s`) == nil",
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
    "fs.existsSync(`%s`) && !fs.rmdirSync(`%s`)",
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
    'std::fs::remove_dir("%s").is_ok()',
)
JAVA = Dialect(
    lambda _: require("mvn"),
    {
        "pom.xml": pom(),
        "src/main/java/Sum.java": "class Sum { static int Add(int a, int b) { return a + b; } }\n",
    },
    "src/test/java/SumTest.java",
    "public class SumTest extends Sum {\n",
    "@org.junit.Test public void Test%s() { org.junit.Assert.assertFalse(%s); }\n",
    'new java.io.File("%s").mkdir()',
    'new java.io.File("%s").delete()',
    "}\n",
)
CLOJURE = Dialect(
    lambda _: require("clojure"),
    {"deps.edn": '{:mvn/repos {"clojars" nil}}', "src/sum.clj": "(ns sum)\n(defn Add [a b] (+ a b))\n"},
    "test/sum_test.clj",
    "(ns sum-test (:use clojure.test sum))\n",
    "(deftest Test%s (is (not %s)))\n",
    '(.mkdir (java.io.File. "%s"))',
    '(.delete (java.io.File. "%s"))',
    condition=prefixed,
)


@pytest.fixture(params=[GO, JEST, RUST, JAVA, CLOJURE], ids=["go", "jest", "rust", "java", "clojure"])
def dialect(request, project):
    request.param.prepare(project)
    project.write(request.param.files)
    return request.param


def with_tests(project, dialect, **failing_when):
    tests = "".join(dialect.test % (name, dialect.condition(when)) for name, when in failing_when.items())
    return project.write({dialect.test_file: dialect.heading + tests + dialect.ending})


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


def test_what_a_run_erases_is_back_for_the_next(project, dialect):
    (project.root / "data").mkdir()
    removes = dialect.removes.replace("%s", "data")
    verdicts, _ = mutate(with_tests(project, dialect, Data=f"Add(1, 1) > 9 || !({removes})"))
    assert outline(verdicts) == [("survived", "switch")]
    assert (project.root / "data").exists()

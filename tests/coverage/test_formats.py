"""Each report format, from the file on disk to a function's percentage."""

import random
import subprocess
import sys

import pytest
from coverage import CoverageData

from analyzers.coverage import reports
from analyzers.coverage.reports import read_existing
from analyzers.crap import assess
from analyzers.source.facts import read_facts

SCRIPT = """
    function pick(a) {
      // A comment.

      const b = a ? 1 : 2;
      log(b);
      return b;
    }
    const idle = (a) => a;
"""
LCOV = """
    TN:
    SF:a.js
    FN:1,pick
    FN:8,8,(anonymous_1)
    FNDA:1,pick
    FNDA:0,(anonymous_1)
    DA:1,1
    DA:2,1
    DA:3,1
    DA:4,1e+21,checksum
    DA:5,0
    DA:6,0
    DA:8,1
    BRDA:4,0,0,1
    BRDA:4,0,jump to 5, or not,-
    end_of_record
"""
GO = """
    package a

    func Pick(a bool) int {
        b := sum(1, /* {
        } */
            2,
        )
        if a { // A comment.
            // Another.
            b++
        }
        return b
    }
"""
PROFILE = """
    mode: set
    example.com/m/v2/a.go:3.23,8.10 2 0
    example.com/m/v2/a.go:8.10,11.6 1 0
    example.com/m/v2/a.go:12.5,12.13 1 1
    example.com/m/v2/a.go:3.23,8.10 2 1
    example.com/m/v2/a.go:12.5,12.13 1 1
    example.com/other/a.go:8.10,11.6 1 1
"""
JAVA = """
    package shop;
    class A {
        Runnable make() {
            return () ->
                work();
        }
    }
    class B {
        void make() { work(); }
    }
"""
JACOCO = """
    <?xml version="1.0"?><!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">
    <report name="r"><group name="g"><package name="shop"><sourcefile name="A.java">
    <line nr="4" mi="0" ci="3"/><line nr="5" mi="1" ci="0"/><line nr="9" mi="3" ci="0"/>
    </sourcefile></package></group></report>
"""
COBERTURA = """
    <coverage><sources><source>.</source></sources><packages><package><classes>
    <class filename="a.js"><lines>
    <line number="4" hits="1" condition-coverage="50% (1/2)"/><line number="5" hits="0"/>
    </lines></class>
    <class filename="a.js"><lines><line number="6" hits="0"/><line number="8" hits="0"/></lines></class>
    </classes></package></packages></coverage>
"""
CLOVERAGE = """
    <html><body><span class="covered" title="1 out of 1 forms covered">
      001&nbsp;&nbsp;(defn&nbsp;pick&nbsp;[a]
      </span><br/><span class="partial" title="3 out of 4 forms covered">
      002&nbsp;&nbsp;(if&nbsp;a&nbsp;1&nbsp;2))
      </span><br/><span class="partial" title="1 out of 3 forms covered">
      003&nbsp;&nbsp;(defn&nbsp;idle&nbsp;[a]&nbsp;(inc&nbsp;a))
      </span><br/></body></html>
"""
JSON = '{"files": {"a.py": {"executed_lines": [1], "missing_lines": [2]}}}'
# The source, what else it needs, the report, and each function's coverage.
CASES = {
    "lcov": ({"a.js": SCRIPT}, {}, {"coverage/lcov.info": LCOV}, {"pick": 40, "idle": 0}),
    "go": ({"a.go": GO}, {"go.mod": "module example.com/m/v2\n"}, {"coverage.out": PROFILE}, {"Pick": 75}),
    "jacoco": (
        {"src/main/java/shop/A.java": JAVA},
        {},
        {"target/site/jacoco/jacoco.xml": JACOCO},
        {"A.make": 75, "B.make": 0},
    ),
    "cobertura": ({"a.js": SCRIPT}, {}, {"coverage.xml": COBERTURA}, {"pick": 40, "idle": 0}),
    "json": ({"a.py": "def idle():\n    return 1\n"}, {}, {"coverage.json": JSON}, {"idle": 0}),
    "cloverage": (
        {"src/shop/a.clj": "(defn pick [a]\n  (if a 1 2))\n(defn idle [a] (inc a))\n"},
        {
            "target/coverage/index.html": "",
            "target/coverage/lcov.info": "SF:shop/a.clj\nDA:2,3\nend_of_record\n",
        },
        {"target/coverage/shop/a.clj.html": CLOVERAGE},
        {"pick": 75, "idle": 0},
    ),
}


def percentages(project, source):
    found, _ = read_existing(project.root, [source])
    units = read_facts(source, (project.root / source).read_bytes()).units
    return {unit.key: assess(unit, found[source]).coverage for unit in units}


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_a_function_is_scored_by_the_code_of_its_body(project, name, windows):
    source, others, report, expected = CASES[name]
    project.write({**source, **others, **report})
    for path in (project.root / name for name in report if windows):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert percentages(project, *source) == expected


@pytest.mark.parametrize("report", [None, "json", "xml", "lcov"])
@pytest.mark.parametrize(("flags", "half"), [([], 66.6667), (["--branch"], 60)])
def test_every_report_of_coverage_py_gives_the_same_figures(project, report, flags, half):
    source = '''
        def idle():
            """Never called."""
            return 1

        def half(a):
            if a:
                return 1
            return (2 +
                    3)

        def short(): return 1

        half(False)
    '''
    project.write({"shop.py": source})
    for arguments in (["run", *flags, "shop.py"], *([[report]] if report else [])):
        subprocess.run([sys.executable, "-m", "coverage", *arguments], cwd=project.root, check=True)
    if report:
        (project.root / ".coverage").unlink()
    found = percentages(project, "shop.py")
    assert (found["idle"], found["half"]) == (0, half)
    assert found["short"] is None  # Lines cannot tell its definition from its body.


def go_block(block, ran=1):
    return {"coverage.out": f"mode: set\n\nmode: set\na.go:{block} {ran}\n"}


@pytest.mark.parametrize(
    ("source", "report", "lines"),
    [
        ("", {"lcov.info": "# A comment.\nSF:a.go\nBRDA:2,0,0,1\nBRDA:2,0,1,0\nend_of_record"}, {2: (2, 3)}),
        ("", {"lcov.info": "SF:a.go\nDA:1,0\nDA:2,1\nDA:2,0\nend_of_record"}, {1: (0, 1), 2: (1, 1)}),
        ("a{\nb\n}c\n", go_block("1.2,3.2 1"), {2: (1, 1)}),
        ("{a\nb}\nc\n", go_block("1.2,2.2 1", ran=0), {1: (0, 0.5), 2: (0, 0.5)}),
        ("a\n`b\nc`\n// d", go_block("1.1,9.1 4"), {1: (2, 2), 2: (2, 2)}),
        ("a\nb", go_block("0.1,2.2 2"), {1: (1, 1), 2: (1, 1)}),
        ("a", go_block("1.1,1.2 0"), {}),
        ("a;b", {"coverage.out": "mode: set\na.go:1.1,1.2 1 7\na.go:1.3,1.4 2 0"}, {1: (1, 3)}),
    ],
)
def test_what_a_report_says_of_each_line(project, source, report, lines):
    project.write({"a.go": source, **report})
    assert read_existing(project.root, ["a.go"])[0]["a.go"].lines == lines


@pytest.mark.parametrize(
    ("functions", "uncalled"),
    [
        ("FN:1,f,g\nFNDA:1,f,g", set()),
        ("FN:1,7\nFNDA:1,7", set()),
        ("FN:1,2,f\nFNDA:1,f\nFN:1,g\nFN:3,h\nFNF:1,h", {3}),
    ],
)
def test_lcov_names_the_lines_on_which_no_function_was_called(project, functions, uncalled):
    project.write({"a.js": "", "lcov.info": f"SF:a.js\n{functions}\nend_of_record"})
    assert read_existing(project.root, ["a.js"])[0]["a.js"].uncalled == uncalled


def test_the_form_that_defines_a_clojure_function_is_not_counted(project):
    source, others, report, _ = CASES["cloverage"]
    [coverage] = read_existing(project.write({**source, **others, **report}).root, source)[0].values()
    assert coverage.lines == {2: (3, 4), 3: (0, 2)}


def test_a_data_file_is_read_without_the_settings_of_the_working_directory(project, monkeypatch):
    project.write({"a.py": "x = 1\ny = 2\n", "elsewhere/.coveragerc": "[report]\nexclude_also = y"})
    data = CoverageData(project.root / ".coverage")
    data.add_lines({"a.py": [1]})
    monkeypatch.chdir(project.root / "elsewhere")
    assert read_existing(project.root, ["a.py"])[0]["a.py"].lines == {1: (1, 1), 2: (0, 1)}


def test_a_rust_function_that_was_not_compiled_has_no_score(project):
    source = "#[cfg(windows)]\nfn absent() {\n    work();\n}\nfn present() {\n    work();\n}\n"
    project.write({"src/lib.rs": source, "lcov.info": "SF:src/lib.rs\nDA:5,1\nDA:6,1\nend_of_record\n"})
    assert percentages(project, "src/lib.rs") == {"absent": None, "present": 100}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("lcov.info", "SF:a.py\nDA:1,1\n", "ends in the middle"),
        ("lcov.info", "<html>", "belongs to no file"),
        ("coverage.out", "mode: set\na.go:1.1,2", "is not a block"),
        ("coverage.out", "", "a mode line"),
        ("coverage.out", "a.go:1.1,2.1 1 1", "a mode line"),
        ("coverage.xml", "<other><packages/></other>", "<packages>"),
        ("jacoco.xml", "<other/>", "opens with <other>"),
        ("coverage.xml", "<coverage><project/></coverage>", "<packages>"),
        ("jacoco.xml", "<report><package><sourcefile/></package></report>", "lacks 'name'"),
        ("coverage.json", "{}", "lacks 'files'"),
        (".coverage", "not SQLite" * 20, "not a database"),
    ],
)
def test_a_malformed_report_is_named_with_its_fault(project, name, content, cause):
    found, problems = read_existing(project.write({"a.py": "", name: content}).root, ["a.py"])
    assert found == {}
    assert problems[0].blocking
    assert name in problems[0].message
    assert cause in problems[0].message


def test_a_report_past_the_size_limit_is_refused_unread(project):
    with (project.write({"a.py": ""}).root / "lcov.info").open("wb") as report:
        report.truncate(reports.SIZE_LIMIT + 1)
    assert "larger than 512 MB" in read_existing(project.root, ["a.py"])[1][0].message


def test_a_report_of_just_the_size_limit_is_read(project, monkeypatch):
    report = "SF:a.py\nend_of_record"
    monkeypatch.setattr(reports, "SIZE_LIMIT", len(report))
    assert "a.py" in read_existing(project.write({"a.py": "", "lcov.info": report}).root, ["a.py"])[0]


def damaged(content, chance):
    start = chance.randrange(len(content))
    damage = chance.choice(
        [chance.randbytes(chance.randrange(5)), b"-", b"9" * 400, b"\n", b'"', b"[]", b"null"]
    )
    return content[:start] + damage + content[start + chance.randrange(13) :]


@pytest.mark.parametrize("name", CASES)
def test_a_damaged_report_gives_a_problem_or_sane_figures(project, name):
    sources, others, report, _ = CASES[name]
    [source], [report_name] = sources, report
    path = project.write({**sources, **others, **report}).root / report_name
    content, units = path.read_bytes(), read_facts(source, (project.root / source).read_bytes()).units
    for seed in range(100):
        path.write_bytes(damaged(content, random.Random(seed)))
        found, problems = read_existing(project.root, [source])
        assert found or any(problem.blocking for problem in problems)
        assert all(0 <= assess(unit, found[source]).coverage <= 100 for unit in units if found)

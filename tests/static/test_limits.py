"""Files that are not read, or only in part."""

import pytest

from analyzers.source import scan
from analyzers.source.facts import read_facts
from analyzers.source.limits import NESTING_LIMIT, machine_written, refusal
from tests.static.reading import facts

MIB = 1 << 20
LONG_LINES = (b"x" * 250 + b"\n") * 2048


@pytest.mark.parametrize(
    ("path", "content", "verdict"),
    [
        ("a.py", b"# @generated", "generated"),
        ("a.py", b"# Nothing here is generated.", None),
        ("a.py", b"x = '@generated'", None),
        ("a.min.js", b"f()", "minified"),
        ("a.min.d/b.js", b"f()", None),
        ("a.min.ts", b"f()", None),
        ("a.js", LONG_LINES, None),
        ("a.js", LONG_LINES + b"x", "minified"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_what_a_program_wrote(path, content, verdict):
    assert machine_written(path, content, scan.language_for(path)) == verdict


def test_a_generated_file_is_parsed_only_on_request():
    content = b"# @generated\ndef f(): pass"
    assert scan.scan("a.py", content, even_generated=False).units == scan.scan("a.py", b"").units
    assert [unit.name for unit in read_facts("a.py", content).units] == ["f"]


@pytest.mark.parametrize(
    ("at_limit", "more", "reason"),
    [
        (b" " * (2 * MIB), b" ", "is larger than 2 MiB"),
        (b"\0" * 8 + b" \1" * 9, b"\0", "is binary or UTF-16"),
        (b"#\n" * 5000 + b"a\n#\n", b"#\n", "has over 5,000 lines of comments in a row"),
    ],
    ids=["size", "zeros", "comments"],
)
def test_a_file_is_refused_only_past_a_limit(project, at_limit, more, reason):
    project.write({"a.py": at_limit, "b.py": more + at_limit})
    contents = (scan.read(str(project.root), path) for path in ("a.py", "b.py"))
    assert [refusal(content, scan.language_for("a.py")) for content in contents] == [None, reason]


def test_syntax_is_read_down_to_the_limit_of_nesting():
    deepest = "-" * (NESTING_LIMIT - 2) + "a"
    assert (facts("a.py", deepest).refused, facts("a.py", f"-{deepest}").refused) == (False, True)


def test_a_file_that_cannot_be_opened_is_refused_with_the_cause(project):
    root = str(project.root)
    scanned = scan.Scan(*scan.scan_file(root, "gone.py", None, False, True))
    assert (scanned.refusal, scanned.size) == ("cannot be read (No such file or directory)", 0)
    assert scan.scan_file_mutants(root, "gone.py", "", "classic") is None


def test_a_file_of_no_known_language_is_an_error():
    with pytest.raises(ValueError, match=r"notes\.txt is not a source file"):
        read_facts("notes.txt", b"")


@pytest.mark.parametrize(
    ("path", "source", "line", "may_hide_code"),
    [
        ("a.py", "x = 1\ndef f[T = int](): pass\ndef g[T = int](): pass", 2, False),
        ("a.py", "def f[T = int](): pass\ndef g(:\n    pass\ndef h(:\n    pass", 2, True),
        ("a.ts", "f()\ninterface A {\n a: (1\n}\n", 3, False),
        ("a.ts", "declare module 'a' {\nfunction f() { g((1\n) }\n}", 2, True),
        ("a.ts", "function f() {}declare module 'a' {\nlet a = g((1\n);\n}function g() {}", 3, False),
        ("a.clj", "(f)\n(defn f [a]\n  (inc a)\n", 2, True),
    ],
)
def test_rejected_syntax_blocks_only_where_it_may_hide_code(path, source, line, may_hide_code):
    problem = facts(path, source).problem
    assert (problem.line, problem.blocking) == (line, may_hide_code)


def test_comments_in_a_row_are_counted_across_blank_lines():
    assert "a.py has over 5,000 lines of comments" in facts("a.py", b"  # a\r\n\r\n" * 6000).problem.message
    assert refusal(b"#\n\n" * 5000, scan.language_for("a.py")) is None

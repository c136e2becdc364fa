"""Where each operator applies, and what it writes."""

import pytest

from tests.static.reading import changes, facts, mutated

# The file, a text with `%s` for the case, the operator, and cases with the replacements that they get.
TABLES = [
    ("a.py", "x = %s", "number", {"0": [], "9": ["10"], "1_000": ["1001"], "0x1f": ["32"], "0b11": ["4"]}),
    (
        "a.py",
        "x = %s",
        "number",
        {".5": ["1.5"], "1e3": ["1001.0"], "1e15": [], "2j": [], "0b" + "1" * 20_000: []},
    ),
    ("A.java", "class A { int a = %s; }", "number", {"2L": ["3L"], "1.5f": ["2.5f"], "010": []}),
    ("a.py", "x = %s", "string", {"''": ["'XX'"], "rb'a'": ["rb'XXaXX'"], '"""a""b"""': ['"""XXa""bXX"""']}),
    ("a.py", "x = %s", "arithmetic", {"a + b": ["-"], "('a') * b": [], "'a' + b + c + d": []}),
    ("a.py", "x = %s", "arithmetic", {"'%d' % a - b": ["+"], "f('a') + b": ["-"], "b + c + 'a'": ["-"]}),
    ("a.py", "x = %s", "arithmetic", {"('a' + b) + (c - d)": ["+"], "a+-b": ["- "], "a*-b": ["/"]}),
    ("a.py", "x = %s", "equality", {"a == 'a'": ["!="]}),
    ("a.py", "x = %s", "unary", {"+a": [], "~a": [], "not a": [""], "a if-b else c": [" "]}),
    (
        "a.py",
        "%s",
        "argument",
        {"f(a, *b, k=c)": ["None"] * 2, "f(-1, (2), k=+ # Why.\n 3)": [], "class A(B): 1": []},
    ),
    (
        "a.py",
        "%s",
        "argument",
        {"f(-a)": ["None"], "f(~1)": ["None"], "f(a - 1)": ["None"], "f([-1])": ["None"]},
    ),
    ("a.py", "%s", "call", {"(await f())": ["pass"], "(a)": [], "x = f()": [], "f(g())": ["pass"]}),
    ("a.py", "def f(): %s", "return", {"return": [], "return (None)": [], "return a, b": ["None"]}),
    ("a.py", "%s", "constant", {"cast(A[0], 0)": ["1"], "other(0)": ["1"], "@cached\ndef f(a=0): a": ["1"]}),
    ("a.py", "%s", "constant", {"log.info(0); x = 0": ["1"], "log.info(0)[0]": ["1"], "a: B[0] = 0": ["1"]}),
    ("a.py", "%s", "constant", {"log.info(log.info(a), 0)": [], "a" * 200 + ".log.info(0)": ["1"]}),
    ("a.ts", "%s", "logical", {"a && b": ["||"], "(a || b) ?? c": ["&&", "||"], "a + b": []}),
    (
        "a.ts",
        "%s",
        "string",
        {"export default 'a'": ["'XXaXX'"], "from = 'a'": ["'XXaXX'"], "'use strict'": []},
    ),
    ("a.ts", "%s", "unary", {"x = !a": [""], "x = typeof a": []}),
    ("a.ts", "%s", "call", {"log.info(a);": [], "f();": ["{}"], "log.info(a).then(f);": ["{}"]}),
    (
        "a.go",
        "func f() %s",
        "return",
        {"string { return a }": ['""'], "(a, b bool) { return c, true }": ["false"]},
    ),
    (
        "a.go",
        "func f() %s",
        "return",
        {"(int, error) { return g() }": [], "(int, error) { return 1, nil }": []},
    ),
    ("a.go", "func f() %s", "return", {"(int, T) { return a, b }": ["0"], "{ return }": []}),
    ("a.go", "%s", "return", {"return a": []}),
    ("a.go", "func f() { %s }", "arithmetic", {"a = b / c": [], "a = b * c": ["/"]}),
    ("a.go", "func f() { %s }", "assignment", {"a += b": ["-="], 'a += ("b")': []}),
    ("a.rs", "fn f() -> %s", "return", {"u8 { a; b; c }": ["0"], "u8 { g(); }": [], "u8 {}": []}),
    (
        "a.rs",
        "fn f() -> %s",
        "return",
        {"f32 { return a; }": ["0.0"], "u8 { let g = || { return a; }; }": []},
    ),
    ("a.rs", "%s", "return", {"const A: u8 = return a;": []}),
    (
        "A.java",
        "class A { %s }",
        "return",
        {"boolean f() { return a; }": ["false"], "void f() { return; }": []},
    ),
    ("A.java", "class A { %s }", "return", {"int f() { g(() -> { return a; }); }": []}),
    ("A.java", "class A { void f() { %s } }", "call", {"switch (a) { default -> g(); }": ["{}"]}),
    (
        "A.java",
        "class A { void f() { %s } }",
        "call",
        {"b = switch (a) { default -> { g(); yield 2; } };": ["{}"]},
    ),
    ("a.clj", "%s", "return", {"(defn f [] (g) a)": ["nil"], "(defn f [] true)": [], "(defn f [])": []}),
    ("a.clj", "%s", "return", {"(defn f ([] a) ([b] b))": ["nil"] * 2, "(defmacro f [] a)": []}),
    (
        "a.clj",
        "%s",
        "return",
        {"(defmethod f [:a] ([] a) ([b] b))": ["nil"] * 2, "(defmethod f [:a] [])": []},
    ),
    (
        "a.clj",
        "%s",
        "call",
        {"(do (f) a (g) (h))": ["nil"] * 2, "(when (f) (g) (h))": ["nil"], "(f (g) a)": []},
    ),
    (
        "a.clj",
        "%s",
        "argument",
        {"(f a (g) 2 :k)": ["nil"] * 2, "(if a b)": [], "(do a)": [], "(-> a f)": []},
    ),
    ("a.clj", "%s", "argument", {"((f) a)": [], "(reify P (f [a] a))": ["nil"] * 2}),
    (
        "a.clj",
        "%s",
        "string",
        {'(def a "b")': ['"XXbXX"'], '(def a "Doc." 2)': [], '(f a "b" 2)': ['"XXbXX"']},
    ),
    ("a.clj", "%s", "string", {'#inst "2020"': [], '#js ["a"]': ['"XXaXX"']}),
]


@pytest.mark.parametrize(
    ("path", "source", "operator", "replacements"),
    [
        pytest.param(path, around % case, operator, replacements, id=f"{path} {operator} {case[:60]}")
        for path, around, operator, cases in TABLES
        for case, replacements in cases.items()
    ],
)
def test_replacements(path, source, operator, replacements):
    assert [new for _, new in changes(path, source, "full", operator)] == replacements


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("not a or b", "a or b"),
        ("if a:\n not  b", "if a:\n b"),
        ("a or not b", "a or  b"),
        ("x = - a", "x =  a"),
    ],
)
def test_a_deleted_python_operator_leaves_the_indentation_as_it_is(source, expected):
    assert mutated("a.py", source, only="unary") == [expected]


def test_each_skipped_mutant_is_counted_under_the_outermost_reason():
    source = "log.info(0, cast(A[0], b))\nx: A[0] = 2\nlog.info(0)"
    assert facts("a.py", source).skipped("standard") == {"logging": 5, "types": 1}
    assert facts("a.py", "__all__ = log.info(0)").skipped("standard") == {"metadata": 1}

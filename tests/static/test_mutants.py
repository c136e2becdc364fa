import codecs
import warnings

import pytest

from analyzers.source.facts import read_facts
from analyzers.source.text import decode, splice
from tests.static.reading import changes, encoded, facts, mutated

EVERYTHING = """
    LIMIT = 1
    def f(a, flag=False):
        g(a, 7, k=b)
        a += -b * 0
        return not a >= 2 and a % 3 != 1.5 or a in b or a is not "x"
"""


def test_classic_mutates_tokens_inside_functions():
    assert changes("a.py", EVERYTHING, "classic") == [
        *[("False", "True"), ("-", ""), ("*", "/"), ("0", "1"), ("not", ""), (">=", ">")],
        *[("and", "or"), ("!=", "=="), ("or", "and"), ("or", "and")],
    ]


def test_each_set_adds_to_the_one_before_and_keeps_its_ids():
    classic, standard, full = (
        set(facts("a.py", EVERYTHING).mutants(s)) for s in ("classic", "standard", "full")
    )
    assert classic < standard < full
    assert {(m.operator, m.function, m.replacement) for m in standard - classic} == {
        *[("constant", None, "0"), ("call", "f", "pass"), ("assignment", "f", "-="), ("return", "f", "None")],
        *[("modulo", "f", "//"), ("membership", "f", "not in"), ("identity", "f", "is")],
    }
    assert {(m.original, m.replacement) for m in full - standard} == {
        *[
            ("a", "None"),
            ("b", "None"),
            ("7", "8"),
            ("2", "3"),
            ("3", "4"),
            ("1.5", "2.5"),
            ('"x"', '"XXxXX"'),
        ]
    }


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("x: Literal[0] | None", "types"),
        ("Flag = Literal[True]", "types"),
        ("Pair: TypeAlias = tuple['A', 1]", "types"),
        ("T = TypeVar('T', covariant=True)", "types"),
        ("if typing.TYPE_CHECKING:\n    x = 1", "types"),
        ("@overload\ndef f(a=True): ...", "types"),
        ("x = cast('A', None)", "types"),
        ("def f():\n    'Doc.'", "docstrings"),
        ("self._logger.debug('a %s', n + 1)", "logging"),
        ("logging.getLogger(name).warning('a')", "logging"),
        ("__all__ = ['a']\n__all__ += ['b']\n__version__ = (1, 0)", "metadata"),
        ("if __name__ == '__main__':\n    main()", "script guards"),
    ],
)
def test_noise_is_skipped_and_counted(source, reason):
    read = facts("a.py", source)
    assert (read.mutants("full"), list(read.skipped("full"))) == ((), [reason])


def test_what_only_resembles_noise_is_mutated():
    source = "math.log(1)\ncatalog.info(0)\nif TYPE_CHECKING:\n    pass\nelse:\n    x = True"
    assert [original for original, _ in changes("a.py", source)] == [
        "math.log(1)",
        "1",
        "catalog.info(0)",
        "0",
        "True",
    ]


def test_mutants_that_could_only_raise_or_repeat_another_are_not_made():
    source = (
        "def f(a):\n    a += 'x'\n    b = 'a' + a + a, '%s' % a, '-' * a\n    return None\n    return (True)"
    )
    assert changes("a.py", source) == [("True", "False")]


AWKWARD = r'''
    async def f(a, *rest, k=-1):
        not a or g(); -a; await g(a, *rest, k=(a))
        x = [1or a, 0x1f, 1_000, 1e3, .5, 2j, 1e999, a if-a else-1, not-a]
        y = "", '', """""", """a"b""", r"\\", b'\x00', rb"""\"""" b"b", f"{a + 1:>{k}} {a == 1!r}", U'\t'
        match a:
            case -1 | 1 + 2j | "s" | True: return-a
            case [0, *_] if a not \
                in rest: return(a)
        g(
            a,  # A comment.
        )
        g(each for each in a if each is  not None)
        class Local(Base, metaclass=M): g()
        return a, \
            k
'''


def test_every_python_mutant_compiles_and_differs():
    texts = mutated("a.py", AWKWARD, "full")
    assert len(set(texts)) == len(texts) > 45
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for text in texts:
            assert text != encoded(AWKWARD).decode().rstrip()
            compile(text, "a.py", "exec")


PLAIN = "# Ça coûte\ndef café(à):\n    s = 'é' * 2; return à + 1  # é\n"
VARIANTS = {
    "CRLF": PLAIN.replace("\n", "\r\n").encode(),
    "CR": PLAIN.replace("\n", "\r").encode(),
    "BOM": codecs.BOM_UTF8 + PLAIN.encode(),
    "no final newline": PLAIN.rstrip().encode(),
    "declared encoding": PLAIN.replace("Ça coûte", "coding: latin-1 é").encode("latin-1"),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_a_file_reads_the_same_however_it_is_saved(content):
    def without_offsets(read):
        found = (*read.units, *read.mutants("full"), *(form for form, _ in read.forms()))
        return [each._replace(start_byte=0, end_byte=0) for each in found]

    assert without_offsets(read_facts("a.py", content)) == without_offsets(facts("a.py", PLAIN))


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_splicing_changes_the_site_and_no_other_byte(content):
    by_operator = {mutant.operator: mutant for mutant in read_facts("a.py", content).mutants("full")}
    assert splice(content, by_operator["arithmetic"]) == content.replace(b"+", b"-")
    assert (by_operator["arithmetic"].line, by_operator["arithmetic"].column) == (3, 27)
    padded = decode(splice(content, by_operator["string"]), "python")
    assert padded == decode(content, "python").replace("'é'", "'XXéXX'")


def test_bytes_that_are_not_text_are_never_rewritten():
    content = b'class A { int f() { g("\xe9"); return 1; } }'
    spliced = [splice(content, mutant) for mutant in read_facts("A.java", content).mutants("full")]
    assert spliced == [content.replace(b'g("\xe9");', b"{}"), content.replace(b"1", b"0")]


BEFORE = "def f(a):\n    if a > 1:\n        g('x', [a + 2])\n    return a\n"


def ids(source, path="a.py"):
    return {mutant.id: mutant.original for mutant in facts(path, source).mutants("full")}


@pytest.mark.parametrize(
    "after",
    [
        "import os\n\ndef new(a):\n    return a > 1\n\n" + BEFORE,
        BEFORE.replace("    return", "    a -= h(a > 1)\n    return"),
        'def f(a):\n  if (a > 1):  # Why.\n    g(\n      "x",\n      [a+2,],\n    )\n\n  return (a)\n',
    ],
)
def test_ids_survive_other_edits_and_reformatting(after):
    assert ids(BEFORE).keys() <= ids(after).keys()


def test_ids_change_with_their_statement_and_only_with_it():
    before, after = ids(BEFORE), ids(BEFORE.replace("a > 1", "b > 1"))
    assert [before[each] for each in before if each not in after] == [">", "1"]


def test_equal_statements_have_ids_of_their_own_that_do_not_shift():
    twice = "def f(a):\n    if a:\n        return 0\n    if b:\n        return 0\n"
    thrice = twice.replace("    if a", "    if c:\n        return 0\n    if a")
    assert len(ids(twice)) == 4
    assert len(ids("f()\nf()")) == 2
    assert list(ids(thrice))[2:] == list(ids(twice))


def test_a_signature_follows_a_moved_file():
    here, there = (facts(path, BEFORE).mutants("standard")[0] for path in ("a.py", "pkg/b.py"))
    assert here.signature == there.signature and here.id != there.id


def test_comments_suppress_a_line_or_a_function():
    source = """
        def f():
            a = 1  # pragma: no mutate
            b = 1  # ubtui: ignore any size will do
            # ubtui: ignore
            c = 1
            d = 1, "# ubtui: ignore"
        def g():  # ubtui: ignore
            e = 1
    """
    assert [m.line for m in facts("a.py", source).mutants("standard") if not m.suppressed] == [6]


@pytest.mark.parametrize(
    ("path", "source", "suppressed"),
    [
        ("a.py", "x = 0  # Not `ubtui: ignore`, nor 'pragma: no mutate'.", [False]),
        ("a.py", "x = 0\nf(\n  a,\n)  # ubtui: ignore\ny = 0", [False, True, False]),
        ("a.py", "# ubtui: ignore\nclass A:\n  x = 0\n  def f(): g()\ny = 0", [True, True, False]),
        ("a.py", "@a\n@b  # ubtui: ignore\ndef f():\n  g()", [True]),
        ("a.py", "def f():\n  g()  # ubtui: ignore\n  h()", [True, False]),
        ("a.py", "x = 0  # ubtui: ignore\n@a\ndef f():\n  g()", [True, False]),
        ("a.ts", "/* ubtui: ignore\n*/\nf()\ng()", [True, False]),
        ("a.ts", "// ubtui: ignore\nfunction f() {\n g()\n}h()", [True, False]),
        (
            "a.clj",
            "(defn f [] ; ubtui: ignore\n a)\n(defn g []\n a ; ubtui: ignore\n (h) b)",
            [True, False, False],
        ),
    ],
)
def test_how_far_a_comment_reaches(path, source, suppressed):
    assert [mutant.suppressed for mutant in facts(path, source).mutants("standard")] == suppressed


@pytest.mark.parametrize("source", ["0\nx = 0", "0\nx = 0  # é", "\ufeff0\nx = 0"])
def test_lines_and_columns_start_at_one(source):
    assert [(it.line, it.column) for it in facts("a.py", source).mutants("standard")] == [(1, 1), (2, 5)]


def test_a_broken_file_keeps_the_mutants_of_its_sound_functions():
    assert ("+", "-") in changes("a.py", "def f(a):\n    return a + 2\n\ndef g(:\n")
    assert changes("a.clj", "(f (inc a)") == [("inc", "dec")]


def test_a_suppressed_function_is_not_replaced_as_an_argument():
    source = "x = use(function (\n a) { // ubtui: ignore\n})"
    assert [mutant.suppressed for mutant in facts("a.ts", source).mutants("full")] == [True]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("x = a?.b?.[c]?.()", ["x = a.b?.[c]?.()", "x = a?.b[c]?.()", "x = a?.b?.[c]()"]),
        ("x = a ?? b", ["x = a || b"]),
        ("x = a ?? b ?? c", ["x = (a || b) ?? c", "x = ((a ?? b) || c)"]),
        ("x = a+-b", ["x = a- -b", "x = a+b"]),
        ("x = a === b; i++", ["x = a !== b; i++", "x = a === b; i--"]),
        ("if (a) await f(); else g", ["if (a) {} else g"]),
        ("function f() { return a }", ["function f() { return undefined }"]),
        ("x = `a${b < c}` + d", ["x = `a${b <= c}` + d"]),
        ("'use strict'; console.log(1); !function () {}()", []),
    ],
)
@pytest.mark.parametrize("path", ["a.ts", "a.js"])
def test_javascript_mutants(path, source, expected):
    assert mutated(path, source) == expected


def test_types_and_module_names_are_not_mutated():
    source = 'import a from "a"; export * from "b"; type T = 0 | true; let x: A<1>; interface I { a: "s" }'
    assert changes("a.ts", source, "full") == []


def test_go_mutants():
    source = """
        package a
        import "fmt"
        type T struct { A [1]int `json:"a"` }
        func f(p *int) (n, m int, err error) {
            log.Printf("%d", 1)
            defer g()
            for n++; !ok; g() { s += "a" }
            return n**p, n / m, err
        }
    """
    assert changes("a.go", source, "full") == [
        *[("defer g()", "if false { defer g() }"), ("++", "--"), ("!", ""), ('"a"', '"XXaXX"')],
        *[("n**p", "0"), ("*", "/ "), ("n / m", "0"), ("err", "nil")],
    ]


def test_a_rust_macro_that_declares_items_is_no_call():
    source = "declare!(a);\nimpl A { declare!(b); }\nfn f() { check!(c); }\n"
    assert changes("a.rs", source, "standard") == [("check!(c);", "if false { check!(c); }")]


def test_rust_mutants():
    source = """
        #[repr(align(1))]
        fn f(t: [u8; 1]) -> Option<u8> {
            debug!("{}", 1);
            assert!(t.0 > 1);
            if t.1 % 2u8 == a { return None; }
            g(r#"a"#)?;
            Some(a)
        }
    """
    assert changes("a.rs", source, "full") == [
        *[("assert!(t.0 > 1);", "if false { assert!(t.0 > 1); }"), ("1", "0"), ("%", "/"), ("2u8", "3u8")],
        *[
            ("==", "!="),
            ('g(r#"a"#)?;', 'if false { g(r#"a"#)?; }'),
            ('r#"a"#', 'r#"XXaXX"#'),
            ("Some(a)", "None"),
        ],
    ]


def test_java_mutants():
    source = '''
        @Size(1) class A {
            static final long serialVersionUID = 1L;
            long f() { LOG.info("a"); g(a, 1L); return switch (a) { default -> h(); }; }
            String s() { return """
                a"""; }
        }
    '''
    block = '"""\n        a"""'
    assert changes("A.java", source, "full") == [
        *[("g(a, 1L);", "{}"), ("a", "null"), ("1L", "2L"), ("switch (a) { default -> h(); }", "0")],
        *[(block, "null"), (block, '"""\nXX        aXX"""')],
    ]


def test_clojure_mutants():
    source = """
        (defn f "Doc." [a]
          (log/info 1)
          (save! a)
          (if (pos? a) (:k first) [#_(+ 1) '(+ 1) (comment 1) (mod a true)]))
    """
    assert changes("a.clj", source, "classic") == [
        ("1", "0"),
        ("if", "if-not"),
        ("pos?", "neg?"),
        ("true", "false"),
    ]
    standard = facts("a.clj", source).mutants("standard")
    assert [m.operator for m in standard] == [
        "call",
        "return",
        "conditional",
        "predicate",
        "modulo",
        "boolean",
    ]

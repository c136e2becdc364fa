import pytest

from ubtui.agents.changes import Edit, unified_diff
from ubtui.agents.integrity import may_lose_kills, objections

# A file with one test, its assertion, a way to skip it, and another test to add.
SUITES = {
    "tests/test_a.py": (
        "class TestA:\n    def test_one(self):\n        self.assertEqual(f(1), 2)\n",
        "self.assertEqual(f(1), 2)",
        ("    def test_one", "    @unittest.skip('x')\n    def test_one"),
        "def test_two():\n    assert f(2) == 3\n    assert f(3) == 4\n",
    ),
    "src/a.test.ts": (
        "it('one', () => {\n  expect(f(1)).toBe(2);\n});\n",
        "expect(f(1)).toBe(2);",
        ("it(", "it.skip("),
        "test('two', () => {\n  expect(items.skip(1)).toBe(3);\n});\n",
    ),
    "a_test.go": (
        'package a\nfunc TestOne(t *testing.T) {\n\tif F(1) != 2 {\n\t\tt.Fatal("no")\n\t}\n}\n',
        't.Fatal("no")',
        ("\tif F", "\tt.Skip()\n\tif F"),
        'func TestTwo(t *testing.T) {\n\tt.Log("x")\n}\n',
    ),
    "src/lib.rs": (
        "#[test]\nfn one() {\n    assert_eq!(f(1), 2);\n}\n",
        "assert_eq!(f(1), 2);",
        ("#[test]", "#[test]\n#[ignore]"),
        "#[test]\nfn two() {\n    assert!(v.iter().skip(1).any(f));\n}\n",
    ),
    "src/test/java/ATest.java": (
        "class ATest {\n    @Test\n    void one() {\n        assertEquals(2, f(1));\n    }\n}\n",
        "assertEquals(2, f(1));",
        ("@Test", "@Disabled @Test"),
        "class BTest {\n    @Test void two() { assertEquals(3, f(2)); }\n}\n",
    ),
    "test/a_test.clj": (
        "(deftest one\n  (is (= 2 (f 1)))\n)\n",
        "(is (= 2 (f 1)))",
        ("deftest one", "deftest ^:kaocha/skip one"),
        "(deftest two (is (= 3 (f 2))))\n",
    ),
}


def objection(path, old, new):
    return " ".join(objections([Edit(path, old.encode(), new.encode())]))


@pytest.mark.parametrize("path", SUITES)
def test_tests_may_be_added_but_not_deleted_skipped_or_emptied(path):
    old, assertion, skip, more = SUITES[path]
    comment = {"py": "# ", "clj": ";; "}.get(path.rpartition(".")[2], "// ")
    assert objection(path, old, more + old) == ""
    assert objection(path, old, "\ufeff" + (old + more).replace("\n", "\r\n")) == ""
    assert "deletes or renames the test" in objection(path, old, more)
    assert objection(path, old, old.replace(*skip)) == f"skips tests in {path}"
    assert "removes an assertion" in objection(path, old, old.replace(assertion, comment + assertion) + more)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("assert True", "removes an assertion from test_f"),
        ("assert f(1) > 0 or True", "removes an assertion from test_f"),
        ('"""\n    assert f(1) > 0\n    """', "removes an assertion from test_f"),
        ("pass  # assert f(1) > 0", "removes an assertion from test_f"),
        ("return\n    assert f(1) > 0", "skips part of the test test_f with a return"),
        ("assert f(1) == 2", ""),
    ],
)
def test_an_assertion_may_be_sharpened_but_not_disarmed(body, expected):
    test = "def test_f():\n    {}\n".format
    assert objection("test_a.py", test("assert f(1) > 0"), test(body)) == expected


def test_a_test_may_move_to_another_file_but_source_may_not_move_among_the_tests():
    test, code = b"def test_f():\n    assert f(1) == 2\n", b"def f(n):\n    return n + 1\n"
    assert not list(objections([Edit("test_a.py", test, None), Edit("test_b.py", None, test)]))
    moved = objections([Edit("a.py", code, b"from tests.a import f\n"), Edit("tests/a.py", None, code)])
    assert list(moved) == ["moves f into tests/a.py, where it is not measured"]


def test_a_suppression_may_stay_but_not_move_to_other_code():
    old = "# ubtui: ignore\ndef f(): ...\ndef g(): ...\n"
    assert objection("a.py", old, "import os\n" + old) == ""
    assert "adds a suppression" in objection("a.py", old, "def f(): ...\n# ubtui: ignore\ndef g(): ...\n")


@pytest.mark.parametrize(
    "path", ["pyproject.toml", "web/vitest.config.ts", ".coveragerc", ".claude/settings.json"]
)
def test_settings_are_out_of_bounds(path):
    assert objection(path, "", "x").startswith(f"edits {path}")


def test_only_more_than_adding_to_tests_puts_other_kills_in_doubt():
    old = b"from a import f\ndef test_f():\n    assert f(1) == 2\n"
    added = old.replace(b"import f", b"import f, g") + b"def test_g():\n    assert g()\n"
    assert not may_lose_kills(Edit("test_a.py", old, added))
    assert may_lose_kills(Edit("test_a.py", old, old.replace(b"    assert", b"    if 0: assert")))
    assert may_lose_kills(Edit("tests/cases.json", b"[1]", b"[]"))


def test_a_diff_names_binary_and_empty_files_without_showing_them():
    edits = [Edit("logo.png", b"\0old", b"\0new"), Edit("__init__.py", None, b"")]
    assert unified_diff(edits).decode().splitlines() == [
        "Binary files a/logo.png and b/logo.png differ",
        "Empty files /dev/null and b/__init__.py differ",
    ]

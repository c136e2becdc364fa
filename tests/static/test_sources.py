import os
import subprocess
import sys

import pytest

from analyzers.source import pool, scan
from analyzers.source.limits import NESTING_LIMIT, SIZE_LIMIT
from tests.support import REPOSITORY
from ubtui.workspace import sources as sources_module
from ubtui.workspace.settings import Settings
from ubtui.workspace.sources import Sources
from ubtui.workspace.stored.store import Store

FUNCTION = "def f(a):\n    if a > 1:\n        a = g(a)\n    return a + 2\n"


@pytest.fixture
def opened(project):
    stores = []

    def open_sources(named=(), skim=False, **settings):
        stores.append(Store(project.root))
        sources = Sources(Settings(project.root, **settings), stores[-1], named)
        sources.skim = skim
        sources.refresh()
        return sources

    yield open_sources
    for store in stores:
        store.close()


@pytest.fixture
def settled(monkeypatch):
    """Files count as old enough for their stamps to be trusted."""
    monkeypatch.setattr(sources_module, "_SETTLED_NS", -(10**10))


def grouped(sources):
    return [[form.file for form in group.forms] for group in sources.groups()]


def test_hints_follow_files_and_folders(project, opened):
    sources = opened()
    project.write({"pkg/a.py": FUNCTION, "pkg/sub/b.py": FUNCTION, "pkg/test_a.py": FUNCTION})
    assert sources.refresh(["pkg", "notes.txt", "gone.py"]) == {"pkg/a.py", "pkg/sub/b.py"}
    kept = sources.facts["pkg/a.py"]
    assert sources.refresh(["pkg/a.py", "pkg/test_a.py"]) == set()
    (project.root / "pkg/sub").rename(project.root / "moved")
    assert sources.refresh(["pkg/sub", "moved"]) == {"pkg/sub/b.py", "moved/b.py"}
    project.write({".gitignore": "moved/"})
    assert sources.refresh([".gitignore"]) == {"moved/b.py"}
    assert sources.facts == {"pkg/a.py": kept}


def test_a_new_copy_is_compared_with_the_whole_project(project, opened):
    project.write({"a.py": FUNCTION})
    sources = opened()
    assert grouped(sources) == []
    project.write({"b.py": FUNCTION + FUNCTION})
    sources.refresh(["b.py"])
    assert grouped(sources) == [["a.py", "b.py", "b.py"]]
    assert grouped(opened(min_lines=5)) == []
    (project.root / "b.py").unlink()
    sources.refresh(["b.py"])
    assert grouped(sources) == []


def test_an_edit_that_keeps_the_whole_stamp_is_seen(project, opened, monkeypatch):
    project.write({"a.py": FUNCTION})
    file, stat = str(project.root / "a.py"), os.stat
    frozen = stat(file)
    monkeypatch.setattr(os, "stat", lambda path, **options: frozen if path == file else stat(path, **options))
    monkeypatch.setattr(sources_module.time, "time_ns", lambda: frozen.st_ctime_ns)
    opened()
    project.edit("a.py", "def f", "def h")
    assert opened().facts["a.py"].units[0].name == "h"


def test_unchanged_files_are_not_read_again(project, opened, settled, monkeypatch):
    project.write({"a.py": FUNCTION})
    cold = opened().facts["a.py"]
    mutants = cold.mutants("standard")
    monkeypatch.delattr(scan, "read")
    warm = opened().facts["a.py"]
    assert (warm.units, warm.mutants("standard")) == (cold.units, mutants)


def test_a_skimmed_file_has_the_same_units_and_is_read_again_for_duplicates(project, opened, settled):
    project.write({"a.py": FUNCTION, "b.py": FUNCTION})
    skimmed, whole = opened(skim=True), opened()
    assert skimmed.facts["a.py"].units == whole.facts["a.py"].units
    assert grouped(whole) == [["a.py", "b.py"]]


def test_a_file_that_changes_before_its_mutants_are_read_is_a_problem_until_the_next_look(project, opened):
    project.write({"a.py": FUNCTION})
    sources = opened()
    project.edit("a.py", "+ 2", "+ 22")
    assert sources.facts["a.py"].mutants("standard") == ()
    assert [(problem.file, problem.blocking) for problem in sources.problems] == [("a.py", True)]
    project.edit("a.py", "+ 22", "+ 2")
    assert sources.refresh(["a.py"]) == {"a.py"}
    assert sources.facts["a.py"].mutants("standard") and not sources.problems


def test_a_syntax_error_is_a_problem_until_it_is_fixed(project, opened):
    project.write({"a.py": "x = 1\ndef f(:\n    pass\n"})
    sources = opened()
    assert [(problem.file, problem.line) for problem in sources.problems] == [("a.py", 2)]
    project.edit("a.py", "(:", "():")
    sources.refresh(["a.py"])
    assert sources.problems == ()


def test_files_past_a_limit_are_skipped_by_name(project, opened, monkeypatch):
    monkeypatch.setattr(pool, "cores", lambda: 1)
    project.write(
        {
            "big.py": b"x = 1\n" * (SIZE_LIMIT // 6 + 1),
            "deep.py": "x = " + "-" * NESTING_LIMIT + "1",
            "long.py": "def f(): return " + " or ".join(["a"] * 1500),
            "wide.ts": "function f() {}".encode("utf-16"),
        }
    )
    sources = opened()
    assert [problem.message.partition(", so")[0] for problem in sources.problems] == [
        "big.py is larger than 2 MiB",
        "deep.py nests deeper than 2,000 levels",
        "wide.ts is binary or UTF-16",
    ]
    assert [len(facts.mutants("classic")) for facts in sources.facts.values()] == [0, 0, 1499, 0]


def test_generated_and_minified_files_are_left_out_unless_named(project, opened):
    project.write(
        {
            "a.go": "// Licence.\n\n// Code generated by stringer. DO NOT EDIT.\npackage a\nfunc f() {}",
            "b.js": "function f(){return 1};" * 200,
            "writer.py": "# For code\n# generated by it.\nHEADER = '# Generated by writer. Do not edit.'",
            "test_a.py": FUNCTION,
        }
    )
    sources = opened()
    assert (list(sources.facts), sources.left_out) == (
        ["writer.py"],
        {"a.go": "generated", "b.js": "minified"},
    )
    named = opened(named=["a.go", "test_a.py", "missing.py"])
    assert [path for path, facts in named.facts.items() if facts.units] == ["a.go", "test_a.py"]
    assert list(opened().facts) == ["writer.py"]


def test_namespaces_follow_the_nearest_manifest(project, opened):
    project.write(
        {
            "go/go.mod": "module example.com/shop/v2\n",
            "go/cart/a.go": "package cart\nfunc (c *Cart) F() {}",
            "Cargo.toml": '[package]\nname = "my-shop"\n',
            "src/bin/seed.rs": "fn main() {}",
            "src/bin/tool/main.rs": "fn main() {}",
            "src/bin.rs": "fn f() {}",
            "src/cart/Cargo.toml": "[workspace]",
            "src/cart/mod.rs": "impl Cart { fn f() {} }",
            "src/odd/Cargo.toml": "[package",
            "src/odd/deep/a.rs": "fn f() {}",
            "go/main.go": "package main\nfunc f() {}",
        }
    )
    sources = opened()
    assert [facts.units[0].namespace for facts in sources.facts.values()] == [
        *("example.com/shop/v2/cart.Cart", "example.com/shop/v2"),
        *("my_shop::bin", "seed", "tool", "my_shop::cart::Cart", "my_shop::odd::deep::a"),
    ]
    project.edit("go/go.mod", "v2", "v3")
    assert sources.refresh(["go/go.mod"]) == {"go/cart/a.go", "go/main.go"}


def test_no_parser_is_imported_until_there_is_something_to_parse():
    code = "import sys, ubtui.workspace.sources; print('tree_sitter' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=REPOSITORY, text=True) == "False\n"

"""From the counts that V8 keeps of a script, perhaps through a source map, to the lines of a source."""

import base64
import json
from pathlib import Path

import pytest

from analyzers.coverage.source_map import origins
from analyzers.coverage.v8 import V8Coverage

SOURCE = """function pick(a) {
  // A comment.
  return a ? "😀😀😀😀" : nay;
}
const idle = () => 1;
const used = () => 2;
function never() {
  work();
}
"""
LINES = {1: (1, 1), 3: (1, 2), 5: (1, 2), 6: (1, 1), 7: (0, 1), 8: (0, 1)}
VITEST = "'use strict';async (__vite_ssr_import__)=>{{"
JEST = '({"Object.<anonymous>":function(module,exports){'


def script(path, text, *functions):
    """A function is its ranges, each the text that it spans and how often that ran."""

    def span(piece, count):
        start, end = (len(part.encode("utf-16-le")) // 2 for part in (text.partition(piece)[0], piece))
        return [start, start + end, count]

    ranges = [[span(*each) for each in function] for function in (*functions, [(text, 1)])]
    return {"file": str(path), "text": text, "functions": ranges}


def counted(project, *processes, sources=("a.js", "b.js")):
    saved = {
        f"{number}.json": it if isinstance(it, str) else json.dumps(it) for number, it in enumerate(processes)
    }
    project.write({"b.js": "// Idle.\nlet b;\n", **saved})
    coverage = V8Coverage(project.root, sources)
    coverage.add(project.root / name for name in saved)
    return coverage


def run_of(project, text=SOURCE, idle=0):
    return script(
        project.root / "a.js",
        text,
        [(SOURCE[: SOURCE.index("}") + 1], 2), ("nay", 0)],
        [("() => 1", idle)],
        [("() => 2", 1)],
        [(SOURCE[SOURCE.index("function never") : -1], 0)],
    )


@pytest.mark.parametrize(
    "text", [SOURCE, f"\ufeff{SOURCE}", f"{VITEST}{SOURCE}\n}}}}", f"{JEST}{SOURCE}\nadded();\n}}}});\n"]
)
def test_a_line_counts_by_its_words_however_the_runner_wraps_the_script(project, text):
    [(source, coverage)] = counted(project.write({"a.js": SOURCE}), [run_of(project, text)]).loaded().items()
    assert (source, coverage.lines, coverage.uncalled, coverage.stale) == ("a.js", LINES, {5}, False)


def test_what_ran_in_any_process_has_run(project):
    runs = [[run_of(project, idle=1)], [run_of(project)]]
    coverage = counted(project.write({"a.js": SOURCE}), *runs).loaded()["a.js"]
    assert (coverage.lines, coverage.uncalled) == (LINES | {5: (1, 1)}, set())


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_loading_a_module_of_one_line_is_no_call_of_its_function(project, start):
    text = "export const f = () => g;"
    run = script(project.root / "a.js", start + text, [("() => g", 0)], [(";", 0)])
    coverage = counted(project.write({"a.js": text}), [run]).loaded()["a.js"]
    assert (coverage.lines, coverage.uncalled) == ({1: (1, 2)}, {1})


def test_a_range_ends_before_the_word_that_follows_it(project):
    text = "a?b:c\nd\n"
    run = script(project.root / "a.js", text, [("a?b:c\n", 0)])
    assert counted(project.write({"a.js": text}), [run]).loaded()["a.js"].lines == {1: (0, 1), 2: (1, 1)}


@pytest.mark.parametrize(
    ("file", "text", "is_sure"),
    [
        ("a.js", SOURCE, True),
        ("a.test.js", "test()", True),
        ("dist/bundle.js", "built()", False),
        ("a.js", SOURCE + "\n" * 4, False),
        ("a.js", SOURCE[:-1], False),
    ],
)
def test_a_source_that_was_not_loaded_is_uncovered_unless_a_build_of_it_may_have_run(
    project, file, text, is_sure
):
    coverage = counted(project.write({"a.js": SOURCE}), [script(project.root / file, text)])
    idle = {source: it.lines for source, it in coverage.not_loaded(["b.js"]).items()}
    assert idle == ({"b.js": {2: (0, 1)}} if is_sure else {})


@pytest.mark.parametrize("processes", [(), ("[]", '[{"file": ')])
def test_nothing_is_called_uncovered_when_counts_are_missing(project, processes):
    assert counted(project, *processes).not_loaded(["b.js"]) == {}


def inline(source_map):
    encoded = base64.b64encode(json.dumps(source_map).encode()).decode()
    return f"//# sourceMappingURL=data:application/json;base64,{encoded}"


def test_a_built_script_counts_for_the_source_that_its_map_names(project):
    project.write({"a.ts": "type T = 1\nrun(\n  idle,\n  other)\n", "test.ts": "check()"})
    # `run` is from a.ts:2, `idle` from a.ts:3 and `)` from a.ts:4. Then come the middle of a word, the test,
    # and a line that the script does not have.
    mappings = "AACA,IACE,IACA;AAHD,ICAD;;;ADAA"
    text = "run(idle)\nabc check()\n" + inline({"sources": ["../a.ts", "../test.ts"], "mappings": mappings})
    run = script(project.root / "dist/all.js", text, [("run(idle)", 1), ("idle", 0)])
    loaded = counted(project, [run], sources=["a.ts"]).loaded()
    assert {source: it.lines for source, it in loaded.items()} == {"a.ts": {2: (1, 1), 3: (0, 1)}}


def test_a_map_holds_steps_from_the_segment_before():
    text = inline({"sources": ["a.ts", "b.ts", "c.ts"], "mappings": "EAAC,C,gBCkBw+B,CDDF;;CACAA"})
    assert origins(Path("/p/x.js"), f"{inline({})}\n{text}") == [
        (0, 2, "/p/a.ts", 0, 1),
        (0, 19, "/p/b.ts", 18, 1001),
        (0, 20, "/p/a.ts", 17, 999),
        (2, 1, "/p/a.ts", 18, 999),
    ]


@pytest.mark.parametrize(
    ("names", "file"),
    [
        ({"sources": ["../src/a.ts"]}, "/p/src/a.ts"),
        ({"sources": ["a%20b.ts"], "sourceRoot": "../src"}, "/p/src/a%20b.ts"),
        ({"sources": ["file:///q/a%20b.ts"]}, "/q/a b.ts"),
        ({"sources": ["elsewhere/x.js"]}, "/p/out/x.js"),
        ({"sources": ["old/x.js", "y.js"]}, "/p/out/old/x.js"),
        ({"sources": [None]}, "/p/out/x.js"),
    ],
)
def test_the_file_that_a_map_means(names, file):
    assert origins(Path("/p/out/x.js"), inline({**names, "mappings": "AAAA"}))[0].file == file


def test_the_last_link_counts_and_its_sources_are_relative_to_the_map(project):
    project.write({"my maps/x.map": '{"sources": ["a.ts"], "mappings": "AAAA"}'})
    text = f"{inline({})}\n{inline({})}\n//# sourceMappingURL=my%20maps/x.map"
    assert origins(project.root / "x.js", text)[0].file == str(project.root / "my maps/a.ts")


@pytest.mark.parametrize(
    "link",
    [
        "//# sourceMappingURL=gone.map",
        "//# sourceMappingURL=data:,not-base64",
        *map(inline, [{}, [], None, {"sources": None}, {"sources": [1]}, {"sources": [], "mappings": 1}]),
        inline({"sources": ["a.ts"], "mappings": "A!"}),
    ],
)
def test_a_map_that_is_absent_or_damaged_counts_as_none(tmp_path, link):
    assert origins(tmp_path / "x.js", link) is None

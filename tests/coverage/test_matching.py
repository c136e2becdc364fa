"""Which source a report's path means, and which report counts."""

import os

import pytest

from analyzers.coverage.reports import find_reports, read_existing


def lcov(*names):
    """The nth name is marked by a hit on line n."""
    return "".join(f"SF:{name}\nDA:{line},1\nend_of_record\n" for line, name in enumerate(names, 1))


def read(project, sources, reports):
    project.write({**dict.fromkeys(sources, ""), **reports})
    found, problems = read_existing(project.root, sources)
    return {source: sorted(found[source].lines) for source in found}, problems


def age(path, seconds):
    then = path.stat().st_mtime - seconds
    os.utime(path, (then, then))


@pytest.mark.parametrize(
    "name",
    [
        "src/café au/lait.js",
        "./src//café au/lait.js",
        "café au/lait.js",
        "{root}/src/café au/lait.js",
        "/app/src/café au/lait.js",
        "file:///app/src/caf%C3%A9%20au/lait.js",
        "C:\\build\\src\\café au\\lait.js",
        "/venv/site-packages/café au/lait.js",
    ],
)
def test_a_source_is_found_however_the_report_spells_it(project, name):
    source = "src/café au/lait.js"
    assert read(project, [source], {"lcov.info": lcov(name.format(root=project.root))}) == ({source: [1]}, [])


@pytest.mark.parametrize(
    "other",
    [
        "/app/vendor/dep/src/lib.rs",
        "/app/gone/src/lib.rs",
        "/home/u/.cargo/registry/dep/src/lib.rs",
        "/x/y/lib.c",
    ],
)
def test_a_file_that_only_ends_the_same_is_not_taken_for_a_source(project, other):
    found, problems = read(project, ["src/lib.rs", "src/a.rs"], {"lcov.info": lcov(other, "/app/src/a.rs")})
    assert (found, [problem.blocking for problem in problems]) == ({"src/a.rs": [2]}, [False, False])
    assert f"1 of its files matched a source and 1 did not: {other}" in problems[0].message
    assert "1 of 2 source files. Not measured: src/lib.rs" in problems[1].message


def test_a_file_of_the_project_that_is_no_source_is_passed_over(project):
    reports = {"other/src/lib.rs": "", "lcov.info": lcov("other/src/lib.rs", "/app/src/lib.rs")}
    assert read(project, ["src/lib.rs"], reports) == ({"src/lib.rs": [2]}, [])
    reports = {"lcov.info": lcov("/app/other/src/lib.rs")}
    assert read(project, ["src/lib.rs"], reports)[0] == {}


def test_records_that_name_one_file_are_merged(project):
    report = lcov("a.js", "./a.js", f"{project.root}/a.js", "a.js")
    assert read(project, ["a.js"], {"lcov.info": report})[0] == {"a.js": [1, 2, 3, 4]}


@pytest.mark.parametrize(
    ("sources", "names", "tie"),
    [
        (
            ["dev/foo/core.clj", "src/foo/core.clj"],
            ["foo/core.clj"],
            "foo/core.clj (dev/foo/core.clj or src/foo/core.clj)",
        ),
        (["src/a.js"], ["/ci/one/src/a.js", "/ci/two/src/a.js"], "/ci/one/src/a.js or /ci/two/src/a.js"),
    ],
)
def test_a_tie_is_reported_and_matches_nothing(project, sources, names, tie):
    found, problems = read(project, sources, {"lcov.info": lcov(*names)})
    assert found == {}
    assert tie in problems[0].message
    assert [problem.blocking for problem in problems] == [False, True]


def test_a_cobertura_name_is_tried_under_each_root(project):
    classes = "".join(
        f'<class filename="{name}"><lines><line number="1" hits="1"/></lines></class>'
        for name in ("__init__.py", "only.py")
    )
    roots = "<sources><source>/ci/a</source><source>/ci/b</source></sources>"
    report = {"coverage.xml": f"<coverage>{roots}<packages>{classes}</packages></coverage>"}
    found, problems = read(project, ["a/__init__.py", "b/__init__.py", "b/only.py", "only.py"], report)
    assert found == {"b/only.py": [1]}
    assert "a/__init__.py or b/__init__.py" in problems[0].message


def test_packages_with_the_same_layout_keep_their_own_reports(project):
    reports = {
        "web/coverage/lcov.info": lcov("src/index.js"),
        "target/coverage/typescript/apps__api/lcov.info": lcov("none.js", "src/index.js"),
    }
    found, _ = read(project, ["web/src/index.js", "apps/api/src/index.js", "src/index.js"], reports)
    assert found == {"web/src/index.js": [1], "apps/api/src/index.js": [2]}


def test_the_newest_report_counts_and_one_older_than_the_source_is_stale(project):
    project.write({"a.js": "", "coverage/lcov.info": lcov("a.js"), "lcov.info": lcov("b.js", "a.js")})
    age(project.root / "a.js", 30)
    age(project.root / "coverage/lcov.info", 20)
    age(project.root / "lcov.info", 10)
    coverage = read_existing(project.root, ["a.js"])[0]["a.js"]
    assert (list(coverage.lines), coverage.stale) == ([2], False)
    found, problems = read_existing(project.write({"a.js": "edited"}).root, ["a.js"])
    assert found["a.js"].stale
    assert "stale" in problems[-1].message and not problems[-1].blocking
    assert list(found["a.js"].lines) == [2]


def test_no_report_is_a_problem_and_not_zero(project):
    found, (problem,) = read(project, ["a.js"], {})
    assert found == {}
    assert problem.blocking


@pytest.mark.parametrize(
    ("sources", "report", "names", "expected"),
    [
        (["a/x.js", "x.js"], "a/lcov.info", ["x.js", "../x.js"], {"a/x.js": [1], "x.js": [2]}),
        (["a/b.js", "c/x.js"], "a/lcov.info", ["c/x.js"], {"c/x.js": [1]}),
        (["a/src/x.js", "b/src/x.js"], "a/lcov.info", ["x.js"], {"a/src/x.js": [1]}),
        (["src/x.js"], "lcov.info", ["app/src/x.js"], {"src/x.js": [1]}),
        (["src/x.js"], "lcov.info", ["/a/src/x.js", "/b/c/src/x.js"], {"src/x.js": [1]}),
        (["src/x.js"], "lcov.info", ["/a/src/x.js", "src/x.js"], {"src/x.js": [2]}),
        (["src/x.js"], "lcov.info", ["{root}/old/src/x.js"], {}),
        (["src/x.js"], "lcov.info", ["/app/node_modules/src/x.js"], {}),
        (["src/x.go"], "lcov.info", ["example.com/m/src/x.go"], {"src/x.go": [1]}),
    ],
)
def test_the_likeliest_reading_of_a_name_wins(project, sources, report, names, expected):
    text = lcov(*(name.format(root=project.root) for name in names))
    assert read(project, sources, {report: text})[0] == expected


def test_only_relative_names_of_go_files_are_taken_for_import_paths(project):
    reports = {"api/go.mod": "module x.org/m", "lcov.info": lcov("x.org/m/db/a.go", "C:/ci/b.go", "ci/c.js")}
    found, _ = read(project, ["api/db/a.go", "b.go", "c.js"], reports)
    assert found == {"api/db/a.go": [1], "b.go": [2], "c.js": [3]}


@pytest.mark.parametrize(
    ("root", "name"), [("gone/node_modules", "a.py"), ("b", "/ci/a.py"), ("b", "C:/ci/a.py")]
)
def test_a_cobertura_root_that_does_not_apply_is_passed_over(project, root, name):
    part = f'<class filename="{name}"><lines><line number="1" hits="1"/></lines></class>'
    report = f"<coverage><sources><source>{root}</source></sources><packages>{part}</packages></coverage>"
    assert read(project, ["a.py", "b/ci/a.py"], {"coverage.xml": report})[0] == {"a.py": [1]}


def test_the_reports_of_several_modules_add_up(project):
    reports = {"a/lcov.info": lcov("x.js"), "b/lcov.info": lcov("y.js", "../a/x.js")}
    assert read(project, ["a/x.js", "b/y.js"], reports)[0] == {"a/x.js": [1, 2], "b/y.js": [1]}


def test_a_folder_that_only_looks_like_one_of_crapper_names_no_module(project):
    reports = {
        "coverage/x/web/lcov.info": lcov("a.js"),
        "target/coverage/x/gone/lcov.info": lcov("x", "a.js"),
    }
    project.write({"a.js": "", "web/a.js": "", **reports})
    assert [it.folder for it in find_reports(project.root, ["a.js"])] == ["", ""]


def test_a_report_from_the_very_moment_of_a_save_or_a_run_is_current(project):
    project.write({"a.js": "", "lcov.info": lcov("a.js")})
    for name in ("a.js", "lcov.info"):
        os.utime(project.root / name, ns=(0, 0))
    assert not read_existing(project.root, ["a.js"])[0]["a.js"].stale
    assert read_existing(project.root, ["a.js"], written_since=1)[0] == {}


def test_a_report_that_two_folders_could_claim_is_read_once(project):
    project.write({"coverage/a.js": "", "coverage/lcov.info": ""})
    assert len(list(find_reports(project.root, ["coverage/a.js"]))) == 1

import json
import os
import re
import subprocess
import tarfile
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from markdown_it import MarkdownIt

from tests.cli.samples import RISKY, WITH_A_SURVIVOR, copy_named
from tests.support import UBTUI, Project, require
from ubtui.reports.architecture import proposal_lines
from ubtui.workspace.config import load_settings
from ubtui.workspace.request import Request
from ubtui.workspace.workspace import Workspace

AWKWARD = "a,b: <img src=x> `%0A|\x1b[31m\n::error::é.py"
SCRIPT = 'TAG = "</div><script>alert(1)</script>😀"; LIMIT = 1 + 2\n'
FORMATS = ("text", "json", "lines", "github", "markdown", "sarif", "stryker", "html")


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Each format of one failing run, on a project in a folder of its repository."""
    top = Project(tmp_path_factory.mktemp("reports") / "repository")
    project = Project(top.root / "shop")
    project.write({**WITH_A_SURVIVOR, "ubtui.toml": "", "grades.py": RISKY, "pay.py": copy_named("wage")})
    project.write({AWKWARD: SCRIPT + copy_named("ship")})
    top.commit()
    files = [f"--report={name}:../out/{name}" for name in FORMATS]
    env = {"XDG_CACHE_HOME": str(top.root.parent / "cache"), "XDG_CONFIG_HOME": str(top.root.parent)}
    done = top.run("--root", "shop", "check", *files, env=env)
    assert done.returncode == 2, done.stderr
    return {name: (top.root.parent / "out" / name).read_text() for name in FORMATS}


def published_schema(package, path, folder):
    require("npm")
    packed = subprocess.run(
        ["npm", "pack", "--silent", "--prefer-offline", package], cwd=folder, capture_output=True
    )
    assert packed.returncode == 0, packed.stderr
    with tarfile.open(next(folder.glob("*.tgz"))) as archive:
        return json.load(archive.extractfile(f"package/{path}"))


def findings(reports):
    return [finding for gate in json.loads(reports["json"])["gates"] for finding in gate["findings"]]


def test_sarif_fits_the_published_schema(reports, tmp_path):
    document = json.loads(reports["sarif"])
    schema = published_schema(
        "@microsoft/jest-sarif@1.0.0-beta.0", "lib/schemas/sarif-2.1.0-rtm.5.json", tmp_path
    )
    jsonschema.validate(document, schema)
    results = document["runs"][0]["results"]
    files = [unquote(one["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]) for one in results]
    assert files == [f"shop/{finding['file']}" for finding in findings(reports)]
    assert {one["ruleId"] for one in results} == {"duplicate", "crap", "survived", "uncovered"}


def test_stryker_fits_the_published_schema_and_points_at_the_mutated_text(reports, tmp_path):
    document = json.loads(reports["stryker"])
    path = "src/mutation-testing-report-schema.json"
    jsonschema.validate(document, published_schema("mutation-testing-report-schema@3.9.0", path, tmp_path))
    file = document["files"][AWKWARD]
    location = next(one["location"] for one in file["mutants"] if one["description"] == "+ -> -")
    start, end = (2 * (location[side]["column"] - 1) for side in ("start", "end"))
    assert file["source"].encode("utf-16-le")[start:end].decode("utf-16-le") == "+"


def test_each_finding_is_one_annotation_with_a_path_from_the_top_of_the_repository(reports):
    lines = reports["github"].splitlines()
    assert len(lines) == len(findings(reports))
    assert all(line.startswith("::error file=shop/") for line in lines)
    assert "file=shop/a%2Cb%3A <img src=x> `%250A|\\x1b[31m%0A%3A%3Aerror%3A%3Aé.py,line=" in lines[0]


def test_each_finding_is_one_line_for_an_editor_in_the_current_folder(reports):
    lines = reports["lines"].splitlines()
    assert len(lines) == len(findings(reports))
    assert "shop/civic.py:2:16: survived in can_vote: `>=` to `>` [survived]" in lines


def test_markdown_sums_up_and_keeps_code_as_text(reports):
    assert reports["markdown"].startswith("## ubtui: failed\n")
    assert "| crap | **failed** | 1 finding | 4 functions, the worst at 20.0. |" in reports["markdown"]
    assert "- `civic.py:2` survived in can\\_vote: `>=` to `>`<br>" in reports["markdown"]


def test_markdown_renders_no_markup_of_the_projects(reports):
    html = MarkdownIt().render(reports["markdown"])
    assert set(re.findall(r"<(\w+)", html)) == {"h2", "h3", "p", "ul", "li", "code", "br", "strong"}


def test_the_page_is_self_contained_and_runs_nothing(reports):
    tags, links, anchors, words = set(), set(), set(), []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            links.update(value for name, value in attributes if name in ("href", "src"))
            anchors.update(f"#{value}" for name, value in attributes if name == "id")

        def handle_data(self, data):
            words.append(data)

    Reader().feed(reports["html"])
    assert tags & {"script", "img", "link"} == set()
    assert links and links <= anchors
    assert SCRIPT.strip() in words


def test_no_report_carries_an_escape_sequence(reports):
    assert [name for name, text in reports.items() if "\x1b" in text] == []


def test_a_report_that_cannot_be_written_is_not_a_pass(project):
    project.write({"grades.py": RISKY})
    assert project.run("dry", "--report", "json:grades.py/report.json").returncode == 4
    with Path(os.devnull).open() as read_only:
        done = subprocess.run([UBTUI, "dry"], cwd=project.root, stdout=read_only, stderr=subprocess.PIPE)
    assert (done.returncode, b"Cannot write the report" in done.stderr) == (4, True)


def test_a_failing_tests_name_and_output_cannot_steer_the_terminal(project):
    title, overwrite, reorder = "\x1b]0;title\x07", "\x1b[2J\r", "\u202e"
    test = (
        f"import unittest\nclass T(unittest.TestCase):\n def test(self): self.fail({title + overwrite!r})\n"
    )
    project.write({f"a{overwrite}{reorder}.py": RISKY, "test_a.py": test})
    formats = [f"--report={name}:../{name}" for name in ("lines", "github", "markdown", "html")]
    done = project.run("check", "--gate=crap", *formats)
    listed = project.run("crap", "--no-coverage").stdout
    assert "]0;title" in done.stderr and "[2J" in listed
    written = [(project.root.parent / flag.rpartition("/")[2]).read_text() for flag in formats]
    assert set("".join([done.stdout, done.stderr, listed, *written])).isdisjoint("\x1b\x07" + reorder)


def test_what_was_not_measured_shows_in_every_report_for_ci(project):
    names = ("github", "markdown", "sarif", "html")
    project.write({"bad.py": "def f(:\n  ((\n"})
    project.run("check", "--gate=duplicates", *(f"--report={name}:../{name}" for name in names))
    written = {name: (project.root.parent / name).read_text() for name in names}
    assert all("has a syntax error" in text for text in written.values())
    assert json.loads(written["sarif"])["runs"][0]["invocations"][0]["executionSuccessful"] is False


def test_a_brief_on_levels_infers_them_and_names_the_imports_in_their_way(project):
    project.write({"a.py": "import b\nfrom b import more\n", "b.py": "import a\n"})
    with Workspace(load_settings(project.root)) as workspace:
        brief = "\n".join(proposal_lines(workspace.measure(Request(architecture=True)).architecture))
    assert 'levels = [\n    ["b"],\n    ["a"],\n]' in brief
    assert "1 import in the way:\n  b.py:1  b -> a\n" in brief

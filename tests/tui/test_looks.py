"""Set UPDATE_SNAPSHOTS=1 to accept a deliberate change to the snapshots."""

import os
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.color import Color

from analyzers.errors import Problem, UsageError
from analyzers.mutation.model import Status, Verdict
from tests.support import Project
from tests.tui.driving import groups_in, measured, running, shop
from tests.tui.findings import file_results, result, risk, view
from ubtui.tui.panes.alignment import align
from ubtui.tui.screen.themes import BUILT_IN, load_palette, theme_files
from ubtui.tui.text.lines import fit, fold, printable, text_of, wrap
from ubtui.workspace.config import user_folder

SNAPSHOTS = Path(__file__).with_name("snapshots")


@pytest.mark.parametrize(
    ("width", "height", "keys"), [(200, 50, "2"), (120, 35, "1"), (80, 24, "3"), (60, 50, "2"), (40, 15, "3")]
)
async def test_the_screen_at_each_size(project, width, height, keys):
    async with running(project, shop(project), (100, 30)) as ui:
        await ui.pilot.resize_terminal(width, height)
        await ui.press(*keys)
        snapshot = SNAPSHOTS / f"{width}x{height}.txt"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            snapshot.write_text(ui.text() + "\n")
        assert ui.text() + "\n" == snapshot.read_text()


async def test_a_small_screen_shows_the_detail_on_enter(project):
    async with running(project, shop(project), (40, 15)) as ui:
        await ui.press("3", "enter")
        assert "+ 13      if total > BULK_TOTAL:" in ui.text()
        await ui.press("escape")
        assert "pricing.py:15" in ui.text()
        await ui.press("b")
        assert ui.box("footer").startswith(" Compare with commit")


async def test_a_long_path_gives_way_to_the_functions_name_in_the_title(project):
    path = "src/shop/checkout/pricing.py"
    async with running(project, view(file_results(path, [risk(path, "discount")])), (40, 15)) as ui:
        await ui.press("enter")
        assert ui.box("detail").startswith("╭─ checkout/pricing.py:1  discount ─")


async def test_a_mutant_outside_functions_shows_its_own_stretch_and_all_its_tests(project):
    project.write({"a.py": "def before():\n    pass\nLIMIT = 2 + 3\n"})
    tests = tuple(f"test_{number}" for number in range(5))
    file = measured(project, "a.py", verdicts={(3, "+", "-"): Verdict(Status.SURVIVED, tests=tests)})
    async with running(project, view(file)) as ui:
        await ui.press("3")
        assert "test_2 and more" in ui.prose()
        assert ui.prose().endswith("Also reached by test_3 test_4")
        assert "+ 3 LIMIT = 2 - 3" in ui.rows("detail")
        assert "before" not in ui.prose()


async def test_the_projects_text_is_never_markup_or_an_escape_sequence(project):
    hostile = "a[i][/][b]\x1b[2J\x07"
    mutants = [
        result(f"{hostile}.py", original=hostile)._replace(verdict=Verdict(Status.SURVIVED, reason=hostile))
    ]
    file = file_results(f"{hostile}.py", [risk(name=hostile)], mutants)
    async with running(project, view(file, problems=(Problem("x", hostile),)), (200, 40)) as ui:
        await ui.press("3", "/", "[", "/", "enter", "y")
        await ui.until(lambda: "Mutant at a[i][/][b]?[2J?" in ui.text())
        for name in ("crap", "mutants", "detail", "status"):
            assert "a[i][/][b]?[2J?" in ui.box(name)
        assert "\x1b" not in ui.text() + ui.app.clipboard


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("    ", "\t").encode(),
        lambda text: text.replace("# ", "# coding: latin-1").encode("latin-1"),
    ],
    ids=["crlf", "bom", "tabs", "latin-1"],
)
async def test_a_diff_marks_the_right_characters_however_the_file_is_saved(project, saved):
    project.write({"a.py": saved('# \ndef f(x):\n    return "é" * x >= "é"\n')})
    file = measured(project, "a.py", verdicts={(3, ">=", ">"): Verdict(Status.SURVIVED)})
    async with running(project, view(file)) as ui:
        await ui.press("3")
        assert ui.rows("detail")[-2:] == ['- 3 return "é" * x >= "é"', '+ 3 return "é" * x > "é"']
        spans = [span for line in ui.app.dashboard.detail.lines for span in line]
        assert "".join(text for text, roles in spans if "reverse" in roles) == ">=" + ">"


async def test_code_that_has_changed_since_is_not_shown_as_the_mutants(project):
    results = shop(project)
    project.edit("shop/pricing.py", "BULK_TOTAL = ", "\n\nBULK_TOTAL = ")
    async with running(project, results) as ui:
        await ui.press("3")
        assert "has changed since this was measured" in ui.prose()


def test_renamed_names_are_dimmed_and_real_differences_stand_out():
    left = ("def f(a):", "    log(a)", "    return a + 1")
    right = ("def f(b):", "    return b - 2")
    matches = align("python", left, right)
    spans = [span for match in matches for span in match.left.code]
    assert [match.right and match.right.offset for match in matches] == [0, None, 1]
    assert [match.differs for match in matches] == [False, True, True]
    assert [text for text, roles in spans if "muted" in roles] == ["a", "a"]
    assert [text for text, roles in spans if "warn" in roles] == ["log", "(", "a", ")", "+", "1"]


async def test_three_copies_are_one_row_and_each_can_be_compared(project):
    shop(project)
    third = (project.root / "shop/invoice.py").read_text().replace("invoice_text", "quote_text")
    project.write({"shop/quote.py": third})
    async with running(project, view(duplicates=groups_in(project))) as ui:
        await ui.press("2")
        assert ["x3" in row for row in ui.rows("duplicates")] == [True]
        assert ui.prose().endswith("Other copies receipt_text shop/receipt.py:6")
        titles = set()
        for key in "]][]":
            await ui.press(key)
            titles.add(ui.box("detail").split("\n")[0])
        assert len(titles) == 4


async def test_copies_with_one_name_and_one_text_say_so(project):
    shop(project)
    project.write({"shop/receipt.py": (project.root / "shop/invoice.py").read_text()})
    async with running(project, view(duplicates=groups_in(project))) as ui:
        await ui.press("2", "]")
        assert ui.cursor("duplicates").startswith("> 1.00 x2 invoice_text shop/")
        assert "the same to the letter" in ui.box("detail")
        assert "only the two copies" in ui.box("status")


@settings(deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.text("ab 漢é\t\x1b😀", max_size=12), st.just(""))), st.integers(2, 20))
def test_lines_are_measured_in_cells_and_folding_loses_nothing(line, width):
    assert cell_len(text_of(fit(line, width))) == width
    for rows in (fold(line, width), wrap(line, width)):
        assert all(cell_len(text_of(row)) <= width for row in rows)
        assert "".join(map(text_of, rows)).replace(" ", "") == printable(text_of(line)).replace(" ", "")


async def test_a_terminal_without_unicode_gets_ascii(project, monkeypatch):
    monkeypatch.setenv("UBTUI_ASCII", "1")
    async with running(project, shop(project), (60, 50)) as ui:
        assert ui.text().isascii()
        assert "+- 1 CRAP" in ui.text()


async def test_no_color_leaves_no_colour_but_still_a_cursor(project, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with running(project, shop(project)) as ui:
        styles = [segment.style for strip in ui.app.screen._compositor.render_strips() for segment in strip]
        assert {color.name for it in styles for color in (it.color, it.bgcolor) if color} == {"default"}
        assert ui.cursor("crap").startswith(">!")


async def test_a_theme_is_remembered_reloaded_on_save_and_skipped_when_broken(project):
    folder = user_folder() / "themes"
    folder.mkdir(parents=True)
    (folder / "broken.toml").write_text('[colors]\nbad = "reddish"')
    (folder / "mine.toml").write_text('[colors]\nbackground = "#101010"')
    async with running(project, view(), theme="terminal") as ui:
        await ui.press("T")
        assert ui.app.dashboard.palette.name == "mine"
        await ui.until(lambda: "reddish" in ui.text())
    async with running(project, view()) as ui:
        assert ui.app.current_theme.background == "#101010"
        (folder / "mine.toml").write_text('[colors]\nbackground = "#202020"')
        await ui.until(lambda: ui.app.current_theme.background == "#202020")


@pytest.mark.parametrize("text", ["[colors]\nbad = 1", "[colors]\nbadd = 'red'", "colors = 'red'", "[colors"])
def test_a_wrong_theme_file_is_named(project, text):
    Project(user_folder()).write({"themes/mine.toml": text})
    with pytest.raises(UsageError, match=r"mine\.toml is skipped"):
        load_palette("mine")


async def test_an_unknown_theme_is_named_and_the_app_still_opens(project):
    async with running(project, view(), theme="plaid") as ui:
        assert "There is no theme 'plaid'" in ui.box("status")


def luminance(color):
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in color.normalized)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


@pytest.mark.parametrize(
    ("name", "least"), [("dark", 4.5), ("light", 4.5), ("colorblind", 4.5), ("high-contrast", 7)]
)
def test_text_has_enough_contrast(name, least):
    colors = tomllib.loads((BUILT_IN / f"{name}.toml").read_text())["colors"]
    light = {role: luminance(Color.parse(color)) + 0.05 for role, color in colors.items()}
    grounds = ("background", "bar", "cursor", "good_background", "bad_background")
    for role in light.keys() - {"border", *grounds}:
        for ground in grounds:
            assert max(light[role], light[ground]) / min(light[role], light[ground]) >= least, (role, ground)


def test_every_built_in_theme_loads():
    names = [load_palette(name).name for name in theme_files()]
    assert names == ["colorblind", "dark", "high-contrast", "light", "terminal"]

"""Moving through panes and details, by key and by mouse."""

from textual.events import MouseScrollDown, MouseScrollUp, Paste

from tests.tui.driving import running, shop
from tests.tui.findings import file_results, result, risk, view


def current_pane(ui):
    return next(name for name in ("crap", "duplicates", "mutants") if "│>" in ui.box(name))


async def test_tab_goes_round_the_panes_and_plus_enlarges_one(project):
    async with running(project, shop(project)) as ui:
        await ui.press("tab")
        assert current_pane(ui) == "duplicates"
        await ui.press("shift+tab", "shift+tab", "shift+tab", "9")
        assert current_pane(ui) == "mutants"
        assert "no pane with that number" in ui.box("status")
        await ui.press("+")
        assert "BULK_TOTAL" not in ui.text()
        assert ui.box("footer").startswith(" esc back")
        await ui.press("escape")
        assert "BULK_TOTAL" in ui.text()


async def test_the_detail_scrolls_from_the_list_and_from_inside(project):
    async with running(project, shop(project), (80, 22)) as ui:
        await ui.press("J", "J", "K")
        assert ui.rows("detail")[3].startswith("7 ")
        await ui.press("enter", "j", "j", "k")
        assert ui.rows("detail")[3].startswith("8 ")
        assert "shipping_cost" in ui.cursor("crap")


async def test_the_mouse_selects_scrolls_and_picks_a_tab(project):
    mutants = [result(line=line) for line in range(1, 99)]
    async with running(project, view(file_results(mutants=mutants)), (80, 24)) as ui:
        await ui.pilot.click("#crap", (ui.box("crap").index("Mutants"), 0))
        await ui.settle()
        for wheel in (MouseScrollDown, MouseScrollDown, MouseScrollUp):
            await ui.pilot._post_mouse_events([wheel], "#mutants", (5, 3))
            await ui.settle()
        await ui.pilot.click("#mutants", (5, 3))
        await ui.settle()
        assert "a.py:6 " in ui.cursor("mutants")


async def test_a_filter_takes_pasted_text_and_arrow_keys(project):
    risks = [risk(name=name) for name in ("net_price", "price", "tax")]
    async with running(project, view(file_results(risks=risks))) as ui:
        await ui.press("/")
        ui.app.post_message(Paste("price\n"))
        await ui.until(lambda: "2 of 3" in ui.box("crap"))
        await ui.press("down", "enter")
        assert ui.cursor("crap") == ui.rows("crap")[1]


async def test_a_key_that_does_not_apply_says_why(project):
    results = view(file_results(risks=[risk()], mutants=[result(function=None)]))
    refusals = {
        "1d": "Only a function at or over the limit takes a decision.",
        "3u": "Nothing has been decided about this.",
        "3m": "This is not inside a function.",
        "3]": "That key belongs to another pane.",
        "3M": "That key belongs to the Architecture pane.",
        "3w": "Select a component in the Architecture pane first.",
        "3F": "No test is known to fail.",
        "2y": "Nothing is selected.",
    }
    async with running(project, results) as ui:
        for keys, why in refusals.items():
            await ui.press(*keys)
            assert why in ui.box("status")

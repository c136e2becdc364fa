import pytest

from analyzers.errors import UsageError
from tests.tui import key_sheet
from tests.tui.driving import running, shop
from tests.tui.findings import file_results, result, view
from ubtui.tui.keys import KEYS, Keymap


def test_the_key_sheet_is_current():
    assert key_sheet.PAGE.read_text() == key_sheet.key_sheet(), "Run `python -m tests.tui.key_sheet`."


def test_no_key_has_two_actions_or_belongs_to_tmux():
    keys = [name for key in KEYS.values() for name in key.keys.split()]
    assert len(keys) == len(set(keys))
    assert not {"ctrl+a", "ctrl+b"} & set(keys)


async def test_a_remapped_key_works_and_shows_in_the_footer_and_the_help(project):
    keys = {"equivalent": "space", "help": "x"}
    async with running(project, view(file_results(mutants=[result()])), keys=keys) as ui:
        await ui.press("3", "space")
        assert "No survivors" in ui.box("mutants")
        assert ui.box("footer").startswith(" space equivalent")
        assert ui.box("footer").endswith("x help ")
        await ui.press("x")
        assert "space Mark the mutant as equivalent" in ui.prose()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"explode": "x"}, "keys.explode is not an action"),
        ({"edit": "x", "test": "x"}, "keys.edit and keys.test both use 'x'"),
        ({"edit": "ctrl-e"}, "'ctrl-e' is not a key"),
    ],
)
def test_a_wrong_binding_is_named(keys, cause):
    with pytest.raises(UsageError, match=cause):
        Keymap(keys)


async def test_the_palette_has_every_action_and_runs_it(project):
    async with running(project, shop(project), (100, 70)) as ui:
        await ui.press(":")
        assert {id for id, key in KEYS.items() if key.description not in ui.text()} == {"pane", "palette"}
        await ui.press(*"pause", "enter", ":", *"theme", "down", "down", "up", "enter", ":", "q", "escape")
        assert ui.engine.asked == [("pause", True)]
        assert ui.app.dashboard.palette.name == "dark"
        assert "Theme: dark" in ui.box("status")
        await ui.press(":", *"so")
        assert ui.cursor("detail") == "> Change the order s"


async def test_the_help_fills_both_columns_before_it_scrolls(project):
    async with running(project, view(), (160, 45)) as ui:
        await ui.press("4", "?")
        assert [key.id for key in KEYS.values() if key.description not in ui.text()] == []


@pytest.mark.parametrize("size", [(140, 40), (12, 4)])
async def test_every_action_is_safe_in_every_pane_full_or_empty(project, size):
    actions = [id for id in KEYS if id not in ("quit", "palette", "pane", "fix")]
    async with running(project, shop(project), size, editor="no-such-editor") as ui:
        dashboard = ui.app.dashboard
        for _ in ("full", "empty"):
            for digit in "1234":
                for action in actions:
                    dashboard.perform("pane", digit)
                    dashboard.perform(action)
                await ui.settle()
            await ui.show(view())
        assert ui.app.is_running
        assert any("no-such-editor was not found" in toast.message for toast in ui.app._notifications)

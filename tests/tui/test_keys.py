import pytest

from analyzers.errors import UsageError
from tests.tui import key_sheet
from tests.tui.driving import running, shop
from tests.tui.findings import file_results, result, view
from ubtui.tui.editor import editor_command
from ubtui.tui.keys import KEYS, Keymap
from ubtui.tui.locate import locate_test
from ubtui.tui.session import Spot, Unavailable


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


@pytest.mark.parametrize(
    ("editor", "arguments"),
    [
        ("nvim", ["+7", "/my code/a.py"]),
        ("emacs -nw", ["-nw", "+7", "/my code/a.py"]),
        ("hx", ["/my code/a.py:7"]),
        ("code --wait", ["--wait", "--goto", "/my code/a.py:7"]),
        ("idea", ["--line", "7", "/my code/a.py"]),
    ],
)
def test_each_editor_is_told_the_line_in_its_own_way(monkeypatch, editor, arguments):
    monkeypatch.setattr("shutil.which", lambda program: program)
    monkeypatch.setenv("VISUAL", editor)
    monkeypatch.setenv("EDITOR", "ed")
    assert editor_command(None, "/my code/a.py", 7)[1:] == arguments
    assert editor_command("nano", "/my code/a.py", 7)[0] == "nano"


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("tests/test_cart.py::Big::test_total[a.b/c]", ("tests/test_cart.py", 4)),
        ("tests.test_cart.Small.test_total", ("tests/test_cart.py", 2)),
        ("example.com/shop.TestTax", ("tax_test.go", 2)),
        ("web/cart.test.ts > cart > adds up", ("web/cart.test.ts", 2)),
        ("tests::rounds_down", ("src/cart.rs", 3)),
        ("vanished", ("tests/test_cart.py", 4)),
    ],
)
def test_a_test_is_found_by_its_name(project, name, place):
    project.write(
        {
            "tests/test_cart.py": "class Small:\n def test_total(): 1\nclass Big:\n def test_total(): 1\n",
            "tax_test.go": "package shop\nfunc TestTax(t *testing.T) {}\n",
            "web/cart.test.ts": "describe('cart', () => {\n it('adds up', () => {})\n})\n",
            "src/cart.rs": "fn total() {}\nmod tests {\n fn rounds_down() {}\n}\n",
        }
    )
    assert locate_test(project.root, [name], Spot("src/cart.rs", 1, 1, "total")) == place


def test_a_project_with_no_test_says_so(project):
    with pytest.raises(Unavailable, match="No test"):
        locate_test(project.root, [], Spot("a.py", 1, 1))

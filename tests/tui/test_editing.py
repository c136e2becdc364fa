"""Where `e` and `t` open the editor."""

from dataclasses import replace

import pytest

from analyzers.errors import Problem
from tests.tui.driving import running, shop
from tests.tui.findings import view
from ubtui.tui.commands.locate import locate_test
from ubtui.tui.session import Spot, Unavailable
from ubtui.tui.terminal.editor import editor_command
from ubtui.workspace.view import SuiteState, SuiteStatus


@pytest.fixture
def opened(project, monkeypatch):
    """The places that the editor was to open. The pilot has no terminal to lend to a real one."""
    places = []

    def note(configured, path, line):
        places.append(f"{path.relative_to(project.root)}:{line}")
        return ["true"]

    monkeypatch.setattr("ubtui.tui.commands.acting.editor_command", note)
    return places


async def test_e_opens_the_finding_and_t_the_test_that_reaches_it(project, opened):
    async with running(project, shop(project)) as ui:
        for keys in ("3e", "t", "1jt"):
            await ui.press(*keys)
        assert opened == ["shop/pricing.py:13", "tests/test_pricing.py:14", "tests/test_pricing.py:14"]


async def test_in_trouble_e_opens_the_problem_and_t_the_failing_test(project, opened):
    failing = SuiteStatus("unittest", "python", SuiteState.FAILED, 3, 0.1, ("test_member",))
    problems = (Problem("tests", "Tests fail"), Problem("source", "Syntax error", "shop/stock.py", 3))
    async with running(project, replace(shop(project), suites=(failing,), problems=problems)) as ui:
        await ui.press("i", "e", "t")
        assert opened == ["shop/stock.py:3", "tests/test_pricing.py:11"]


@pytest.mark.parametrize(
    ("editor", "cause"), [("no-such-editor", "was not found"), ("vi '", "cannot be read")]
)
async def test_an_editor_that_cannot_be_run_is_named(project, editor, cause):
    async with running(project, view(problems=(Problem("source", "Bad", "a.py"),)), editor=editor) as ui:
        await ui.press("e")
        await ui.until(lambda: "No editor" in ui.text() and cause in ui.text())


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

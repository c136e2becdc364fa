import random
from dataclasses import replace

import pytest

from analyzers.architecture.assessment import Architecture
from analyzers.architecture.model import Edge, Graph, Module, Policy
from analyzers.mutation.model import Status
from tests.architecture.graphs import LEVELS, SHOP, mapped
from tests.support import Project, require
from tests.tui.driving import running, shop
from tests.tui.findings import file_results, result, view
from tests.tui.terminal import Terminal
from ubtui.tui.keys import KEYS
from ubtui.tui.panes.architecture.drawing import layered
from ubtui.tui.panes.architecture.explorer import Place
from ubtui.tui.text.lines import text_of, width_of
from ubtui.workspace.stored.policies import read_proposals

MATRIX = ["1 2 3 4", "1 shop ■ · · ·", "2 web · ■ 1 1", "3 store · · ■ 1", "4 domain · 1 · ■"]


def place_of(pairs):
    modules = {id: Module(id, "python", id, (id,)) for pair in pairs for id in pair}
    edges = tuple(Edge(source, target, source, 1, False) for source, target in pairs)
    return Place(Architecture(Graph(modules, {"": edges}), Policy()).overview)


def test_a_diagram_shows_its_layers_and_the_link_that_points_up():
    picture = layered(place_of(["ab", "ac", "bd", "cd", "da"]), {}, None, 30, 0)
    text = "\n".join(map(text_of, picture.lines))
    assert (text.count("▼"), text.count("▲"), text.count("[")) == (4, 1, 4)


def test_every_wire_of_a_diagram_keeps_its_arrow_and_every_line_fits():
    chance, drawn = random.Random(2), 0
    for _ in range(60):
        pairs = {tuple(chance.sample(["a", "bb", "漢字", "dddd", "e", "f"], 2)) for _ in range(7)}
        if picture := layered(place_of(pairs), {}, "a", 50, chance.choice([0, 99])):
            drawn += 1
            assert sum(text_of(line).count(head) for line in picture.lines for head in "▲▼") == len(pairs)
            assert {width_of(line) for line in picture.lines} == {50}
    assert drawn > 50


async def test_a_violation_leads_to_its_import_and_back(project):
    async with running(project, mapped(project, {**SHOP, "ubtui.toml": LEVELS}), (80, 24)) as ui:
        await ui.press("4", "j")
        assert ui.cursor("architecture") == ">! domain → web violation 1 import"
        assert "shop/domain/mailer.py:2 violation from shop.web import routes" in ui.prose()
        await ui.press("enter")
        state = ui.app.dashboard.state
        assert str(state.current.pane.spots(state.selected())[0]) == "shop/domain/mailer.py:2"
        await ui.press("escape")
        assert "domain → web" in ui.cursor("architecture")


async def test_the_matrix_counts_each_link_and_stands_in_for_a_crowded_diagram(project):
    async with running(project, mapped(project, {**SHOP, "ubtui.toml": LEVELS})) as ui:
        await ui.press("4", "M", "v")
        assert "coloured by CRAP" in ui.box("detail")
        assert ui.rows("detail")[1:6] == MATRIX
        await ui.press("M")
        await ui.show(mapped(project, {f"shop/part{n}.py": "import shop.web\n" for n in range(30)}))
        assert "row imports column" in ui.box("detail")


async def test_a_module_lists_its_neighbours_and_each_link_says_what_it_is(project):
    typed = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import b\n"
    files = {"a.py": typed + "import c\n", "b.py": "", "c.py": "import a\nimport a as again\n"}
    async with running(project, mapped(project, files)) as ui:
        await ui.press("4", "/", *"cut", "enter", "y")
        assert "1 import to cut: this link closes a cycle" in ui.prose()
        assert ui.app.clipboard.startswith("a -> c, 1 import to cut")
        await ui.press("enter", "y")
        assert ui.app.clipboard.startswith("a.py:4")
        await ui.press("escape", "/", *"types", "enter")
        assert "1 import, for types only" in ui.prose()
        await ui.press("/", "ctrl+u", *"cycle a", "enter", "enter")
        assert "imports 2 modules b types only c imported by 1 module c" in ui.prose()
        (project.root / "a.py").unlink()
        await ui.show(mapped(project))
        assert [row.split()[1] for row in ui.rows("architecture")[2:]] == ["b", "c"]


async def test_levels_are_tried_from_the_inferred_layers_where_none_are_declared(project):
    async with running(project, mapped(project, SHOP)) as ui:
        for key, why in (
            ("P", "No proposal is saved"),
            ("S", "Move something first"),
            ("<", "Select a component"),
        ):
            await ui.press("4", key)
            assert why in ui.box("status")
        await ui.press("/", *"store", "enter", "<", "S", "enter")
        assert "A proposal needs a name" in ui.box("status")
        assert "what if" in ui.prose()


async def test_a_component_has_no_mutation_score_while_its_mutants_are_pending(project):
    def results(status):
        mutants = [result(status=Status.UNCOVERED), result(line=2, status=status)]
        return view(file_results(mutants=mutants), architecture=architecture)

    architecture = mapped(project, {"a.py": ""}).architecture
    async with running(project, results(Status.PENDING)) as ui:
        assert ui.rows("architecture")[0].endswith("- - ? -")
        await ui.show(results(Status.KILLED))
        assert ui.rows("architecture")[0].endswith("- - 50% -")


async def test_scores_add_up_and_a_component_narrows_the_other_panes(project):
    first = shop(project)
    async with running(project, replace(first, architecture=mapped(project).architecture)) as ui:
        await ui.press("4", "/", *"shipping", "enter")
        assert ui.cursor("architecture").endswith("shipping 14.4 47% 0% 0")
        await ui.press("w", "enter", "j", "enter")
        assert "def shipping_cost" in ui.prose()
        await ui.press("escape", "escape")
        assert any(row.endswith("stock ? ? ? 0") for row in ui.rows("architecture"))
        await ui.press("3")
        assert ["shipping" in row for row in ui.rows("mutants")] == [True]
        await ui.press("escape")
        assert len(ui.rows("mutants")) == 3


async def test_a_move_is_tried_saved_and_copied_with_no_code_touched(project):
    async with running(project, mapped(project, {**SHOP, "ubtui.toml": LEVELS})) as ui:
        await ui.press("4", *"jjjjj", "enter", "/", *"mailer", "enter", "j")
        assert "mailer" in ui.cursor("architecture")
        await ui.press(">")
        assert "what if 1 violation" in ui.prose()
        await ui.press(">", ">", ">")
        assert "what if 0 violations" in ui.prose()
        assert "in cycles" not in ui.prose()
        await ui.press("S", *"mail", "enter", "y")
        assert '["shop.web", "shop.domain.mailer"]' in ui.app.clipboard
        assert read_proposals(project.root)[0].levels[-1] == ("shop.web", "shop.domain.mailer")
        await ui.show(mapped(project))
        await ui.press("P")
        assert "3 of 4 parts in cycles" in ui.prose()
        await ui.press("P")
        assert "mail 0 violations" in ui.prose()
    assert all((project.root / name).read_text() == text for name, text in SHOP.items())


@pytest.mark.parametrize("size", [(140, 40), (12, 4)])
async def test_every_action_is_safe_on_every_kind_of_row_and_when_it_goes(project, size):
    first = replace(shop(project), architecture=mapped(project, SHOP).architecture)
    actions = [id for id in KEYS if id not in ("quit", "palette", "pane", "fix", "theme", "edit", "test")]
    chance = random.Random(3)
    async with running(project, first, size) as ui:
        dashboard = ui.app.dashboard
        for action in chance.choices([*actions, *["open", "down", "down", "outwards"] * 8], k=300):
            dashboard.state.prompt = None
            dashboard.perform("pane", "4")
            dashboard.perform(action)
        await ui.show(mapped(Project(project.root / "empty")))
        await ui.press("4")
        assert dashboard.state.current.rows == []


def test_the_pane_follows_a_saved_import(project):
    require("tmux")
    with Terminal(project.write({**SHOP, "ubtui.toml": LEVELS}).root, (80, 24)) as terminal:
        terminal.start()
        terminal.wait_for("Architecture")
        terminal.press("4")
        terminal.wait_for("1 violation", "domain → web")
        project.write({"shop/domain/mailer.py": ""})
        terminal.wait_for("0 violations", without=["domain → web"])

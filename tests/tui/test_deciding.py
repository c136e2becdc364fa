from analyzers.mutation.model import Status, Verdict
from tests.tui.driving import running, shop
from tests.tui.findings import file_results, group, result, risk, view
from ubtui.workspace.stored.triage import Triage, new_decision
from ubtui.workspace.stored.triage_file import TRIAGE_FILE

SURVIVORS = [
    result(line=4),
    result(line=4, signature="twin"),
    result(line=9),
    result(line=20, function="g"),
]
FOUR = view(file_results(mutants=SURVIVORS))


def lines_listed(ui):
    return [int(row.split("a.py:")[1].split()[0]) for row in ui.rows("mutants") if "a.py:" in row]


def decisions(project):
    return list(Triage(project.root).ignored([it.mutant for it in SURVIVORS], ["a.py"]).values())


async def test_a_key_saves_at_once_and_moves_on_and_undo_comes_back(project):
    async with running(project, FOUR) as ui:
        await ui.press("3", "j", "x", "d")
        assert decisions(project) == ["equivalent", "dismissed"]
        assert lines_listed(ui) == [4, 20]
        assert "a.py:20" in ui.cursor("mutants")
        await ui.press("z")
        assert decisions(project) == ["equivalent"]
        assert "a.py:9" in ui.cursor("mutants")
        await ui.press("z", "z")
        assert lines_listed(ui) == [4, 4, 9, 20]
        assert "nothing to undo" in ui.box("status")


async def test_undo_shows_the_survivor_before_the_engine_has_caught_up(project):
    async with running(project, view(file_results(mutants=SURVIVORS[:1]))) as ui:
        await ui.press("3", "d")
        await ui.show(view(file_results(mutants=[SURVIVORS[0]._replace(verdict=Verdict(Status.IGNORED))])))
        await ui.press("z")
        assert ui.cursor("mutants").startswith(">~survived")


async def test_a_whole_line_or_function_is_one_step(project):
    async with running(project, FOUR) as ui:
        for key, left in (("X", [9, 20]), ("L", [9, 20]), ("D", [20])):
            await ui.press("3", key)
            assert lines_listed(ui) == left
            await ui.press("z")
            assert decisions(project) == []


async def test_a_reason_goes_to_the_decision_just_made(project):
    async with running(project, FOUR) as ui:
        await ui.press("3", "n")
        assert "Decide first" in ui.box("status")
        await ui.press("x", "n", *"qd [/b", "left", "left", "backspace", "end", "enter")
        assert decisions(project) == ["equivalent: qd /b"]
        await ui.press("a", "G")
        assert "equivalent: qd /b" in ui.prose()
        await ui.press("u")
        assert decisions(project) == []


async def test_an_accepted_function_or_group_leaves_until_it_gets_worse(project):
    def results(complexity, *copies):
        return view(file_results(risks=[risk(complexity=complexity, covered=0)]), duplicates=[group(*copies)])

    async with running(project, results(5, "a.py", "b.py")) as ui:
        await ui.press("x")
        assert "That is for mutants" in ui.box("status")
        await ui.press("d", "2", "d")
        assert ui.rows("crap") == ui.rows("duplicates") == ["1 accepted; a lists them."]
        await ui.show(results(6, "a.py", "b.py", "c.py"))
        assert "42.0" in ui.box("crap")
        assert "x3" in ui.box("duplicates")


async def test_a_decision_made_elsewhere_shows_and_is_kept(project):
    async with running(project, FOUR) as ui:
        Triage(project.root).save(dict([new_decision(SURVIVORS[2].mutant, "dismissed")]))
        await ui.press("3", "x")
        assert decisions(project) == ["equivalent", "dismissed"]
        assert lines_listed(ui) == [4, 20]


async def test_a_file_with_merge_markers_is_named_and_left_alone(project):
    conflict = "<<<<<<< HEAD\n=======\n>>>>>>> theirs\n"
    project.write({TRIAGE_FILE: conflict})
    async with running(project, FOUR) as ui:
        await ui.press("3", "x")
        assert "merge markers" in ui.box("status")
        assert lines_listed(ui) == [4, 4, 9, 20]
    assert (project.root / TRIAGE_FILE).read_text() == conflict


async def test_a_brief_has_the_place_the_diff_the_tests_and_the_reason(project):
    async with running(project, shop(project)) as ui:
        await ui.press("3", "y")
        brief = ui.app.clipboard
        assert "shop/pricing.py:13, in discount" in brief
        assert "-    if total >= BULK_TOTAL:\n+    if total > BULK_TOTAL:\n" in brief
        assert "None has total == BULK_TOTAL.\n  tests/test_pricing.py::Pricing::test_big_cart" in brief
        await ui.until(lambda: "to the clipboard" in ui.text())
        await ui.press("1", "y")
        assert "Lines that no test runs: 7, 8, 9" in ui.app.clipboard
        await ui.press("2", "y")
        assert "def invoice_text" in ui.app.clipboard
        assert "shop/receipt.py:6-13" in ui.app.clipboard


async def test_rerun_and_pause_reach_the_engine(project):
    async with running(project, view(file_results(risks=[risk()], mutants=SURVIVORS))) as ui:
        await ui.press("r", "3", "r", "p")
        assert ui.engine.asked == [
            ("rerun", [], ["a.py"]),
            ("rerun", [SURVIVORS[0].mutant.id], []),
            ("pause", True),
        ]

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analyzers.errors import Problem
from analyzers.mutation.model import Status
from tests.tui.driving import running, shop
from tests.tui.findings import file_results, group, result, risk, view
from ubtui.tui.session import Session
from ubtui.tui.state import State
from ubtui.workspace.settings import Settings
from ubtui.workspace.view import Progress, SuiteState, SuiteStatus


def survivors(path, lines):
    return file_results(path, mutants=[result(path, line) for line in lines])


def taken_in(state, shown):
    state.take(shown)
    state.work(60)
    return state.listing("mutants")


async def test_the_cursor_stays_on_its_finding_and_in_sight(project):
    async with running(project, view(survivors("m.py", range(1, 50)))) as ui:
        await ui.press("3", "j", "j")
        await ui.show(view(survivors("a.py", range(1, 500)), survivors("m.py", range(2, 50))))
        assert "m.py:3 " in ui.cursor("mutants")
        await ui.press("G")
        assert "m.py:49 " in ui.cursor("mutants")
        await ui.press("g", "pagedown", "pageup", "k")
        assert "a.py:1 " in ui.cursor("mutants")


async def test_an_untouched_cursor_stays_on_the_worst_while_the_first_results_arrive(project):
    mild, bad = risk(name="mild"), risk(name="bad", covered=0)
    async with running(project, view(file_results(risks=[mild]), progress=Progress("scanning"))) as ui:
        await ui.show(view(file_results(risks=[mild, bad])))
        assert "bad" in ui.cursor("crap")


async def test_a_killed_survivor_and_a_merged_duplicate_stay_for_a_moment(project):
    async with running(project, view(survivors("a.py", [1, 2]), duplicates=[group("a.py", "b.py")])) as ui:
        await ui.show(
            view(file_results(mutants=[result(status=Status.KILLED), result(line=2), result(line=3)]))
        )
        assert [row.split()[0] for row in ui.rows("mutants")] == ["killed", "survived", "+survived"]
        assert ui.rows("duplicates")[0].startswith("gone")
        await ui.pass_time()
        assert len(ui.rows("mutants")) == 2
        assert ui.rows("duplicates") == ["No duplicates at 0.8 or above."]


async def test_stale_rows_stay_and_are_marked(project):
    stale = file_results(risks=[risk()._replace(stale=True)], mutants=[result()._replace(stale=True)])
    async with running(project, view(stale)) as ui:
        assert ui.rows("crap")[0].startswith(">~ 8.1")
        assert ui.rows("mutants")[0].startswith("~survived")


async def test_the_filter_narrows_as_it_is_typed(project):
    unlisted = file_results(mutants=[result(status=Status.KILLED)])
    async with running(project, view(survivors("cart.py", [1, 2]), survivors("tax.py", [3]), unlisted)) as ui:
        await ui.press("3", "/", *"TAX")
        assert len(ui.rows("mutants")) == 1
        assert "/TAX  1 of 3" in ui.box("mutants")
        await ui.press("enter", "escape")
        assert len(ui.rows("mutants")) == 3
        assert "tax.py:3" in ui.cursor("mutants")
        await ui.press("/", "z", "z")
        assert "Nothing matches" in ui.box("mutants")


async def test_grouping_adds_headings_that_the_cursor_steps_over(project):
    async with running(project, view(survivors("a.py", [1]), survivors("b.py", [2, 3]))) as ui:
        await ui.press("3", "o", "j")
        assert [row[:6] for row in ui.rows("mutants")] == ["a.py 1", "surviv", "b.py 2", "> surv", "surviv"]
        assert "2/3" in ui.box("mutants")
        await ui.press("k", "k", "d")
        assert ui.rows("mutants")[0] == "b.py 2"


async def test_sorting_keeps_the_selection(project):
    risks = [risk(name="first", line=1), risk(name="worst", line=20, covered=0)]
    async with running(project, view(file_results(risks=risks))) as ui:
        await ui.press("s")
        assert "worst" in ui.cursor("crap") == ui.rows("crap")[1]


async def test_a_key_typed_ahead_of_a_new_order_acts_on_the_selected_finding(project, monkeypatch):
    async with running(project, view(survivors("a.py", [1]), survivors("b.py", [2]))) as ui:
        await ui.press("3", "j")
        with monkeypatch.context() as slow:
            slow.setattr("ubtui.tui.screen.dashboard._SLICE_SECONDS", 0)
            ui.app.dashboard.perform("sort")
            ui.app.dashboard.perform("dismiss")
        await ui.settle()
        assert "dismissed b.py:2" in ui.box("status")


async def test_a_file_has_one_name_with_the_folders_that_tell_it_from_others(project):
    paths = ("src/shop/cart/models.py", "src/shop/tax.py", "src/shop/users/models.py")
    async with running(project, view(*(survivors(path, [1, 1000]) for path in paths)), (200, 40)) as ui:
        names = [row.split()[1].partition(":")[0] for row in ui.rows("mutants")]
        assert names == [name for name in ("cart/models.py", "tax.py", "users/models.py") for _ in "12"]


async def test_one_key_reaches_a_functions_mutants_and_one_comes_back(project):
    async with running(project, shop(project)) as ui:
        await ui.press("j", "m")
        assert [row.split()[-5:-1] for row in ui.rows("mutants")][-1][1:] == ["and", "to", "or"]
        assert "None in discount" in ui.box("duplicates")
        await ui.press("G")
        assert "test_member" in ui.prose()
        assert "AssertionError: 855 != 900" in ui.prose()
        await ui.press("escape")
        assert "discount" in ui.cursor("crap")
        assert "invoice_text ~ receipt_text" in ui.box("duplicates")


async def test_changed_only_follows_git(project):
    project.write({"a.py": "a\nb\nc\n"})
    async with running(project, view(survivors("a.py", [1, 2, 3]))) as ui:
        await ui.press("3", "c")
        assert "not in a git repository" in ui.session.news.line[0][0]
        assert len(ui.rows("mutants")) == 3
        project.commit()
        project.edit("a.py", "b", "B")
        await ui.press("c")
        assert ["a.py:2" in row for row in ui.rows("mutants")] == [True]
        assert "main*" in ui.box("header")
        project.commit()
        await ui.until(lambda: "None in the changed lines" in ui.box("mutants"))
        assert "main*" not in ui.box("header")


async def test_an_empty_list_says_what_is_under_way_or_what_was_not_there(project):
    async with running(project, replace(view(progress=Progress("scanning")), duplicates=None)) as ui:
        names = ("crap", "duplicates", "mutants", "architecture")
        assert [ui.rows(name)[0] for name in names] == [
            "Scanning…",
            "Comparing…",
            "Scanning…",
            "Reading imports…",
        ]
        await ui.show(view(file_results(mutants=[result(status=Status.PENDING)]), paused=True))
        assert ui.rows("crap") == ["No functions found."]
        assert ui.rows("mutants") == ["1 not judged. Paused."]
        assert ui.box("status").endswith("paused; p resumes ")
        await ui.press("r")
        assert "Running the tests again, after the pause" in ui.box("status")
        await ui.show(view())
        assert ui.rows("mutants") == ["Nothing to mutate."]


async def test_saved_results_claim_nothing_that_they_do_not_hold(project):
    async with running(project, view(survivors("a.py", [1, 2])), saved=True) as ui:
        assert not any(word in ui.text() for word in ("CRAP", "uplicates", "%"))
        await ui.press("d", "r")
        assert len(ui.rows("mutants")) == 1
        assert "nothing is being measured" in ui.box("status")


async def test_failing_tests_show_their_output_and_offer_to_carry_on(project):
    suite = SuiteStatus(
        "pytest", "python", SuiteState.FAILED, 3, 0.1, ("test_tax",), "\x1b[31mE  1 != 2\x1b[0m"
    )
    unmeasured = file_results(risks=[risk()._replace(coverage=None)])
    async with running(project, view(unmeasured, suites=(suite,))) as ui:
        assert "tests fail test_tax" in ui.box("status")
        assert "Tests fail." in ui.prose()
        assert "F carries on without 1 failing test. E 1 != 2" in ui.prose()
        await ui.press("F")
        assert ui.engine.asked == [("skip",)]
        await ui.show(view(replace(unmeasured, unmeasured="pytest is not installed")))
        assert "Not measured: pytest is not installed" in ui.prose()
        await ui.show(view(file_results(risks=[risk(covered=0)])))
        assert "0% (not tested)" in ui.prose()


async def test_a_problem_shows_with_its_fix_and_clears(project):
    problem = Problem("source", "Syntax error", "a.py", 3, fix="mend --now")
    async with running(project, view(problems=(problem,))) as ui:
        assert "a.py:3 Syntax error" in ui.box("status")
        await ui.press("i")
        assert "To mend it: mend --now" in ui.prose()
        await ui.show(view())
        assert "Syntax error" not in ui.text()


def test_a_new_view_reads_only_the_files_that_were_replaced(project, monkeypatch):
    state = State(Session(Settings(project.root)))
    files = [survivors(f"{number}.py", [1]) for number in range(100)]
    pane = taken_in(state, view(*files)).pane
    read, findings = [], pane.findings
    monkeypatch.setattr(pane, "findings", lambda part: read.append(part.path) or findings(part))
    taken_in(state, view(*files[1:], survivors("0.py", [1, 2])))
    assert read == ["0.py"]


_mutants = st.dictionaries(st.integers(1, 6), st.sampled_from(Status), max_size=6)


@settings(deadline=None, derandomize=True, database=None, max_examples=60)
@given(st.lists(st.dictionaries(st.sampled_from(["a.py", "b.py"]), _mutants), min_size=1, max_size=5))
def test_a_list_that_followed_many_views_equals_one_built_from_the_last(tmp_path_factory, steps):
    now = [0]
    followed, fresh = (State(Session(Settings(tmp_path_factory.getbasetemp()), lambda: now[0])) for _ in "12")
    for state in (followed, fresh):
        state.listing("mutants").group = "status"
    for step in steps:
        files = [
            file_results(path, mutants=[result(path, *it) for it in step[path].items()]) for path in step
        ]
        taken_in(followed, view(*files))
    now[0] = 60
    one, other = taken_in(followed, view(*files)), taken_in(fresh, view(*files))
    assert (one.rows, one.shown, +one.pane.tally) == (other.rows, other.shown, +other.pane.tally)


@pytest.mark.parametrize(("width", "shown"), [(120, "1,200/40,000 2.5 h left"), (40, "2.5 h left")])
async def test_a_long_problem_leaves_room_for_the_time_left(project, width, shown):
    problems = (Problem("tests", "Something is wrong. " * 20),)
    busy = view(problems=problems, progress=Progress("running mutants", 1200, 40_000, 9000))
    async with running(project, busy, size=(width, 24)) as app:
        assert "Something is" in app.box("status")
        assert app.box("status").rstrip().endswith(shown)
        await app.show(view(problems=problems))
        assert app.box("status").endswith("watching ")

import pytest

from tests.tui.driving import measured, passing, running
from tests.tui.findings import file_results, risk, view
from ubtui.tui.text.lines import text_of
from ubtui.tui.text.scores import Move, advice, explain, figure, percent
from ubtui.workspace.stored.history import History, Score

WHOLE = """
    def price(a, b, c):
        if a:
            if b:
                return 1
            if c:
                return 2
            return 3
        return 0
"""
SPLIT = """
    def price(a, b, c):
        if a:
            return special(b, c)
        return 0

    def special(b, c):
        if b:
            return 1
        if c:
            return 2
        return 3
"""


def whole(project, uncovered=range(3, 8), tests=1):
    return view(measured(project.write({"a.py": WHOLE}), "a.py", uncovered), suites=passing(tests))


def split(project, uncovered=(3, *range(7, 12)), tests=1):
    return view(measured(project.write({"a.py": SPLIT}), "a.py", uncovered), suites=passing(tests))


async def test_a_split_with_no_new_test_is_called_that(project):
    async with running(project, whole(project)) as ui:
        await ui.show(split(project))
        assert "price  9.8 to 2.1 by splitting; coverage unchanged" in ui.box("status")
        assert "Since the start: 9.8 to 2.1 by splitting; coverage unchanged" in ui.prose()
        assert ui.rows("crap") == ["! 12.0 new cc 3 0% special a.py", "> 2.1 -7.7 cc 2 67% price a.py"]
        assert "worst CRAP 9.8 to 12.0" in ui.box("header")


async def test_a_drop_from_new_tests_is_put_down_to_coverage(project):
    async with running(project, whole(project)) as ui:
        await ui.show(whole(project, uncovered=(), tests=4))
        assert "9.8 to 4.0 by coverage 29% to 100%; complexity unchanged" in ui.prose()
        await ui.show(split(project, uncovered=(), tests=4))
        assert "by splitting and new tests; untested lines 5 to 0" in ui.prose()


async def test_an_improved_function_keeps_its_place_for_a_moment(project):
    other = risk(name="other", line=30)
    async with running(project, view(file_results(risks=[risk(covered=0), other]))) as ui:
        await ui.show(view(file_results(risks=[risk(covered=10), other])))
        assert "-25.0" in ui.rows("crap")[0]
        await ui.pass_time()
        assert "-25.0" in ui.rows("crap")[1]


async def test_the_detail_marks_decisions_and_lines_that_never_run(project):
    async with running(project, whole(project), crap_limit=5) as ui:
        assert "cover 3 more lines to get under 5" in ui.prose()
        assert ui.rows("detail")[4:7] == ["2 +* if a:", "3 !* if b:", "4 ! return 1"]


async def test_a_commit_gives_complexity_and_once_measured_coverage_too(project):
    whole(project)
    project.commit()
    async with running(project, split(project)) as ui:
        await ui.press("j", "b", *"main", "enter")
        assert "cc-2" in ui.cursor("crap")
        assert "Since main: complexity 4 to 2; no coverage to compare" in ui.prose()
        assert "compared with main" in ui.box("status")
        await ui.press(*"ssss")
        assert "price" in ui.rows("crap")[0]
        await ui.press("b", "ctrl+u", *"nope", "enter")
        assert "does not know the revision 'nope'" in ui.box("status")
        await ui.show(whole(project))
    async with running(project, split(project)) as ui:
        await ui.press("j", "b", *"main", "enter")
        assert "Since main: 9.8 to 2.1 by splitting; coverage unchanged" in ui.prose()
        assert "worst CRAP 12.0 ▇▁▇" in ui.box("header")
        await ui.press("b", "ctrl+u", "enter")
        assert "Since" not in ui.prose()


async def test_a_narrow_row_gives_the_change_after_the_name(project):
    async with running(project, whole(project), (40, 15)) as ui:
        await ui.show(split(project))
        assert ui.rows("crap") == ["! 12.0 0% special new", "> 2.1 67% price -7.7"]


async def test_the_detail_says_why_a_function_does_not_count_or_may_be_worse(project):
    def marked(name, **fields):
        plain = risk(name=name, covered=0)
        return plain._replace(unit=plain.unit._replace(**fields))

    risks = [
        marked("a", partial=True),
        marked("b", suppressed=True),
        risk(name="c")._replace(coverage=None, built=False),
    ]
    async with running(project, view(file_results(risks=risks))) as ui:
        assert "could not be parsed, so its complexity may be higher" in ui.prose()
        await ui.press("d", "a", "g")
        assert "accepted a" in ui.box("status")
        assert "it comes back if it gets worse" in ui.prose()
        await ui.press("j")
        assert "Suppressed by a comment." in ui.prose()
        await ui.press("j")
        assert "Not built here." in ui.prose()


@pytest.mark.parametrize(
    ("before", "now", "helpers", "words"),
    [
        (Score(8, 50, 5), risk(complexity=4), [], "16.0 to 6.0 by complexity 8 to 4; coverage unchanged"),
        (Score(4, 100), risk(complexity=5), [], "4.0 to 8.1 by complexity 4 to 5 and coverage 100% to 50%"),
        (
            Score(8, 50, 5),
            risk(complexity=4, covered=10),
            [risk(covered=6)],
            "16.0 to 4.0 by splitting; no test added; untested lines 5 to 4",
        ),
        (Score(5, 50, 5), risk(), [], ""),
    ],
)
def test_a_change_names_its_cause(before, now, helpers, words):
    assert text_of(explain(Move(before, now, helpers, tests_added=False), 10)) == words


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (risk(complexity=12, covered=10), "complexity 12: must be split"),
        (risk(complexity=10, covered=10), "complexity 10: must be split"),
        (risk(complexity=7, covered=3), "cover 4 more lines"),
        (risk(complexity=7, covered=6), "cover 1 more line"),
        (risk(complexity=7, covered=7), ""),
    ],
)
def test_advice_is_the_least_that_gets_under_the_limit(function, words):
    assert advice(function, 10) == words


def test_rounding_crosses_no_line():
    assert (figure(9.97, 10), figure(10.0, 10), percent(99.9), percent(0.1)) == ("9.9", "10.0", "99%", "1%")


def test_a_damaged_history_is_named_and_left_alone(project):
    project.write({".ubtui/history.sqlite": "not a database, but perhaps worth keeping" * 9})
    history = History(project.root)
    history.add_totals({"crap": 1})
    assert history.totals() == {}
    assert "history.sqlite cannot be used" in history.trouble
    assert (project.root / ".ubtui/history.sqlite").read_text().startswith("not a database")

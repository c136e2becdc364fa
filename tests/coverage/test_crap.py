"""From a file's coverage to each function's score."""

import pytest

from analyzers.coverage.model import FileCoverage, Hits, merge
from analyzers.crap import Risk, assess, crap_score, worst_first
from tests.static.reading import facts

RAN, MISSED = Hits(1, 1), Hits(0, 1)
BRANCHY = "def f(a):\n    if a:\n        return 1\n    return 2\n"


def unit(source=BRANCHY):
    return facts("a.py", source).units[0]


@pytest.mark.parametrize(
    ("complexity", "coverage", "score"),
    [(1, 0, 2), (5, 0, 30), (5, 100, 5), (8, 50, 16), (3, 66.6667, 3.3333)],
)
def test_the_score_falls_to_the_complexity_as_coverage_rises(complexity, coverage, score):
    assert crap_score(complexity, coverage) == score


@pytest.mark.parametrize("stale", [False, True])
def test_a_risk_lists_the_lines_that_ran_and_those_that_did_not(stale):
    risk = assess(unit(), FileCoverage({1: RAN, 2: Hits(1, 2), 3: MISSED, 4: RAN}, stale))
    assert (risk.coverage, risk.crap, risk.covered_lines, risk.uncovered_lines) == (50, 2.5, (2, 4), (3,))
    assert (risk.stale, risk.built) == (stale, True)


def test_without_a_report_there_is_no_score_and_nothing_to_be_stale():
    risk = assess(unit(), None)
    assert (risk.coverage, risk.crap, risk.stale) == (None, None, False)


@pytest.mark.parametrize(
    ("report", "coverage"),
    [
        (FileCoverage({}), 100),
        (FileCoverage({}, unknown=frozenset({4})), None),
        (FileCoverage({}, unknown=frozenset({5})), 100),
        (FileCoverage({3: MISSED}, unknown=frozenset({1})), 0),
    ],
)
def test_a_body_with_no_measured_line_is_covered_unless_the_report_cannot_tell(report, coverage):
    assert assess(unit(), report).coverage == coverage


@pytest.mark.parametrize(("source", "missed"), [(BRANCHY, (2, 3, 4)), ('def f():\n    "Doc."\n', (1,))])
def test_a_function_that_was_never_called_has_no_coverage_whatever_its_lines_say(source, missed):
    risk = assess(unit(source), FileCoverage(dict.fromkeys(range(5), RAN), uncalled=frozenset({1})))
    assert (risk.coverage, risk.uncovered_lines) == (0, missed)


def test_a_function_without_a_score_ranks_by_its_complexity():
    risks = [
        Risk(unit()._replace(name=name, complexity=complexity), coverage)
        for name, complexity, coverage in [("c", 3, 100), ("b", 3, 100), ("unknown", 5, None), ("bare", 2, 0)]
    ]
    assert [risk.unit.name for risk in sorted(risks, key=worst_first)] == ["bare", "unknown", "b", "c"]


def test_merged_reports_keep_the_best_share_of_each_line():
    one = FileCoverage(
        {1: Hits(2, 4), 2: Hits(3, 4), 3: Hits(1, 2)}, False, frozenset({7, 8}), frozenset({4, 9})
    )
    other = FileCoverage({1: Hits(2, 3), 2: Hits(4, 6), 3: Hits(2, 4), 4: MISSED}, uncalled=frozenset({8}))
    best = {1: Hits(2, 3), 2: Hits(3, 4), 3: Hits(1, 2), 4: MISSED}
    assert merge([one, other]) == FileCoverage(best, False, {8}, {9})

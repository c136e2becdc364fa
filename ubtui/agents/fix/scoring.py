"""The gates before and after an agent's change, and what they hold against it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, cast

from analyzers.errors import MeasureError, Problem
from analyzers.languages import is_test, language_of
from analyzers.source.discovery import is_within
from analyzers.toolchains.base import Suite
from ubtui.agents.briefs import Listed, headline
from ubtui.agents.changes import Edit
from ubtui.agents.integrity import may_lose_kills
from ubtui.gates.baseline import Baseline
from ubtui.gates.model import GateResult
from ubtui.gates.run import enabled_gates, run_gates
from ubtui.gates.survey import Survey
from ubtui.reports.documents import check_document
from ubtui.reports.text import problem_in_words
from ubtui.workspace.figures import mutants_of, tally, unsorted_risks
from ubtui.workspace.request import Request
from ubtui.workspace.selection import Selection
from ubtui.workspace.settings import Settings
from ubtui.workspace.view import SuiteState, View

INTEGRITY = "integrity"


class Failure(NamedTuple):
    gate: str  # A gate's name, or "integrity", "tests" or "agent".
    message: str
    detail: str = ""


class Measured(NamedTuple):
    results: list[GateResult]
    view: View

    @property
    def problems(self) -> list[Problem]:
        """Failing tests count even where no gate needs them."""
        failed = any(suite.state is SuiteState.FAILED for suite in self.view.suites)
        of_tests = (it for it in self.view.problems if failed and it.blocking and it.engine == "tests")
        return list(dict.fromkeys([*(it for result in self.results for it in result.problems), *of_tests]))

    @property
    def tests(self) -> int:
        return sum(suite.count or 0 for suite in self.view.suites)

    def require_complete(self) -> None:
        for problem in self.problems:
            message = f"The project cannot be measured as it is. {problem_in_words(problem)}"
            raise MeasureError(message, fix=problem.fix, output=problem.output)

    def findings(self, baseline: Baseline) -> list[Listed]:
        """Those that the baseline does not hold, each with its gate's name and status."""
        new = [
            gate._replace(findings=tuple(it for it in gate.findings if not baseline.accepts(gate.name, it)))
            for gate in self.results
        ]
        gates = cast(list[Listed], check_document(new, self.view)["gates"])
        return [
            {**it, "gate": gate["name"], "status": gate["status"]}
            for gate in gates
            for it in gate["findings"]
        ]

    def scores(self) -> dict[str, Any]:
        craps = {it.unit.id: it.crap for it in unsorted_risks(self.view) if it.crap is not None}
        return {
            "findings": {result.name: len(result.findings) for result in self.results},
            "worst_crap": max(craps.values(), default=None),
            "mutants": dict(tally(mutants_of(self.view))),
            "tests": self.tests,
            "crap": craps,
        }


def measure(settings: Settings, selection: Selection) -> Measured:
    """Always runs the tests: a report on disk says nothing of a change, and neither do duplicates alone."""
    runs_mutants = any(gate.needs.judge for gate in enabled_gates(settings))
    if settings.coverage == "existing" or not runs_mutants:
        settings = replace(settings, coverage="run")
    with Survey(settings, selection) as survey:
        results, views = zip(*run_gates(survey), strict=True)
        return Measured(list(results), views[-1] if runs_mutants else survey.measure(Request(coverage=True)))


def scope(targets: Sequence[Listed], edits: Sequence[Edit], suites: Sequence[Suite]) -> Selection:
    """The findings' files, the changed ones, and enough of each touched suite to notice harm to it."""
    files = {place["file"] for target in targets for place in (target, *target["related"])}
    files |= {edit.path for edit in edits if _is_source(edit.path)}
    for edit in edits:
        for suite in _suites_that_see(edit.path, suites):
            if may_lose_kills(edit):
                files.update(suite.sources)
            elif is_test(edit.path) and files.isdisjoint(suite.sources):
                files.update(suite.sources[:1])
    return Selection(tuple(sorted(files)))


def failures(
    before: Measured, after: Measured, targets: Sequence[Listed], edits: Sequence[Edit], settings: Settings
) -> list[Failure]:
    """Empty when the targets are gone and nothing is new or worse."""
    if after.problems:
        return [Failure("tests", problem_in_words(problem), problem.output) for problem in after.problems]
    evaded = [*_out_of_sight(before, after, edits), *_lost_tests(before, after), *_removed(after, targets)]
    if evaded:
        return rejections(evaded)
    was_failing = {test for suite in before.view.suites for test in suite.failed}
    broken = [
        Failure("tests", f"{test} now fails.", suite.output)
        for suite in after.view.suites
        for test in suite.failed
        if test not in was_failing
    ]
    left = after.findings(_all_but(targets, before, settings))
    return broken + [Failure(it["gate"], headline(it), it["next_step"]) for it in left]


def rejections(objections: Collection[str]) -> list[Failure]:
    return [Failure(INTEGRITY, f"The change {objection}.") for objection in objections]


def _is_source(path: str) -> bool:
    return language_of(path) is not None and not is_test(path)


def _suites_that_see(path: str, suites: Sequence[Suite]) -> list[Suite]:
    return [it for it in suites if language_of(path) in (it.language, None) and is_within(path, it.directory)]


def _all_but(targets: Sequence[Listed], measured: Measured, settings: Settings) -> Baseline:
    chosen = {(target["gate"], target["id"]) for target in targets}
    others = [
        gate._replace(findings=tuple(it for it in gate.findings if (gate.name, it.id) not in chosen))
        for gate in measured.results
    ]
    return Baseline(settings.root).recording(others, tighten=False)


def _out_of_sight(before: Measured, after: Measured, edits: Sequence[Edit]) -> Iterator[str]:
    for path, old, new in edits:
        should_show = old is None or path in before.view.files
        if new and _is_source(path) and should_show and path not in after.view.files:
            yield f"leaves the code in {path} where it is not measured"


def _lost_tests(before: Measured, after: Measured) -> Iterator[str]:
    if after.tests < before.tests:
        yield f"leaves {after.tests} of {before.tests} tests running"


def _removed(after: Measured, targets: Sequence[Listed]) -> Iterator[str]:
    """Untested code can be deleted with no test failing, but only its owner knows that nothing needs it."""
    unique = [it for it in targets if not any(_is_copy(it, other) for other in targets)]
    present = {risk.unit.key for risk in unsorted_risks(after.view)}
    for name in sorted({target["function"] for target in unique if target.get("function")} - present):
        yield f"removes or renames {name} instead of improving it"


def _is_copy(target: Listed, group: Listed) -> bool:
    places = (group, *group["related"]) if group["rule"] == "duplicate" else ()
    return any(
        it["file"] == target["file"] and it["line"] <= target["line"] <= it["end_line"] for it in places
    )

"""No function at or over the CRAP limit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from analyzers.crap import Risk, worst_first
from analyzers.errors import Problem
from analyzers.wording import count
from ubtui.gates.model import Finding, Gate, Part, Place
from ubtui.workspace.figures import percent, unsorted_risks
from ubtui.workspace.request import Request
from ubtui.workspace.view import View

if TYPE_CHECKING:
    from ubtui.gates.survey import Survey


def over_the_limit(view: View, survey: Survey) -> Iterator[Finding]:
    limit, triage = survey.settings.crap_limit, survey.workspace.triage
    over = (risk for risk in _gated(view) if (risk.crap or 0) >= limit and not triage.accepts_risk(risk))
    return (_finding(risk, limit) for risk in sorted(over, key=worst_first))


def without_coverage(view: View) -> Iterator[Problem]:
    risks = _gated(view)
    if unscored := [risk.unit for risk in risks if risk.coverage is None]:
        cause = view.files[unscored[0].file].unmeasured or "Coverage was not measured."
        message = f"No score for {count(len(unscored), 'function')}. {cause}"
        if len(unscored) < len(risks):
            message += " Leave out code that cannot run here with `exclude` or a `ubtui: ignore` comment."
        yield Problem("coverage", message, unscored[0].file, unscored[0].line)
    if outdated := [risk.unit for risk in risks if risk.stale]:
        yield Problem("coverage", "The coverage report is older than the source.", outdated[0].file)


def _gated(view: View) -> list[Risk]:
    return [risk for risk in unsorted_risks(view) if risk.built and not risk.unit.suppressed]


def _summary(view: View) -> str:
    scores = [risk.crap for risk in unsorted_risks(view) if risk.crap is not None]
    return f"{count(len(scores), 'function')}, the worst at {max(scores):.1f}." if scores else "No scores."


def _finding(risk: Risk, limit: float) -> Finding:
    unit, score = risk.unit, risk.crap or 0
    return Finding(
        "crap",
        Place(unit.file, unit.line, unit.end_line),
        f"{unit.key} has CRAP {score:.1f}: complexity {unit.complexity}, {percent(risk.coverage)} covered",
        _next_step(risk, limit),
        (Part(unit.file, unit.key, unit.digest),),
        score,
        details={
            "function": unit.key,
            "complexity": unit.complexity,
            "coverage": risk.coverage,
            "crap": score,
        },
    )


def _next_step(risk: Risk, limit: float) -> str:
    untested = f"the code that no test runs ({_lines(risk.uncovered_lines)})"
    if risk.unit.complexity < limit:
        return f"Test {untested if risk.uncovered_lines else 'its other branches'} to get under {limit:g}."
    split = f"Split it: no amount of testing gets complexity {risk.unit.complexity} under {limit:g}."
    return f"{split} First test {untested}." if risk.uncovered_lines else split


def _lines(lines: Sequence[int]) -> str:
    runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda at: at[1] - at[0])]
    listed = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"line{'s' * (len(lines) > 1)} {listed}"


GATE = Gate(
    "crap", Request(coverage=True), over_the_limit, _summary, without_coverage, does_without=("mutation",)
)

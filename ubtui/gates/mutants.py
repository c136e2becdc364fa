"""No mutant that the tests miss."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from analyzers.errors import Problem
from analyzers.mutation.model import Status
from analyzers.wording import count
from ubtui.gates.model import Exit, Finding, Gate, GateResult, Part, Place
from ubtui.workspace.figures import caught, change_in_words, mutants_of, mutation_summary, tally
from ubtui.workspace.request import Request
from ubtui.workspace.settings import Settings
from ubtui.workspace.view import MutantResult, SuiteState, View

if TYPE_CHECKING:
    from ubtui.gates.survey import Survey

# A first test for uncovered code is progress even where its mutants then survive.
_LEVELS = {Status.SURVIVED: 1, Status.UNCOVERED: 2}
_BROKEN = (SuiteState.FAILED, SuiteState.UNMEASURED)
# A function with one loop can honestly have more timeouts than kills.
_TIMEOUTS_BY_CHANCE = 5
# A survivor can be reached by thousands of tests.
_TESTS_LISTED = 10


def missed(view: View, survey: Survey | None = None) -> Iterator[Finding]:
    return (_finding(result) for result in mutants_of(view) if result.verdict.status in _LEVELS)


def without_verdict(view: View) -> Iterator[Problem]:
    results = mutants_of(view)
    if unjudged := [result for result in results if result.verdict.status in (Status.ERROR, Status.PENDING)]:
        mutant, verdict, _ = unjudged[0]
        message = f"No verdict for {count(len(unjudged), 'mutant')}. {verdict.reason}"
        yield Problem("mutation", message.strip(), mutant.file, mutant.line, output=verdict.output)
    counts = tally(results)
    timeouts = counts[Status.TIMEOUT]
    if timeouts > max(_TIMEOUTS_BY_CHANCE, counts[Status.KILLED] + counts[Status.SURVIVED]):
        advice = "Raise timeout_factor or lower max_workers."
        yield Problem("mutation", f"Most mutants timed out ({timeouts}), which proves little. {advice}")


def mutation_exit_status(result: GateResult, view: View) -> Exit:
    """Mutator's codes, under which uncovered mutants pass, unless there are no others."""
    counts = tally(mutants_of(view))
    if result.status == "unmeasured" and view.files:
        broken = any(suite.state in _BROKEN for suite in view.suites)
        return Exit.FAILED if broken else Exit.UNMEASURED
    nothing_tested = counts[Status.UNCOVERED] and not caught(counts)
    return Exit.SURVIVED if counts[Status.SURVIVED] or nothing_tested else Exit.PASSED


def mutant_document(result: MutantResult) -> dict[str, object]:
    """As scripts and agents read it, in a finding and in the JSON of `mutate`."""
    mutant, verdict, _ = result
    return {
        "id": mutant.id,
        "file": mutant.file,
        "line": mutant.line,
        "column": mutant.column,
        "function": mutant.function,
        "operator": mutant.operator,
        "start_byte": mutant.start_byte,
        "end_byte": mutant.end_byte,
        "original": mutant.original,
        "replacement": mutant.replacement,
        "status": verdict.status.value,
        "killed_by": verdict.killed_by,
        "cached": verdict.cached,
        "route": verdict.route or None,
        "reason": verdict.reason or None,
        "seconds": round(verdict.seconds, 4),
        "tests": verdict.tests[:_TESTS_LISTED],
        "signature": mutant.signature,
    }


def _summary(view: View) -> str:
    return mutation_summary(tally(mutants_of(view)))


def _within_allowance(findings: Sequence[Finding], settings: Settings) -> bool:
    rules = Counter(finding.rule for finding in findings)
    return (
        rules[Status.SURVIVED] <= settings.max_survived and rules[Status.UNCOVERED] <= settings.max_uncovered
    )


def _finding(result: MutantResult) -> Finding:
    mutant, verdict, _ = result
    return Finding(
        verdict.status.value,
        Place(mutant.file, mutant.line, mutant.line + mutant.original.count("\n"), mutant.column),
        f"{verdict.status} in {mutant.function or 'module code'}: {change_in_words(mutant)}",
        _next_step(result),
        (Part(mutant.file, mutant.signature, mutant.signature),),
        _LEVELS[verdict.status],
        details={"function": mutant.function, "mutant": mutant_document(result)},
    )


def _next_step(result: MutantResult) -> str:
    verdict = result.verdict
    if verdict.status is Status.UNCOVERED:
        return "Add a test that runs this line."
    beside = f", next to {verdict.tests[0]}" if verdict.tests else ""
    return f"{verdict.reason} Add a test that notices it{beside}.".strip()


GATE = Gate(
    "mutants",
    Request(mutants=True, judge=True),
    missed,
    _summary,
    gaps=without_verdict,
    tolerates=_within_allowance,
    does_without=("coverage",),
)

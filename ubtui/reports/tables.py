"""What each command prints for a person."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from analyzers.crap import Risk
from analyzers.mutation.model import Status
from analyzers.wording import count
from ubtui.gates.model import GateResult, exit_status
from ubtui.reports.text import paint, printable, table
from ubtui.workspace.figures import (
    caught,
    change,
    mutants_of,
    mutation_score,
    mutation_summary,
    percent,
    risks_of,
    similarity,
    tally,
)
from ubtui.workspace.view import MutantResult, View

NO_SOURCES = "No source files to analyze."
GATE_WORDS = {"passed": "passed", "failed": "FAILED", "unmeasured": "NOT MEASURED"}
_FINDINGS_ON_A_SCREEN = 8
_GATE_STYLES = {"passed": "green", "failed": "red", "unmeasured": "yellow"}
_NEEDS_ATTENTION = {Status.SURVIVED: "red", Status.UNCOVERED: "yellow", Status.ERROR: "red"}


def crap_lines(view: View, over: GateResult) -> Iterator[str]:
    risks = risks_of(view)
    if not risks:
        yield "No functions to score." if view.files else NO_SOURCES
        return
    flagged = {finding.id for finding in over.findings}
    rows = [("red" if risk.unit.id in flagged else "", risk_cells(risk)) for risk in risks]
    yield from table(">>><<", RISK_COLUMNS, rows)
    yield ""
    yield crap_summary(risks, len(flagged))


RISK_COLUMNS = ("CRAP", "CC", "Cov%", "Function", "Location")


def risk_cells(risk: Risk) -> tuple[str, ...]:
    unit = risk.unit
    score = "N/A" if risk.crap is None else f"{risk.crap:.1f}"
    coverage = percent(risk.coverage) + " (stale)" * risk.stale if risk.built else "not built"
    return score, str(unit.complexity), coverage, unit.key, f"{unit.file}:{unit.line}"


def crap_summary(risks: Sequence[Risk], over: int) -> str:
    scored = [risk for risk in risks if risk.crap is not None]
    if not scored:
        return f"{count(len(risks), 'function')}, by complexity alone."
    unscored = f", {len(risks) - len(scored)} not measured" if len(scored) < len(risks) else ""
    worst = f"{printable(scored[0].unit.key)} at {scored[0].crap:.1f}"
    return f"{count(len(risks), 'function')}, {over} over the limit{unscored}. The worst is {worst}."


def duplicate_lines(view: View) -> Iterator[str]:
    for group in view.duplicates or ():
        yield paint(f"DUPLICATE score={similarity(group.score)}", "bold")
        for form in group.forms:
            yield printable(f"  {form.file}:{form.line}-{form.end_line}  {form.key}")
        yield ""
    if view.duplicates:
        forms = sum(len(group.forms) for group in view.duplicates)
        yield f"{count(forms, 'function')} in {count(len(view.duplicates), 'group')}."
    else:
        yield "No duplicate candidates found." if view.files else NO_SOURCES


def mutation_lines(view: View, skipped: Mapping[str, int], *, verbose: bool) -> Iterator[str]:
    """The mutants and the functions that need attention; all of them when verbose."""
    results = mutants_of(view)
    listed = [result for result in results if verbose or result.verdict.status in _NEEDS_ATTENTION]
    for mutant, verdict, _ in listed:
        status = paint(f"{verdict.status.upper():9}", _NEEDS_ATTENTION.get(verdict.status, "dim"))
        killer = paint(printable(f"  by {verdict.killed_by}"), "dim") if verdict.killed_by else ""
        site = printable(f"{mutant.file}:{mutant.line}:{mutant.column}  {change(mutant)}")
        yield f"{status} {site}{killer}"
    if listed:
        yield ""
        yield from _function_table(results, listed)
        yield ""
    if skipped:
        yield paint(
            f"Not mutated: {', '.join(f'{n} in {kind}' for kind, n in sorted(skipped.items()))}.", "dim"
        )
    yield mutation_summary(tally(results)) if view.files else NO_SOURCES


def _function_table(results: Sequence[MutantResult], listed: Sequence[MutantResult]) -> Iterator[str]:
    counts: dict[tuple[str, str | None], Counter[Status]] = defaultdict(Counter)
    for mutant, verdict, _ in results:
        counts[mutant.file, mutant.function][verdict.status] += 1
    shown = list(dict.fromkeys((result.mutant.file, result.mutant.function) for result in listed))
    shown.sort(key=lambda key: _weakest_first(counts[key]))
    rows = [("", (*_count_cells(counts[file, name]), name or "(module)", file)) for file, name in shown]
    total = ("bold", (*_count_cells(tally(results)), "Total", ""))
    header = ("Score", "Killed", "Survived", "Uncovered", "Sites", "Function", "File")
    return table(">>>>><<", header, [*rows, total])


def _weakest_first(counts: Counter[Status]) -> tuple[float, int]:
    score = mutation_score(counts)
    return -1 if score is None else score, -counts[Status.SURVIVED]


def _count_cells(counts: Counter[Status]) -> tuple[str, ...]:
    numbers = (caught(counts), counts[Status.SURVIVED], counts[Status.UNCOVERED], counts.total())
    return percent(mutation_score(counts)), *map(str, numbers)


def site_lines(view: View) -> Iterator[str]:
    """Each mutant, starred if the next run has to judge it."""
    for path, file in sorted(view.files.items()):
        yield paint(printable(f"Scan: {count(len(file.mutants), 'mutation site')} in {path}"), "bold")
        for mutant, verdict, _ in file.mutants:
            star, status = ("*", "") if verdict.status is Status.PENDING else (" ", f"{verdict.status} ")
            owner = mutant.function or "module"
            yield printable(f"{star} {path}:{mutant.line} {change(mutant)} {status}[{owner}]")
    if not view.files:
        yield NO_SOURCES


def _heading(gate: GateResult) -> str:
    status = paint(f"{GATE_WORDS[gate.status]:7}", _GATE_STYLES[gate.status])
    figures = ". ".join(filter(None, (gate_counts(gate), gate.summary)))
    return f"{paint(f'{gate.name:12}', 'bold')} {status} {printable(figures)}".rstrip()


def gate_lines(gate: GateResult) -> Iterator[str]:
    yield _heading(gate)
    listed = gate.findings if gate.status != "passed" else ()
    for next_step, findings in groupby(listed, lambda finding: finding.next_step):
        yield from (printable(f"  {finding.place}: {finding.message}") for finding in findings)
        yield paint(printable(f"      {next_step}"), "dim")


def closing_lines(gates: Sequence[GateResult]) -> Iterator[str]:
    """For when the findings have pushed the gates' own lines off the screen."""
    if sum(len(gate.findings) for gate in gates if gate.status != "passed") > _FINDINGS_ON_A_SCREEN:
        yield ""
        yield from (_heading(gate) for gate in gates)


def gate_counts(gate: GateResult) -> str:
    allowed = " allowed by the settings" * (gate.status == "passed")
    found = [count(len(gate.findings), "finding") + allowed] if gate.findings else []
    return ", ".join(found + [f"{gate.accepted} in the baseline"] * bool(gate.accepted))


def overall_status(gates: Sequence[GateResult]) -> str:
    return exit_status(gates).name.lower()

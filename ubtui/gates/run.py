"""Running the gates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from analyzers.errors import Problem, UsageError
from ubtui.gates import architecture, crap, duplicates, mutants
from ubtui.gates.baseline import Baseline
from ubtui.gates.model import Finding, Gate, GateResult
from ubtui.gates.survey import Survey
from ubtui.workspace.request import Request
from ubtui.workspace.settings import Settings
from ubtui.workspace.view import View

# Cheapest first.
GATES = (
    architecture.GATE,
    duplicates.GATE,
    crap.GATE,
    mutants.GATE,
)


def enabled_gates(settings: Settings) -> list[Gate]:
    names = [gate.name for gate in GATES]
    for name in settings.gates:
        if name not in names:
            raise UsageError(f"There is no gate {name!r}. The gates are {', '.join(names)}.")
    return [
        gate for gate in GATES if (gate.name in settings.gates if settings.gates else gate.applies(settings))
    ]


def run_gates(survey: Survey, baseline: Baseline | None = None) -> Iterator[tuple[GateResult, View]]:
    """Each gate's result as soon as it is known, with all that has been measured so far."""
    gates = enabled_gates(survey.settings)
    for done, gate in enumerate(gates, 1):
        # A change has few mutants, so most of its time goes on starting the tests: do that once.
        at_once = survey.selection.changes and gate.needs.coverage
        yield run_gate(gate, survey, _needs_of(gates if at_once else gates[:done]), baseline)


def _needs_of(gates: Sequence[Gate]) -> Request:
    """Whatever any of them asks for."""
    requests = [gate.needs for gate in gates]
    return Request._make(max(values, key=bool) for values in zip(*requests, strict=True))


def run_gate(
    gate: Gate, survey: Survey, request: Request | None = None, baseline: Baseline | None = None
) -> tuple[GateResult, View]:
    view = survey.measure(request or gate.needs)
    if not survey.workspace.sources.facts:
        nothing = Problem("source", f"There are no source files in {survey.settings.root}.")
        view = replace(view, problems=(*view.problems, nothing))
    return conclude(gate, tuple(gate.find(view, survey)), view, survey.settings, baseline), view


def conclude(
    gate: Gate, found: Sequence[Finding], view: View, settings: Settings, baseline: Baseline | None = None
) -> GateResult:
    new = tuple(finding for finding in found if not (baseline and baseline.accepts(gate.name, finding)))
    blocking = tuple(one for one in view.problems if one.blocking and one.engine not in gate.does_without)
    problems = blocking or tuple(gate.gaps(view))
    result = GateResult(gate.name, "passed", new, problems, len(found) - len(new), gate.summary(view))
    if problems:
        return result._replace(status="unmeasured")
    return result if gate.tolerates(new, settings) else result._replace(status="failed")

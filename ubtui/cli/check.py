"""`ubtui check`"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import click

from analyzers.errors import MeasureError, Problem
from analyzers.wording import count
from ubtui.cli import options as flags
from ubtui.cli import output
from ubtui.cli.surveying import WatchedSurvey
from ubtui.gates.baseline import Baseline
from ubtui.gates.model import GateResult, exit_status
from ubtui.gates.run import enabled_gates, run_gates
from ubtui.gates.survey import Survey
from ubtui.reports import FORMATS, Report
from ubtui.reports.documents import check_document
from ubtui.reports.metrics import refresh_metrics
from ubtui.reports.snapshots import keeping_snapshots
from ubtui.reports.tables import closing_lines, gate_lines
from ubtui.reports.text import printable
from ubtui.workspace.settings import Settings
from ubtui.workspace.view import View


@click.command("check")
@flags.selection
@flags.gate("gates", help="Only this gate. Repeatable.")
@flags.switch("--fail-fast", help="Stop at the first gate that does not pass.")
@flags.switch("--no-baseline", help="Fail on the findings in the baseline too.")
@flags.measuring
@output.formats(*FORMATS)
def command(**options: Any) -> int:
    """Run the gates: architecture, duplicates, CRAP and mutants.

    Exits 0 when all pass, 2 when one fails, and 4 when something could not be measured.
    """
    settings = flags.settings_from(options)
    baseline = Baseline(settings.root) if options["no_baseline"] else Baseline.read(settings.root)
    try:
        survey = WatchedSurvey(options, settings)
    except MeasureError as error:
        return _give_up(error, settings, options)
    with survey:
        results, view = _run(survey, baseline, options)
        with keeping_snapshots(output.warn):
            refresh_metrics(survey, {result.name for result in results})
    output.publish(_report(settings, view, results), options, shown=options["format"] == "text")
    if options["format"] == "text":
        output.show(closing_lines(results))
    output.warn(_empty_change(survey, options["base"]))
    output.warn(_room_to_tighten(survey, baseline, results))
    return exit_status(results)


def _run(survey: Survey, baseline: Baseline, options: flags.Options) -> tuple[list[GateResult], View]:
    results, latest = [], View()
    for result, latest in run_gates(survey, baseline):
        results.append(result)
        if options["format"] == "text":
            output.show(gate_lines(result))
        if options["fail_fast"] and result.status != "passed":
            return results, latest
    return results, latest


def _give_up(error: MeasureError, settings: Settings, options: flags.Options) -> int:
    """A script that asked for a report still gets one."""
    problem = Problem("git", str(error), fix=error.fix)
    results = [GateResult(gate.name, "unmeasured", problems=(problem,)) for gate in enabled_gates(settings)]
    output.publish(_report(settings, View(), results), options)
    return exit_status(results)


def _report(settings: Settings, view: View, results: Sequence[GateResult]) -> Report:
    def text() -> Iterator[str]:
        return chain(*map(gate_lines, results), closing_lines(results))

    return Report(settings, view, results, text, lambda: check_document(results, view))


def _empty_change(survey: Survey, base: str | None) -> Iterator[str]:
    if survey.selection.changes and not survey.selection.changed_files:
        advice = "" if base else " To check the commits of a branch, use --base REV."
        yield f"Nothing has changed since {printable(base or 'HEAD')}.{advice}"


def _room_to_tighten(survey: Survey, baseline: Baseline, results: Sequence[GateResult]) -> Iterator[str]:
    passed = {result.name: result.accepted for result in results if result.status == "passed"}
    fixed = sum(entry.gate in passed for entry in baseline.entries) - sum(passed.values())
    if survey.selection.is_whole and fixed > 0:
        yield f"{count(fixed, 'finding')} fixed since the baseline. Keep it so: ubtui baseline --tighten"

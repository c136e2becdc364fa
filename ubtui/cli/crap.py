"""`ubtui crap`"""

import math
from typing import Any

import click

from ubtui.cli import options as flags
from ubtui.cli import output
from ubtui.cli.surveying import WatchedSurvey
from ubtui.gates.crap import GATE
from ubtui.gates.model import Exit, exit_status
from ubtui.gates.run import run_gate
from ubtui.reports import FORMATS_WITHOUT_MUTANTS, Report
from ubtui.reports.documents import crap_document
from ubtui.reports.snapshots import keeping_snapshots
from ubtui.reports.snapshots.crap import write_crap
from ubtui.reports.tables import crap_lines


@click.command("crap")
@flags.selection
@click.option("--threshold", type=click.FloatRange(0), metavar="N", help="Fail when a score is above N.")
@flags.project
@flags.tests
@flags.coverage
@output.formats(*FORMATS_WITHOUT_MUTANTS)
def command(threshold: float | None, **options: Any) -> int:
    """Score each function by its complexity and coverage, worst first.

    With --threshold, exits 2 when a score is above it and 4 when one could not be measured.
    """
    # The gate fails at its limit, and this flag only above it.
    limit = None if threshold is None else math.nextafter(threshold, math.inf)
    with WatchedSurvey({**options, "crap_limit": limit}, skim=True) as survey:
        result, view = run_gate(GATE, survey)
        with keeping_snapshots(output.warn):
            write_crap(survey.settings.root, survey.workspace.view, survey.workspace.sources.facts)
    if threshold is None and survey.settings.coverage == "none":
        result = result._replace(problems=())
    report = Report(
        survey.settings, view, [result], lambda: crap_lines(view, result), lambda: crap_document(view)
    )
    output.publish(report, options)
    if threshold is None:
        return Exit.PASSED
    if result.findings:
        worst = max(finding.level for finding in result.findings)
        output.warn([f"CRAP threshold exceeded: {worst} > {threshold}"])
    return exit_status([result])

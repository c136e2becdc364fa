"""`ubtui dry`"""

from dataclasses import replace
from typing import Any

import click

from analyzers.duplicates.model import Pair
from analyzers.errors import Problem
from ubtui.cli import options as flags
from ubtui.cli import output
from ubtui.cli.surveying import WatchedSurvey
from ubtui.gates.duplicates import GATE
from ubtui.gates.model import Exit
from ubtui.gates.run import run_gate
from ubtui.gates.survey import PAIR_LIMIT
from ubtui.reports import FORMATS_WITHOUT_MUTANTS, Report
from ubtui.reports.documents import dry_document
from ubtui.reports.snapshots import keeping_snapshots
from ubtui.reports.snapshots.dry import dry_edn, write_dry
from ubtui.reports.tables import duplicate_lines
from ubtui.workspace.view import View

_FORMATS = [*FORMATS_WITHOUT_MUTANTS, "edn"]
_CUT_SHORT = Problem(
    "duplicates",
    f"JSON and EDN list only the closest {PAIR_LIMIT} pairs. The other formats list every group.",
    blocking=False,
)


@click.command("dry")
@flags.selection
@click.option("--threshold", type=float, metavar="N", help="The lowest score to report. [default: 0.8]")
@click.option("--min-lines", type=int, metavar="N", help="Leave out shorter functions. [default: 4]")
@click.option("--min-nodes", type=int, metavar="N", help="Leave out smaller functions. [default: 20]")
@flags.project
@click.option(
    "--format",
    default="text",
    metavar=f"[{'|'.join(_FORMATS)}]",
    shell_complete=flags.completing(_FORMATS),
    help="What stdout gets.",
)
@click.option("--text", "shorthand", flag_value="text", help="The same as --format text.")
@click.option("--edn", "shorthand", flag_value="edn", help="The same as --format edn.")
@output.report_flag(*FORMATS_WITHOUT_MUTANTS)
def command(threshold: float | None, shorthand: str | None, **options: Any) -> int:
    """Find functions with the same structure.

    Selected functions are compared with the whole project. Exits 0 whatever it finds.
    """
    options["format"] = shorthand or options["format"]
    if options["format"] not in _FORMATS:
        output.warn([f"Unknown format {options['format']!r}. The formats are {', '.join(_FORMATS)}."])
        return Exit.FAILED  # As dryer does.
    with WatchedSurvey({**options, "duplicate_threshold": threshold}) as survey:
        result, view = run_gate(GATE, survey)
        every_pair = survey.pairs()
        with keeping_snapshots(output.warn):
            write_dry(survey.settings.root, every_pair, survey.workspace.sources.facts)
        view, pairs = _still_open(survey, view, every_pair)
    if len(every_pair) == PAIR_LIMIT:
        view = replace(view, problems=(*view.problems, _CUT_SHORT))
    report = Report(
        survey.settings, view, [result], lambda: duplicate_lines(view), lambda: dry_document(pairs)
    )
    if options["format"] == "edn":
        output.write(dry_edn(pairs))
    output.publish(report, options, shown=options["format"] == "edn")
    return Exit.PASSED


def _still_open(survey: WatchedSurvey, view: View, pairs: list[Pair]) -> tuple[View, list[Pair]]:
    """The groups and pairs that are selected, and that nobody has accepted in triage."""
    groups = tuple(
        group for group in view.duplicates or () if not survey.workspace.triage.accepts_group(group)
    )
    forms = {form for group in groups for form in group.forms if survey.selection.holds(form)}
    return replace(view, duplicates=groups), [
        pair for pair in pairs if pair.left in forms or pair.right in forms
    ]

"""Keeping `.metrics/` current from commands that do not create it."""

from itertools import islice

from ubtui.gates.survey import PAIR_LIMIT, Survey
from ubtui.reports.snapshots import METRICS_FOLDER, keeping_snapshots
from ubtui.reports.snapshots.crap import write_crap
from ubtui.reports.snapshots.dry import write_dry
from ubtui.reports.snapshots.mutation import write_mutation
from ubtui.workspace.workspace import Workspace


def refresh_metrics(survey: Survey, gates: set[str]) -> None:
    root, sources = survey.settings.root, survey.workspace.sources.facts
    if not (root / METRICS_FOLDER).is_dir():
        return
    if "crap" in gates:
        write_crap(root, survey.workspace.view, sources)
    if "duplicates" in gates:
        write_dry(root, survey.pairs(), sources)
    if "mutants" in gates:
        write_mutation(root, survey.with_every_mutant(), sources)


def follow_app(workspace: Workspace) -> None:
    """Results that a failing suite has left stale stay out of the snapshots."""
    root, view, sources = workspace.settings.root, workspace.view, workspace.sources.facts
    if (root / METRICS_FOLDER).is_dir() and not any(problem.blocking for problem in view.problems):
        with keeping_snapshots(warn=lambda lines: None):
            write_crap(root, view, sources)
            write_dry(root, islice(workspace.sources.pairs(), PAIR_LIMIT), sources)
            write_mutation(root, view, sources)

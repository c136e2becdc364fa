"""Keeping `.metrics/` current from commands that do not create it."""

from ubtui.gates.survey import Survey
from ubtui.reports.mutation_snapshots import write_mutation
from ubtui.reports.snapshots import METRICS_FOLDER, write_crap, write_dry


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

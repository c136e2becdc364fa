"""Functions that have no coverage because this platform, or these features, leave them out of the build."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from analyzers.crap import assess
from analyzers.toolchains.base import Suite

if TYPE_CHECKING:
    from analyzers.mutation.campaign import Campaign
    from analyzers.source.facts import FileFacts
    from analyzers.source.model import Unit
    from ubtui.workspace.workspace import Workspace


def unbuilt_units(workspace: Workspace, campaign: Campaign, files: Mapping[str, FileFacts]) -> list[Unit]:
    """Due once the tests have passed with coverage. Runs a build, unless the answer is stored."""
    builds_everything = type(campaign.suite).is_built is Suite.is_built
    if builds_everything or not (unscored := _unscored(campaign, files)):
        return []
    shelf = f"built {campaign.suite.language} {campaign.suite.name}"
    key, stored = workspace.store.load(shelf).get("", ("", {}))
    built = stored if key == campaign.job.key else {}
    if unasked := [unit for unit in unscored if unit.id not in built]:
        built |= _ask_the_build(workspace, campaign, unasked)
        workspace.store.save(shelf, {"": (campaign.job.key, built)})
    return [unit for unit in unscored if not built.get(unit.id, True)]


def _unscored(campaign: Campaign, files: Mapping[str, FileFacts]) -> list[Unit]:
    reports = campaign.coverage or {}
    doubtful = (facts for path, facts in files.items() if path not in reports or reports[path].unknown)
    units = (unit for facts in doubtful for unit in facts.units)
    return [unit for unit in units if assess(unit, reports.get(unit.file)).coverage is None]


def _ask_the_build(workspace: Workspace, campaign: Campaign, units: Iterable[Unit]) -> dict[str, bool]:
    """A build that fails says nothing."""
    suite, job = campaign.suite, campaign.job
    (bench,) = workspace.testing.workshop.benches(job.tree, job.cancel, 1)
    try:
        if (build := suite.build_command(bench)) and bench.run(build).code:
            return {}
        return {unit.id: suite.is_built(bench, unit.file, unit.line) for unit in units}
    finally:
        bench.restore()

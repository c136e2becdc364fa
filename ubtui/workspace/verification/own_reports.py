"""Coverage that the user supplies: reports on disk, or a command that writes them."""

from collections.abc import Collection, Sequence

from analyzers.cache import digest
from analyzers.coverage.model import FileCoverage
from analyzers.coverage.reports import read_existing
from analyzers.errors import MeasureError, Problem
from analyzers.execution.process import Cancellation
from analyzers.execution.tree import Tree
from analyzers.mutation.campaign import freeze_coverage, thaw_coverage
from analyzers.mutation.plain import KEPT_OUTPUT
from analyzers.mutation.route import RouteContext
from analyzers.toolchains.base import Suite
from analyzers.toolchains.custom import shell_command
from ubtui.workspace.settings import Settings

_SHELF = "coverage command"


def read_own_reports(
    settings: Settings,
    context: RouteContext,
    tree: Tree,
    suites: Sequence[Suite],
    sources: Collection[str],
    cancel: Cancellation,
) -> tuple[dict[str, FileCoverage], list[Problem]]:
    if settings.coverage == "existing" or not settings.coverage_command:
        return read_existing(settings.root, sources)
    environments = [suite.environment_key() for suite in suites]
    key = digest(repr((tree.digest, settings.coverage_command, sorted(sources), environments)).encode())
    stored_key, stored = context.cache.load(_SHELF).get("", ("", {}))
    if stored_key == key:
        return thaw_coverage(stored), []
    try:
        reports, problems = _run(settings.coverage_command, context, tree, suites, sources, cancel)
    except MeasureError as error:
        return {}, [error.as_problem("coverage")]
    if not problems:
        context.cache.save(_SHELF, {"": (key, freeze_coverage(reports))})
    return reports, problems


def _run(
    command: str,
    context: RouteContext,
    tree: Tree,
    suites: Sequence[Suite],
    sources: Collection[str],
    cancel: Cancellation,
) -> tuple[dict[str, FileCoverage], list[Problem]]:
    """In a work copy: reports written into the project would look like a save, and start the next run."""
    (bench,) = context.workshop.benches(tree, cancel, 1)
    try:
        started = bench.temporary / "started"
        started.touch()
        since = started.stat().st_mtime_ns
        finished = bench.run(shell_command(command, bench, suites))
        if finished.code:
            message = f"The coverage command exited with status {finished.code}."
            raise MeasureError(message, output=finished.output[-KEPT_OUTPUT:])
        return read_existing(bench.copy, sources, written_since=since)
    finally:
        bench.restore()

"""`ubtui mutate`"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

from analyzers.errors import UsageError
from analyzers.mutation.model import Status
from analyzers.wording import count
from ubtui.cli import options as flags
from ubtui.cli import output
from ubtui.cli.extras import command_to_install
from ubtui.cli.surveying import WatchedSurvey
from ubtui.gates.model import Exit
from ubtui.gates.mutants import GATE, mutation_exit_status
from ubtui.gates.run import run_gate
from ubtui.gates.survey import Survey
from ubtui.reports import FORMATS, Report
from ubtui.reports.documents import mutate_document
from ubtui.reports.shards import share_of
from ubtui.reports.snapshots import keeping_snapshots
from ubtui.reports.snapshots.mutation import write_mutation
from ubtui.reports.tables import mutation_lines, site_lines
from ubtui.reports.text import printable
from ubtui.workspace.figures import mutants_of
from ubtui.workspace.request import Request
from ubtui.workspace.view import View

_REFUSED_PAIRS = (
    ("mutate_all", "since_last_run"),
    ("mutate_all", "scan"),
    ("scan", "max_workers"),
    ("scan", "shard"),
)


def _line_numbers(ctx: click.Context, param: click.Parameter, value: str | None) -> set[int] | None:
    if value is None:
        return None
    if not re.fullmatch(r" *[1-9]\d* *(, *[1-9]\d* *)*", value):
        raise click.BadParameter("expected line numbers such as 12,40.")
    return set(map(int, value.split(",")))


def _shard(ctx: click.Context, param: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    found = re.fullmatch(r"(\d+)/(\d+)", value)
    if not (found and 1 <= int(found[1]) <= int(found[2])):
        raise click.BadParameter("expected K/N with K from 1 to N, such as 2/4.")
    return int(found[1]), int(found[2])


@click.command("mutate")
@flags.selection
@click.option("--lines", callback=_line_numbers, metavar="N,N,...", help="Only mutants on these lines.")
@click.option("--shard", callback=_shard, metavar="K/N", help="Only the Kth of N shares; see `ubtui merge`.")
@flags.switch("--scan", help="List the mutants and run nothing.")
@flags.switch("--mutate-all", help="Run every mutant, even those whose verdicts still stand.")
@flags.switch("--since-last-run", help="Keep the verdicts that still stand. This is the default.")
@flags.measuring
@click.option("--scheduler", metavar="ADDRESS", help="Spread the mutants over a Dask cluster.")
@click.option(
    "--mutation-warning", type=click.IntRange(0), metavar="N", help="Warn of files that ran more mutants."
)
@flags.switch("--verbose", help="List every mutant, with the test that killed it.")
@output.formats(*FORMATS)
def command(**options: Any) -> int:
    """List the small changes to the code that no test notices.

    Exits 2 when the tests fail unmutated, 3 when a mutant survives, and 4 when one has no verdict.
    """
    for pair in _REFUSED_PAIRS:
        flags.refuse_together(options, *pair)
    with WatchedSurvey(options, skim=True) as survey:
        request, extra = _request(survey, options)
        if options["scan"]:
            return _scan(survey, request, options)
        if survey.settings.scheduler:
            _require_dask()
            request = request._replace(spread=True)
        result, view = run_gate(GATE, survey, request._replace(judge=True, rerun=bool(options["mutate_all"])))
        with keeping_snapshots(output.warn):
            write_mutation(survey.settings.root, survey.with_every_mutant(), survey.workspace.sources.facts)
        skipped = extra["skipped"] = _skipped(survey, view)
    report = Report(
        survey.settings,
        view,
        [result],
        lambda: mutation_lines(view, skipped, verbose=bool(options["verbose"])),
        lambda: {**mutate_document(view), **extra},
    )
    output.publish(report, options)
    output.warn(_crowded_files(view, options["mutation_warning"]))
    return mutation_exit_status(result, view)


def _require_dask() -> None:
    if install := command_to_install("cluster"):
        raise UsageError(f"A scheduler needs Dask. Install it with: {install}")


def _request(survey: Survey, options: flags.Options) -> tuple[Request, dict[str, object]]:
    """Which mutants to take, and what the JSON must say about that."""
    request = Request(mutants=True)
    lines = options["lines"]
    extra: dict[str, object] = {}
    if not (lines or options["shard"]):
        return request, extra
    # Which mutants a changed test reaches is known only once the tests have run.
    listed = survey.measure(request._replace(coverage=bool(survey.selection.changed_tests)))
    mutants = [result.mutant for result in mutants_of(listed) if not lines or result.mutant.line in lines]
    if options["shard"]:
        shard, mutants = share_of(listed, mutants, *options["shard"])
        extra["shard"] = shard._asdict()
    ids = {mutant.id for mutant in mutants}
    return request._replace(wanted=lambda mutant: mutant.id in ids), extra


def _skipped(survey: Survey, view: View) -> Counter[str]:
    """Sites that the operators pass over, by kind. They are known only for whole files."""
    files = () if survey.selection.changes else view.files
    facts, operators = survey.workspace.sources.facts, survey.settings.operators
    return sum((Counter(facts[path].skipped(operators)) for path in files), Counter())


def _scan(survey: Survey, request: Request, options: flags.Options) -> int:
    view = survey.measure(request)
    output.publish(
        Report(survey.settings, view, [], lambda: site_lines(view), lambda: mutate_document(view)), options
    )
    return Exit.PASSED


def _crowded_files(view: View, limit: int | None) -> Iterator[str]:
    if limit is None:
        return
    idle = (Status.UNCOVERED, Status.IGNORED)
    ran = Counter(
        mutant.file
        for mutant, verdict, _ in mutants_of(view)
        if not (verdict.cached or verdict.status in idle)
    )
    yield from (
        printable(f"warning: {path} ran {count(n, 'mutant')}, over {limit}.")
        for path, n in ran.items()
        if n > limit
    )

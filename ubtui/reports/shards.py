"""Splitting one mutation run over several machines, and joining their results."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from analyzers.cache import digest
from analyzers.errors import MeasureError
from analyzers.mutation.model import Mutant
from ubtui.reports.results import Result, Shard
from ubtui.workspace.figures import mutants_of
from ubtui.workspace.view import View


def share_of(view: View, mutants: list[Mutant], number: int, of: int) -> tuple[Shard, list[Mutant]]:
    """Dealt out in turn, since neighbouring mutants cost about the same."""
    ids = [mutant.id for mutant in mutants]
    sources = sorted((file.path, file.digest) for file in view.files.values())
    return Shard(number, of, digest(ascii((ids, sources)).encode()), len(ids)), mutants[number - 1 :: of]


def merge(results: Sequence[Result]) -> View:
    """Raises MeasureError unless the results are exactly the shards of one run."""
    _check_complete(results)
    files = {}
    for path, file in results[0].view.files.items():
        mutants = (mutant for result in results for mutant in result.view.files[path].mutants)
        files[path] = replace(file, mutants=tuple(sorted(mutants, key=lambda one: one.mutant.start_byte)))
    views = [result.view for result in results]
    suites = {(suite.name, suite.state): suite for view in views for suite in view.suites}
    problems = dict.fromkeys(problem for view in views for problem in view.problems)
    merged = replace(views[0], files=files, suites=tuple(suites.values()), problems=tuple(problems))
    _check_count(merged, results[0])
    return merged


def _check_complete(results: Sequence[Result]) -> None:
    first = _shard(results[0])
    for result in results:
        if _shard(result)._replace(number=first.number) != first:
            differences = "their sources, selection, operators or number of shards differ"
            raise MeasureError(f"{results[0].name} and {result.name} are of different runs: {differences}.")
    given = Counter(_shard(result).number for result in results)
    for number in range(1, first.of + 1):
        if given[number] != 1:
            fault = "is given more than once" if given[number] else "is missing"
            raise MeasureError(f"Shard {number}/{first.of} {fault}.")


def _check_count(merged: View, first: Result) -> None:
    found, expected = len({result.mutant.id for result in mutants_of(merged)}), _shard(first).mutants
    if found != expected:
        raise MeasureError(f"The shards hold {found} of the run's {expected} mutants.")


def _shard(result: Result) -> Shard:
    if result.shard is None:
        raise MeasureError(f"{result.name} is not from `ubtui mutate --shard K/N`.")
    return result.shard

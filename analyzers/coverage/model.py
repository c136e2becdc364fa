"""Coverage of one source file, whatever tool measured it."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

# What a reader raises for bad syntax (ElementTree's ParseError is a SyntaxError), or for a field that is
# missing or of the wrong kind.
MALFORMED = (ValueError, SyntaxError, LookupError, TypeError, AttributeError, RecursionError, OverflowError)


class Hits(NamedTuple):
    """Of the lines, instructions, statements or forms that a tool counts on one line, how many ran."""

    covered: float
    total: float


class FileCoverage(NamedTuple):
    lines: Mapping[int, Hits]  # Only lines that the tool can measure.
    stale: bool = False  # The report is older than the source.
    # Lines on which only functions that never ran begin. Such a line may itself have run, to define them.
    uncalled: frozenset[int] = frozenset()
    # Lines on which a function begins that the report cannot speak for.
    unknown: frozenset[int] = frozenset()


class Record(NamedTuple):
    """What a report says of one file, before that file is known."""

    name: str  # As the report spells it.
    measure: Callable[[Path], FileCoverage]  # Given the source file, which some formats cannot do without.
    roots: tuple[str, ...] = ()  # Folders that the report says its names are relative to.

    @classmethod
    def of(cls, name: str, coverage: FileCoverage, roots: tuple[str, ...] = ()) -> "Record":
        return cls(name, lambda _: coverage, roots)


def line_hits(ran: bool, taken: int, branches: int) -> Hits:
    """A line and each of its branches count once, so that neither kind of gap hides the other."""
    return checked_hits(ran + taken, 1 + branches)


def checked_hits(covered: int, total: int) -> Hits:
    if not 0 <= covered <= total:
        raise ValueError(f"{covered} of {total} cannot be covered")
    return Hits(covered, total)


def merge(parts: Iterable[FileCoverage]) -> FileCoverage:
    """Several measurements of one file. Each line keeps its best, since the rest may be the same hits."""
    first, *others = parts
    lines, uncalled = dict(first.lines), first.uncalled
    for other in others:
        uncalled &= other.uncalled
        for line, hits in other.lines.items():
            best = lines.setdefault(line, hits)
            if hits.covered * best.total > best.covered * hits.total:
                lines[line] = hits
    return FileCoverage(lines, first.stale, uncalled, first.unknown - lines.keys())

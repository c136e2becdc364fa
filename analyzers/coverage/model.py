"""Coverage of one source file, whatever tool measured it."""

from collections.abc import Mapping
from typing import NamedTuple


class Hits(NamedTuple):
    """Of the lines, instructions, statements or forms that a tool counts on one line, how many ran."""

    covered: float
    total: float


class FileCoverage(NamedTuple):
    lines: Mapping[int, Hits]  # Only lines that the tool can measure.
    stale: bool = False  # The report is older than the source.

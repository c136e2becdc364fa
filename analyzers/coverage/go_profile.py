"""Go cover profiles, in statements."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

from analyzers.coverage.model import FileCoverage, Hits, Record

_ROW = re.compile(r"(.+):(\d+)\.(\d+),(\d+)\.(\d+) (\d+) (\d+)")
_STRING_OR_COMMENT = re.compile(
    rb""" "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | `[^`]*` | //[^\n]* | /\*.*?\*/ """,
    re.VERBOSE | re.DOTALL,
)
_CODE = re.compile(rb"[^\s{}()\[\],;]")


class _Block(NamedTuple):
    line: int
    column: int  # In bytes, from 1.
    end_line: int
    end_column: int
    statements: int


def read(report: Path) -> list[Record]:
    files: dict[str, dict[_Block, bool]] = defaultdict(lambda: defaultdict(bool))
    rows = report.read_text("utf-8-sig", "replace").splitlines()
    if not rows or not rows[0].startswith("mode: "):
        raise ValueError("it does not open with a mode line")
    for row in rows:
        if found := _ROW.fullmatch(row):
            *block, count = map(int, found.groups()[1:])
            # Each test binary repeats the blocks of every package that it measures.
            files[found[1]][_Block(*block)] |= count > 0
        elif row and not row.startswith("mode: "):
            raise ValueError(f"{row[:60]!r} is not a block")
    return [Record(name, partial(_spread, blocks)) for name, blocks in files.items()]


def _spread(blocks: dict[_Block, bool], source: Path) -> FileCoverage:
    """Share each block's statements among its lines of code, so a body adds up to Go's own figure."""
    text = _STRING_OR_COMMENT.sub(_blank, source.read_bytes()).split(b"\n")
    lines: dict[int, Hits] = {}
    for block, ran in blocks.items():
        holding_code = _lines_of_code(block, text) if block.statements else []
        for line in holding_code:
            share = block.statements / len(holding_code)
            covered, total = lines.get(line, (0, 0))
            lines[line] = Hits(covered + share * ran, total + share)
    return FileCoverage(lines)


def _blank(found: re.Match[bytes]) -> bytes:
    """Spaces of the same shape. A string keeps its opening quote, to count as code once."""
    kept = 0 if found[0].startswith(b"/") else 1
    return found[0][:kept] + re.sub(rb"[^\n]", b" ", found[0][kept:])


def _lines_of_code(block: _Block, text: list[bytes]) -> list[int]:
    def part(line: int) -> bytes:
        start = block.column - 1 if line == block.line else 0
        return text[line - 1][start : block.end_column - 1 if line == block.end_line else None]

    lines = range(max(block.line, 1), min(block.end_line, len(text)) + 1)
    return [line for line in lines if _CODE.search(part(line))]

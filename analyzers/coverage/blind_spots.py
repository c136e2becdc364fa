"""Functions of which a report of lines says nothing, or something misleading."""

import re
from pathlib import Path

from analyzers.coverage.model import FileCoverage

# Importing a one-line function runs its line. A stub has no body for that to flatter.
_ONE_LINE_DEF = re.compile(rb"[ \t]*(?:async +)?def [^#]*?\)(?: *->[^:#]*)?: *(?!\.\.\.|pass\b)[^\s#]")
# LLVM counts the first line of every function that it compiles.
_RUST_FUNCTION = re.compile(rb"[^/]*\bfn \w")


def with_blind_spots(coverage: FileCoverage, source: Path) -> FileCoverage:
    if source.suffix == ".py":
        ran = {line for line, hits in coverage.lines.items() if hits.covered}
        unknown = _lines_like(_ONE_LINE_DEF, source) & ran
    elif source.suffix == ".rs":
        unknown = _lines_like(_RUST_FUNCTION, source) - coverage.lines.keys()
    else:
        return coverage
    lines = {line: hits for line, hits in coverage.lines.items() if line not in unknown}
    return coverage._replace(lines=lines, unknown=frozenset(unknown))


def _lines_like(pattern: re.Pattern[bytes], source: Path) -> set[int]:
    return {number for number, line in enumerate(source.read_bytes().splitlines(), 1) if pattern.match(line)}

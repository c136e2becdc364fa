"""LCOV tracefiles."""

from collections import Counter, defaultdict
from pathlib import Path

from analyzers.coverage.model import FileCoverage, Record, line_hits


class _Counts:
    """Every section for one file, added up: what ran once has run."""

    def __init__(self) -> None:
        self.lines: dict[int, bool] = defaultdict(bool)
        self.branches: dict[tuple[int, str], bool] = defaultdict(bool)
        self.function_lines: dict[str, int] = {}
        self.called: set[str] = set()

    def add(self, kind: str, value: str) -> None:
        first, _, rest = value.partition(",")
        if kind == "DA":
            self.lines[int(first)] |= _ran(rest.partition(",")[0])
        elif kind == "BRDA":
            branch, _, count = rest.rpartition(",")
            self.branches[int(first), branch] |= _ran(count)
        elif kind == "FN":
            end, comma, name = rest.partition(",")
            self.function_lines[name if comma and end.isdigit() else rest] = int(first)
        elif kind == "FNDA" and _ran(first):
            self.called.add(rest)

    def coverage(self) -> FileCoverage:
        total = Counter(line for line, _ in self.branches)
        taken = Counter(line for (line, _), ran in self.branches.items() if ran)
        # Branches may sit on a continuation line, which has no count of its own.
        lines = {line: line_hits(bool(taken[line]), taken[line], total[line]) for line in total}
        lines |= {line: line_hits(ran, taken[line], total[line]) for line, ran in self.lines.items()}
        called = {line for name, line in self.function_lines.items() if name in self.called}
        return FileCoverage(lines, uncalled=frozenset(self.function_lines.values()) - called)


def _ran(count: str) -> bool:
    # Large counts come with an exponent, and a branch whose line never ran has a dash.
    return count != "-" and float(count) > 0


def read(report: Path) -> list[Record]:
    files: dict[str, _Counts] = defaultdict(_Counts)
    section = None
    for row in report.read_text("utf-8-sig", "replace").split("\n"):
        kind, _, value = row.strip().partition(":")
        if kind == "SF":
            section = files[value]
        elif kind == "end_of_record":
            section = None
        elif section:
            section.add(kind, value)
        elif kind not in ("", "TN") and not kind.startswith("#"):
            raise ValueError(f"{row[:40]!r} belongs to no file")
    if section:
        raise ValueError("it ends in the middle of a record")
    return [Record.of(name, counts.coverage()) for name, counts in files.items()]

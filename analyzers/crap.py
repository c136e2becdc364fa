"""The CRAP score: how risky a function is to change, from its complexity and its coverage."""

from typing import NamedTuple

from analyzers.coverage.model import FileCoverage, Hits
from analyzers.source.model import Unit


def crap_score(complexity: int, coverage: float) -> float:
    """`coverage` is a percentage."""
    return round(complexity**2 * (1 - round(coverage, 4) / 100) ** 3 + complexity, 4)


class Risk(NamedTuple):
    unit: Unit
    coverage: float | None = None  # 0 to 100. None means not measured, which is not the same as 0.
    covered_lines: tuple[int, ...] = ()
    uncovered_lines: tuple[int, ...] = ()
    stale: bool = False  # The coverage is from before the latest edit.
    built: bool = True  # False for code that the build leaves out here, which no test could cover.

    @property
    def crap(self) -> float | None:
        return None if self.coverage is None else crap_score(self.unit.complexity, self.coverage)


def assess(unit: Unit, report: FileCoverage | None) -> Risk:
    """Score a unit by its body alone, so that a function nobody calls is 0%."""
    if report is None:
        return Risk(unit)
    measured = _body_hits(unit, report)
    if not measured and not report.unknown.isdisjoint(range(unit.line, unit.end_line + 1)):
        return Risk(unit)
    total = sum(hits.total for hits in measured.values())
    covered = sum(hits.covered for hits in measured.values())
    return Risk(
        unit,
        # A body with nothing to run, such as a lone docstring, has nothing left to test.
        round(100 * covered / total, 4) if total else 100.0,
        tuple(line for line, hits in measured.items() if hits.covered),
        tuple(line for line, hits in measured.items() if not hits.covered),
        report.stale,
    )


def _body_hits(unit: Unit, report: FileCoverage) -> dict[int, Hits]:
    if unit.line in report.uncalled:
        # A body on the line of its definition would otherwise be credited with that.
        return dict.fromkeys(unit.body_lines or (unit.line,), Hits(0, 1))
    return {line: report.lines[line] for line in unit.body_lines if line in report.lines}


def worst_first(risk: Risk) -> tuple[float, str, str, str, int]:
    """Sort key. A function with no score ranks by its complexity, the least that its score can be."""
    unit = risk.unit
    return (-(risk.crap or unit.complexity), unit.namespace, unit.name, unit.file, unit.line)

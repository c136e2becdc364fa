"""How a function's score has moved, why, and what would bring it under the limit."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from analyzers import wording
from analyzers.crap import Risk, crap_score
from ubtui.tui.text.lines import Line
from ubtui.workspace.stored.history import Score

_WIDEST_WITH_A_DECIMAL = 999.95


class Move(NamedTuple):
    before: Score
    now: Risk
    helpers: Sequence[Risk] = ()  # Functions that are new since `before`, and that this one calls.
    tests_added: bool | None = None  # None when that is not known.


def figure(score: float, limit: float) -> str:
    """One decimal where a column has room for it, and never rounded across the limit."""
    decimals = int(score < _WIDEST_WITH_A_DECIMAL)
    return f"{score - 0.5 / 10**decimals if score < limit <= round(score, decimals) else score:.{decimals}f}"


def percent(value: float) -> str:
    """Never a false 0 or 100."""
    return f"{value if value in (0, 100) else min(max(value, 1), 99):.0f}%"


def difference(before: Score, now: Risk) -> float | None:
    """Of the scores as they are shown, so that the figures add up."""
    if before.coverage is None or now.crap is None:
        return None
    return round(round(now.crap, 1) - round(crap_score(before.complexity, before.coverage), 1), 1)


def change_since(before: Score, now: Risk) -> tuple[float, str]:
    """Of the score; of the complexity where there are not two scores. Also in five cells or so."""
    moved = difference(before, now)
    if moved is None:
        moved = now.unit.complexity - before.complexity
        return moved, f"cc{moved:+}"
    return moved, f"{moved:+.1f}" if abs(moved) < 100 else f"{moved:+.0f}"


def explain(move: Move, limit: float) -> Line:
    """Empty when nothing moved."""
    before, now = move.before, move.now
    complexity = f"complexity {before.complexity} to {now.unit.complexity}"
    if before.coverage is None or now.crap is None or now.coverage is None:
        same = before.complexity == now.unit.complexity
        return [] if same else [(f"{complexity}; no coverage to compare", "")]
    if not difference(before, now):
        return []
    old = crap_score(before.complexity, before.coverage)
    scores = (
        f"{figure(old, limit)} to {figure(now.crap, limit)} ",
        "good bold" if now.crap < old else "bad bold",
    )
    if move.helpers and now.unit.complexity < before.complexity:
        return [scores, *_split(move)]
    return [scores, (_causes(before.coverage, now.coverage, complexity, move), "")]


def _causes(old: float, new: float, complexity: str, move: Move) -> str:
    coverage = f"coverage {percent(old)} to {percent(new)}"
    if move.before.complexity == move.now.unit.complexity:
        return f"by {coverage}; complexity unchanged"
    return f"by {complexity}; coverage unchanged" if old == new else f"by {complexity} and {coverage}"


def _split(move: Move) -> Line:
    """The percentage of the part left behind proves nothing, so untested lines are counted over all parts."""
    untested = sum(len(risk.uncovered_lines) for risk in (move.now, *move.helpers))
    if untested >= move.before.uncovered:
        return [("by splitting; coverage unchanged", "warn bold" if untested else "")]
    lines = f"untested lines {move.before.uncovered} to {untested}"
    if move.tests_added is not False:
        return [(f"by splitting{' and new tests' if move.tests_added else ''}; {lines}", "")]
    return [("by splitting; no test added", "warn bold"), (f"; {lines}", "")]


def called_from(risk: Risk, candidates: Sequence[Risk], text: Callable[[Risk], str]) -> list[Risk]:
    """The candidates that `risk` names, directly or through one another."""
    reached = [risk]
    for caller in reached:
        words = set(re.findall(r"[\w?!*-]+", code := text(caller))) | set(re.findall(r"\w+", code))
        reached += [other for other in candidates if other not in reached and _short_name(other) in words]
    return reached[1:]


def _short_name(risk: Risk) -> str:
    return re.split(r"[.:/]", risk.unit.name)[-1]


def advice(risk: Risk, limit: float) -> str:
    """Empty for a function that is under the limit, or may be."""
    complexity = risk.unit.complexity
    if complexity >= limit:
        return f"complexity {complexity}: must be split"
    if risk.coverage is None or crap_score(complexity, risk.coverage) < limit:
        return ""
    missing = len(risk.uncovered_lines)
    for lines in range(1, missing + 1):
        if crap_score(complexity, risk.coverage + (100 - risk.coverage) * lines / missing) < limit:
            return f"cover {wording.count(lines, 'more line')}"
    return "cover the rest of the partly covered lines"

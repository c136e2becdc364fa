"""Totals and numbers, worded the same in every report and pane."""

from collections import Counter
from collections.abc import Iterable

from analyzers.crap import Risk, worst_first
from analyzers.mutation.model import Mutant, Status
from analyzers.wording import count
from ubtui.workspace.view import MutantResult, View

_CODE_WIDTH = 60


def unsorted_risks(view: View) -> list[Risk]:
    return [risk for file in view.files.values() for risk in file.risks]


def risks_of(view: View) -> list[Risk]:
    return sorted(unsorted_risks(view), key=worst_first)


def mutants_of(view: View) -> list[MutantResult]:
    return [result for path in sorted(view.files) for result in view.files[path].mutants]


def tally(results: Iterable[MutantResult]) -> Counter[Status]:
    return Counter(result.verdict.status for result in results)


def caught(counts: Counter[Status]) -> int:
    return counts[Status.KILLED] + counts[Status.TIMEOUT]


def mutation_score(counts: Counter[Status]) -> float | None:
    """Of the mutants that tests ran against, the percentage that they caught."""
    tried = caught(counts) + counts[Status.SURVIVED]
    return 100 * caught(counts) / tried if tried else None


def mutation_summary(counts: Counter[Status]) -> str:
    if not counts:
        return "No mutants."
    statuses = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    return f"{count(counts.total(), 'mutant')}: {statuses}. Score {percent(mutation_score(counts))}."


def percent(value: float | None) -> str:
    """Rounding never gives a false 0 or 100."""
    if value is None:
        return "N/A"
    return f"{value if value in (0, 100) else min(max(value, 0.1), 99.9):.1f}%"


def similarity(score: float) -> str:
    return f"{score if score == 1 else min(score, 0.99):.2f}"


def change(mutant: Mutant) -> str:
    """On one line: `>= -> >`, or `delete not`."""
    original, replacement = _brief(mutant.original), _brief(mutant.replacement)
    return f"{original} -> {replacement}" if replacement else f"delete {original}"


def change_in_words(mutant: Mutant) -> str:
    original, replacement = _brief(mutant.original), _brief(mutant.replacement)
    return f"`{original}` to `{replacement}`" if replacement else f"delete `{original}`"


def _brief(code: str) -> str:
    line = " ".join(code.split())
    return line if len(line) <= _CODE_WIDTH else f"{line[: _CODE_WIDTH - 3]}..."

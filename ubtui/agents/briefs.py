"""Findings in words for an agent, from the JSON that `ubtui check` gives them."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from analyzers.errors import MeasureError
from ubtui.reports.source import lines_of
from ubtui.reports.text import shortened

Listed = Mapping[str, Any]  # An entry of a gate's "findings".

_LINE_LENGTH = 300
_EXCERPT_LINES = 60
_AROUND_A_MUTANT = 6
_COPIES_SHOWN = 2
_TESTS_NAMED = 5


def one_line(text: str) -> str:
    return shortened(text, _LINE_LENGTH)


def headline(finding: Listed) -> str:
    return one_line(f"{finding['file']}:{finding['line']}: {finding['message']}")


def file_of(finding_id: str) -> str:
    return finding_id.partition("::")[0]


def brief(root: Path, finding: Listed) -> str:
    mutant = finding.get("mutant")
    lines = [headline(finding), one_line(finding["next_step"])]
    if mutant:
        lines.append(
            f"Wanted: a test that passes now and fails after that change at column {mutant['column']}."
        )
        lines += [one_line(f"Runs this line: {test}") for test in mutant["tests"][:_TESTS_NAMED]]
    for place in (finding, *finding["related"][:_COPIES_SHOWN]):
        lines += _excerpt(root, place, _AROUND_A_MUTANT if mutant else 0)
    return "\n".join(lines)


def within(budget: int, blocks: Iterable[str]) -> list[str]:
    """The first blocks that fit in so many characters, and a count of the others."""
    every = list(blocks)
    kept: list[str] = []
    for block in every:
        budget -= len(block) + 2
        if budget < 0:
            return [*kept, f"... and {len(every) - len(kept)} more."]
        kept.append(block)
    return kept


def _excerpt(root: Path, place: Listed, around: int) -> Iterator[str]:
    try:
        lines = lines_of(root, place["file"])
    except MeasureError:
        return
    first, last = max(place["line"] - around, 1), min(place["end_line"] + around, len(lines))
    yield one_line(f"{place['file']}:")
    for number in range(first, min(last, first + _EXCERPT_LINES - 1) + 1):
        yield one_line(f"{number:5} | {lines[number - 1].expandtabs(4)}")
    if last >= first + _EXCERPT_LINES:
        yield f"      | ... to line {last}"

"""Building blocks of plain text. Whatever comes from the project passes through `printable`."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from analyzers.errors import Problem
from ubtui.reports import Report

_OUTPUT_LINES = 20
_STYLES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# Control characters, line separators, marks that reorder text, and the surrogates that stand for bytes
# of a name that is not UTF-8.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def render(report: Report) -> str:
    return "".join(f"{line}\n" for line in report.text())


def printable(text: str) -> str:
    """One line that cannot steer a terminal."""
    return text if text.isprintable() else _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, length: int) -> str:
    return printable(text if len(text) <= length else f"{text[:length]}...")


def paint(text: str, style: str) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if style else text


def unpainted(text: str) -> str:
    return _COLOUR.sub("", text)


def table(columns: str, header: Sequence[str], rows: Sequence[tuple[str, Sequence[str]]]) -> Iterator[str]:
    """`columns` has a `<` or `>` for the alignment of each; a row is a style and its cells."""
    styles, lines = zip(("bold", header), *rows, strict=True)
    aligned = map(_aligned, zip(*lines, strict=True), columns)
    for style, cells in zip(styles, zip(*aligned, strict=True), strict=True):
        yield paint("  ".join(cells).rstrip(), style)


def describe_problem(problem: Problem) -> Iterator[str]:
    label = paint("not measured:", "red") if problem.blocking else paint("note:", "yellow")
    yield f"{label} {printable(problem_in_words(problem))}"
    yield from output_tail(problem.output)
    if problem.fix:
        yield f"  Run: {printable(problem.fix)}"


def problem_in_words(problem: Problem) -> str:
    place = ":".join(str(part) for part in (problem.file, problem.line) if part)
    named = not place or problem.message.startswith(problem.file or "")
    return problem.message if named else f"{place}: {problem.message}"


def output_tail(output: str) -> Iterator[str]:
    for line in unpainted(output).rstrip().splitlines()[-_OUTPUT_LINES:]:
        yield paint(f"  | {printable(line.expandtabs())}", "dim")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))


def _aligned(column: Sequence[str], alignment: str) -> list[str]:
    cells = list(map(printable, column))
    widths = list(map(_width, cells))
    pad, widest = str.ljust if alignment == "<" else str.rjust, max(widths)
    return [pad(cell, widest + len(cell) - width) for cell, width in zip(cells, widths, strict=True)]

"""Lines of styled text, measured in terminal cells.

Text and style travel apart, so nothing from the project is ever read as markup or an escape sequence.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.cells import cell_len, chop_cells, set_cell_size

Span = tuple[str, str]  # Text, and the theme's roles for it: "bad bold". Later roles win.
Line = list[Span]

_SPARKS = "▁▂▃▄▅▆▇"
_WORD = re.compile(r"\s*\S+|\s+")
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")


def printable(text: str) -> str:
    """Also drops the emoji selector, over whose width tmux and terminals disagree."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else " " if char.isspace() else "?" for char in text)
    return text.replace("\ufe0f", "")


def text_of(line: Line) -> str:
    return "".join([text for text, _ in line])


def width_of(line: Line) -> int:
    return cell_len(printable(text_of(line)))


def styled(line: Line, roles: str) -> Line:
    return [(text, f"{own} {roles}") for text, own in line]


def fit(line: Line, width: int, filler: str = " ", roles: str = "") -> Line:
    """Exactly `width` cells: padded, or cut short with an ellipsis."""
    line = [(printable(text), own) for text, own in line]
    spare = width - cell_len(text_of(line))
    if spare >= 0:
        return [*line, (filler * spare, roles)]
    return [*_split(line, width - 1)[0], ("…", "muted")] if width > 0 else []


def spread(left: Line, right: Line, width: int, filler: str = " ", roles: str = "") -> Line:
    """`right` against the right edge; `left` gives way to it."""
    room = width - width_of(right)
    return fit([*fit(left, room, filler, roles), *right], width)


def first_that_fits(choices: Sequence[Line], width: int) -> Line:
    return next((line for line in choices if width_of(line) <= width), choices[-1])


def joined(parts: Iterable[Line], gap: str = "  ") -> Line:
    return [span for part in parts if part for span in ((gap, "muted"), *part)][1:]


def shorten_path(path: str, width: int) -> str:
    """From the left, since the end of a path says the most."""
    path = printable(path)
    if cell_len(path) <= width:
        return path
    return "…" + set_cell_size(path[::-1], width - 1)[::-1] if width > 1 else ""


def path_tail(path: str, width: int) -> str:
    """As many whole folders as fit."""
    while cell_len(path) > width and "/" in path:
        path = path.partition("/")[2]
    return shorten_path(path, width)


def fold(line: Line, width: int) -> list[Line]:
    """Break at any cell."""
    rest, rows = [(printable(text), roles) for text, roles in line], []
    while cell_len(text_of(rest)) > max(width, 2):
        row, rest = _split(rest, max(width, 2))
        rows.append(row)
    return [*rows, rest]


def wrap(line: Line, width: int, hang: int = 0) -> list[Line]:
    """Break between words or spans, where there is such a place. Later rows are indented by `hang`."""
    if width_of(line) <= width:
        return fold(line, width)
    hang = min(hang, width // 3)
    rows: list[Line] = [[]]
    used = 0
    for word, roles in ((word, roles) for text, roles in line for word in _WORD.findall(printable(text))):
        if used + cell_len(word) > width >= hang + cell_len(word):
            rows.append([(" " * hang, "")])
            used, word = hang, word.lstrip()
        rows[-1].append((word, roles))
        used += cell_len(word)
    return [part for row in rows for part in fold(_merged(row), width)]


def output_lines(output: str, width: int, most: int = 400) -> list[Line]:
    """The end of a program's output, without its own colours."""
    lines = _ESCAPE_SEQUENCE.sub("", output).expandtabs(4).strip("\n").splitlines()
    skipped: list[Line] = [[(f"({len(lines) - most} earlier lines)", "muted")]] if len(lines) > most else []
    return skipped + [row for line in lines[-most:] for row in fold([(line[:2000], "")], width)]


def sparkline(values: Sequence[float]) -> str:
    if len(set(values)) < 2:
        return ""
    low, high = min(values), max(values)
    return "".join(_SPARKS[round((value - low) / (high - low) * (len(_SPARKS) - 1))] for value in values)


def _merged(line: Line) -> Line:
    return [(text_of(list(spans)), roles) for roles, spans in groupby(line, key=lambda span: span[1])]


def _split(line: Line, width: int) -> tuple[Line, Line]:
    """The first part is exactly `width` cells, with a blank where a wide character would straddle."""
    for index, (text, roles) in enumerate(line):
        if cell_len(text) > width:
            head = chop_cells(text[: 4 * width], width)[0] if width else ""
            head = head if cell_len(head) <= width else ""
            rest = [(text[len(head) :], roles), *line[index + 1 :]]
            return [*line[:index], (set_cell_size(head, width), roles)], rest
        width -= cell_len(text)
    return line, []

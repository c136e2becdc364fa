"""A dependency matrix, outermost first, so that every number should be above the diagonal."""

from collections.abc import Mapping

from rich.cells import cell_len

from analyzers.architecture.diagram import Diagram
from ubtui.tui.panes.architecture.drawing import Picture, link_role
from ubtui.tui.panes.architecture.explorer import Place
from ubtui.tui.text.lines import Line, Span, fit, shorten_path, styled

_MOST_ROWS = 120


def matrix(place: Place, roles: Mapping[str, str], selected: str | None, width: int) -> Picture:
    """The first line is the heading. What does not fit is cut to a window around the selected box."""
    ids = [id for layer in reversed(place.diagram.layers) for id in layer]
    at = ids.index(selected) if selected in ids else 0
    digits = len(str(len(ids)))
    longest = max(cell_len(place.label(id)) for id in ids)
    names = min(longest, max(width - digits - 2 - 3 * len(ids), min(width // 3, 20)))
    room = width - names - digits - 2
    cell = min(max(room // len(ids), 2), 4)
    columns, rows = _window(len(ids), at, room // cell), _window(len(ids), at, _MOST_ROWS)
    numbers = (
        (str(it + 1)[1 - cell :].rjust(cell), "accent bold" if ids[it] == selected else "muted")
        for it in columns
    )
    lines: list[Line] = [
        [(" " * (names + digits + 1), ""), *numbers, ("…" * (columns.stop < len(ids)), "muted")]
    ]
    for row in rows:
        name = fit([(shorten_path(place.label(ids[row]), names), roles.get(ids[row], ""))], names)
        cells = [_cell(place.diagram, ids[row], ids[column], cell, selected) for column in columns]
        line = [(f"{row + 1:>{digits}} ", "muted"), *name, *cells]
        lines.append(styled(line, "cursor") if ids[row] == selected else line)
    return Picture(lines, at - rows.start, "row imports column; below ■ is backwards")


def _window(length: int, at: int, most: int) -> range:
    start = max(min(at - most // 2, length - most), 0)
    return range(start, min(start + most, length))


def _cell(diagram: Diagram, source: str, target: str, width: int, selected: str | None) -> Span:
    link, tint = diagram.links.get((source, target)), " cursor" * (target == selected)
    if link is None:
        return ("■" if source == target else "·").rjust(width), f"border{tint}"
    role = link_role(diagram, (source, target)) or ("" if link.weight else "muted italic")
    number = str(len(link.edges))
    return (number if len(number) < width else "+" * (width - 1)).rjust(width), role + tint

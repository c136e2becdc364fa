"""A layered diagram, outermost at the top, so that every arrow should point down."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len

from analyzers.architecture.diagram import Diagram
from analyzers.architecture.ordering import Pair, essential
from ubtui.tui.panes.architecture.explorer import Place
from ubtui.tui.panes.architecture.wiring import Crowded, Node, Segment, Wiring
from ubtui.tui.text.lines import Line, Span, printable, shorten_path

_MOST_BOXES = 24
_MOST_WIRES = 32
_MOST_UPWARDS = 4
_ALL_WIRES_UP_TO = 7
_LONGEST_NAME = 24
_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_STROKES = " │││─╯╮┤─╰╭├─┴┬┼"  # By the sum of the directions that meet.
_ROLES = ("muted", "accent bold", "warn bold", "bad bold")  # A later one shows where wires overlap.


class Picture(NamedTuple):
    lines: list[Line]
    focus: int
    legend: str


class _Plan(NamedTuple):
    wiring: Wiring
    labels: Mapping[str, str]
    margin: int  # For the numbers of the levels.
    implied: int  # Links that are left out.


def link_role(diagram: Diagram, pair: Pair) -> str:
    """Empty for a link that is in order."""
    if diagram.links[pair].violations:
        return "bad bold"
    return "warn bold" if pair in diagram.cuts else ""


def layered(
    place: Place, roles: Mapping[str, str], selected: str | None, width: int, height: int
) -> Picture | None:
    """None if it would be unreadable. Boxes lose their frames where that saves scrolling."""
    if (plan := _plan(place.diagram, width)) is None:
        return None
    sheet = _Sheet(place.diagram, plan, roles, selected, framed=True)
    if sheet.height > height:
        sheet = _Sheet(place.diagram, plan, roles, selected, framed=False)
    legend = "▼ imports" + f"  {plan.implied} implied by others" * bool(plan.implied)
    return Picture(sheet.lines(width), sheet.focus, legend)


@lru_cache(maxsize=4)
def _plan(diagram: Diagram, width: int) -> _Plan | None:
    if len(diagram.boxes) > _MOST_BOXES:
        return None
    down, up = _wires(diagram)
    shown = down if len(down) <= _ALL_WIRES_UP_TO else essential(down)
    if len(shown) > _MOST_WIRES or len(up) > _MOST_UPWARDS:
        return None
    labels = {id: shorten_path(printable(Place(diagram).label(id)), _LONGEST_NAME) for id in diagram.boxes}
    wires = Counter(id for pair in up for id in pair) + Counter(target for _, target in shown)
    sizes = {id: max(cell_len(label) + 4, 2 * wires[id] + 3) for id, label in labels.items()}
    rows = [{id: sizes[id] for id in layer} for layer in reversed(_without_strays(diagram))]
    margin = 4 * any(box.level is not None for box in diagram.boxes.values())
    try:
        return _Plan(Wiring(rows, shown | up, width - margin), labels, margin, len(down - shown))
    except Crowded:
        return None


def _without_strays(diagram: Diagram) -> list[tuple[str, ...]]:
    """Boxes with neither a level nor a link do not earn a row above the levels."""
    *inner, top = diagram.layers
    boxes = [diagram.boxes[id] for id in top]
    is_stray = all(box.level is None and box.instability is None for box in boxes)
    return inner if inner and is_stray else diagram.layers


def _wires(diagram: Diagram) -> tuple[set[Pair], set[Pair]]:
    """Those that point down, and those that point up."""
    layer = {id: number for number, ids in enumerate(diagram.layers) for id in ids}
    pairs = {pair for pair, link in diagram.links.items() if link.weight or link.violations}
    down = {pair for pair in pairs if layer[pair[0]] > layer[pair[1]]}
    return down, pairs - down


class _Sheet:
    def __init__(
        self, diagram: Diagram, plan: _Plan, roles: Mapping[str, str], selected: str | None, *, framed: bool
    ) -> None:
        self.height = self.focus = 0
        self._diagram, self._plan, self._roles, self._selected = diagram, plan, roles, selected
        self._framed = framed
        self._cells: dict[tuple[int, int], Span] = {}
        self._strokes: dict[tuple[int, int], dict[object, tuple[int, str]]] = defaultdict(dict)
        self._numbers: dict[int, str] = {}
        for row, channel in zip(plan.wiring.rows, plan.wiring.channels, strict=True):
            self._draw_row(row)
            self._draw_channel(channel, is_last=row is plan.wiring.rows[-1])

    def lines(self, width: int) -> list[Line]:
        cells = {place: _crossing(list(nets.values())) for place, nets in self._strokes.items()} | self._cells
        lines = []
        for y in range(self.height):
            row = (cells.get((y, x), (" ", "")) for x in range(width - self._plan.margin))
            spans = [("".join(it[0] for it in run), role) for role, run in groupby(row, lambda it: it[1])]
            lines.append([(self._numbers.get(y, "").ljust(self._plan.margin), "muted"), *spans])
        return lines

    def _draw_row(self, row: list[Node]) -> None:
        middle = self.height + self._framed
        for node in row:
            if node.box:
                self._draw_box(node, node.box, middle)
        self.height = middle + self._framed + 1

    def _draw_box(self, node: Node, id: str, y: int) -> None:
        role, inner, label = self._roles.get(id, ""), node.width - 2, self._plan.labels[id]
        text = label.center(inner - cell_len(label) + len(label))
        if id == self._selected:
            self.focus = y
        fill = (
            f"{role} bold reverse" if id == self._selected else f"{role} bold {'' if self._framed else 'bar'}"
        )
        left, right = "││" if self._framed else "[]"
        self._put(y, node.x, [(left, role), (text, fill), *[("", fill)] * (inner - 1), (right, role)])
        for edge, (first, last) in ((y - 1, "╭╮"), (y + 1, "╰╯")) if self._framed else ():
            self._put(edge, node.x, [(char, role) for char in first + "─" * inner + last])
        if self._plan.margin:
            level = self._diagram.boxes[id].level
            self._numbers[y] = "-" if level is None else f"L{level}"

    def _put(self, y: int, x: int, spans: Line) -> None:
        self._cells.update(((y, column), span) for column, span in enumerate(spans, x))

    def _draw_channel(self, channel: list[Segment], *, is_last: bool) -> None:
        top, tracks = self.height, _tracks(channel)
        first = top + any(it.points_up and it.upper.box and it.net in tracks for it in channel)
        bottom = first + max(tracks.values(), default=-1) + 1
        for it in channel:
            self._draw_wire(it, top, first + tracks.get(it.net, 0), bottom)
        self.height = top if is_last else bottom + 1

    def _draw_wire(self, wire: Segment, top: int, track: int, bottom: int) -> None:
        role = max((self._role(pair) for pair in wire.pairs), key=_ROLES.index)
        above = 1 if wire.upper.box else 2 + 2 * self._framed
        step = 1 if wire.end > wire.start else -1
        path = [(y, wire.start) for y in range(top - above, track)]
        path += [(track, x) for x in range(wire.start, wire.end, step)]
        path += [(y, wire.end) for y in range(track, bottom + 2)]
        for before, here, after in zip(path, path[1:], path[2:], strict=False):
            directions, earlier = self._strokes[here].get(wire.net, (0, role))
            directions |= _towards(here, before) | _towards(here, after)
            self._strokes[here][wire.net] = directions, max(role, earlier, key=_ROLES.index)
        self._draw_ends(wire, top, bottom, role)

    def _draw_ends(self, wire: Segment, top: int, bottom: int, role: str) -> None:
        if wire.points_up and wire.upper.box:
            self._cells[top, wire.start] = ("▲", role)
        if not wire.points_up and wire.lower.box:
            self._cells[bottom, wire.end] = ("▼", role)
        if not wire.points_up and wire.upper.box and self._framed:
            self._cells[top - 1, wire.start] = ("┬", self._cells[top - 1, wire.start][1])

    def _role(self, pair: Pair) -> str:
        return link_role(self._diagram, pair) or _ROLES[self._selected in pair]


def _tracks(channel: list[Segment]) -> dict[object, int]:
    """The row on which each net runs sideways. Nets that keep clear of each other share one."""
    columns: dict[object, set[int]] = defaultdict(set)
    for segment in channel:
        columns[segment.net] |= {segment.start, segment.end}
    reached: dict[int, int] = defaultdict(lambda: -1)
    tracks = {}
    for net, used in sorted(columns.items(), key=lambda it: min(it[1])):
        if len(used) > 1:
            tracks[net] = next(track for track in range(len(columns)) if reached[track] < min(used))
            reached[tracks[net]] = max(used)
    return tracks


def _towards(here: tuple[int, int], there: tuple[int, int]) -> int:
    return {(-1, 0): _UP, (1, 0): _DOWN, (0, -1): _LEFT, (0, 1): _RIGHT}[
        there[0] - here[0], there[1] - here[1]
    ]


def _crossing(strokes: list[tuple[int, str]]) -> Span:
    """The upright wire passes over the other."""
    directions, role = max(strokes, key=lambda stroke: stroke[0] & (_UP | _DOWN))
    return _STROKES[directions], role

"""Where the boxes of a layered diagram go, and the columns at which its wires leave and arrive."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

from analyzers.architecture.ordering import Pair

_GAP = 1


class Crowded(Exception):
    """The diagram does not fit."""


@dataclass(eq=False)
class Node:
    """A box, or the room for a wire to pass between boxes."""

    width: int = 3
    box: str | None = None
    x: int = 0
    passage: int = 0  # The column of the passing wire.

    @property
    def middle(self) -> int:
        return self.x + self.width // 2

    @property
    def ports(self) -> range:
        return range(self.x + bool(self.box), self.x + self.width - bool(self.box))


@dataclass(eq=False)
class Segment:
    """A wire between two rows. Those of one net branch from one column."""

    net: str | Pair  # The importer, for wires that point down. One that points up has a net to itself.
    upper: Node
    lower: Node
    pairs: set[Pair] = field(default_factory=set)
    start: int = 0
    end: int = 0

    @property
    def points_up(self) -> bool:
        return isinstance(self.net, tuple)


class Wiring:
    """`rows` are from the top; `channels[n]` is below `rows[n]`. Raises Crowded."""

    def __init__(self, rows: Sequence[Mapping[str, int]], pairs: Iterable[Pair], width: int) -> None:
        """Each row gives the widths of its boxes."""
        self.rows = [[Node(size, id) for id, size in row.items()] for row in rows]
        self._boxes = {it.box: (number, it) for number, row in enumerate(self.rows) for it in row}
        self._passages: dict[tuple[str | Pair, int], Node] = defaultdict(Node)
        self._segments: list[dict[tuple[str | Pair, Node], Segment]] = [{} for _ in rows]
        self._width = width
        for pair in sorted(pairs):
            self._lay(pair)
        for (_, number), node in self._passages.items():
            self.rows[number].append(node)
        self.channels = [list(segments.values()) for segments in self._segments]
        self._arrange()
        for channel in self.channels:
            _choose_ports(channel)

    def _lay(self, pair: Pair) -> None:
        (top, upper), (bottom, lower) = sorted((self._boxes[id] for id in pair), key=lambda it: it[0])
        net = pair[0] if upper.box == pair[0] else pair
        between = (self._passages[net, number] for number in range(top + 1, bottom))
        for number, ends in enumerate(pairwise([upper, *between, lower]), top):
            self._segments[number].setdefault((net, ends[1]), Segment(net, *ends)).pairs.add(pair)

    def _arrange(self) -> None:
        """Sweeps down, up and down again, drawing each node towards those that it is wired to."""
        above: dict[Node, list[Node]] = defaultdict(list)
        below: dict[Node, list[Node]] = defaultdict(list)
        for segment in (segment for channel in self.channels for segment in channel):
            above[segment.lower].append(segment.upper)
            below[segment.upper].append(segment.lower)
        for row in self.rows:
            self._place(row, dict.fromkeys(row, self._width / 2))
        for rows, wired in ((self.rows, above), (self.rows[::-1], below), (self.rows, above)):
            for row in rows:
                self._place(row, {node: fmean(it.middle for it in wired[node] or [node]) for node in row})

    def _place(self, row: list[Node], wanted: Mapping[Node, float]) -> None:
        """Nodes that would overlap form a run, which sits where its members want it on average."""
        row.sort(key=wanted.__getitem__)
        runs: list[list[float]] = []
        used = 0
        for node in row:
            node.x, used = used, used + node.width + _GAP
            runs.append([wanted[node] - node.middle])
            while len(runs) > 1 and fmean(runs[-2]) > fmean(runs[-1]):
                runs[-2:] = [runs[-2] + runs[-1]]
        spare = self._width - used + _GAP
        if spare < 0:
            raise Crowded
        for node, shift in zip(row, (fmean(run) for run in runs for _ in run), strict=True):
            node.x += min(max(round(shift), 0), spare)


def _choose_ports(channel: list[Segment]) -> None:
    """No two nets share a column, so where two lines meet it is a branch, and otherwise a crossing."""
    starts: dict[str | Pair, int] = {}
    for it in sorted(channel, key=lambda it: it.points_up):
        if it.net not in starts:
            towards = it.lower.middle if it.points_up else it.upper.middle
            starts[it.net] = _free(it.upper, towards, starts.values()) if it.upper.box else it.upper.passage
        it.start = starts[it.net]
    ends: list[int] = []
    for it in sorted(channel, key=lambda it: abs(it.start - it.lower.middle)):
        others = [column for net, column in starts.items() if net != it.net]
        towards = it.start if it.start in it.lower.ports else it.lower.middle
        it.end = it.lower.passage = _free(it.lower, towards, [*others, *ends], it.start)
        ends.append(it.end)


def _free(node: Node, towards: int, taken: Iterable[int], source: int = -1) -> int:
    """Straight below `source`, or else the nearest column, with a blank on each side if that can be had."""
    used = set(taken)
    columns = [column for column in node.ports if column not in used]
    if not columns:
        raise Crowded
    beside = {column + step for column in used for step in (-1, 1)}
    return min(columns, key=lambda x: (x != source, x in beside, abs(x - towards), abs(x - source)))

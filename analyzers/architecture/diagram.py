"""Modules gathered into boxes, with the imports between the boxes bundled and the boxes in layers."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from analyzers.architecture import ordering
from analyzers.architecture.model import Edge, Graph, Levels
from analyzers.architecture.ordering import Pair
from analyzers.architecture.ranks import Ranks


class Box(NamedTuple):
    id: str
    modules: tuple[str, ...]
    level: int | None
    fan_in: int  # How many other boxes depend on it.
    fan_out: int

    @property
    def instability(self) -> float | None:
        """0 if others only depend on it, 1 if it only depends on others."""
        return self.fan_out / (self.fan_in + self.fan_out) if self.fan_in or self.fan_out else None


class Link(NamedTuple):
    source: str
    target: str
    edges: tuple[Edge, ...]
    violations: int
    weight: int  # The edges that are not type-only. Only those make cycles and layers.


class Diagram:
    def __init__(self, graph: Graph, ranks: Ranks, box_of: Mapping[str, str]) -> None:
        """`box_of` gives the box of each module to show."""
        self._graph = graph
        self._ranks = ranks
        self._box_of = box_of
        inner = (edge for edge in self._edges if edge.source in box_of and edge.target in box_of)
        self.links = self._bundled(inner, box_of)
        self.boxes = self._boxes()
        self.name = common_prefix(self.boxes)

    @cached_property
    def cycles(self) -> list[tuple[str, ...]]:
        return ordering.cycles(self._weights)

    @cached_property
    def cuts(self) -> set[Pair]:
        """The links that would break the cycles. Between levels, those are the ones that point outwards."""
        outwards = {
            (source, target)
            for source, target in ordering.in_cycles(self._weights)
            if _depth(self.boxes[source]) < _depth(self.boxes[target])
        }
        return ordering.cuts(self._within_levels) | outwards

    @cached_property
    def layers(self) -> list[tuple[str, ...]]:
        """Innermost first. A level may take several, and boxes with no level come last."""
        levels: dict[int | None, list[str]] = defaultdict(list)
        for box in sorted(self.boxes.values(), key=_depth):
            levels[box.level].append(box.id)
        kept = self._within_levels.keys() - self.cuts
        return [
            layer
            for level, ids in levels.items()
            for layer in ordering.layers(ids, (pair for pair in kept if self.boxes[pair[0]].level == level))
        ]

    @cached_property
    def crossing(self) -> dict[Pair, Link]:
        """The links between its boxes and the modules that it does not show."""
        box_of = self._box_of
        edges = [edge for edge in self._edges if (edge.source in box_of) != (edge.target in box_of)]
        outside = {end: end for edge in edges for end in edge[:2]}
        return self._bundled(edges, {**outside, **box_of})

    def as_levels(self) -> Levels:
        """Without an idle box for the component itself, whose name would claim all that is added later."""
        idle = {id for id, box in self.boxes.items() if id == self.name and box.instability is None}
        return tuple(filter(None, (tuple(id for id in layer if id not in idle) for layer in self.layers)))

    def inside(self, box: Box) -> Diagram:
        return Diagram(self._graph, self._ranks, by_component(box.modules))

    @cached_property
    def _edges(self) -> list[Edge]:
        box_of = self._box_of.get
        return [edge for edge in self._graph.edges if box_of(edge.source) != box_of(edge.target)]

    @cached_property
    def _weights(self) -> dict[Pair, int]:
        return {pair: link.weight for pair, link in self.links.items() if link.weight}

    @cached_property
    def _within_levels(self) -> dict[Pair, int]:
        return {
            (source, target): weight
            for (source, target), weight in self._weights.items()
            if self.boxes[source].level == self.boxes[target].level
        }

    def _bundled(self, edges: Iterable[Edge], box_of: Mapping[str, str]) -> dict[Pair, Link]:
        bundles: dict[Pair, list[Edge]] = defaultdict(list)
        for edge in edges:
            bundles[box_of[edge.source], box_of[edge.target]].append(edge)
        is_violation = self._ranks.is_violation
        return {
            pair: Link(*pair, tuple(held), sum(map(is_violation, held)), sum(not it.type_only for it in held))
            for pair, held in sorted(bundles.items())
        }

    def _boxes(self) -> dict[str, Box]:
        members: dict[str, list[str]] = defaultdict(list)
        for module, box in self._box_of.items():
            members[box].append(module)
        fan_out, fan_in = (Counter(pair[end] for pair in self.links) for end in (0, 1))
        return {
            id: Box(id, tuple(modules), self._ranks.of(modules[0]), fan_in[id], fan_out[id])
            for id, modules in sorted(members.items())
        }


def _depth(box: Box) -> float:
    return math.inf if box.level is None else box.level


def common_prefix(ids: Iterable[str]) -> str:
    columns = map(set, zip(*(id.split(".") for id in ids), strict=False))
    return ".".join(names.pop() for names in takewhile(lambda names: len(names) == 1, columns))


def by_component(modules: Collection[str], depth: int = 1) -> dict[str, str]:
    """Each module's id, cut `depth` names after the start that they all share."""
    shared = common_prefix(modules)
    length = depth + (shared.count(".") + 1 if shared else 0)
    return {id: ".".join(id.split(".")[:length]) for id in modules}

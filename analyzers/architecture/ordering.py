"""Cycles, the links that would break them, and layers. A link goes from the importer to the imported."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from graphlib import TopologicalSorter
from itertools import accumulate
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rustworkx import PyDiGraph

Pair = tuple[str, str]
_PASSES = 6


def cycles(links: Iterable[Pair]) -> list[tuple[str, ...]]:
    """Groups in which each depends on every other, largest first."""
    from rustworkx import strongly_connected_components

    graph, _ = _graph(links)
    groups = (group for group in strongly_connected_components(graph) if len(group) > 1)
    return sorted(
        (tuple(sorted(graph[at] for at in group)) for group in groups), key=lambda it: (-len(it), it)
    )


def in_cycles(links: Collection[Pair]) -> list[Pair]:
    """The links that are part of a cycle."""
    cycle_of = {name: cycle for cycle in cycles(links) for name in cycle}
    return [pair for pair in links if pair[0] in cycle_of and cycle_of[pair[0]] is cycle_of.get(pair[1])]


def cuts(weights: Mapping[Pair, int]) -> set[Pair]:
    """Light links without which no cycle is left. None can be spared, though a lighter set may exist."""
    from rustworkx import DAGWouldCycle

    tangled = {pair: weights[pair] for pair in in_cycles(weights)}
    place = _places(tangled)
    backwards = {pair for pair in tangled if place[pair[0]] < place[pair[1]]}
    graph, index = _graph(tangled.keys() - backwards, place)
    graph.check_cycle = True
    for source, target in sorted(backwards, key=lambda pair: (-tangled[pair], pair)):
        with suppress(DAGWouldCycle):
            graph.add_edge(index[source], index[target], None)
            backwards.remove((source, target))
    return backwards


def layers(names: Iterable[str], links: Iterable[Pair]) -> list[tuple[str, ...]]:
    """Innermost first: each name is just outside all that it depends on. The links must hold no cycle."""
    sorter = TopologicalSorter[str](dict.fromkeys(names, ()))
    for source, target in links:
        sorter.add(source, target)
    sorter.prepare()
    found = []
    while ready := sorter.get_ready():
        found.append(tuple(sorted(ready)))
        sorter.done(*ready)
    return found


def essential(links: Iterable[Pair]) -> set[Pair]:
    """Without the links that a longer way implies. They must hold no cycle."""
    from rustworkx import transitive_reduction

    reduced, _ = transitive_reduction(_graph(links)[0])
    return {(reduced[source], reduced[target]) for source, target in reduced.edge_list()}


def _graph(links: Iterable[Pair], names: Iterable[str] = ()) -> "tuple[PyDiGraph[str, None], dict[str, int]]":
    from rustworkx import PyDiGraph

    pairs = list(links)
    graph: PyDiGraph[str, None] = PyDiGraph()
    index = {
        name: graph.add_node(name) for name in sorted({*names, *(end for pair in pairs for end in pair)})
    }
    graph.add_edges_from_no_data([(index[source], index[target]) for source, target in pairs])
    return graph, index


def _places(weights: Mapping[Pair, int]) -> dict[str, float]:
    """Innermost first, with little weight pointing outwards. Each name in turn takes its best place."""
    pulls: dict[str, Counter[str]] = defaultdict(Counter)  # What a name gains by being outside another.
    for (source, target), weight in weights.items():
        pulls[source][target] += weight
        pulls[target][source] -= weight
    order = sorted(pulls, key=lambda name: (pulls[name].total(), name))
    for _ in range(_PASSES):
        place = {name: float(at) for at, name in enumerate(order)}
        for name in order:
            place[name] = _best_place(
                place[name], sorted((place[it], pull) for it, pull in pulls[name].items())
            )
        before, order = order, sorted(order, key=place.__getitem__)
        if order == before:
            break
    return {name: float(at) for at, name in enumerate(order)}


def _best_place(now: float, neighbours: list[tuple[float, int]]) -> float:
    gains = list(accumulate((pull for _, pull in neighbours), initial=0))
    if max(gains) == gains[sum(place < now for place, _ in neighbours)]:
        return now
    edges = [neighbours[0][0] - 1, *(place for place, _ in neighbours), neighbours[-1][0] + 1]
    best = gains.index(max(gains))
    return (edges[best] + edges[best + 1]) / 2

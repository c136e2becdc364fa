"""A graph, held to a policy."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from analyzers.architecture import ordering
from analyzers.architecture.diagram import Diagram, by_component
from analyzers.architecture.model import Edge, Graph, Policy
from analyzers.architecture.ranks import Ranks
from analyzers.errors import Problem
from analyzers.wording import some_of

_NAMES_LISTED = 12


class Architecture:
    """Never changed. Each answer is worked out when it is first asked for."""

    def __init__(
        self,
        graph: Graph,
        policy: Policy,
        proposals: Sequence[Policy] = (),
        earlier: Architecture | None = None,
    ) -> None:
        """What still holds of `earlier` is taken over."""
        self.graph = graph
        self.policy = policy
        self.proposals = proposals
        is_same = earlier and earlier.graph.modules is graph.modules and earlier.policy == policy
        self.ranks: Ranks = earlier.ranks if earlier and is_same else Ranks(graph.modules, policy)

    @cached_property
    def violations(self) -> list[Edge]:
        return list(filter(self.ranks.is_violation, self.graph.edges)) if self.policy.levels else []

    @cached_property
    def cycles(self) -> list[tuple[str, ...]]:
        """Of modules. A type-only import closes none."""
        return ordering.cycles({edge[:2] for edge in self.graph.edges if not edge.type_only})

    @cached_property
    def overview(self) -> Diagram:
        """Of the parts that the levels name, or else of the top components."""
        boxes = self.ranks.parts if self.policy.levels else by_component(self.graph.modules)
        return Diagram(self.graph, self.ranks, boxes)

    @cached_property
    def unranked(self) -> list[str]:
        """Modules that escape the levels. One that neither imports nor is imported has nothing to escape."""
        free = self.ranks.parts.keys() - self.ranks.claims.keys() if self.policy.levels else set()
        return sorted(free and free.intersection(end for edge in self.graph.edges for end in edge[:2]))

    @property
    def problems(self) -> Iterator[Problem]:
        """The blocking ones may hide violations."""
        yield from self.graph.problems
        for name in self.ranks.unmatched:
            message = f"The levels of {self.policy.origin} name {name!r}, which matches no module."
            yield Problem("architecture", message + self._suggestion(name))
        if parts := sorted({self.ranks.parts[id] for id in self.unranked}):
            message = f"On no level, and so not checked: {some_of(parts, _NAMES_LISTED)}."
            yield Problem("architecture", message, blocking=False)

    def _suggestion(self, name: str) -> str:
        import difflib

        free = {part for id, part in self.ranks.parts.items() if id not in self.ranks.claims}
        close = difflib.get_close_matches(name, sorted(free), n=1)
        return f" Did you mean {close[0]!r}?" if close else ""

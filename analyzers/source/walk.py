"""The one pass over a syntax tree that finds scopes, decisions and fingerprints, for every language."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from analyzers.languages.model import Role, Scope
from analyzers.source.fingerprints import HASH_BITS, HASH_MASK, Leaf
from analyzers.source.limits import NESTING_LIMIT, TooDeep
from analyzers.source.shapes import Step

if TYPE_CHECKING:
    from tree_sitter import Node

    from analyzers.source.grammar import Grammar

SCORED = (Role.FUNCTION, Role.CALLBACK, Role.WRAPPER)


class Region:
    """A scope and what the walk saw inside it."""

    __slots__ = ("decisions", "end", "node", "outer", "scope", "start")

    def __init__(
        self, node: Node, scope: Scope, outer: Region | None, start: int, decisions: list[Node]
    ) -> None:
        self.node = node
        self.scope = scope
        self.outer = outer
        self.start = self.end = start  # Its stretch of `Walk.prints`.
        self.decisions = decisions


class Walk:
    """Keeps its own stack, since real files nest deeper than Python may recurse."""

    def __init__(self, grammar: Grammar) -> None:
        self.structure = grammar.language.structure
        self.prints: list[int] = []  # One fingerprint per node of the normalised tree, children first.
        self.regions: list[Region] = []
        self.comments: list[Node] = []
        self.strings: list[Node] = []
        self.inert: list[Node] = []
        self.decisions: list[Node] = []  # Of the innermost unit.
        self.in_function = False
        self._grammar = grammar
        self._region: Region | None = None
        self._todo: list[Any] = []  # Nodes and steps, last first. None ends a branch.
        self._values: list[int] = []  # The finished children of all open branches.
        self._branches: list[tuple[int, int]] = []  # Where each open one starts in values and in prints.

    def run(self, root: Node) -> Walk:
        # Runs once per node, so `emit` and `open` are written out here.
        leaves, tags, shapers = self._grammar.leaves, self._grammar.tags, self._grammar.shapers
        todo, values, prints, branches = self._todo, self._values, self.prints, self._branches
        todo.append(root)
        while todo:
            node = todo.pop()
            if node is None:
                if len(branches) > NESTING_LIMIT:
                    raise TooDeep
                first, start = branches.pop()
                value = (len(prints) - start + 1) << HASH_BITS | hash(tuple(values[first:])) & HASH_MASK
                values[first:] = (value,)
                prints.append(value)
            elif leaf := leaves[kind := node.kind_id]:
                prints += leaf
                values.append(leaf[-1])
            elif tag := tags[kind]:
                branches.append((len(values), len(prints)))
                values.append(tag)
                prints.append(tag)
                todo.append(None)
                todo += node.children[::-1]
            elif shaper := shapers[kind]:
                shaper(self, node)
        return self

    def emit(self, leaf: Leaf) -> None:
        self.prints += leaf
        self._values.append(leaf[-1])

    def open(self, tag: int | None, children: Sequence[Node | Step]) -> None:
        """Start a branch, which ends once its children are visited."""
        self._branches.append((len(self._values), len(self.prints)))
        if tag:
            self._values.append(tag)
            self.prints.append(tag)
        self._todo.append(None)
        self._todo += children[::-1]

    def visit(self, nodes: Sequence[Node | Step]) -> None:
        """Visit these next, as children of the open branch."""
        self._todo += nodes[::-1]

    def enter(self, node: Node, scope: Scope | None) -> None:
        if scope:
            decisions = [] if scope.role in SCORED else self.decisions
            self.regions.append(Region(node, scope, self._region, len(self.prints), decisions))
            self._move_to(self.regions[-1])
            self._todo.append(Step(Walk._leave, node))

    def _leave(self, node: Node) -> None:
        assert self._region
        self._region.end = len(self.prints)
        self._move_to(self._region.outer)

    def _move_to(self, region: Region | None) -> None:
        self._region = region
        self.decisions = region.decisions if region else []
        self.in_function = region is not None and region.scope.role in (Role.FUNCTION, Role.CALLBACK)

"""The one pass over a syntax tree that finds scopes, decisions, imports and fingerprints, for every language.

The normalised tree is never built. A branch is the list of its parts' fingerprints while the cursor is
inside it, and becomes one fingerprint among its parent's parts when the cursor leaves.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from analyzers.languages.model import Finisher, Parts, Role, Scope, ScopeRule
from analyzers.source.fingerprints import HASH_BITS, HASH_MASK, kept

if TYPE_CHECKING:
    from tree_sitter import Node

    from analyzers.source.grammar import Grammar

Span = tuple[int, int]


class Region:
    """A scope, and where to find what the walk saw inside it."""

    __slots__ = (
        "_index",
        "_siblings",
        "end_byte",
        "first_print",
        "is_function",
        "node",
        "outer",
        "scope",
        "start_byte",
    )

    def __init__(
        self, node: Node, scope: Scope, outer: Region | None, siblings: Parts, first_print: int
    ) -> None:
        self.node = node
        self.scope = scope
        self.outer = outer
        self.start_byte, self.end_byte = node.byte_range
        self.is_function = scope.role is Role.FUNCTION or scope.role is Role.CALLBACK
        self.first_print = first_print
        self._siblings, self._index = siblings, len(siblings)

    @property
    def fingerprint(self) -> int:
        return self._siblings[self._index]


class Walk:
    """Keeps its own stack, since real files nest deeper than Python may recurse."""

    def __init__(self, grammar: Grammar, root: Node, utf8: bytes) -> None:
        self.grammar = grammar
        self.utf8 = utf8
        self.prints: list[int] = []  # One for each node of the normalised tree; a subtree's are adjacent.
        self.regions: list[Region] = []
        self.decisions: list[Node] = []
        self.comments: list[Node] = []
        self.strings: list[Span] = []
        self.inert: list[Node] = []
        self.hidden: list[Node] = []
        self.imports: list[Node] = []
        self.indented: list[Span] = []
        self.called: dict[int, int] = {}  # Names ahead that stay in the tree, by node id.
        self._region: Region | None = None
        self._cursor = root.walk()
        self._branches: list[tuple[Parts, int, Finisher | None]] = [([], 0, _stop)]
        with suppress(_Stop):
            self._shape() if grammar.shapes else self._skim()

    def _skim(self) -> None:
        """All but the fingerprints, in half the time."""
        shapers, cursor = self.grammar.shapers, self._cursor
        down, onward, up = cursor.goto_first_child, cursor.goto_next_sibling, cursor.goto_parent
        unused: Parts = []
        while True:
            node: Node = cursor.node  # type: ignore[assignment]
            shaper = shapers[node.kind_id]
            if (shaper is None or shaper(self, node, unused) is not None) and down():
                continue
            while not onward():
                if not up():
                    return

    def _shape(self) -> None:
        # The body runs once per node, so `open` and `close` are written out here.
        atoms, tags, shapers = self.grammar.atoms, self.grammar.tags, self.grammar.shapers
        cursor, branches, prints, called = self._cursor, self._branches, self.prints, self.called
        down, onward, up = cursor.goto_first_child, cursor.goto_next_sibling, cursor.goto_parent
        parts: Parts = []
        while True:
            node: Node = cursor.node  # type: ignore[assignment]
            if atom := atoms[kind := node.kind_id]:
                parts.append(called.pop(node.id, atom))
            elif tag := tags[kind]:
                if down():
                    branches.append((parts, len(prints), None))
                    parts = [tag]
                    continue
                self.close([tag], parts, len(prints))
            elif (shaper := shapers[kind]) and (opened := shaper(self, node, parts)) is not None:
                parts = opened
                continue
            while not onward():
                up()
                inner = parts
                parts, start, finish = branches.pop()
                if finish:
                    finish(self, inner, parts, start)
                else:
                    prints += inner
                    parts.append((len(prints) - start + 1) << HASH_BITS | hash(tuple(inner)) & HASH_MASK)

    def open(self, parts: Parts, outer: Parts, finish: Finisher | None = None) -> Parts | None:
        """Go into the node at hand, as a branch that begins with `parts`. A shaper returns the result."""
        if self._cursor.goto_first_child():
            self._branches.append((outer, len(self.prints), finish))
            return parts
        (finish or Walk.close)(self, parts, outer, len(self.prints))
        return None

    def close(self, parts: Parts, outer: Parts, start: int) -> None:
        self.prints += parts
        outer.append((len(self.prints) - start + 1) << HASH_BITS | hash(tuple(parts)) & HASH_MASK)

    def keep(self, spelling: bytes) -> int:
        """The fingerprint of a name or operator that stays in the tree, for the caller to place."""
        atoms, fingerprint = kept(spelling)
        self.prints += atoms
        return fingerprint

    def enter(self, node: Node, rule: ScopeRule, siblings: Parts) -> None:
        outer = self._region_at(node)
        if scope := rule(node, outer is not None and outer.is_function):
            self._region = Region(node, scope, outer, siblings, len(self.prints))
            self.regions.append(self._region)

    def is_outside_functions(self, node: Node) -> bool:
        region = self._region_at(node)
        while region and region.scope.role is Role.CONTAINER:
            region = region.outer
        return region is None

    def _region_at(self, node: Node) -> Region | None:
        """Regions are left only when someone asks, which spares the walk a check at every node."""
        start = node.start_byte
        while self._region and self._region.end_byte <= start:
            self._region = self._region.outer
        return self._region


class _Stop(Exception):
    """The cursor has left the root."""


def _stop(walk: Walk, parts: Parts, outer: Parts, start: int) -> None:
    raise _Stop

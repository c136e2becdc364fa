"""How the nodes that need more than a table look-up enter the normalised tree."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from analyzers.languages.model import Parts, Shaper
from analyzers.source.fingerprints import LITERAL, kept, tag

if TYPE_CHECKING:
    from tree_sitter import Node

    from analyzers.source.walk import Walk


def branch(kind: str) -> Shaper:
    first = tag(kind)
    return lambda walk, node, outer: walk.open([first], outer)


def operator(token: str, parents: Iterable[str] = ()) -> Shaper:
    """With `parents`, the token is an operator in those kinds of node and punctuation elsewhere."""
    atoms, fingerprint = kept(token.encode())
    tags = frozenset(map(tag, parents))

    def shaper(walk: Walk, node: Node, outer: Parts) -> None:
        if not tags or not tags.isdisjoint(outer[:1]):
            walk.prints += atoms
            outer.append(fingerprint)

    return shaper


def nothing(walk: Walk, node: Node, outer: Parts) -> None:
    return None


def comment(walk: Walk, node: Node, outer: Parts) -> None:
    walk.comments.append(node)


def string(walk: Walk, node: Node, outer: Parts) -> Parts | None:
    if _note_string(walk, node):
        return walk.open([tag(node.type)], outer)
    outer.append(LITERAL)
    return None


def _note_string(walk: Walk, node: Node) -> bool:
    """True if there is code inside it."""
    start, end = span = node.byte_range
    walk.strings.append(span)
    interpolations = walk.grammar.language.structure.interpolations
    return b"{" in walk.utf8[start:end] and any(each.type in interpolations for each in node.children)


def skim(walk: Walk, node: Node, outer: Parts) -> Parts:
    return outer


def skim_string(walk: Walk, node: Node, outer: Parts) -> Parts | None:
    return outer if _note_string(walk, node) else None


def transparent(walk: Walk, node: Node, outer: Parts) -> Parts | None:
    """The node's children take its place."""
    return walk.open([], outer, _hand_up)


def _hand_up(walk: Walk, parts: Parts, outer: Parts, start: int) -> None:
    outer += parts


def call(kind: str, field: int) -> Shaper:
    first = tag(kind)

    def shaper(walk: Walk, node: Node, outer: Parts) -> Parts | None:
        opened = walk.open([first], outer)
        if called := node.child_by_field_id(field):
            keep_callee(walk, called)
        return opened

    return shaper


def reference(walk: Walk, node: Node, outer: Parts) -> Parts | None:
    """A function that is named to be called later."""
    opened = walk.open([tag(node.type)], outer)
    keep_callee(walk, node.child(node.child_count - 1))
    return opened


def keep_callee(walk: Walk, called: Node) -> None:
    """What is called keeps its name: the last of `a.b.c`, and each of `a::b::c`."""
    grammar = walk.grammar
    todo = [called]
    for node in todo:
        kind = node.kind_id
        if kind in grammar.members:
            node = node.child(node.child_count - 1)
            kind = node.kind_id
        if kind in grammar.names:
            walk.called[node.id] = walk.keep(walk.utf8[node.start_byte : node.end_byte])
        elif kind in grammar.paths:
            todo += node.named_children

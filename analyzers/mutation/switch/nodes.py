"""Ways through a syntax tree that every language's spelling takes."""

from __future__ import annotations

from collections.abc import Iterator

from tree_sitter import Node

from analyzers.mutation.model import Mutant


def site_of(root: Node, mutant: Mutant) -> Node | None:
    return root.named_descendant_for_byte_range(mutant.start_byte, mutant.end_byte)


def upwards(node: Node | None) -> Iterator[Node]:
    """The node, then all that are around it."""
    while node:
        yield node
        node = node.parent


def downwards(root: Node) -> Iterator[Node]:
    """The node, then all the named ones within it."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += node.named_children

"""How the nodes that need more than a table look-up enter the normalised tree."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from analyzers.languages.model import Shaper
from analyzers.source.fingerprints import LITERAL, kept, tag

if TYPE_CHECKING:
    from tree_sitter import Node

    from analyzers.source.walk import Walk

STEP = 0xFFFD  # A kind id that no grammar uses.


class Step:
    """Stands in for a node among the children to visit, to have it shaped in another way."""

    __slots__ = ("kind_id", "node", "shaper")

    def __init__(self, shaper: Shaper, node: Node) -> None:
        self.kind_id = STEP
        self.shaper = shaper
        self.node = node


def take_step(walk: Walk, step: Any) -> None:
    step.shaper(walk, step.node)


def keep(walk: Walk, node: Node) -> None:
    walk.emit(kept(node.text or b""))


def branch(walk: Walk, node: Node) -> None:
    walk.open(tag(node.type), node.children)


def named_branch(walk: Walk, node: Node) -> None:
    walk.open(tag(node.type), node.named_children)


def with_tokens(*tokens: str) -> Shaper:
    """For tokens that are operators in this kind of node and punctuation elsewhere."""

    def shaper(walk: Walk, node: Node) -> None:
        walk.open(
            tag(node.type), [Step(keep, each) if each.type in tokens else each for each in node.children]
        )

    return shaper


def comment(walk: Walk, node: Node) -> None:
    walk.comments.append(node)


def string(walk: Walk, node: Node) -> None:
    walk.strings.append(node)
    interpolations = walk.structure.interpolations
    if node.named_child_count and any(child.type in interpolations for child in node.named_children):
        branch(walk, node)
    else:
        walk.emit((LITERAL,))


def parenthesized(walk: Walk, node: Node) -> None:
    walk.visit(node.named_children)


def call(walk: Walk, node: Node) -> None:
    children: list[Any] = node.children.copy()
    if called := node.child_by_field_name(walk.structure.calls[node.type]):
        children[children.index(called)] = Step(callee, called)
    walk.open(tag(node.type), children)


def last_kept(walk: Walk, node: Node) -> None:
    """For `a.b` as a callee and the like, where the last name says what is done."""
    *owners, last = node.named_children
    walk.open(tag(node.type), [*owners, Step(callee, last)])


def callee(walk: Walk, node: Node) -> None:
    """What is called keeps its name: the last of `a.b.c`, and each of `a::b::c`."""
    structure, kind = walk.structure, node.type
    if kind in structure.names:
        keep(walk, node)
    elif kind in structure.members:
        last_kept(walk, node)
    elif kind in structure.paths:
        walk.open(tag(kind), [Step(callee, child) for child in node.named_children])
    elif kind == "parenthesized_expression":
        walk.visit([Step(callee, child) for child in node.named_children])
    else:
        walk.visit([node])

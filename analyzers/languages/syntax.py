"""Small questions about syntax nodes that every language asks."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import TYPE_CHECKING

from analyzers.languages.linking import Manifest
from analyzers.languages.model import Predicate, Role, Scope, ScopeRule

if TYPE_CHECKING:
    from tree_sitter import Node

ANONYMOUS = "(anonymous)"


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field_text(node: Node, field: str) -> str:
    return text(node.child_by_field_name(field))


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def kind(node: Node | None) -> str:
    return node.type if node else ""


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if not child.is_extra or child.is_error] if node else []


def child_of_kind(node: Node, *wanted: str) -> Node | None:
    return next((child for child in node.children if child.type in wanted), None)


def unwrapped(node: Node) -> Node:
    """The expression inside any number of parentheses."""
    while node.type == "parenthesized_expression" and len(inner := parts(node)) == 1:
        node = inner[0]
    return node


def enclosing(node: Node, wanted: Container[str]) -> Node | None:
    parent = node.parent
    while parent and parent.type not in wanted:
        parent = parent.parent
    return parent


def statements(body: Node | None) -> list[Node]:
    """The contents of a block, or the lone expression that stands in for one."""
    if body and body.type.endswith(("block", "_body")):
        return parts(body)
    return [body] if body else []


def bound_name(node: Node, binders: Mapping[str, str]) -> str:
    """The name for a function that has none: that of the nearest variable, field or key around it."""
    binder = enclosing(node, binders)
    return " ".join(field_text(binder, binders[binder.type]).split()) if binder else ANONYMOUS


def container(node: Node, in_function: bool) -> Scope:
    return Scope(Role.CONTAINER, field_text(node, "name") or ANONYMOUS)


def closure(binders: Mapping[str, str]) -> ScopeRule:
    """A function without a name is a unit where there is no function around it to charge."""

    def rule(node: Node, in_function: bool) -> Scope | None:
        if in_function:
            return None
        body = statements(node.child_by_field_name("body"))
        return Scope(Role.FUNCTION, bound_name(node, binders), body, private=True)

    return rule


def always(node: Node) -> bool:
    return True


def of_kind(names: str) -> Predicate:
    wanted = frozenset(names.split())
    return lambda node: node.type in wanted


def module_path(path: str, declared: str = "", manifest: Manifest | None = None) -> str:
    """`pkgs/web/src/cart/total.ts` gives `cart.total`."""
    below_src = f"/{path}".partition("/src/")[2]
    return (below_src or path).rpartition(".")[0].replace("/", ".")

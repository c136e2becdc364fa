"""Reading Clojure's lists and symbols."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzers.languages.model import kinds
from analyzers.languages.syntax import text

if TYPE_CHECKING:
    from tree_sitter import Node

CONDITIONALS = kinds("read_cond_lit splicing_read_cond_lit")


def forms_in(node: Node | None) -> list[Node]:
    return [form for form in node.children_by_field_name("value") if form.is_named] if node else []


def symbol(node: Node | None) -> str:
    """Its spelling without metadata; empty for anything but a symbol."""
    if node is None or node.type != "sym_lit":
        return ""
    return "".join(text(part) for part in node.children if part.type in ("sym_ns", "/", "sym_name"))


def head_of(node: Node | None) -> str:
    is_list = node is not None and node.type in ("list_lit", "anon_fn_lit")
    return symbol(node.child_by_field_name("value")).removeprefix("clojure.core/") if node and is_list else ""

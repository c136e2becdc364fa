"""How a switch is written in Rust: `if at(7) { a - b } else { a + b }`, with the copy on one line.

narrow   a statement, a condition, or the value of a `let`, a block, a match arm or a closure
wide     the body of the function

A narrow host ends where its temporaries do, and holds whole any place, borrow or constant that the site is
part of. But its two arms must have one type, and what follows sees both. A wide copy shares only the
parameters with the original, so the compiler treats it as it would the mutant alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from analyzers.languages import LANGUAGES
from analyzers.languages.model import kinds
from analyzers.languages.syntax import child_of_kind, field_text, kind, parts, text
from analyzers.mutation.model import Mutant
from analyzers.mutation.switch.instrument import Copy, Insert, Plan, Switch, landmark, number_of
from analyzers.mutation.switch.nodes import site_of, upwards
from analyzers.source.grammar import grammar_for
from analyzers.toolchains.rust.switch.one_line import on_one_line

PROBE = "ubtui_probe"
_LOOPS = kinds("for_expression while_expression loop_expression")
_CONSTANT = kinds("const_item static_item const_block array_type type_arguments enum_variant")
_HOSTS = {
    **dict.fromkeys(("if_expression", "while_expression", "match_pattern"), "condition"),
    **dict.fromkeys(("let_declaration", "for_expression", "match_arm"), "value"),
    "closure_expression": "body",
}
_NO_HOSTS = kinds("let_condition let_chain let_declaration block")
# Any other macro may declare something, or never return.
_PLAIN_MACRO = re.compile(r"(debug_)?assert(_eq|_ne)?|e?print(ln)?|write(ln)?")
_VARIABLE = re.compile(r"\b(?!(true|false|as|[iuf]\d+|[iu]size)\b)[a-z_]\w*\b(?!::)")
_NESTED_COMMENT = re.compile(rb"/\*(?:(?!\*/).)*/\*", re.DOTALL)
_OWN_PLACE = re.compile(rb"\b(line|column)!|Location::caller")


def plan(path: str, content: bytes, mutants: Sequence[Mutant]) -> Plan:
    root = grammar_for(path, LANGUAGES["rust"], shapes=False).parse(content)
    fittings = [Insert(block.children[0].end_byte, _on_entering(path, block)) for block in _blocks(root)]
    return Plan([_switch(root, mutant) for mutant in mutants], sorted(fittings))


def _call(function: str, number: int | str = "") -> bytes:
    return f"{PROBE}::{function}({number})".encode()


def _on_entering(path: str, block: Node) -> bytes:
    call = _call("step") if kind(block.parent) in _LOOPS else _call("mark", landmark(path, block.start_byte))
    return call + b";"


def _blocks(root: Node) -> Iterator[Node]:
    """Bodies of functions, loops and branches. A bare block may be there for its lints."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if _is_constant(node) or node.is_error:
            continue
        waiting += node.named_children
        is_body = kind(node.parent) in ("function_item", "if_expression", "else_clause", *_LOOPS)
        if node.type == "block" and is_body and _is_open(node):
            yield node


def _is_open(block: Node) -> bool:
    """Whether statements can be put first in it."""
    return not (block.has_error or child_of_kind(block, "inner_attribute_item") or "!" in _inner_docs(block))


def _inner_docs(block: Node) -> str:
    return "".join(field_text(child, "inner") for child in block.children if child.is_extra)


def _is_constant(node: Node) -> bool:
    """Whether the compiler evaluates it, so that it cannot call the probe."""
    if node.type == "function_item":
        return "const" in text(child_of_kind(node, "function_modifiers")).split()
    return node.type in _CONSTANT or bool(node.parent and node.parent.child_by_field_name("length") == node)


def _switch(root: Node, mutant: Mutant) -> Switch:
    path = _path_in_body(site_of(root, mutant))
    if not path:
        return Switch(mutant)
    number, body = number_of(mutant), path[-1]
    statement = next((node for node in path if kind(node.parent) == "block"), body)
    marker = Insert(_with_attributes(statement).start_byte, _call("mark", number) + b";")
    # Two copies of a closure or an async block are two types, and `impl Trait` stands for one.
    is_opaque = body.parent and re.search(r"\bimpl\b", field_text(body.parent, "return_type"))
    wide = Switch(mutant, None if is_opaque else _arm(parts(body), _call("is", number)), b" }", marker)
    host = next(filter(_is_host, path), None)
    if host is None or mutant.operator == "return" or _reaches_beyond(host):
        return wide
    arm = _arm([host], _call("at", number))
    return Switch(mutant, arm, b" }", wider=wide) if arm else wide


def _path_in_body(site: Node | None) -> list[Node]:
    """From the site, or the constant that it is in, up to the body of a function. Empty if there is none."""
    path: list[Node] = []
    while site:
        if _is_constant(site):
            path = []
        elif site.type == "function_item":
            is_inside = path and path[-1] == site.child_by_field_name("body")
            return path if is_inside and _is_open(path[-1]) and not _is_within_constant(site) else []
        path.append(site)
        site = site.parent
    return []


def _is_within_constant(node: Node) -> bool:
    return any(map(_is_constant, upwards(node)))


def _with_attributes(statement: Node) -> Node:
    first, above = statement, statement.prev_named_sibling
    while above and (above.is_extra or above.type == "attribute_item"):
        first, above = above, above.prev_named_sibling
    return first


def _is_host(node: Node) -> bool:
    parent = node.parent
    if parent is None or node.type in _NO_HOSTS:
        return False
    return parent.type == "block" or parent.child_by_field_name(_HOSTS.get(parent.type, "")) == node


def _reaches_beyond(host: Node) -> bool:
    """Whether a narrow copy would hide something from the code that follows."""
    if host.parent and host.parent.type == "let_declaration":
        return _binds_too_much(host.parent)
    macro = child_of_kind(host, "macro_invocation") if host.type == "expression_statement" else None
    return not _PLAIN_MACRO.fullmatch(field_text(macro, "macro")) if macro else host.type.endswith("_item")


def _binds_too_much(declaration: Node) -> bool:
    """`ref` binds a place. The compiler follows a constant, to refuse an overflow or a division by zero."""
    if re.search(r"\bref\b", field_text(declaration, "pattern")) or field_text(declaration, "alternative"):
        return True
    is_constant = not _VARIABLE.search(field_text(declaration, "value"))
    return is_constant and not child_of_kind(declaration, "mutable_specifier")


def _arm(host: Sequence[Node], condition: bytes) -> Copy | None:
    first, last, around = host[0], host[-1], host[0].parent
    assert around and around.text
    code = around.text[first.start_byte - around.start_byte : last.end_byte - around.start_byte]
    if _NESTED_COMMENT.search(code) or (b"\n" in code and _OWN_PLACE.search(code)):
        return None
    return Copy(first.start_byte, last.end_byte, b"if %s { " % condition, b" } else { ", on_one_line)

"""JavaScript has no line directive, so a mutant's copy must add no line."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from tree_sitter import Node

from analyzers.languages.model import kinds
from analyzers.languages.syntax import kind

_BREAK = re.compile(rb"\r\n?|\n")
_UNFLAT = re.compile(rb"[\r\n]|//")  # A node may end in a comment.
_JSX_PADDING = re.compile(rb"\A\s*[\r\n]\s*|\s*[\r\n]\s*\Z")
_JSX_BREAK = re.compile(rb"\s*[\r\n]\s*")
_END_AT_A_BREAK = kinds(
    "expression_statement return_statement throw_statement break_statement continue_statement"
    " debugger_statement lexical_declaration variable_declaration type_alias_declaration"
    " field_definition public_field_definition property_signature method_signature index_signature"
)


def one_line(parse: Callable[[bytes], Node], expression: bytes) -> bytes:
    """Only a tagged template keeps its line breaks, since its tag could tell them from `\\n`."""
    if not _UNFLAT.search(expression):
        return expression
    text = b"(%s\n)" % expression
    root = parse(text)
    flat = _flat(text, root)
    return expression if root.has_error or parse(flat).has_error else flat.rstrip(b";")


def _flat(text: bytes, node: Node) -> bytes:
    if node.type == "comment":
        return b" "
    own = node.text or b""
    pieces = _pieces(text, node) if _UNFLAT.search(own) else [own]
    return b"".join(pieces) + b";" * _lacks_semicolon(node)


def _pieces(text: bytes, node: Node) -> Iterator[bytes]:
    """The children that hold code, and what lies between them."""
    between, children = _between(node), node.children
    if node.type in ("template_string", "string", "jsx_element"):
        skipped = ("string_fragment", "escape_sequence", "jsx_text", "html_character_reference")
        children = [child for child in children if child.type not in skipped]
    offset = node.start_byte
    for child in children:
        yield between(text[offset : child.start_byte]) + _flat(text, child)
        offset = child.end_byte
    yield between(text[offset : node.end_byte])


def _between(node: Node) -> Callable[[bytes], bytes]:
    if node.type == "jsx_element":
        return lambda gap: _JSX_BREAK.sub(b" ", _JSX_PADDING.sub(b"", gap))
    if node.type in ("template_string", "string"):
        return bytes if kind(node.parent) in ("call_expression", "jsx_attribute") else _escaped
    return lambda gap: _BREAK.sub(b" ", gap)


def _escaped(literal: bytes) -> bytes:
    """A backslash before a line break removes it."""
    return re.sub(
        rb"(\\[^\r\n])|(\\)?(?:\r\n?|\n)", lambda found: found[1] or (b"" if found[2] else rb"\n"), literal
    )


def _lacks_semicolon(node: Node) -> bool:
    if node.type not in _END_AT_A_BREAK:
        return False
    return kind(node.children[-1]) != ";" and kind(node.next_sibling) not in (";", ",")

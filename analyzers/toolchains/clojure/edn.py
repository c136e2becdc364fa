"""The little of Clojure's syntax that running its tests takes."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tree_sitter import Node

Map = dict[str, Any]


def read_map(text: str) -> Map:
    """Maps become dicts and vectors lists. A string loses its quotes, and anything else stays as written."""
    values = map(_value, _forms(parse(text.encode())))
    return next((value for value in values if isinstance(value, dict)), {})


def maps_in(entries: Map) -> dict[str, Map]:
    return {key: value for key, value in entries.items() if isinstance(value, dict)}


def strings(texts: Iterable[str]) -> str:
    """A vector. Commas are white space, so JSON's spelling will do."""
    return json.dumps(list(texts))


@lru_cache(maxsize=8)
def lines_for_other_platforms(content: bytes) -> list[range]:
    """Lines that hold nothing but a branch of a reader conditional that the JVM skips."""
    from analyzers.languages.clojure.forms import CONDITIONALS
    from analyzers.mutation.switch.nodes import downwards

    conditionals = (node for node in downwards(parse(content)) if node.type in CONDITIONALS)
    return [lines for node in conditionals for lines in _skipped_lines(node, content)]


def _skipped_lines(conditional: Node, content: bytes) -> Iterator[range]:
    forms = _forms(conditional)
    for platform, branch in zip(forms[::2], forms[1::2], strict=False):
        if platform.text not in (b":clj", b":default"):
            before = content[platform.start_byte - platform.start_point.column : platform.start_byte]
            after = content[branch.end_byte :].partition(b"\n")[0]
            first = platform.start_point.row + 1 + bool(before.strip(b" \t#?@("))
            yield range(first, branch.end_point.row + 2 - bool(after.strip(b" \t\r)]}")))


def parse(content: bytes) -> Node:
    from tree_sitter_language_pack import get_parser

    return get_parser("clojure").parse(content).root_node


def _forms(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type not in ("comment", "dis_expr", "meta_lit")]


def _value(node: Node) -> Any:
    if node.type not in ("map_lit", "vec_lit"):
        return (node.text or b"").decode().strip('"')
    values = [_value(child) for child in _forms(node)]
    return values if node.type == "vec_lit" else dict(zip(map(str, values[::2]), values[1::2], strict=False))

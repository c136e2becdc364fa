"""How Clojure's forms enter the normalised tree: as the data that the reader makes of them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzers.languages.clojure.forms import CONDITIONALS, head_of, symbol
from analyzers.languages.model import Parts, Shaper
from analyzers.languages.syntax import kind
from analyzers.source.fingerprints import HASH_BITS, LITERAL, tag
from analyzers.source.shaping import branch, string

if TYPE_CHECKING:
    from tree_sitter import Node

    from analyzers.source.walk import Walk

_READER_MACROS = {
    "quoting_lit": b"quote",
    "derefing_lit": b"deref",
    "syn_quoting_lit": b"syntax-quote",
    "unquoting_lit": b"unquote",
    "unquote_splicing_lit": b"unquote-splicing",
    "var_quoting_lit": b"var",
    "anon_fn_lit": b"fn*",
}


def _list(*prefix: bytes) -> Shaper:
    def shaper(walk: Walk, node: Node, outer: Parts) -> Parts | None:
        parts = [tag("list")]
        opened = walk.open(parts, outer)
        parts += map(walk.keep, prefix)
        first = node.child_by_field_name("value")
        if first is None:
            parts.append(LITERAL)
        elif head_of(node):
            walk.called[first.id] = walk.keep(symbol(first).encode())
        return opened

    return shaper


def _close_map(walk: Walk, parts: Parts, outer: Parts, start: int) -> None:
    """Each key and value make a branch with no tag."""
    entries = parts[:1]
    for index in range(1, len(parts), 2):
        pair = parts[index : index + 2]
        below = sum(max(0, (part >> HASH_BITS) - 1) for part in pair)
        walk.close(pair, entries, len(walk.prints) - below)
    walk.close(entries, outer, start)


def _close_prefixed_map(walk: Walk, parts: Parts, outer: Parts, start: int) -> None:
    _close_map(walk, [tag("map"), *parts[1:]], outer, start)


def _every_platform(walk: Walk, parts: Parts, outer: Parts, start: int) -> None:
    outer += parts[1::2]


def is_tagged_string(node: Node) -> bool:
    return kind(node.child_by_field_name("value")) == "str_lit"


def _tagged(walk: Walk, node: Node, outer: Parts) -> Parts | None:
    """`#inst "..."` is a literal, but `#js {...}` holds code."""
    return (
        string(walk, node.children[-1], outer)
        if is_tagged_string(node)
        else walk.open([tag("tagged")], outer)
    )


def _keyword(walk: Walk, node: Node, outer: Parts) -> None:
    outer.append(tag("keyword"))


SHAPERS: dict[str, Shaper] = {
    "list_lit": _list(),
    **{name: _list(head) for name, head in _READER_MACROS.items()},
    "vec_lit": branch("vector"),
    "set_lit": branch("set"),
    "map_lit": lambda walk, node, outer: walk.open([tag("map")], outer, _close_map),
    "ns_map_lit": lambda walk, node, outer: walk.open([], outer, _close_prefixed_map),
    **dict.fromkeys(CONDITIONALS, lambda walk, node, outer: walk.open([], outer, _every_platform)),
    "kwd_lit": _keyword,
    "tagged_or_ctor_lit": _tagged,
}

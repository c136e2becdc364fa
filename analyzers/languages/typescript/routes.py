"""Route callbacks in JavaScript's web frameworks, which are scored under their verb and path."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from analyzers.languages.model import kinds
from analyzers.languages.syntax import field_text, kind, parts, text

if TYPE_CHECKING:
    from tree_sitter import Node

_VERBS = kinds("get post put patch delete head options all use")
_ROUTER = r"(?i).*(app|router|routes?|server|fastify)"
_CLIENT = r"(?i)(.*\.)?(https?|axios|request|superagent|\$|jquery|\w*(client|cache|store|storage))"


def route_label(function: Node) -> str | None:
    """`GET /users`. Not every `x.get(callback)` is a route: it takes a path or a router by name."""
    arguments = function.parent
    call = arguments.parent if arguments and arguments.type == "arguments" else None
    chain = list(_chain(call))
    if not chain or chain[0][0].lower() not in _VERBS:
        return None
    verb = chain[0][0].upper()
    path = _path(chain)
    receiver = field_text(chain[-1][1].child(0), "object")
    looks_like_path = path.startswith(("/", "*", "${")) and not re.fullmatch(_CLIENT, receiver)
    return f"{verb} {path}".strip() if looks_like_path or re.fullmatch(_ROUTER, receiver) else None


def _chain(call: Node | None) -> Iterator[tuple[str, Node]]:
    """The method calls of `a.b().c()` with their names, last first."""
    while call and call.type == "call_expression" and kind(member := call.child(0)) == "member_expression":
        yield field_text(member, "property"), call
        call = member.child(0)


def _path(chain: list[tuple[str, Node]]) -> str:
    for call in (chain[0][1], *(call for name, call in chain if name == "route")):
        for argument in parts(call.child_by_field_name("arguments")):
            if argument.type in ("string", "template_string"):
                return " ".join(text(argument)[1:-1].split())
    return ""

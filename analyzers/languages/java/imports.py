"""Java's imports, and the types that a file names with no import: of its package, by `*`, or in full."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from analyzers.languages.linking import Codebase, Import, Imports, Mentions, Resolver, prefixes
from analyzers.languages.model import kinds
from analyzers.languages.syntax import child_of_kind, field_text, line_of, text

if TYPE_CHECKING:
    from tree_sitter import Node

TYPES = kinds(
    "class_declaration interface_declaration enum_declaration record_declaration annotation_type_declaration"
)
_BARE_NAME = rb"[A-Z\xc3](?<![\w.$\x80-\xff].)[\w$\x80-\xff]*+"
_END_OF_FULL_NAME = rb"\.(?<=[a-z0-9_]\.)[A-Z]\w*+"


def _declaration(node: Node) -> list[Import]:
    target = text(child_of_kind(node, "scoped_identifier", "identifier"))
    name = "*" if child_of_kind(node, "asterisk") else target.rpartition(".")[2]
    return [Import(line_of(node), target, name)]


def _own_type(node: Node) -> list[Import]:
    """It has a name and no target, and so hides others of that name."""
    return [Import(line_of(node), "", field_text(node, "name"))]


def _bare_name(token: Node, spelling: str) -> list[Import]:
    return [Import(line_of(token), spelling)] if token.type in ("identifier", "type_identifier") else []


def _full_name(dot: Node, spelling: str) -> list[Import]:
    name = text(dot.parent) if dot.type == "." else ""
    return [Import(line_of(dot), name)] if re.fullmatch(r"[\w.]+", name) else []


def _top_level_types(root: Node) -> tuple[str, ...]:
    return tuple(field_text(child, "name") for child in root.named_children if child.type in TYPES)


class _Resolver(Resolver):
    def __init__(self, code: Codebase) -> None:
        self._files = code.files
        self._types = {
            _qualified(header.namespace, name): path
            for path, header in code.files.items()
            for name in header.defines
        }

    def module(self, path: str) -> str:
        header = self._files[path]
        name = path.rpartition("/")[2].removesuffix(".java")
        return _qualified(header.namespace, name) if header.defines else ""

    def resolve(self, path: str, imports: Sequence[Import]) -> Iterator[tuple[Import, str | None]]:
        bound = {each.name for each in imports}
        packages = [self._files[path].namespace, *(each.target for each in imports if each.name == "*")]
        for each in imports:
            if "." in each.target:
                yield each, self._first_of(prefixes(each.target))
            elif each.target not in bound:
                yield each, self._first_of([_qualified(package, each.target) for package in packages])

    def _first_of(self, names: Sequence[str]) -> str | None:
        return next(filter(None, map(self._types.get, names)), None)


def _qualified(package: str, name: str) -> str:
    return f"{package}.{name}" if package else name


IMPORTS = Imports(
    _Resolver,
    {"import_declaration": _declaration, **dict.fromkeys(TYPES, _own_type)},
    [
        Mentions(_BARE_NAME, _bare_name, first_only=True),
        Mentions(_END_OF_FULL_NAME, _full_name, first_only=True),
    ],
    _top_level_types,
)

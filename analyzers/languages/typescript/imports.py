"""The imports of TypeScript and JavaScript: statements, `require()` and `import()`."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from analyzers.languages.linking import Codebase, Import, Imports, Mentions, Resolver, dotted
from analyzers.languages.syntax import child_of_kind, enclosing, line_of, parts, text

if TYPE_CHECKING:
    from tree_sitter import Node

_CALL = rb"""(?:require|import)\s*\(\s*(?:'[^'\n]+'|"[^"\n]+"|`[^`$\n]+`)\s*[,)]"""
_TYPES = ("type_annotation", "type_alias_declaration", "type_arguments", "type_query")
_EXTENSIONS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs")
_ENDINGS = ("", *_EXTENSIONS, *(f"/index{extension}" for extension in _EXTENSIONS))
_COMPILED = r"(\.d)?\.[mc]?[jt]sx?$"


def _statement(node: Node) -> list[Import]:
    source = (child_of_kind(node, "import_require_clause") or node).child_by_field_name("source")
    return [Import(line_of(node), text(source)[1:-1], "", _takes_only_types(node))] if source else []


def _takes_only_types(statement: Node) -> bool:
    if re.match(r"\w+\s+type\b(?!\s*(,|=|from\s*['\"]))", text(statement)):
        return True
    clauses = parts(child_of_kind(statement, "import_clause") or statement)
    listed = parts(clauses[0]) if clauses[0].type in ("named_imports", "export_clause") else []
    return bool(listed) and all(child_of_kind(specifier, "type") for specifier in listed)


def _call(node: Node, spelling: str) -> list[Import]:
    if node.type not in ("identifier", "import") or text(node) not in ("require", "import"):
        return []
    return [Import(line_of(node), re.split("['\"`]", spelling)[1], "", enclosing(node, _TYPES) is not None)]


class _Resolver(Resolver):
    def __init__(self, code: Codebase) -> None:
        from analyzers.languages.typescript.aliases import Aliases

        self._files = code.files
        self._aliases = Aliases(code)

    def module(self, path: str) -> str:
        """Its path without `src`. An `index` stands for its folder."""
        names = [name for name in path.rpartition(".")[0].split("/") if name != "src"] or ["src"]
        return dotted(names[:-1] if names[1:] and names[-1] == "index" else names)

    def resolve(self, path: str, imports: Sequence[Import]) -> Iterator[tuple[Import, str | None]]:
        folder = posixpath.dirname(path)
        for each in imports:
            target = each.target.partition("?")[0]
            is_relative = target.partition("/")[0] in (".", "..")
            places = [posixpath.join(folder, target)] if is_relative else self._aliases.places(folder, target)
            yield each, next(filter(None, map(self._file_at, places)), None)

    def _file_at(self, place: str) -> str | None:
        """`./cart.js` may mean `cart.ts`."""
        place = posixpath.normpath(place)
        for stem in (place, re.sub(_COMPILED, "", place)):
            for ending in _ENDINGS:
                if (path := (stem + ending).removeprefix("./")) in self._files:
                    return path
        return None


IMPORTS = Imports(
    _Resolver, dict.fromkeys(("import_statement", "export_statement"), _statement), [Mentions(_CALL, _call)]
)

"""Go's imports. A module here is a package: all the files of a folder, for every platform."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from analyzers.languages.linking import Codebase, Header, Import, Imports, Resolver, dotted
from analyzers.languages.syntax import child_of_kind, field_text, line_of, parts, text

if TYPE_CHECKING:
    from tree_sitter import Node

_NEVER_BUILT = rb"(?m)^//(go:build| \+build) ignore\s*$"


def _declaration(node: Node) -> list[Import]:
    specs = parts(child_of_kind(node, "import_spec_list") or node)
    return [Import(line_of(spec), field_text(spec, "path").strip('"`')) for spec in specs]


def _package(root: Node) -> tuple[str, ...]:
    """Its package clause, or nothing for a file that no build takes in, such as a generator."""
    for child in root.children:
        if child.type != "comment":
            return (text(child),)
        if re.search(_NEVER_BUILT, child.text or b""):
            break
    return ()


def _is_built(path: str, header: Header) -> bool:
    """Go passes over every file and folder whose name starts with `_`."""
    return bool(header.defines) and "/_" not in f"/{path}"


class _Resolver(Resolver):
    def __init__(self, code: Codebase) -> None:
        self._code = code
        self._packages = {
            header.namespace: path
            for path, header in code.files.items()
            if header.manifest and _is_built(path, header)
        }
        self._tops = {header.manifest for header in code.files.values()} - {None}

    def module(self, path: str) -> str:
        """Below the last word of the module's path; where there are several modules, by folder."""
        header, folder = self._code.files[path], path.rpartition("/")[0]
        if not _is_built(path, header):
            return ""
        if header.manifest is None:
            return dotted(folder.split("/")) or header.namespace
        name = re.sub(r"/v\d+$", "", header.manifest.package).rpartition("/")[2]
        if len(self._tops) > 1 and header.manifest.folder:
            return dotted(folder.split("/"))
        return dotted([name, *folder.removeprefix(header.manifest.folder).split("/")])

    def resolve(self, path: str, imports: Sequence[Import]) -> Iterator[tuple[Import, str | None]]:
        return ((each, self._packages.get(each.target)) for each in imports)


IMPORTS = Imports(_Resolver, {"import_declaration": _declaration}, defines=_package)

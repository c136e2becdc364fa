"""Rust's `use` trees and paths. `mod x;` only says where code lives, so it is no dependency."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from analyzers.languages.linking import Codebase, Import, Imports, Manifest, Mentions, Resolver, dotted
from analyzers.languages.syntax import enclosing, field_text, line_of, parts, text

if TYPE_CHECKING:
    from tree_sitter import Node

_PATH = rb"[a-z_](?<![\w:].)\w*+(?:::\w++)++"
_PATH_STARTS = ("identifier", "type_identifier", "crate", "self", "super", "metavariable")
_Path = tuple[str, ...]


def _use(node: Node) -> Iterator[Import]:
    todo = [("", tree) for tree in node.children_by_field_name("argument")]
    for prefix, tree in todo:
        if tree.type == "use_list":
            todo += [(prefix, branch) for branch in parts(tree)]
        elif tree.type == "scoped_use_list":
            todo += [(f"{prefix}{field_text(tree, 'path')}::", parts(tree)[-1])]
        else:
            path, _, alias = " ".join(text(tree).split()).partition(" as ")
            path = (prefix + path).removesuffix("::self")
            yield Import(line_of(tree), _from_file(node, path), alias or path.rpartition("::")[2])


def _extern_crate(node: Node) -> list[Import]:
    name = field_text(node, "name")
    return [Import(line_of(node), name, field_text(node, "alias") or name)]


def _mention(node: Node, path: str) -> list[Import]:
    """Found in the text, because the arguments of macros are not parsed."""
    return [Import(line_of(node), _from_file(node, path))] if node.type in _PATH_STARTS else []


def _from_file(node: Node, path: str) -> str:
    """Inside `mod a { ... }`, `super::b` is the file's `self::a::super::b`."""
    inline: list[str] = []
    around = enclosing(node, {"mod_item"}) if path.startswith(("self::", "super::")) else None
    while around:
        inline.insert(0, field_text(around, "name"))
        around = enclosing(around, {"mod_item"})
    return "::".join(["self", *inline, path]) if inline else path


def _read_toml(content: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(content)


class _Place(NamedTuple):
    package: Manifest
    path: _Path  # Of modules, from the package's `src`.

    @property
    def crate(self) -> _Path:
        return self.path[:2] if self.path[:1] == ("bin",) else ()


class _Resolver(Resolver):
    def __init__(self, code: Codebase) -> None:
        self._places = {path: _place(path, header.manifest) for path, header in code.files.items()}
        # Where both are there, the library is the root that other files can name.
        libraries_last = sorted(self._places, key=lambda path: path.endswith("lib.rs"))
        self._files = {self._places[path]: path for path in libraries_last}
        packages = sorted({place.package for place in self._files})
        self._libraries = {_library_name(code, package): package for package in packages}

    def module(self, path: str) -> str:
        place = self._places[path]
        beside_library = ["main"] if self._files[place] != path else []
        return dotted([place.package.package, *place.path, *beside_library])

    def resolve(self, path: str, imports: Sequence[Import]) -> Iterator[tuple[Import, str | None]]:
        bound = {each.name: each.target for each in imports}
        for each in imports:
            found = self._find(path, each.target)
            yield each, found or self._through_use(path, each.target, bound)

    def _through_use(self, path: str, target: str, bound: Mapping[str, str]) -> str | None:
        """After `use crate::a`, the path `a::b::f` reaches further than the `use` itself."""
        head, _, rest = target.partition("::")
        found = self._find(path, f"{bound[head]}::{rest}") if head in bound else None
        return found if found and found != self._find(path, bound[head]) else None

    def _find(self, path: str, target: str) -> str | None:
        here, names = self._places[path], target.lstrip(":").split("::")
        if names[0] == "crate":
            return self._deepest(here._replace(path=here.crate), names[1:], path)
        if names[0] in ("self", "super") or here._replace(path=(*here.path, names[0])) in self._files:
            return self._deepest(here, names, path)
        library = self._libraries.get(names[0])
        return self._deepest(_Place(library, ()), names[1:]) if library else None

    def _deepest(self, start: _Place, names: Sequence[str], asker: str = "") -> str | None:
        """The file of the last module on the way. To `main.rs`, its own root is itself."""
        steps = list(start.path)
        for name in names:
            steps = steps[:-1] if name == "super" else steps + [name] * (name != "self")
        for length in range(len(steps), -1, -1):
            if (place := _Place(start.package, tuple(steps[:length]))) in self._files:
                return asker if place == self._places.get(asker) else self._files[place]
        return None


def _place(path: str, manifest: Manifest | None) -> _Place:
    package = manifest or Manifest("", "crate")
    names = path.removeprefix(package.folder).lstrip("/").removeprefix("src/").removesuffix(".rs").split("/")
    is_root = names in (["lib"], ["main"]) or (names[0], names[2:]) == ("bin", ["main"])
    return _Place(package, tuple(names[:-1] if is_root or names[-1] == "mod" else names))


def _library_name(code: Codebase, package: Manifest) -> str:
    library = (code.read(posixpath.join(package.folder, "Cargo.toml"), _read_toml) or {}).get("lib")
    return str(library.get("name", package.package)) if isinstance(library, dict) else package.package


IMPORTS = Imports(
    _Resolver,
    {"use_declaration": _use, "extern_crate_declaration": _extern_crate},
    [Mentions(_PATH, _mention, first_only=True)],
)

"""Python's imports, looked up by path below each folder that could be on `sys.path`."""

from __future__ import annotations

import posixpath
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from analyzers.folders import folders_above
from analyzers.languages.linking import Codebase, Import, Imports, Resolver, dotted
from analyzers.languages.syntax import field_text, line_of, text

if TYPE_CHECKING:
    from tree_sitter import Node

TYPE_CHECKING_GUARD = r"(\w+\.)?TYPE_CHECKING"
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")


def _statement(node: Node) -> list[Import]:
    names = [text(name).partition(" as ")[0].strip() for name in node.children_by_field_name("name")]
    line, module = line_of(node), field_text(node, "module_name")
    type_only = node.start_point[1] > 0 and _is_for_type_checkers(node)
    if module:
        return [Import(line, module, name, type_only) for name in names or ["*"]]
    return [Import(line, name, "", type_only) for name in names]


def _is_for_type_checkers(node: Node) -> bool:
    while outer := node.parent:
        is_branch = node.type == "block" and outer.type in ("if_statement", "elif_clause")
        if is_branch and re.fullmatch(TYPE_CHECKING_GUARD, field_text(outer, "condition")):
            return True
        node = outer
    return False


class _Resolver(Resolver):
    def __init__(self, code: Codebase) -> None:
        # A root that is itself a package is imported by its name, as if from the folder above.
        self._top = f"{code.name}/" if "__init__.py" in code.files else ""
        self._code = code
        self._files = {self._stem(path): path for path in code.files}
        self._packages = {self._stem(path) for path in code.files if path.endswith("__init__.py")}
        self._homes = {folder: self._home(folder) for folder in map(self._folder, code.files)}
        beside_packages = filter(self._is_outside_packages, map(posixpath.dirname, self._packages))
        self._roots = sorted({"", *self._homes.values(), *beside_packages}, key=lambda it: (len(it), it))
        tops = {(self._homes[self._folder(path)], self._below_home(path)[0]) for path in code.files}
        self._homes_of_name = Counter(name for _, name in tops)
        self._search_paths = {folder: self._search_path(folder) for folder in self._homes}

    def module(self, path: str) -> str:
        """Projects that use one name for different packages are told apart by their folders."""
        below = self._below_home(path)
        return dotted(self._stem(path).split("/") if self._homes_of_name[below[0]] > 1 else below)

    def resolve(self, path: str, imports: Sequence[Import]) -> Iterator[tuple[Import, str | None]]:
        folder = self._folder(path)
        for each in imports:
            stems = self._stems(folder, each.target)
            found = (self._files.get(f"{stem}/{each.name}") or self._files.get(stem) for stem in stems)
            yield each, next(filter(None, found), None)

    def _stems(self, folder: str, target: str) -> list[str]:
        name = target.lstrip(".")
        below = name.replace(".", "/")
        if dots := len(target) - len(name):
            return [posixpath.normpath(posixpath.join(folder, "../" * (dots - 1), below))]
        is_standard = name.partition(".")[0] in sys.stdlib_module_names
        roots = [self._homes[folder]] if is_standard else self._search_paths[folder]
        return [f"{root}/{below}" if root else below for root in roots]

    def _search_path(self, folder: str) -> list[str]:
        """A script imports its neighbours. Roots around a file come before those of other projects."""
        own = [folder] if self._is_outside_packages(folder) else []
        around = [root for root in _upwards(folder) if root in self._roots]
        return list(dict.fromkeys([*own, *around, *self._roots]))

    def _home(self, folder: str) -> str:
        homes = filter(self._is_outside_packages, _upwards(folder))
        return next((home for home in homes if posixpath.basename(home) == "src" or self._is_top(home)), "")

    def _is_top(self, folder: str) -> bool:
        return any(self._code.read(posixpath.join(folder, name), bool) is not None for name in MANIFESTS)

    def _is_outside_packages(self, folder: str) -> bool:
        return self._packages.isdisjoint(_upwards(folder))

    def _below_home(self, path: str) -> list[str]:
        return self._stem(path).removeprefix(self._homes[self._folder(path)]).strip("/").split("/")

    def _folder(self, path: str) -> str:
        return (self._top + path).rpartition("/")[0]

    def _stem(self, path: str) -> str:
        return (self._top + path).removesuffix(".py").removesuffix("/__init__")


def _upwards(folder: str) -> list[str]:
    return [folder, *folders_above(folder)]


IMPORTS = Imports(_Resolver, dict.fromkeys(("import_statement", "import_from_statement"), _statement))

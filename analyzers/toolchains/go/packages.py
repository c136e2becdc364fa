"""What `go list` says each test binary is made of."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any

from analyzers.cache import digest
from analyzers.execution.tree import Tree
from analyzers.mutation.switch.rig import Program

FIELDS = "ImportPath,Dir,Standard,Module,GoFiles,CgoFiles,Imports,Deps,EmbedFiles,TestGoFiles,XTestGoFiles"
_STARTS_PROCESSES = "os/exec"

Package = dict[str, Any]


class Packages:
    """A package that is compiled anew for a test is listed again, as `PATH [TESTED.test]`."""

    def __init__(self, listing: str, copy: Path, tree: Tree, sources: Set[str], setting: str) -> None:
        self._all = {each["ImportPath"]: each for each in _objects(listing) if not each.get("Standard")}
        self._copy = copy
        self._tree = tree
        self._sources = sources
        self.own = [
            package
            for name, package in self._all.items()
            if package.get("Module", {}).get("Main") and " " not in name and not self._is_binary(package)
        ]
        code = {path for package in self._all.values() for path in self.files(package, "GoFiles", "CgoFiles")}
        # Any test could read any other file.
        self._shared = (setting, tree.digest_of_all(set(tree.files) - code))

    def files(self, package: Package, *fields: str) -> list[str]:
        """Relative to the root."""
        folder = os.path.relpath(package.get("Dir", "/"), self._copy)
        paths = (os.path.normpath(f"{folder}/{name}") for field in fields for name in package.get(field, ()))
        return [path for path in paths if path in self._tree.entries]

    def stamp(self, package: Package) -> str:
        made_of = [package, *self._needs(package)]
        paths = {path for each in made_of for path in self.files(each, "GoFiles", "CgoFiles", "EmbedFiles")}
        code = self._tree.digest_of_all(paths)
        instrumented = sorted(paths & self._sources)
        return digest(repr((package["ImportPath"], self._shared, code, instrumented)).encode())

    def programs(self) -> list[Program]:
        return [
            Program(
                package["ImportPath"],
                self.stamp(binary),
                frozenset(self.files(package, "TestGoFiles", "XTestGoFiles")),
                self._is_blind(package, binary),
            )
            for package in self.own
            if (binary := self._all.get(f"{package['ImportPath']}.test"))
        ]

    def _is_binary(self, package: Package) -> bool:
        imports = package.get("Imports", ())
        return package["ImportPath"].endswith(".test") and "testing/internal/testdeps" in imports

    def _needs(self, package: Package) -> list[Package]:
        return [self._all[name] for name in package.get("Deps", ()) if name in self._all]

    def _is_blind(self, package: Package, binary: Package) -> bool:
        """Tests that start processes may build the project for themselves, without the probe."""
        for each in self._needs(binary):
            embeds_source = any(name.endswith(".go") for name in each.get("EmbedFiles", ()))
            if embeds_source or (
                _STARTS_PROCESSES in each.get("Imports", ()) and self._serves_tests(each, package)
            ):
                return True
        return False

    def _serves_tests(self, needed: Package, package: Package) -> bool:
        name = needed["ImportPath"].partition(" ")[0]
        if name != package["ImportPath"]:
            return name not in package.get("Deps", ())
        tests = self.files(package, "TestGoFiles")
        return any(f'"{_STARTS_PROCESSES}"'.encode() in (self._copy / path).read_bytes() for path in tests)


def _objects(listing: str) -> Iterator[Package]:
    """Notes such as `go: downloading` may come between them."""
    decoder, text = json.JSONDecoder(), "\n" + listing
    end = 0
    while (start := text.find("\n{\n", end)) >= 0:
        package, end = decoder.raw_decode(text, start + 1)
        yield package

"""What a workspace's packages are built from, and what in their code bears on the switch route."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from analyzers.cache import digest
from analyzers.execution.tree import Tree
from analyzers.languages import is_test
from analyzers.toolchains.shared import read_manifest

_NAMED_SOURCE = re.compile(r'(path\s*=\s*)?"(?:[^"\n]*/)?([^"\n/]+\.rs)"')
_TIED_TO_ITS_BUILD = re.compile(r'CARGO_MANIFEST_|CARGO_TARGET_TMPDIR|"CARGO"|"cargo"|\benv_clear\b')
_STARTS_PROCESSES = re.compile(r"\b(Command::new|cargo_bin)\b")
_UNUSED = r"(warnings|unused|unused[_-](variables|imports|mut|assignments|macros|unsafe)|dead[_-]code)\b"
_DENIES_UNUSED = re.compile(
    rf"(deny|forbid)\([^)]*\b{_UNUSED}|{_UNUSED}\s*=.*(deny|forbid)|(-D|-F|--deny|--forbid)\W*{_UNUSED}"
)


class Packages:
    """Each is known by its folder, relative to the root."""

    def __init__(self, members: Sequence[Mapping[str, Any]], copy: Path, tree: Tree, setting: str) -> None:
        """`members` are from `cargo metadata`, and `setting` is all else that bears on a build."""
        self._copy = copy
        self._tree = tree
        self._members = {self._folder(os.path.dirname(each["manifest_path"])): each for each in members}
        self._manifests = {posixpath.dirname(path) for path in tree.files if path.endswith("Cargo.toml")}
        code = {path: read_manifest(copy / path) for path in tree.files if path.endswith(".rs")}
        settings = [read_manifest(copy / path) for path in tree.files if path.endswith(".toml")]
        self.denies_unused = any(map(_DENIES_UNUSED.search, (setting, *settings, *code.values())))
        # Its tests would find their way back to the copy in which they were built.
        self.is_tied_to_its_build = any(map(_TIED_TO_ITS_BUILD.search, code.values()))
        self._launchers = {self.owner(path) for path, text in code.items() if _STARTS_PROCESSES.search(text)}
        self._take_up(code, setting)

    def owner(self, path: str) -> str:
        folder = posixpath.dirname(path)
        while folder and folder not in self._manifests:
            folder = posixpath.dirname(folder)
        return folder

    def stamp(self, package: str) -> str:
        """Changes with anything that it, or its tests, are built from or could read."""
        # A test can start the binary of a member that its own package does not depend on.
        used = self._closure(self._members if package in self._launchers else [package], "dev", "build", None)
        return digest(repr([self._common, *(self._digests.get(each) for each in sorted(used))]).encode())

    def test_files(self, package: str) -> frozenset[str]:
        return frozenset(filter(is_test, self._files[package]))

    def can_switch(self, source: str) -> bool:
        """Not code that runs during the build, nor code that may be read as text."""
        package = self.owner(source)
        is_named = posixpath.basename(source) in self._named
        return package in self._members and package not in self._run_by_builds and not is_named

    def _take_up(self, code: Mapping[str, str], setting: str) -> None:
        named = [(path, *found) for path, text in code.items() for found in _NAMED_SOURCE.findall(text)]
        scripts = {self._folder(target["src_path"]) for _, target in self._targets("custom-build")}
        self._named = {name for path, as_module, name in named if not as_module or path in scripts}
        self._share_out({name for _, _, name in named}, setting)
        macros = [package for package, _ in self._targets("proc-macro")]
        helpers = [each for package in self._members for each in self._dependencies(package, "build")]
        self._run_by_builds = self._closure([*macros, *helpers], None)

    def _share_out(self, named: set[str], setting: str) -> None:
        """Any package may read a file that is not code, or include one by its path."""
        self._files: dict[str, list[str]] = defaultdict(list)
        common = []
        for path in sorted(self._tree.files):
            owner = self.owner(path)
            if path.endswith(".rs") and posixpath.basename(path) not in named and owner in self._members:
                self._files[owner].append(path)
            else:
                common.append(path)
        self._common = setting, self._tree.digest_of_all(common)
        self._digests = {package: self._tree.digest_of_all(paths) for package, paths in self._files.items()}

    def _folder(self, path: str) -> str:
        relative = os.path.relpath(path, self._copy)
        return "" if relative == "." else relative

    def _targets(self, kind: str) -> list[tuple[str, Mapping[str, Any]]]:
        members = self._members.items()
        return [
            (name, target) for name, each in members for target in each["targets"] if kind in target["kind"]
        ]

    def _dependencies(self, package: str, *kinds: str | None) -> list[str]:
        """By name, since `[patch]` can lead any dependency to a member."""
        listed = self._members[package]["dependencies"] if package in self._members else ()
        names = {each["name"] for each in listed if each["kind"] in kinds}
        return [folder for folder, member in self._members.items() if member["name"] in names]

    def _closure(self, packages: Iterable[str], *kinds: str | None) -> set[str]:
        found, waiting = set(), list(packages)
        while waiting:
            if (package := waiting.pop()) not in found:
                found.add(package)
                waiting += self._dependencies(package, *kinds)
        return found

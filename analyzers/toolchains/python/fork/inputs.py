"""The things that a test can depend on, each named by a token, and a digest of each as it is now."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from analyzers.cache import digest
from analyzers.execution.tree import Tree

EVERYTHING = "everything:"
SUITE = "suite:"  # Every test, with all that each one uses.
DATA = "data:"  # For a test that may read files unseen: all but Python and prose.
_PROSE = (".md", ".rst")
_CONFIGURATION = frozenset(
    "pyproject.toml setup.cfg tox.ini pytest.ini .pytest.ini pytest.toml .pytest.toml .coveragerc .env "
    "uv.lock poetry.lock pdm.lock Pipfile.lock requirements.txt".split()
)


def configuration_digest(tree: Tree) -> str:
    return tree.digest_of_all([path for path in tree.files if path.rpartition("/")[2] in _CONFIGURATION])


class Inputs(dict[str, str]):
    """Token to digest, worked out on first use. The digest of something that is not there is empty."""

    def __init__(self, tree: Tree, outlines: Mapping[str, Mapping[str, Any]]) -> None:
        self._tree = tree
        self._outlines = outlines

    def __missing__(self, token: str) -> str:
        kind, _, name = token.partition(":")
        if kind == "code":
            self._add_regions(name.rpartition("::")[0])
            return self.setdefault(token, self._tree.digest_of(name.rpartition("::")[0]))
        self[token] = self._digest_of(kind, name)
        return self[token]

    def digest_of(self, tokens: Iterable[str], *more: object) -> str:
        return digest(f"{' '.join(map(self.__getitem__, tokens))} {more}".encode(errors="replace"))

    def _add_regions(self, path: str) -> None:
        # A later definition of the same name takes the place of an earlier one, so they change together.
        namesakes = defaultdict(list)
        regions = self._outlines[path]["regions"] if path in self._outlines else ()
        for name, _, _, region_digest, *_ in regions:
            namesakes[name.partition("#")[0]].append(region_digest)
        self.update(
            (f"code:{path}::{name}", "".join(namesakes[name.partition("#")[0]])) for name, *_ in regions
        )

    def _digest_of(self, kind: str, name: str) -> str:
        tree = self._tree
        if kind == "file":
            return tree.digest_of(name)
        if kind == "exists":
            return "yes" if name in tree.entries else ""
        if kind == "folder":
            return "/".join(self._by_folder.get("" if name == "." else name, ()))
        if kind == "module":
            return ":".join(self._by_stem.get(name, ()))
        if kind == "data":
            return tree.digest_of_all([path for path in tree.files if not path.endswith((".py", *_PROSE))])
        return tree.digest

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for path in sorted(self._tree.entries):
            folder, name = posixpath.split(path)
            names[folder].append(name)
        return names

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in sorted(self._tree.files):
            if path.endswith((".py", ".so")):
                paths[posixpath.basename(path.removesuffix("/__init__.py")).partition(".")[0]].append(path)
        return paths

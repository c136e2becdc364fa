"""A second work copy in which some files have other contents, for tools that can only read them from disk."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from analyzers.cache import digest
from analyzers.execution.bench import Bench
from analyzers.execution.tree import Entry, Tree
from analyzers.execution.workcopy import WorkCopy


class Variant(WorkCopy):
    """A repair brings back the other contents, not the project's."""

    def __init__(self, home: Path, tree: Tree) -> None:
        super().__init__(home, tree)
        self._scratch = home / "scratch"
        self._scratch.mkdir(parents=True, exist_ok=True)
        self._texts: dict[str, bytes] = {}
        self._modes: dict[str, int] = {}

    @property
    def tree(self) -> Tree:
        return self._tree

    def on(self, bench: Bench) -> Bench:
        """The bench, with this copy in place of its own."""
        return replace(bench, copy=self.root, scratch=self._scratch, copier=self)

    def lay(self, tree: Tree, texts: Mapping[str, bytes]) -> None:
        """Become `tree`, with these files in place of its own or beside them."""
        self._texts = dict(texts)
        self._modes = {}
        entries = {path: Entry("file", digest(text)) for path, text in texts.items()}
        for path in texts.keys() - tree.entries.keys():
            self._modes[path] = 0o644
            entries |= {str(folder): Entry("folder", "folder") for folder in Path(path).parents[:-1]}
        self.sync(Tree(tree.root, tree.top, {**tree.entries, **entries}, tree.left_out))

    def keep_changes(self) -> None:
        """Until the next `lay`, what a build has just written or removed is part of the copy."""
        tree = self._tree
        entries = {path: entry for path, entry in tree.entries.items() if os.path.lexists(self.root / path)}
        rewritten = [path for path, entry in entries.items() if not self._is_intact(path, entry)]
        for path in (*rewritten, *self._below(self.strays())):
            entries[path] = self._kept(path)
            self._note(path, entries[path])
        self._tree = Tree(tree.root, tree.top, entries, tree.left_out)

    def _below(self, paths: frozenset[str]) -> Iterator[str]:
        for path in paths:
            yield path
            yield from (os.path.relpath(inner, self.root) for inner in (self.root / path).rglob("*"))

    def _kept(self, path: str) -> Entry:
        if (self.root / path).is_dir():
            return Entry("folder", "folder")
        self._texts[path], self._modes[path] = self.read(path), (self.root / path).stat().st_mode
        return Entry("file", digest(self._texts[path]))

    def _copy_file(self, path: str, entry: Entry) -> None:
        if path in self._texts:
            self._write(path, self._texts[path])
            mode = self._modes.get(path) or (self._tree.root / path).stat().st_mode
            (self.root / path).chmod(mode | 0o200)
        else:
            super()._copy_file(path, entry)

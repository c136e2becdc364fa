"""Every file that the tests could read, by content. Wider than the files that are analysed."""

from __future__ import annotations

import fnmatch
import os
import re
import stat
import time
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from analyzers.cache import Cache, digest
from analyzers.errors import MeasureError
from analyzers.folders import repository_of

FILE_LIMIT = 200_000
BYTE_LIMIT = 4 << 30
# A repository around the root is copied too, for paths such as `../utils`, unless it is larger than this.
_SURROUNDING_FILE_LIMIT = 20_000
_HASH_LIMIT = 16 << 20
_MOST_HINTS = 200  # Beyond this, one walk is quicker, and makes up for events that the system dropped.
# A file written this recently may change again without a new timestamp.
_SETTLED_NANOSECONDS = 2_000_000_000

DEPENDENCY_FOLDER = "node_modules"
BYTECODE_FOLDER = "__pycache__"
_NOISE = (
    ".git .hg .svn .jj .ubtui .metrics .idea .vscode .tox .nox .direnv .gradle .cpcache .clj-kondo .lsp "
    ".mypy_cache .ruff_cache .pytest_cache .hypothesis .benchmarks .nyc_output htmlcov __pycache__ "
    ".DS_Store .coverage .coverage.* *.sw[a-p] *~ .#* #*# 4913 "
    "ubtui-triage.toml ubtui-baseline.json ubtui-proposals.toml .ubtui-*.tmp"
)
is_noise = re.compile("|".join(map(fnmatch.translate, _NOISE.split()))).match
# Environments and build output announce themselves, whatever they are called.
_ENVIRONMENT_MARKERS = frozenset({"pyvenv.cfg", "conda-meta"})
_CACHE_MARKER = "CACHEDIR.TAG"


class Entry(NamedTuple):
    kind: str  # "file", "link", "folder", "dependencies" or "environment"
    digest: str  # For a link, its target.
    stamp: tuple[int, ...] = ()  # Empty when the file must be read again to be sure.
    size: int = 0


class _TooLarge(Exception):
    pass


class Tree:
    """An immutable snapshot. Paths are relative to the root; those of a repository around it start `../`."""

    def __init__(self, root: Path, top: Path, entries: Mapping[str, Entry], left_out: frozenset[str]) -> None:
        self.root = root
        self.top = top
        self.entries = entries
        self.left_out = left_out  # Build folders, which each copy makes for itself.

    @classmethod
    def read(cls, root: Path, cache: Cache, left_out: frozenset[str] = frozenset()) -> Tree:
        stored = cache.load("tree").get("entries", {})
        known = cls(root, root, {path: Entry(*entry) for path, entry in stored.items()}, left_out)
        tree = known._reread(_repository_around(root), _SURROUNDING_FILE_LIMIT) or known._reread(root)
        if tree is None:
            raise MeasureError(
                f"{root} holds more than {FILE_LIMIT:,} files or {BYTE_LIMIT >> 30} GiB, too much to copy "
                "for testing. Put a file named CACHEDIR.TAG in each folder that the tests do not need."
            )
        if tree.entries != known.entries:
            cache.save("tree", {"entries": {path: tuple(entry) for path, entry in tree.entries.items()}})
        return tree

    def updated(self, hints: Collection[str]) -> Tree:
        """The snapshot after something happened to these files or folders."""
        entries = dict(self.entries)
        for path in self._places_to_walk(hints):
            if entries.pop(path, Entry("", "")).kind == "folder" or not path:
                inside = f"{path}/" if path else ""
                entries = {p: e for p, e in entries.items() if not p.startswith(inside) or p.startswith("..")}
            if not path or self._kind(os.path.dirname(path)) == "folder":
                entries.update(self._describe(self._walk(path)))
        return Tree(self.root, self.top, entries, self.left_out)

    def digest_of(self, path: str) -> str:
        """Empty for a file that is not there."""
        entry = self.entries.get(path)
        return entry.digest if entry else ""

    def digest_of_all(self, paths: Collection[str]) -> str:
        return digest(repr([(path, self.entries[path].digest) for path in sorted(paths)]).encode())

    @cached_property
    def files(self) -> list[str]:
        return [path for path, entry in self.entries.items() if entry.kind != "folder"]

    @cached_property
    def digest(self) -> str:
        return self.digest_of_all(self.files)

    def _kind(self, path: str) -> str | None:
        return "folder" if not path else self.entries[path].kind if path in self.entries else None

    def _places_to_walk(self, hints: Collection[str]) -> set[str]:
        return set(map(self._outermost_unknown, hints)) if len(hints) <= _MOST_HINTS else {""}

    def _outermost_unknown(self, path: str) -> str:
        """A file in a new folder stands for the folder, and one in `node_modules` for all of that."""
        path = "" if path == "." else path
        while self._kind(parent := os.path.dirname(path)) != "folder":
            path = parent
        return path

    def _reread(self, top: Path | None, outside_limit: int = 0) -> Tree | None:
        if top is None:
            return None
        try:
            found = _bounded(self._walk(""), FILE_LIMIT)
            found += _bounded(self._walk_around(top), outside_limit)
        except _TooLarge:
            return None
        return Tree(self.root, top, dict(self._describe(iter(found))), self.left_out)

    def _walk_around(self, top: Path) -> Iterator[tuple[str, os.stat_result]]:
        inner, prefix = self.root, ""
        while inner != top:
            prefix += "../"
            for name in set(_names(f"{inner.parent}")) - {inner.name}:
                yield from self._walk(prefix + name)
            inner = inner.parent

    def _walk(self, start: str) -> Iterator[tuple[str, os.stat_result]]:
        pending = [start] if start else _names(f"{self.root}")
        while pending:
            path = pending.pop()
            name = path.rpartition("/")[2]
            if is_noise(name) or path in self.left_out:
                continue
            try:
                status = os.lstat(f"{self.root}/{path}")
            except OSError:
                continue
            if stat.S_ISDIR(status.st_mode) and name != DEPENDENCY_FOLDER:
                names = _names_to_copy(f"{self.root}/{path}")
                if names is None:
                    continue
                pending += [f"{path}/{child}" for child in names]
            yield path, status

    def _describe(self, found: Iterator[tuple[str, os.stat_result]]) -> Iterator[tuple[str, Entry]]:
        settled = time.time_ns() - _SETTLED_NANOSECONDS
        for path, status in found:
            try:
                entry = self._entry(path, status, settled)
            except OSError:
                continue  # Gone again, or unreadable for the tests as well.
            if entry:
                yield path, entry

    def _entry(self, path: str, status: os.stat_result, settled: int) -> Entry | None:
        if stat.S_ISLNK(status.st_mode):
            return Entry("link", os.readlink(self.root / path))
        if stat.S_ISDIR(status.st_mode):
            return _folder_entry(f"{self.root}/{path}")
        if not stat.S_ISREG(status.st_mode):
            return None
        stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
        if (known := self.entries.get(path)) and known.stamp == stamp:
            return known
        content = repr(stamp).encode() if status.st_size > _HASH_LIMIT else (self.root / path).read_bytes()
        return Entry("file", digest(content), stamp if status.st_ctime_ns < settled else (), status.st_size)


def is_hashed(entry: Entry) -> bool:
    return entry.size <= _HASH_LIMIT


def _bounded(found: Iterator[tuple[str, os.stat_result]], limit: int) -> list[tuple[str, os.stat_result]]:
    taken = []
    size = 0
    for item in found:
        taken.append(item)
        size += item[1].st_size
        if len(taken) > limit or size > BYTE_LIMIT:
            raise _TooLarge
    return taken


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _names_to_copy(folder: str) -> list[str] | None:
    """Nothing of an environment, which is linked. None for a cache, which is left out altogether."""
    names = _names(folder)
    if not _ENVIRONMENT_MARKERS.isdisjoint(names):
        return []
    return None if _CACHE_MARKER in names else names


def _folder_entry(folder: str) -> Entry:
    if folder.endswith(f"/{DEPENDENCY_FOLDER}"):
        return Entry("dependencies", _installed(Path(folder)))
    if any(os.path.exists(f"{folder}/{marker}") for marker in _ENVIRONMENT_MARKERS):
        return Entry("environment", "environment")
    return Entry("folder", "folder")


def _installed(folder: Path) -> str:
    """Installing a package makes its folder anew. Tools keep their caches in the dot folders."""
    packages = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    return digest(repr([(entry.name, entry.lstat().st_mtime_ns) for entry in packages]).encode())


def _repository_around(root: Path) -> Path | None:
    repository = repository_of(root)
    return None if repository in (root, Path.home()) else repository

"""The part of a snapshot that may leave the machine."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from analyzers.cache import digest
from analyzers.errors import MeasureError, Outdated
from analyzers.execution.tree import Tree, is_hashed
from analyzers.source.git import list_files

BYTE_LIMIT = 256 << 20
# `--exclude` spares tracked files, so a committed `.env.example` is still sent.
_SHAREABLE = ("--cached", "--others", "--exclude-standard", "--exclude=.env", "--exclude=.env.*")


class Parcel(NamedTuple):
    """Paths are relative to the root, as in a `Tree`."""

    top: str  # The outermost folder's name, which some builds rely on.
    way_down: Path  # From there to the root.
    files: dict[str, tuple[bytes, int]]  # Content and permissions.
    links: dict[str, str]
    dependencies: list[str]  # Each `node_modules`, which a worker must have of its own.

    def unpack(self, home: Path) -> Path:
        """Returns the root."""
        root = home / self.top / self.way_down
        root.mkdir(parents=True)
        (home / self.top / ".git").touch()  # Tells a snapshot where the surroundings end.
        for path, (content, mode) in self.files.items():
            target = _place(root, path)
            target.write_bytes(content)
            target.chmod(mode)
        installed = {path: os.path.abspath(path) for path in self.dependencies if os.path.isdir(path)}
        for path, destination in (self.links | installed).items():
            _place(root, path).symlink_to(destination)
        return root


def pack(tree: Tree, sources: Collection[str], also: Sequence[str]) -> Parcel:
    """The sources, what git does not ignore, and what the patterns in `also` match."""
    allowed = {*sources, *_shareable(tree, tree.top)}
    if also:
        allowed.update(_listed(tree, tree.root, "--others", "--ignored", *(f"--exclude={p}" for p in also)))
    sent = {path: entry for path, entry in tree.entries.items() if path in allowed}
    if sum(entry.size for entry in sent.values()) > BYTE_LIMIT:
        largest = max(sent, key=lambda path: sent[path].size)
        raise MeasureError(
            f"The project is over {BYTE_LIMIT >> 20} MiB, too much to send to a cluster. "
            f"Its largest file is {largest}."
        )
    return Parcel(
        tree.top.name,
        tree.root.relative_to(tree.top),
        {path: _read(tree, path) for path, entry in sent.items() if entry.kind == "file"},
        {path: _destination(tree, path) for path, entry in sent.items() if entry.kind == "link"},
        [path for path, entry in tree.entries.items() if entry.kind == "dependencies"],
    )


def _shareable(tree: Tree, repository: Path) -> Iterator[str]:
    for path in _listed(tree, repository, *_SHAREABLE):
        entry = tree.entries.get(path)
        if entry and entry.kind == "folder" and (tree.root / path / ".git").exists():
            yield from _shareable(tree, tree.root / path)  # A submodule has rules of its own.
        yield path


def _listed(tree: Tree, folder: Path, *options: str) -> list[str]:
    return [os.path.relpath(folder / name, tree.root) for name in list_files(folder, *options)]


def _read(tree: Tree, path: str) -> tuple[bytes, int]:
    file, entry = tree.root / path, tree.entries[path]
    try:
        content, mode = file.read_bytes(), file.stat().st_mode & 0o777
    except OSError as error:
        raise Outdated from error
    # The verdicts are stored as those of this snapshot, so they must be reached on nothing else.
    if is_hashed(entry) and digest(content) != entry.digest:
        raise Outdated
    return content, mode


def _destination(tree: Tree, path: str) -> str:
    """A link is never followed: what it leads to is sent on its own merits, or not at all."""
    link = Path(os.path.normpath(tree.root / path))
    real = Path(os.path.realpath(link))
    return os.path.relpath(real, link.parent) if real.is_relative_to(tree.top) else str(real)


def _place(root: Path, path: str) -> Path:
    target = Path(os.path.normpath(root / path))
    target.parent.mkdir(parents=True, exist_ok=True)
    return target

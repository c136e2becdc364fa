"""The ignore files in force in a folder, read as git reads them. Git need not be installed."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from analyzers.folders import repository_of
from analyzers.source.patterns import Patterns

IGNORE_FILE = ".gitignore"


class _File(NamedTuple):
    """A root-relative path becomes relative to the file by losing `below` characters and gaining `above`."""

    patterns: Patterns
    below: int = 0
    above: str = ""


class Ignores(NamedTuple):
    """Paths are relative to the root, and a folder's ends in `/`."""

    files: tuple[_File, ...] = ()  # Innermost first.

    @classmethod
    def around(cls, root: Path) -> Ignores:
        """The rules that the repository around the root lays on it, unless they ignore the root itself."""
        top = repository_of(root)
        if top is None:
            return cls()
        outer, path = cls((_File(_read(top / ".git/info/exclude")),)), ""
        for part in root.relative_to(top).parts:
            outer = outer.entering(top, path)
            path += f"{part}/"
            if outer.hide(path):
                return cls()
        return cls(tuple(_File(it.patterns, above=path[it.below :]) for it in outer.files if it.patterns))

    def entering(self, root: Path, folder: str) -> Ignores:
        """With the folder's own file."""
        return Ignores((_File(_read(root / folder / IGNORE_FILE), len(folder)), *self.files))

    def hide(self, path: str) -> bool:
        """The folders above `path` are the caller's to ask about."""
        for patterns, below, above in self.files:
            if (verdict := patterns.verdict(above + path[below:])) is not None:
                return verdict
        return False


def _read(file: Path) -> Patterns:
    try:
        return _compile(file.read_text("utf-8-sig", errors="surrogateescape"))
    except OSError:
        return _compile("")


@lru_cache(maxsize=256)
def _compile(text: str) -> Patterns:
    return Patterns(text.split("\n"))

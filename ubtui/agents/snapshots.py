"""A project's own files by content: all but what it ignores, such as logs and build output."""

import posixpath
from collections.abc import Mapping
from pathlib import Path

from analyzers.cache import digest
from analyzers.execution.tree import Tree
from analyzers.source.patterns import Patterns


class Ignored:
    """What the .gitignore files at and below a root leave out, with or without git."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._rules: dict[str, list[tuple[str, Patterns]] | None] = {"": self._own_rules("")}

    def __contains__(self, path: str) -> bool:
        parent = posixpath.dirname(path.removesuffix("/"))
        rules = self._rules_in(f"{parent}/" if parent else "")
        if rules is None:
            return True
        verdicts = (patterns.verdict(path.removeprefix(folder)) for folder, patterns in rules)
        return next((verdict for verdict in verdicts if verdict is not None), False)

    def _rules_in(self, folder: str) -> list[tuple[str, Patterns]] | None:
        """Innermost first. None where the folder is ignored as a whole."""
        if folder not in self._rules:
            outer = self._rules_in(folder[: folder.rfind("/", 0, -1) + 1])
            self._rules[folder] = None if outer is None or folder in self else self._own_rules(folder) + outer
        return self._rules[folder]

    def _own_rules(self, folder: str) -> list[tuple[str, Patterns]]:
        try:
            text = (self._root / folder / ".gitignore").read_text("utf-8-sig", errors="surrogateescape")
        except OSError:
            return []
        return [(folder, Patterns(text.split("\n")))]


def snapshot(root: Path, left_out: frozenset[str] = frozenset()) -> Tree:
    """Of the root alone, without a repository around it."""
    return Tree(root, root, {}, left_out).updated([""])


def source_hash(tree: Tree, changed: Mapping[str, str] = {}) -> str:
    """`changed` gives some files another digest, or an empty one for none."""
    ignored = Ignored(tree.root)
    files = {path: entry.digest for path, entry in tree.entries.items() if entry.kind == "file"} | dict(
        changed
    )
    own = (item for item in files.items() if item[1] and not item[0].startswith("../"))
    return digest(ascii(sorted(item for item in own if item[0] not in ignored)).encode())

"""A project's own files by content: all but what it ignores, such as logs and build output."""

from collections.abc import Mapping
from pathlib import Path

from analyzers.cache import digest
from analyzers.execution.tree import Tree
from analyzers.source.ignores import Ignores


class Ignored:
    """What the .gitignore files at and below a root leave out, with or without git."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._ignores: dict[str, Ignores | None] = {"": Ignores().entering(root, "")}

    def __contains__(self, path: str) -> bool:
        ignores = self._in_force(path[: path.rfind("/", 0, -1) + 1])
        return ignores is None or ignores.hide(path)

    def _in_force(self, folder: str) -> Ignores | None:
        """None where the folder is ignored as a whole."""
        if folder not in self._ignores:
            outer = self._in_force(folder[: folder.rfind("/", 0, -1) + 1])
            self._ignores[folder] = (
                outer.entering(self._root, folder) if outer and not outer.hide(folder) else None
            )
        return self._ignores[folder]


def snapshot(root: Path, left_out: frozenset[str] = frozenset()) -> Tree:
    """Of the root alone, without a repository around it."""
    return Tree(root, root, {}, left_out).updated([""])


def source_hash(tree: Tree, changed: Mapping[str, str] = {}) -> str:
    """`changed` gives some files another digest, or an empty one for none."""
    ignored = Ignored(tree.root)
    files = {path: entry.digest for path, entry in tree.entries.items() if entry.kind == "file"}
    files.update(changed)
    own = (item for item in files.items() if item[1] and not item[0].startswith("../"))
    return digest(ascii(sorted(item for item in own if item[0] not in ignored)).encode())

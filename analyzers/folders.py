"""The build, module or package that a file belongs to. Paths are relative to the root, which is ""."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path


def folders_above(path: str) -> Iterator[str]:
    """Nearest first, ending with the root."""
    while path:
        path = posixpath.dirname(path)
        yield path


class Nearest:
    """The closest folder that holds one of the marker files. Each folder is looked at once."""

    def __init__(self, root: Path, *markers: str) -> None:
        self._root = root
        self._markers = markers
        self._marked: dict[str, bool] = {}

    def all_above(self, path: str) -> Iterator[str]:
        return filter(self._is_marked, folders_above(path))

    def group(self, files: Iterable[str]) -> dict[str, list[str]]:
        """Files by their closest marked folder. Those with none are left out."""
        groups = defaultdict(list)
        for file in files:
            if (folder := next(self.all_above(file), None)) is not None:
                groups[folder].append(file)
        return dict(groups)

    def _is_marked(self, folder: str) -> bool:
        if folder not in self._marked:
            paths = (posixpath.join(self._root, folder, marker) for marker in self._markers)
            self._marked[folder] = any(map(posixpath.isfile, paths))
        return self._marked[folder]


def repository_of(root: Path) -> Path | None:
    """The top of the git work tree that holds `root`. Git need not be installed."""
    return next((folder for folder in (root, *root.parents) if posixpath.exists(folder / ".git")), None)

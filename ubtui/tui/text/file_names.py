"""What a row calls a file."""

from collections import Counter
from collections.abc import Collection

from rich.cells import cell_len


class FileNames:
    """Each file's own name, with as many of its folders as tell it from the others."""

    def __init__(self, paths: Collection[str] = ()) -> None:
        tails = {path: _tails(path) for path in paths}
        uses = Counter(tail for own in tails.values() for tail in own)
        self.short = {path: min(own, key=lambda tail: uses[tail]) for path, own in tails.items()}
        self.widest = max(map(cell_len, self.short.values()), default=0)

    def of(self, path: str) -> str:
        return self.short.get(path, path)


def _tails(path: str) -> list[str]:
    """Shortest first."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in reversed(range(len(parts)))]

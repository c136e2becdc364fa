"""Where engines keep results between runs."""

from collections.abc import Iterable, Mapping
from hashlib import blake2b
from typing import Any, Protocol


class Cache(Protocol):
    """Named shelves of plain values: whatever `marshal` takes, so tuples but not named tuples."""

    def load(self, shelf: str) -> dict[str, Any]: ...

    def save(self, shelf: str, values: Mapping[str, Any], *, drop: Iterable[str] = ()) -> None: ...


def digest(content: bytes) -> str:
    """Identifies content, the same on every machine."""
    return blake2b(content, digest_size=10).hexdigest()

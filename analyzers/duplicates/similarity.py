"""Which sets of fingerprints are alike: an exact join that compares few pairs.

Put all fingerprints in one order. Two sets with a Jaccard score of t or more must then share one among
the first 1 - t of each, so only those are indexed. The order is by subtree size, largest first: large
subtrees are rare, and the order never changes, so sets can come and go one at a time.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice

_SLACK = 1e-9  # Rounding may let a pair through to the exact test, but never keep one from it.


class SimilarityIndex:
    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._share = threshold / (1 + threshold) - _SLACK  # Of two sizes together, what must be common.
        self._prints: dict[str, bytes] = {}
        # Most fingerprints occur once, and all that is kept of those is the shape that holds them.
        self._holders: dict[int, str] = {}
        # For the others: each shape, by its size and by how much of it is left from that fingerprint on.
        self._crowds: dict[int, dict[tuple[int, int], list[str]]] = {}

    def add(self, shape: str, prints: bytes) -> Iterator[tuple[str, float]]:
        """Returns each shape already here that reaches the threshold, scored as it is asked for."""
        size, prefix = len(prints) // 8, self._prefix(prints)
        candidates: list[Iterable[str]] = [] if self._threshold > 0 else [list(self._prints)]
        for fingerprint in self._holders.keys() & prefix:
            crowd = self._crowd(fingerprint)
            left = size - prefix.index(fingerprint)
            # Where two sets first meet, what is left of each must be enough to reach the threshold.
            for (other_size, other_left), shapes in crowd.items():
                if left >= self._share * (size + other_size) <= other_left:
                    candidates.append(islice(shapes, len(shapes)))
            crowd.setdefault((size, left), []).append(shape)
        self._holders.update(dict.fromkeys(prefix, shape))
        self._prints[shape] = prints
        return self._scores(prints, chain.from_iterable(candidates)) if candidates else iter(())

    def remove(self, shape: str) -> None:
        prints = self._prints.pop(shape)
        size = len(prints) // 8
        for position, fingerprint in enumerate(self._prefix(prints)):
            if crowd := self._crowds.get(fingerprint):
                crowd[size, size - position].remove(shape)
                if not crowd[size, size - position]:
                    del crowd[size, size - position]
            if not crowd:
                self._crowds.pop(fingerprint, None)
                del self._holders[fingerprint]

    def _crowd(self, fingerprint: int) -> dict[tuple[int, int], list[str]]:
        if fingerprint not in self._crowds:
            holder = self._holders[fingerprint]
            prints = self._prints[holder]
            size = len(prints) // 8
            self._crowds[fingerprint] = {(size, size - self._prefix(prints).index(fingerprint)): [holder]}
        return self._crowds[fingerprint]

    def _scores(self, prints: bytes, candidates: Iterable[str]) -> Iterator[tuple[str, float]]:
        own = frozenset(memoryview(prints).cast("Q"))
        seen: set[str] = set()
        for shape in filterfalse(seen.__contains__, candidates):
            seen.add(shape)
            other = memoryview(self._prints[shape]).cast("Q")
            shared = len(own.intersection(other))
            if (score := shared / (len(own) + len(other) - shared)) >= self._threshold:
                yield shape, score

    def _prefix(self, prints: bytes) -> list[int]:
        numbers = memoryview(prints).cast("Q")
        return numbers[: int(len(numbers) * (1 - self._threshold) + _SLACK) + 1].tolist()

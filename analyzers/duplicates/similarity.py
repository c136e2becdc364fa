"""Which sets of fingerprints are alike: an exact join that compares few pairs.

Put all fingerprints in one order. Two sets with a Jaccard score of t or more must then share one among
the first 1 - t of each, so only those are indexed. The order is by subtree size, largest first: large
subtrees are rare, and the order never changes, so sets can come and go one at a time.
"""

from __future__ import annotations

from collections.abc import Iterator

_SLACK = 1e-9  # Rounding may let a pair through to the exact test, but never keep one from it.


class SimilarityIndex:
    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._prints: dict[str, bytes] = {}
        # For each fingerprint: the shapes that hold it early, their size, and how many come before it.
        self._postings: dict[int, list[tuple[str, int, int]]] = {}

    def add(self, shape: str, prints: bytes) -> None:
        self._prints[shape] = prints
        size = len(prints) // 8
        for position, fingerprint in enumerate(self._prefix(prints)):
            self._postings.setdefault(fingerprint, []).append((shape, size, position))

    def remove(self, shape: str) -> None:
        prints = self._prints.pop(shape)
        for position, fingerprint in enumerate(self._prefix(prints)):
            self._postings[fingerprint].remove((shape, len(prints) // 8, position))
            if not self._postings[fingerprint]:
                del self._postings[fingerprint]

    def matches(self, prints: bytes) -> Iterator[tuple[str, float]]:
        """Each indexed shape that scores at least the threshold, with its score."""
        candidates = self._candidates(prints) if self._threshold > 0 else self._prints
        own = frozenset(memoryview(prints).cast("Q")) if candidates else frozenset()
        for shape in candidates:
            other = memoryview(self._prints[shape]).cast("Q")
            shared = len(own.intersection(other))
            score = shared / (len(own) + len(other) - shared)
            if score >= self._threshold:
                yield shape, score

    def _candidates(self, prints: bytes) -> set[str]:
        """Where two sets first meet, what is left of each must be enough to reach the threshold."""
        size = len(prints) // 8
        share = self._threshold / (1 + self._threshold) - _SLACK
        found = set()
        for position, fingerprint in enumerate(self._prefix(prints)):
            for shape, other_size, other_position in self._postings.get(fingerprint, ()):
                if size - position >= share * (size + other_size) <= other_size - other_position:
                    found.add(shape)
        return found

    def _prefix(self, prints: bytes) -> memoryview:
        numbers = memoryview(prints).cast("Q")
        return numbers[: int(len(numbers) * (1 - self._threshold) + _SLACK) + 1]

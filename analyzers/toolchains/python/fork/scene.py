"""Some tests leave state for later ones. Any part of the suite must run after those that set its scene."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from analyzers.toolchains.python.fork.observations import Record


class Scene:
    def __init__(self, order: Collection[str], records: Mapping[str, Record]) -> None:
        """`order` is the suite as it is now, and `records` may be from before."""
        self._order = list(order)
        self._leavings = {name: record.leaves for name, record in records.items() if record.leaves}

    def leading_to(self, last: str, tests: Collection[str]) -> list[str]:
        """Up to `last`: these tests, and those that leave something."""
        wanted = {*tests, *self._leavings}
        return [name for name in self._order[: self._order.index(last) + 1] if name in wanted]

    def has_moved(self, before: Sequence[str]) -> bool:
        """Whether a test that leaves something has gone, or any has changed its place among the others."""
        now = set(self._order)
        common = now.intersection(before)
        reordered = [it for it in before if it in common] != [it for it in self._order if it in common]
        return bool(self._leavings) and (reordered or not self._leavings.keys() <= now)

    def stands(self, records: Iterable[Record]) -> bool:
        """Whether these new records leave just what the old ones did."""
        return all(record.leaves == self._leavings.get(record.name, "") for record in records)

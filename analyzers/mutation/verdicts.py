"""Stored verdicts of one suite, each with what it rests on."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from analyzers.cache import Cache
from analyzers.mutation.model import Mutant, Status, Verdict


class Stored(NamedTuple):
    key: str  # The state of the project in which it was reached.
    basis: str
    file: str
    verdict: Verdict
    last_killer: str | None  # Outlives the kill, so that a weakened test can be traced to its mutants.


class VerdictStore:
    def __init__(self, cache: Cache, name: str) -> None:
        self._cache = cache
        self._shelf = f"verdicts {name}"
        self._carried_shelf = f"carried {name}"
        self._rows = {mutant_id: _thaw(row) for mutant_id, row in cache.load(self._shelf).items()}
        carried = cache.load(self._carried_shelf).get("", ("", {}))
        self._carried_key: str = carried[0]
        self._carried: dict[str, str] = carried[1]

    def get(self, mutant: Mutant) -> Stored | None:
        return self._rows.get(mutant.id)

    def standing(self, mutant: Mutant, key: str) -> Verdict | None:
        """The verdict, if it was reached in this state of the project or has been carried over to it."""
        row = self._rows.get(mutant.id)
        if row and (
            row.key == key or (self._carried_key == key and self._carried.get(mutant.id) == row.basis)
        ):
            return row.verdict
        return None

    def carry_over(self, key: str, bases: dict[str, str]) -> None:
        """One small write, where stamping each verdict anew would rewrite them all on every save."""
        if (key, bases) != (self._carried_key, self._carried):
            self._carried_key, self._carried = key, bases
            self._cache.save(self._carried_shelf, {"": (key, bases)})

    def put(self, key: str, judged: Collection[tuple[Mutant, Verdict, str]]) -> None:
        rows = {}
        for mutant, verdict, basis in judged:
            earlier = self._rows.get(mutant.id)
            last_killer = verdict.killed_by or (earlier.last_killer if earlier else None)
            rows[mutant.id] = Stored(key, basis, mutant.file, verdict._replace(cached=True), last_killer)
        self._rows.update(rows)
        self._cache.save(self._shelf, {mutant_id: _freeze(row) for mutant_id, row in rows.items()})

    def forget(self, mutant_ids: Collection[str]) -> None:
        for mutant_id in mutant_ids:
            self._rows.pop(mutant_id, None)
        self._cache.save(self._shelf, {}, drop=mutant_ids)

    def prune(self, mutants: Collection[Mutant], sources: Collection[str]) -> None:
        """Forget those that no longer exist. `mutants` holds all that some of the sources have."""
        alive = {mutant.id for mutant in mutants}
        unlisted = set(sources) - {mutant.file for mutant in mutants}
        self.forget([key for key, row in self._rows.items() if key not in alive and row.file not in unlisted])


def _freeze(row: Stored) -> tuple[Any, ...]:
    return (row.key, row.basis, row.file, row.last_killer, row.verdict.status.value, *row.verdict[1:])


def _thaw(row: tuple[Any, ...]) -> Stored:
    return Stored(row[0], row[1], row[2], Verdict(Status(row[4]), *row[5:]), row[3])

"""Which mutants the user is waiting for."""

from collections.abc import Collection, Iterable

from analyzers.mutation.model import Mutant
from analyzers.source.model import Unit


class Attention:
    def __init__(self) -> None:
        self._clock = 0
        self._touched: dict[str, int] = {}  # A mutant's id, a unit's id or a path, to when it last mattered.
        self._cursor = ("", 0)
        self.unkilled: set[str] = set()  # A saved test is most likely meant for one of these.

    def ask_for(self, mutant_ids: Collection[str]) -> None:
        self._touch(mutant_ids)

    def note_changed(self, paths: Iterable[str]) -> None:
        self._touch(paths)

    def note_edit(self, before: Iterable[Unit], after: Iterable[Unit]) -> None:
        unchanged = {(unit.key, unit.digest) for unit in before}
        self._touch(unit.id for unit in after if (unit.key, unit.digest) not in unchanged)

    def look_at(self, file: str, line: int) -> None:
        self._cursor = (file, line)

    def is_awaited(self, mutant: Mutant) -> bool:
        """It was asked for, or its function was edited."""
        return self._awaited_since(mutant) > 0

    def latest(self, mutants: Collection[Mutant]) -> list[Mutant]:
        """Of those that are awaited, the ones of the last save or request."""
        last = max(map(self._awaited_since, mutants), default=0)
        return [mutant for mutant in mutants if self._awaited_since(mutant) == last] if last else []

    def rank(self, mutant: Mutant) -> tuple[float, ...]:
        """Lowest first. Ties stay in source order, where each kill suggests the next one's killer."""
        file, line = self._cursor
        return (
            -self._awaited_since(mutant),
            mutant.id not in self.unkilled,
            abs(mutant.line - line) if mutant.file == file else float("inf"),
            -self._touched.get(mutant.file, 0),
        )

    def _awaited_since(self, mutant: Mutant) -> int:
        touched = self._touched.get
        return max(touched(mutant.id, 0), touched(f"{mutant.file}::{mutant.function}", 0))

    def _touch(self, keys: Iterable[str]) -> None:
        self._clock += 1
        self._touched.update(dict.fromkeys(keys, self._clock))

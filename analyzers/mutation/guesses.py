"""Which test to try first. A wrong guess costs time and never changes a verdict."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Protocol, TypeVar

from analyzers.mutation.model import Mutant

_TEST_OVERHEAD_SECONDS = 0.001


class Timed(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def seconds(self) -> float: ...


Test = TypeVar("Test", bound=Timed)


class Guesses:
    def __init__(self) -> None:
        self._last: dict[str, str] = {}  # By mutant.
        self._near: dict[tuple[str, str | None], dict[str, list[int]]] = defaultdict(dict)
        self._in_file: dict[str, Counter[str]] = defaultdict(Counter)

    def note_kill(self, mutant: Mutant, test: str) -> None:
        if self._last.get(mutant.id) != test:
            self._last[mutant.id] = test
            self._near[mutant.file, mutant.function].setdefault(test, []).append(mutant.line)
            self._in_file[mutant.file][test] += 1

    def known_killers(self, mutant: Mutant) -> list[str]:
        """Its own last killer, then those of its neighbours, nearest first."""
        near = dict(self._near[mutant.file, mutant.function])
        ranked = sorted(near, key=lambda test: min(abs(line - mutant.line) for line in near[test]))
        return list(dict.fromkeys(filter(None, [self._last.get(mutant.id), *ranked])))

    def rank(self, mutant: Mutant, tests: Sequence[Test]) -> list[Test]:
        known = {test: place for place, test in enumerate(self.known_killers(mutant))}
        in_file = self._in_file[mutant.file]
        name = bare_name(mutant)

        def cost(record: Test) -> float:
            odds = 1 + min(in_file[record.name], 3) + 4 * bool(name and name in record.name.lower())
            if record.name in known:
                odds += 100 // (1 + known[record.name]) + 10
            return (record.seconds + _TEST_OVERHEAD_SECONDS) / odds

        return sorted(tests, key=cost)


def bare_name(mutant: Mutant) -> str:
    """Its function's, as the name of a test of it might spell it."""
    return (mutant.function or "").rpartition(".")[2].partition("#")[0].strip("_").lower()

"""Which tests a run against a mutant takes, and in what order."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property

from analyzers.mutation.guesses import Guesses
from analyzers.mutation.model import Mutant
from analyzers.toolchains.python.observations import Observations, Record
from analyzers.toolchains.python.probe.ubtui_probe.wire import WIDE
from analyzers.toolchains.python.vetting import Trust, Vetting

_HUNT_SECONDS = 0.04
_HUNT_TESTS = 12


class Lineup:
    def __init__(
        self,
        mutant: Mutant,
        affected: Sequence[Record],
        seen: Observations,
        vetting: Vetting,
        guesses: Guesses,
    ) -> None:
        self._mutant = mutant
        self._seen = seen
        self._vetting = vetting
        self._guesses = guesses
        self._ranked = guesses.rank(mutant, self._steady(affected))

    @cached_property
    def proof(self) -> list[Record]:
        """Tests that leave state keep their places. Between two of them, the order makes no difference."""
        position = self._seen.position
        last = max((position[test.name] for test in self._ranked), default=-1)
        writers = [test for test in self._steady(self._seen.writers) if position[test.name] <= last]
        others = [test for test in self._ranked if not test.leaves]
        if any(WIDE in test.traits for test in others):
            return sorted([*writers, *others], key=lambda test: position[test.name])
        places = [position[test.name] for test in writers]
        # The sort is stable, so a stretch stays in its ranked order, behind the writer that opens it.
        return sorted([*writers, *others], key=lambda test: bisect_left(places, position[test.name] + 1))

    def hunt(self) -> list[Record]:
        """None is needed where the proof itself begins with the likeliest killers."""
        if self.proof == self._ranked:
            return []
        return _within_budget(self._able_alone(self._ranked, cold=False))

    def cold_hunt(self) -> list[Record]:
        """From one file, since collecting is most of what a cold run costs."""
        known = filter(None, map(self._seen.by_name.get, self._guesses.known_killers(self._mutant)))
        likely = self._able_alone([*self._steady(known), *self._ranked[:_HUNT_TESTS]], cold=True)
        return _within_budget({test.name: test for test in likely if test.file == likely[0].file}.values())

    def whole(self) -> list[Record]:
        return self._steady(self._seen.records)

    def _steady(self, tests: Iterable[Record]) -> list[Record]:
        flaky = self._vetting.flaky
        return [test for test in tests if test.name not in flaky]

    def _able_alone(self, tests: Iterable[Record], *, cold: bool) -> list[Record]:
        return [test for test in tests if self._vetting.known(test, cold=cold) is not Trust.NOT_ALONE]


def _within_budget(tests: Iterable[Record]) -> list[Record]:
    taken: list[Record] = []
    seconds = 0.0
    for test in tests:
        seconds += test.seconds
        if taken and (seconds > _HUNT_SECONDS or len(taken) == _HUNT_TESTS):
            break
        taken.append(test)
    return taken

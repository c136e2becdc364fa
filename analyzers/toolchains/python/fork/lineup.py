"""Which tests a run against a mutant takes, and in what order."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from analyzers.mutation.guesses import Guesses
from analyzers.mutation.model import Mutant
from analyzers.toolchains.python.fork.observations import Observations, Record
from analyzers.toolchains.python.fork.vetting import Trust, Vetting
from analyzers.toolchains.python.probe.ubtui_probe.wire import DICE, SHARES, WIDE

_HUNT_SECONDS = 0.005
_HUNT_SHARE = 0.2  # Of the time of the run that it may save.
_TEST_SECONDS = 0.0001  # What running a test costs beyond its own time.
_RETHROWS = 5
_RETHROW_SECONDS = 0.05
_SLOW_SHARE = 0.02
_SWEEP_SECONDS = 0.1  # To start one, and to confirm its kill.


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
        if any(WIDE in test.traits or SHARES in test.traits for test in others):
            return sorted([*writers, *others], key=lambda test: position[test.name])
        places = [position[test.name] for test in writers]
        # The sort is stable, so a stretch stays in its ranked order, behind the writer that opens it.
        return sorted([*writers, *others], key=lambda test: bisect_left(places, position[test.name] + 1))

    def hunt(self) -> list[Record]:
        """None is needed where the proof begins with the likeliest killers, or they are much of it."""
        if self.proof == self._ranked:
            return []
        budget = _hunt_budget(self.proof)
        tests = _within(self.every_killer(), budget)
        return tests if _seconds(tests) < budget else []

    def every_killer(self) -> Iterator[Record]:
        """The affected tests that could kill it on their own, likeliest first."""
        return self._able_alone(self._ranked, cold=False)

    def rethrows(self) -> list[Record]:
        """A test that draws random numbers may have passed by luck."""
        lucky = [test for test in self.every_killer() if DICE in test.traits]
        return _within(lucky * _RETHROWS, _RETHROW_SECONDS) if lucky else []

    def cold_hunt(self) -> list[Record]:
        """From one file, since collecting is most of what a cold run costs."""
        known = filter(None, map(self._seen.by_name.get, self._guesses.known_killers(self._mutant)))
        likely = list(self._able_alone([*self._steady(known), *self._ranked], cold=True))
        in_file = {test.name: test for test in likely if test.file == likely[0].file}
        return _within(in_file.values(), _hunt_budget(self._seen.records))

    def sweep(self) -> list[Record]:
        """The suite without its slow tests. Empty unless that takes less than half the time."""
        whole = self.whole()
        seconds = _seconds(whole)
        quick = [test for test in whole if test.leaves or test.seconds < _SLOW_SHARE * seconds]
        return quick if _seconds(quick) + _SWEEP_SECONDS < seconds / 2 else []

    def whole(self) -> list[Record]:
        return self._steady(self._seen.records)

    def _steady(self, tests: Iterable[Record]) -> list[Record]:
        flaky = self._vetting.flaky
        return [test for test in tests if test.name not in flaky]

    def _able_alone(self, tests: Iterable[Record], *, cold: bool) -> Iterator[Record]:
        return (test for test in tests if self._vetting.known(test, cold=cold) is not Trust.NOT_ALONE)


def _seconds(tests: Iterable[Record]) -> float:
    return sum([test.seconds for test in tests])


def _hunt_budget(otherwise: Sequence[Record]) -> float:
    return _HUNT_SECONDS + _HUNT_SHARE * _seconds(otherwise)


def _within(tests: Iterable[Record], left: float) -> list[Record]:
    """The first, and as many more as fit into these seconds."""
    taken: list[Record] = []
    for test in tests:
        left -= test.seconds + _TEST_SECONDS
        if taken and left < 0:
            break
        taken.append(test)
    return taken

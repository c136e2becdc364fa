"""How far an unmutated run has come, and how long the rest will take."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from itertools import accumulate

from analyzers.mutation.onlooker import Onlooker

_ESTIMATE_AFTER_SECONDS = 2


class Meter:
    def __init__(self, onlooker: Onlooker, expected: Mapping[int, Sequence[float]]) -> None:
        """`expected` has, for each bench, the time that each of its tests is likely to take."""
        self._onlooker = onlooker
        self._sums = {bench: [0, *accumulate(seconds)] for bench, seconds in expected.items()}
        self._ran = dict.fromkeys(expected, 0)
        self._started = time.monotonic()

    def note(self, bench: int, ran: int) -> None:
        self._ran[bench] = min(ran, len(self._sums[bench]) - 1)
        done = sum(sums[self._ran[index]] for index, sums in self._sums.items())
        whole = sum(sums[-1] for sums in self._sums.values())
        seconds = time.monotonic() - self._started
        left = seconds / done * (whole - done) if done and seconds > _ESTIMATE_AFTER_SECONDS else None
        total = sum(len(sums) - 1 for sums in self._sums.values())
        self._onlooker.note_progress(sum(self._ran.values()), total, left)

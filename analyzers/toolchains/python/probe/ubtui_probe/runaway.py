"""Tells a loop that will not end from one whose turns have only become slower."""

from __future__ import annotations

import gc
from collections import defaultdict
from itertools import count
from typing import Any

_ListIterator: type = type(iter([]))
_OUTRUN_ITEMS = 50

# For each `while` loop, by its place: how often it was begun, and how many turns it has made.
COUNTERS: dict[str, tuple[count[int], count[int]]] = defaultdict(lambda: (count(), count()))


def readings() -> dict[str, tuple[int, int]]:
    return {place: (_value(begun), _value(turns)) for place, (begun, turns) in list(COUNTERS.items())}


def most_turns_since(before: dict[str, tuple[int, int]]) -> int:
    return max((turns - before.get(place, (0, 0))[1] for place, (_, turns) in readings().items()), default=0)


class Loops:
    """Made once a test has overstayed, to follow the loops that it is in from then on."""

    def __init__(self) -> None:
        self._since_begun = readings()
        self._walks = [(each, *_progress(each)) for each in gc.get_objects() if type(each) is _ListIterator]

    def runaway(self, allowed_turns: int) -> str | None:
        for place, (begun, turns) in readings().items():
            before = self._since_begun.setdefault(place, (begun, turns))
            if begun != before[0]:
                self._since_begun[place] = begun, turns
            elif turns - before[1] > allowed_turns:
                return f"The loop at {place} does not end"
        is_outrun = any(_gains_no_ground(*walk) for walk in self._walks)
        return "A list grows as fast as the loop over it advances" if is_outrun else None


def _value(counter: count[int]) -> int:
    """Any other way to read it would count."""
    return int(repr(counter)[len("count(") : -1])


def _progress(iterator: Any) -> tuple[int, int]:
    """How many items it has given, and how many it has left."""
    _, _, *given = iterator.__reduce__()  # One that has ended no longer says.
    return sum(given), iterator.__length_hint__()


def _gains_no_ground(iterator: Any, given_before: int, left_before: int) -> bool:
    given, left = _progress(iterator)
    return given > given_before + _OUTRUN_ITEMS and left >= left_before

"""Talks to the probe through two files, which child processes find whatever their environment.

orders   `MUTANT STEPS NANOSECONDS`: the number to turn on, or 0 to record. A run past both limits ends.
trace    one event a line: `start`, `test NAME NANOSECONDS`, `site NUMBER`, `steps AT_MOST`, `overrun`,
         `shown NUMBER` for a site whose code was read as text,
         and `took NAME NANOSECONDS` for a test that does not end where the next one begins.
         After a `test` with an empty name, sites belong to no test.
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

_Event = tuple[str, str, str]  # Its kind, name and number.


class Test(NamedTuple):
    name: str
    seconds: float


class Trace(NamedTuple):
    started: bool
    overran: bool
    steps: int
    # Each site that was reached, with the tests that were last to begin before it was. That makes them a good
    # guess and no more: an initialiser or a cache passes a mutant's effect on to tests that never reach it.
    reach: Mapping[int, Sequence[Test]]
    lead: float = 0  # Seconds before the first test.
    shown: frozenset[int] = frozenset()

    def path(self, test: str | None) -> set[int]:
        """The sites and landmarks that this test passed."""
        return {number for number, tests in self.reach.items() if any(each.name == test for each in tests)}


def give_orders(exchange: Path, number: int = 0, steps: int = 0, seconds: float = 0) -> None:
    (exchange / "trace").unlink(missing_ok=True)
    # Of one width and written in place: truncating makes some file systems flush to disk.
    with open(os.open(exchange / "orders", os.O_WRONLY | os.O_CREAT, 0o644), "w") as orders:
        orders.write(f"{number:20} {steps:20} {round(seconds * 1e9):20}")


def begin_test(exchange: Path, name: str) -> None:
    """Before a run whose probe names no tests: all that it reaches belongs to this one."""
    (exchange / "trace").write_bytes(os.fsencode(f"test {' '.join(name.splitlines())} 0\n"))


def read_trace(exchange: Path, seconds: float) -> Trace:
    """`seconds` is the length of the run."""
    events = _events(exchange)
    starts = [(name, int(number) / 1e9) for kind, name, number in events if kind == "test"]
    kinds = {kind for kind, _, _ in events}
    return Trace(
        "start" in kinds,
        "overrun" in kinds,
        max(_numbers(events, "steps"), default=0),
        _reach(events, _timed(starts, seconds) | _measured(events)),
        starts[0][1] if starts else 0,
        _numbers(events, "shown"),
    )


def last_test(exchange: Path) -> str:
    """The one that a recording had begun last."""
    return next((name for kind, name, _ in reversed(_events(exchange)) if kind == "test"), "")


def _events(exchange: Path) -> list[_Event]:
    trace = exchange / "trace"
    lines = trace.read_bytes().decode(errors="replace").split("\n") if trace.exists() else []
    return [_event(line) for line in lines]


def _event(line: str) -> _Event:
    kind, _, rest = line.partition(" ")
    name, _, number = rest.rpartition(" ")
    return kind, name, number


def _numbers(events: Sequence[_Event], wanted: str) -> frozenset[int]:
    return frozenset(int(number) for kind, _, number in events if kind == wanted)


def _timed(starts: Sequence[tuple[str, float]], seconds: float) -> dict[str, Test]:
    spans = pairwise([*starts, ("", seconds)])
    return {name: Test(name, max(end - start, 0)) for (name, start), (_, end) in spans}


def _measured(events: Sequence[_Event]) -> dict[str, Test]:
    return {name: Test(name, int(number) / 1e9) for kind, name, number in events if kind == "took"}


def _reach(events: Sequence[_Event], tests: Mapping[str, Test]) -> dict[int, list[Test]]:
    reach: dict[int, dict[Test, None]] = defaultdict(dict)
    running: dict[Test, None] = {}
    for kind, name, number in events:
        if kind == "test":
            running = {tests[name]: None} if name else {}
        elif kind == "site":
            reach[int(number)].update(running)
    return {number: list(found) for number, found in reach.items()}

"""Talks to the probe through two files, which child processes find whatever their environment.

orders   `MUTANT STEPS NANOSECONDS`: the number to turn on, or 0 to record. A run past both limits ends.
trace    one event a line: `start`, `test NAME NANOSECONDS`, `site NUMBER`, `steps AT_MOST`, `overrun`
"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple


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

    def path(self, test: str | None) -> set[int]:
        """The sites and landmarks that this test passed."""
        return {number for number, tests in self.reach.items() if any(each.name == test for each in tests)}


def give_orders(exchange: Path, number: int = 0, steps: int = 0, seconds: float = 0) -> None:
    (exchange / "trace").unlink(missing_ok=True)
    # Of one width and written in place: truncating makes some file systems flush to disk.
    with open(os.open(exchange / "orders", os.O_WRONLY | os.O_CREAT, 0o644), "w") as orders:
        orders.write(f"{number:20} {steps:20} {round(seconds * 1e9):20}")


def read_trace(exchange: Path, seconds: float) -> Trace:
    """`seconds` is the length of the run."""
    trace = exchange / "trace"
    events = [line.split() for line in trace.read_text("utf-8").splitlines()] if trace.exists() else []
    tests = _timed([(event[1], int(event[2]) / 1e9) for event in events if event[0] == "test"], seconds)
    steps = max((int(event[1]) for event in events if event[0] == "steps"), default=0)
    return Trace(["start"] in events, ["overrun"] in events, steps, _reach(events, tests))


def _timed(starts: Sequence[tuple[str, float]], seconds: float) -> dict[str, Test]:
    spans = pairwise([*starts, ("", seconds)])
    return {name: Test(name, max(end - start, 0)) for (name, start), (_, end) in spans}


def _reach(events: Sequence[Sequence[str]], tests: Mapping[str, Test]) -> dict[int, list[Test]]:
    reach: dict[int, dict[Test, None]] = defaultdict(dict)
    running: dict[Test, None] = {}
    for kind, *values in events:
        if kind == "test":
            running = {tests[values[0]]: None}
        elif kind == "site":
            reach[int(values[0])].update(running)
    return {number: list(found) for number, found in reach.items()}

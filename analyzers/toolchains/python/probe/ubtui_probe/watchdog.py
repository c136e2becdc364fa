"""Tells a test that will never end from one that is merely slow, long before the clock would."""

from __future__ import annotations

import contextlib
import linecache
import re
import signal
import sys
import time
from collections.abc import Callable
from types import FrameType

from . import wire
from .project import Project
from .runaway import Loops

# ubtui sends it while a test overstays. Nothing else uses it, and unhandled it does nothing.
NUDGE = signal.SIGURG
_SUSPICIOUS_SHARE = 0.25  # Of a test's CPU budget.
_IDLE_CPU_SECONDS = 0.005
_BLOCKING_LINE = re.compile(r"^\s*with [\w.]+(\(\w*\))?:|\.acquire\(\)|\.get\(block=True\)|\.get\(\)")
_LOCK_MODULES = ("threading", "queue")


class Watchdog:
    def __init__(self, project: Project, give_up: Callable[[str], None]) -> None:
        self._project = project
        self._give_up = give_up
        self._cpu, self._clock = time.process_time, time.monotonic  # Bound before a test can freeze them.
        self._last: tuple[float, list[tuple[int, int]]] = (0.0, [])
        self.start_test()
        self._rests_until = 0.0
        signal.signal(NUDGE, self._answer_nudge)

    def start_test(self) -> None:
        self._started = self._cpu()
        self._loops: Loops | None = None

    def _answer_nudge(self, number: int, interrupted: FrameType | None) -> None:
        """On a large heap a look outlasts the next nudge. It must not nest, starve the test or fail it."""
        start, cpu = self._clock(), self._cpu()
        if start < self._rests_until:
            return
        self._rests_until = float("inf")
        with contextlib.suppress(Exception):
            self._look(interrupted)
        self._started += self._cpu() - cpu
        self._rests_until = self._clock() + self._clock() - start

    def _look(self, interrupted: FrameType | None) -> None:
        status = self._project.status
        own = sys._getframe()
        frames = [
            top for frame in sys._current_frames().values() if (top := interrupted if frame is own else frame)
        ]
        spent = self._cpu() - self._started
        if why := self._runaway(spent * 1000 / max(1, status[wire.CPU_BUDGET_MS])):
            self._give_up(why)
        positions = [(id(frame), frame.f_lasti) for frame in frames]
        idle = spent - self._last[0] < _IDLE_CPU_SECONDS and positions == self._last[1]
        # A child process may be about to release the lock.
        if (
            idle
            and not status[wire.SPAWNED]
            and all(_is_stuck(frame, status[wire.WAIT_BUDGET_MS] / 1000) for frame in frames)
        ):
            self._give_up("Every thread is blocked")
        self._last = (spent, positions)

    def _runaway(self, budget_used: float) -> str | None:
        if budget_used < _SUSPICIOUS_SHARE:
            return None
        self._loops = self._loops or Loops()
        why = self._loops.runaway(self._project.status[wire.TURN_BUDGET])
        return why.replace(f"{self._project.copy}/", "") if why and budget_used > 1 else None


def _is_stuck(top: FrameType, patience: float) -> bool:
    """Waiting on a lock, or in an event loop that nothing can wake, for longer than the run has left."""
    module, values = top.f_globals.get("__name__"), top.f_locals
    if module in _LOCK_MODULES or (module == "selectors" and _is_idle_event_loop(top)):
        timeout = values.get("timeout")
        return timeout is None or timeout < 0 or timeout >= patience
    return bool(_BLOCKING_LINE.search(linecache.getline(top.f_code.co_filename, top.f_lineno or 0)))


def _is_idle_event_loop(select: FrameType) -> bool:
    """It listens only to the pipe by which other threads wake it."""
    caller = select.f_back.f_globals.get("__name__") if select.f_back else None
    return caller == "asyncio.base_events" and len(select.f_locals["self"].get_map()) == 1

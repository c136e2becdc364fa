"""Waits for one run's answer, and tells when the run has passed a limit."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from analyzers.execution.process import Cancellation, memory_in_use
from analyzers.machine import crowding
from analyzers.toolchains.python.probe.ubtui_probe import wire

Message = dict[str, Any]

TICK_SECONDS = 0.025
_WEIGHING_TICKS = 8
_RUNAWAY_FACTOR = 20
_RUNAWAY_FLOOR_SECONDS = 0.25
_TURN_FACTOR = 10
_TURN_FLOOR = 1000


class Limits(NamedTuple):
    memory: int
    seconds: float = float("inf")
    seconds_per_test: float = float("inf")
    # For the test at a position, or for loading at -1: its time, CPU time and loop turns with no mutant.
    usual: Callable[[int], tuple[float, float, int]] | None = None
    impatient: bool = False  # A test that overstays is given up, which says nothing of the mutant.
    hear: Callable[[Message], None] = lambda _: None  # Takes the reports that a request asks for.


class Vigil:
    def __init__(self, status: memoryview, cancel: Cancellation, limits: Limits) -> None:
        self._status = status
        self._cancel = cancel
        self._limits = limits
        self._started = self._test_started = time.monotonic()
        self._position = self._ticks = 0

    def await_answer(self, channel: socket.socket) -> Message:
        """Raises Cancelled."""
        while "so far" in (message := self._await_message(channel)):
            self._limits.hear(message["so far"])
            self._cancel.check()
        return message

    def _await_message(self, channel: socket.socket) -> Message:
        while not select.select([channel], [], [], TICK_SECONDS)[0]:
            self._cancel.check()
            if ending := self._tick(channel):
                return ending
        message: Message | None = wire.receive(channel)[0]
        return {"ended": True} if message is None else message

    def _tick(self, channel: socket.socket) -> Message | None:
        now = time.monotonic()
        self._ticks += 1
        if self._status[wire.TEST] != self._position:
            self._position, self._test_started = self._status[wire.TEST], now
        elif self._nudge(now):
            return {"given up": True}
        ending = self._overrun(now) if self._ticks % _WEIGHING_TICKS == 0 else None
        has_answered_meanwhile = ending and select.select([channel], [], [], 0)[0]
        return None if has_answered_meanwhile else ending

    def _overrun(self, now: float) -> Message | None:
        pid, limits, seconds = self._status[wire.PID], self._limits, now - self._started
        if pid and memory_in_use(pid) > limits.memory:
            return {"overran": f"It took more than {limits.memory >> 20} MB of memory"}
        if max(seconds / limits.seconds, (now - self._test_started) / limits.seconds_per_test) > crowding():
            return {"overran": f"It was still running after {seconds:.0f} s"}
        if pid and _is_gone(pid) and seconds > 1:  # A fork that it left behind holds the channel open.
            return {"ended": True}
        return None

    def _nudge(self, now: float) -> bool:
        """Has the watchdog look at a test that overstays. True when it is time to give the test up."""
        status, limits, seconds = self._status, self._limits, now - self._test_started
        if not limits.usual:
            return False
        usual, usual_cpu, usual_turns = limits.usual(status[wire.TEST] - 1)
        if seconds > 3 * usual and status[wire.PID]:
            left = min(limits.seconds - (now - self._started), limits.seconds_per_test - seconds)
            status[wire.CPU_BUDGET_MS] = int(1000 * (_RUNAWAY_FACTOR * usual_cpu + _RUNAWAY_FLOOR_SECONDS))
            status[wire.TURN_BUDGET] = min(_TURN_FACTOR * usual_turns + _TURN_FLOOR, 2**31 - 1)
            status[wire.WAIT_BUDGET_MS] = int(1000 * min(left, 1e6))
            with contextlib.suppress(ProcessLookupError):
                os.kill(status[wire.PID], signal.SIGURG)
        patience = _RUNAWAY_FACTOR * usual + 2 * _RUNAWAY_FLOOR_SECONDS
        return limits.impatient and seconds > patience * crowding()


def _is_gone(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.Error:
        return True

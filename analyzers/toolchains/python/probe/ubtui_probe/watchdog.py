"""Tells a test that will never end from one that is merely slow, long before the clock would."""

from __future__ import annotations

import ast
import gc
import linecache
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from . import wire
from .project import Project

# ubtui sends it while a test overstays. Nothing else uses it, and unhandled it does nothing.
NUDGE = signal.SIGURG
_ListIterator = type(iter([]))
_OUTRUN_ITEMS = 50
_IDLE_CPU_SECONDS = 0.005
_BLOCKING_LINE = re.compile(r"^\s*with [\w.]+(\(\w*\))?:|\.acquire\(\)|\.get\(block=True\)|\.get\(\)")
_LOCK_MODULES = ("threading", "queue")


class Watchdog:
    def __init__(self, project: Project, give_up: Callable[[str], None]) -> None:
        self._project = project
        self._give_up = give_up
        self._cpu = time.process_time
        self._last: tuple[float, list[tuple[int, int]]] = (0.0, [])
        self.start_test()
        signal.signal(NUDGE, self._look)

    def start_test(self) -> None:
        self._started = self._cpu()
        self._walks: list[tuple[Any, int, int]] | None = None

    def _look(self, number: int, interrupted: FrameType | None) -> None:
        status = self._project.status
        own = sys._getframe()
        frames = [
            top for frame in sys._current_frames().values() if (top := interrupted if frame is own else frame)
        ]
        spent = self._cpu() - self._started
        if why := self._runaway(frames, spent * 1000 / max(1, status[wire.CPU_BUDGET_MS])):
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
        self._last = (self._cpu() - self._started, positions)

    def _runaway(self, frames: list[FrameType], budget_used: float) -> str | None:
        if self._walks is None and budget_used > 0.5:
            self._walks = [
                (each, *_progress(each)) for each in gc.get_objects() if type(each) is _ListIterator
            ]
        if budget_used <= 1:
            return None
        if place := self._loop_among(frames):
            return f"The loop at {place} does not end"
        is_outrun = any(_gains_no_ground(*walk) for walk in self._walks or ())
        return "A list grows as fast as the loop over it advances" if is_outrun else None

    def _loop_among(self, frames: list[FrameType]) -> str | None:
        for frame in (outer for top in frames for outer in _stack(top)):
            file = self._project.file(self._project.relative(frame.f_code.co_filename))
            if file and (line := _while_around(file.read(), frame)):
                return f"{file.path}:{line}"
        return None


def _progress(iterator: Any) -> tuple[int, int]:
    """How many items it has given, and how many it has left."""
    _, _, *given = iterator.__reduce__()  # One that has ended no longer says.
    return sum(given), iterator.__length_hint__()


def _gains_no_ground(iterator: Any, given_before: int, left_before: int) -> bool:
    given, left = _progress(iterator)
    return given > given_before + _OUTRUN_ITEMS and left >= left_before


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


_loops: dict[str, list[tuple[int, int]]] = {}


def _while_around(content: bytes, frame: FrameType) -> int | None:
    filename = frame.f_code.co_filename
    if filename not in _loops:
        nodes = ast.walk(ast.parse(content)) if b"while" in content else ()
        _loops[filename] = [
            (node.lineno, node.end_lineno or 0) for node in nodes if isinstance(node, ast.While)
        ]
    return next((first for first, last in _loops[filename] if first <= (frame.f_lineno or 0) <= last), None)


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

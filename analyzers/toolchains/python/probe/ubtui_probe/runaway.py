"""Tells a loop that will not end from one whose turns have only become slower."""

from __future__ import annotations

import ast
import gc
import sys
from collections.abc import Iterator
from functools import cache
from types import FrameType
from typing import Any

from .project import File, Project

_ListIterator: type = type(iter([]))
_OUTRUN_ITEMS = 50


class Loops:
    """Made once a test has overstayed. From then on it counts the turns of the loops that the test is in."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._turns: dict[tuple[FrameType, str], int] = {}
        self._followed: set[FrameType] = set()
        self._walks = [(each, *_progress(each)) for each in gc.get_objects() if type(each) is _ListIterator]

    def follow(self, top: FrameType | None) -> None:
        for frame in set(_stack(top)) - self._followed:
            self._followed.add(frame)
            file = self._project.file(self._project.relative(frame.f_code.co_filename))
            if file and (starts := _loop_starts(file)):
                frame.f_trace = self._counter(starts)
                sys.settrace(_ignore)  # Without one, no frame's own is called.

    def stop(self) -> None:
        if sys.gettrace() is _ignore:
            sys.settrace(None)

    def runaway(self, allowed_turns: int) -> str | None:
        for (_, place), turns in self._turns.items():
            if turns > allowed_turns:
                return f"The loop at {place} does not end"
        is_outrun = any(_gains_no_ground(*walk) for walk in self._walks)
        return "A list grows as fast as the loop over it advances" if is_outrun else None

    def _counter(self, starts: dict[int, str]) -> Any:
        def count(frame: FrameType, event: str, _: object) -> Any:
            if event == "line" and (place := starts.get(frame.f_lineno)):
                self._turns[frame, place] = self._turns.get((frame, place), 0) + 1
            return count

        return count


def _ignore(*_: object) -> None:
    return None


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


@cache
def _loop_starts(file: File) -> dict[int, str]:
    """The place of each `while` loop, by its line, which every turn passes."""
    content = file.read()
    nodes = ast.walk(ast.parse(content)) if b"while" in content else ()
    return {node.lineno: f"{file.path}:{node.lineno}" for node in nodes if isinstance(node, ast.While)}


def _progress(iterator: Any) -> tuple[int, int]:
    """How many items it has given, and how many it has left."""
    _, _, *given = iterator.__reduce__()  # One that has ended no longer says.
    return sum(given), iterator.__length_hint__()


def _gains_no_ground(iterator: Any, given_before: int, left_before: int) -> bool:
    given, left = _progress(iterator)
    return given > given_before + _OUTRUN_ITEMS and left >= left_before

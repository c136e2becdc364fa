"""A gate, what it finds and how it ends."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Literal, NamedTuple

from analyzers.errors import Problem
from ubtui.workspace.request import Request

if TYPE_CHECKING:
    from ubtui.gates.survey import Survey
    from ubtui.workspace.settings import Settings
    from ubtui.workspace.view import View


class Exit(IntEnum):
    PASSED = 0
    USAGE = 1
    FAILED = 2
    SURVIVED = 3  # Of `mutate` and `merge` alone.
    UNMEASURED = 4


class Place(NamedTuple):
    file: str
    line: int
    end_line: int
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Part(NamedTuple):
    """Code that a finding is about, identified without lines so that a baseline can recognise it."""

    file: str
    name: str  # Unique within the file.
    code: str  # Of its content, to follow it when the file moves.


class Finding(NamedTuple):
    rule: str  # "crap", "duplicate", "survived", "uncovered", "violation"
    place: Place
    message: str
    next_step: str
    parts: tuple[Part, ...]
    level: float  # Higher is worse. A baseline accepts a finding up to the level that it recorded.
    related: tuple[Place, ...] = ()
    details: Mapping[str, object] = {}  # Extra keys for JSON.

    @property
    def id(self) -> str:
        return f"{self.parts[0].file}::{self.parts[0].name}"


class Gate(NamedTuple):
    name: str
    needs: Request
    find: Callable[[View, Survey], Iterable[Finding]]
    summary: Callable[[View], str]  # What was looked at, in figures.
    # What the view lacks for a verdict, beyond the problems that it lists itself.
    gaps: Callable[[View], Iterable[Problem]] = lambda view: ()
    tolerates: Callable[[Sequence[Finding], Settings], bool] = lambda findings, settings: not findings
    does_without: tuple[str, ...] = ()  # Engines whose problems leave this gate's verdict whole.
    applies: Callable[[Settings], bool] = lambda settings: True  # Asked unless the settings name the gates.


class GateResult(NamedTuple):
    name: str
    status: Literal["passed", "failed", "unmeasured"]
    findings: tuple[Finding, ...] = ()
    problems: tuple[Problem, ...] = ()  # Why it is unmeasured.
    accepted: int = 0  # Findings that the baseline holds, which are not among `findings`.
    summary: str = ""


def exit_status(results: Iterable[GateResult]) -> Exit:
    """A broken measurement outranks a failure, because the list of failures is then incomplete."""
    statuses = {result.status for result in results}
    if "unmeasured" in statuses:
        return Exit.UNMEASURED
    return Exit.FAILED if "failed" in statuses else Exit.PASSED

"""One immutable picture of the results. Front ends read nothing else."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from analyzers.crap import Risk
from analyzers.duplicates.model import Group
from analyzers.errors import Problem
from analyzers.mutation.model import Mutant, Verdict

if TYPE_CHECKING:
    from analyzers.architecture.assessment import Architecture


class MutantResult(NamedTuple):
    mutant: Mutant
    verdict: Verdict
    stale: bool = False  # The verdict is from before the latest edit, and a new one is on its way.


@dataclass(frozen=True, slots=True)
class FileResults:
    """Replaced when anything in it changes and only then, so `is` tells a reader what to redo."""

    path: str
    language: str
    digest: str  # Of the bytes that the lines and offsets below refer to.
    risks: tuple[Risk, ...] = ()
    mutants: tuple[MutantResult, ...] = ()  # In source order.
    unmeasured: str | None = None  # Why the file has no coverage, when that is known.


class SuiteState(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    PASSED = "passed"
    FAILED = "failed"
    NO_TESTS = "no tests"
    UNMEASURED = "not measured"


class SuiteStatus(NamedTuple):
    name: str
    language: str
    state: SuiteState
    count: int | None = None  # type: ignore[assignment]
    seconds: float | None = None
    failed: tuple[str, ...] = ()
    output: str = ""


class Progress(NamedTuple):
    activity: str = ""  # "scanning", "running tests", "running mutants"; empty when idle.
    done: int = 0
    total: int = 0
    seconds_left: float | None = None


@dataclass(frozen=True, slots=True)
class View:
    files: Mapping[str, FileResults] = field(default_factory=dict)  # The selected source files.
    duplicates: tuple[Group, ...] | None = None  # Closest first. None until the index is built.
    suites: tuple[SuiteStatus, ...] = ()
    problems: tuple[Problem, ...] = ()
    progress: Progress = field(default_factory=lambda: Progress("scanning"))
    paused: bool = False
    architecture: Architecture | None = None  # Of the whole project, whatever is selected.

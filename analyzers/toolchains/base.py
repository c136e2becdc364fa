"""What an ecosystem must tell ubtui so that its tests can be run, measured and mutated."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.execution.bench import Bench
    from analyzers.execution.process import Command, Finished
    from analyzers.mutation.route import Route, RouteContext


class SuiteOptions(NamedTuple):
    """The user's settings that concern running tests."""

    python: str | None = None
    test_command: str | None = None
    test_args: Mapping[str, Sequence[str]] = {}  # By language id: extra arguments for the runner.


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"  # A test failed, or the code under test raised as it loaded.
    DID_NOT_BUILD = "did not build"
    ERROR = "error"  # The runner's own trouble, or no test ran. Never a kill, never a pass.


class SuiteRun(NamedTuple):
    outcome: Outcome
    failed: tuple[str, ...] = ()  # Names of the failing tests.
    # Tests that ran; None where the runner does not say.
    count: int | None = None  # type: ignore[assignment]
    output: str = ""


class Check(NamedTuple):
    """One line of `ubtui doctor`."""

    subject: str  # "interpreter", "test runner", "coverage tool"
    found: str | None  # None when it is missing.
    fix: str | None = None  # The command that installs it.


class Suite(ABC):
    """The tests that one runner runs from one directory, and the source files they answer for.

    Creating a suite starts no process, so that a run with everything cached stays quick.
    """

    language: str
    runner: str  # As users know it: "pytest", "vitest", "go test".
    # Names of folders that hold build output. A work copy keeps its own, warm, and they are never inputs.
    build_folders: frozenset[str] = frozenset()
    # Whether the plain route may call a line uncovered on the coverage tool's word, and not run its mutants.
    mutates_by_coverage = True
    # The tool calls some lines missed that did run, so their mutants are run and uncovered only if they live.
    coverage_misses_lines = False

    def __init__(self, root: Path, directory: str, sources: Sequence[str], options: SuiteOptions) -> None:
        self.root = root
        self.directory = directory  # Relative to the root; "" is the root itself.
        self.sources = sources
        self.options = options

    @property
    def name(self) -> str:
        return f"{self.runner} in {self.directory}" if self.directory else self.runner

    @abstractmethod
    def checks(self) -> list[Check]:
        """What was found and what is missing. May run programs."""

    @abstractmethod
    def environment_key(self) -> str:
        """Changes when something outside the project's files does: the compiler, the installed packages."""

    def build_command(self, bench: Bench) -> Command | None:
        """Compiles the copy and its tests. Timed apart from the tests, and free of their memory cap."""
        return None

    @abstractmethod
    def test_command(self, bench: Bench, *, stop_at_failure: bool) -> Command:
        """Runs every test of the copy. Raises MeasureError, with the fix, when a tool is missing."""

    @abstractmethod
    def read_run(self, bench: Bench, finished: Finished) -> SuiteRun:
        """What `test_command` showed."""

    def shell_environment(self, bench: Bench) -> Mapping[str, str]:
        """What a command of the user's own needs, so that it tests the copy and not the original."""
        return {}

    def read_shell_run(self, bench: Bench, finished: Finished) -> SuiteRun | None:
        """What the user's own test command showed, where more can be known than its exit status."""
        return None

    def is_built(self, bench: Bench, file: str, line: int) -> bool:
        """False for code that this configuration leaves out. Asked after the control run."""
        return True

    @abstractmethod
    def measure_coverage(self, bench: Bench) -> tuple[SuiteRun, dict[str, FileCoverage]]:
        """Run the tests of the copy under the coverage tool. Keys are the paths in `sources`.

        Raises MeasureError, with the fix, when a tool is missing or leaves no data.
        """

    def fast_route(self, context: RouteContext) -> Route | None:
        """A quicker way to the plain route's verdicts, where the ecosystem has one."""
        return None

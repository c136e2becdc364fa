"""What a toolchain supplies for the switch route."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from analyzers.execution.bench import Bench
from analyzers.execution.process import Command, Finished
from analyzers.mutation.model import Mutant
from analyzers.mutation.route import Job
from analyzers.mutation.switch.instrument import Plan
from analyzers.toolchains.base import SuiteRun


class Program(NamedTuple):
    """Tests that share a process, and so may share state. Programs share none."""

    name: str  # The names of its tests begin with this.
    stamp: str  # Changes with anything that it is built from or could read.
    test_files: frozenset[str]
    blind: bool = False  # It may use the sources where the probe cannot see: in a child's build, or as text.


class Survey(NamedTuple):
    programs: Sequence[Program]
    # For each file to instrument. It changes with anything that the file is compiled against.
    stamps: Mapping[str, str]
    unbuilt: frozenset[str] = frozenset()  # Sources that this configuration leaves out.


class Diagnostic(NamedTuple):
    file: str  # Relative to the root.
    line: int  # In the instrumented text.
    message: str
    conclusive: bool  # In a mutant's copy, it means that the mutant would not build on its own either.


class Rig(ABC):
    @abstractmethod
    def survey(self, bench: Bench, job: Job) -> Survey | None:
        """None if the build tool cannot make sense of the project. May raise RouteUnsound."""

    @abstractmethod
    def plan(self, path: str, content: bytes, mutants: Sequence[Mutant]) -> Plan: ...

    @abstractmethod
    def compile(self, bench: Bench, files: Mapping[str, bytes]) -> Sequence[Diagnostic] | None:
        """Build with these texts in place of the copy's, which stays as it is. None when it builds."""

    @abstractmethod
    def link(self, bench: Bench, programs: Sequence[Program]) -> bool:
        """Make them runnable, now or in a later process, from what was last compiled. False on failure."""

    @abstractmethod
    def exchange(self, bench: Bench) -> Path:
        """The folder in which the bench's probe finds its orders and leaves its trace."""

    @abstractmethod
    def command(self, bench: Bench, program: Program, test: str | None, *, stop: bool) -> Command | None:
        """Runs one test, or all. None if that test cannot be picked out."""

    @abstractmethod
    def read_run(self, bench: Bench, program: Program, finished: Finished) -> SuiteRun: ...

    def test_of(self, failure: str) -> str:
        """The name that the probe gives to the test in which this failure lies."""
        return failure

    def saw_sources(self, bench: Bench) -> bool:
        """Whether the last run of a whole program read a source file as text."""
        return False

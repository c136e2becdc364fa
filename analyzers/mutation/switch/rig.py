"""What a toolchain supplies for the switch route."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from analyzers.execution.bench import Bench
from analyzers.execution.process import Command, Finished
from analyzers.mutation.model import Mutant, Verdict
from analyzers.mutation.route import Job
from analyzers.mutation.switch.instrument import Plan
from analyzers.source.text import splice
from analyzers.toolchains.base import SuiteRun


class Inconclusive(Exception):
    """Only the plain route can tell."""


class Program(NamedTuple):
    """Tests that share a process, and so may share state. Programs share none."""

    name: str
    stamp: str  # Changes with anything that it is built from or could read.
    test_files: frozenset[str]
    blind: bool = False  # It may use the sources where the probe cannot see: in a child's build, or as text.
    prefix: str | None = None  # The names of its tests begin with this, if not with its name.


class Vetting(Enum):
    """When `Rig.vet` is asked, for the checks that the instrumented build is spared."""

    NEVER = auto()
    FIRST = auto()  # They would have kept the tests from running.
    LAST = auto()  # They count as one more test, so only a mutant that the others miss needs them.


class Survey(NamedTuple):
    # For each file to instrument. It changes with anything that the file is compiled against.
    stamps: Mapping[str, str]
    unbuilt: frozenset[str] = frozenset()  # Sources that this configuration leaves out.


class Diagnostic(NamedTuple):
    file: str  # Relative to the root.
    line: int  # In the instrumented text.
    message: str
    conclusive: bool  # In a mutant's copy, it means that the mutant would not build on its own either.
    offset: int | None = (
        None  # In bytes. It counts instead of the line, for copies that have none of their own.
    )


class Order(NamedTuple):
    """One run. The probe has had its own orders by then."""

    program: Program
    memory_limit: int
    timeout: float | None = None
    test: str | None = None  # As the probe names it. None for the whole program.
    mutant: Mutant | None = None
    stop: bool = False  # At the first failure.
    fresh: bool = False  # In a process that has run nothing else.


class Take(NamedTuple):
    finished: Finished
    run: SuiteRun
    # The process had run tests before. Its probe must then report the site of the mutant that is on.
    warm: bool = False
    # And they may have left state that the rig cannot reset, so a failure needs an unmutated run to back it.
    shared: bool = False
    blind: bool = False  # It read a source file as text.
    first: bool = False  # Of a process that stays. Later runs will be far quicker.


class Rig(ABC):
    """Any step before the first run may raise RouteUnsound. Each bench is used by one thread at a time."""

    vetting = Vetting.NEVER
    start_seconds = 0.0  # What a run on the plain route spends on starting, and a warm one does not.
    probe_starts_unasked = True  # It reports `start` even in a program that reaches no site.

    @abstractmethod
    def survey(self, bench: Bench, job: Job) -> Survey | None:
        """None if the build tool cannot make sense of the project."""

    @abstractmethod
    def plan(self, path: str, content: bytes, mutants: Sequence[Mutant]) -> Plan: ...

    @abstractmethod
    def compile(self, bench: Bench, files: Mapping[str, bytes]) -> Sequence[Diagnostic] | None:
        """Build with these texts in place of the copy's, which stays as it is. None when it builds."""

    def leaves_out(self, mutant: Mutant) -> bool:
        """Whether the last build skipped its code, where the survey could not tell."""
        return False

    @abstractmethod
    def programs(self, bench: Bench) -> Sequence[Program]:
        """Of what was last compiled. Empty if it is not fit to run."""

    def link(self, bench: Bench, programs: Sequence[Program]) -> bool:
        """Make them runnable, now or in a later process, from what was last compiled. False on failure."""
        return True

    @abstractmethod
    def exchange(self, bench: Bench) -> Path:
        """The folder in which the bench's probe finds its orders and leaves its trace."""

    @abstractmethod
    def run(self, bench: Bench, order: Order) -> Take | None:
        """Leaves the disk as it found it. None if the order's test cannot be picked out."""

    def vet(self, bench: Bench, mutant: Mutant, *, reached: bool) -> Verdict | None:
        """None if the checks have nothing against it. May raise Inconclusive."""
        return None

    def test_of(self, failure: str) -> str:
        """The name that the probe gives to the test in which this failure lies."""
        return failure

    def close(self) -> None:
        """End any process that was kept warm."""


class CommandRig(Rig):
    """Starts a process for each run, in the bench's own copy."""

    @abstractmethod
    def command(self, bench: Bench, program: Program, test: str | None, *, stop: bool) -> Command | None:
        """Runs one test, or all. None if that test cannot be picked out."""

    @abstractmethod
    def read_run(self, bench: Bench, program: Program, finished: Finished) -> SuiteRun: ...

    def saw_sources(self, bench: Bench) -> bool:
        """Whether the last run of a whole program read a source file as text."""
        return False

    def run(self, bench: Bench, order: Order) -> Take | None:
        command = self.command(bench, order.program, order.test, stop=order.stop)
        if command is None:
            return None
        files, mutant = bench.files, order.mutant
        try:
            # On disk as well, for tests that read the source or build it in a child process.
            with (
                files.edited(mutant.file, splice(files.read(mutant.file), mutant))
                if mutant
                else nullcontext()
            ):
                finished = bench.run(command, timeout=order.timeout, memory_limit=order.memory_limit)
            run = self.read_run(bench, order.program, finished)
        finally:
            bench.restore()
        return Take(finished, run, blind=self.saw_sources(bench))

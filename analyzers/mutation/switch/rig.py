"""What a toolchain supplies for the switch route."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from analyzers.execution.bench import Bench
from analyzers.execution.process import Finished
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.plain import KEPT_OUTPUT
from analyzers.mutation.route import Job
from analyzers.mutation.switch.instrument import Plan
from analyzers.source.text import splice
from analyzers.toolchains.base import Outcome, SuiteRun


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
    # In bytes. It counts instead of the line, for copies that have none of their own.
    offset: int | None = None


class Order(NamedTuple):
    """One run. The probe has had its own orders by then."""

    program: Program
    memory_limit: int
    timeout: float | None = None
    test: str | None = None  # As the probe names it. None for the whole program.
    mutant: Mutant | None = None
    stop: bool = False  # At the first failure.
    fresh: bool = False  # In a process that has run nothing else.

    @property
    def is_baseline(self) -> bool:
        """Before any mutant's run, when the route can still be given up. The time limit is not yet known."""
        return self.timeout is None


class Take(NamedTuple):
    finished: Finished
    run: SuiteRun
    # The process had run tests before. Its probe must then report the site of the mutant that is on.
    warm: bool = False
    # And they may have left state that the rig cannot reset, so a failure needs an unmutated run to back it.
    shared: bool = False
    blind: bool = False  # It read a source file as text.
    first: bool = False  # Of a process that stays. Later runs will be far quicker.

    @classmethod
    def unanswered(cls, finished: Finished, warm: bool) -> Take:
        """A process that was to stay has ended, or was ended."""
        return cls(finished, SuiteRun(Outcome.ERROR, output=finished.output), warm)


class Rig(ABC):
    """Any step before the first run may raise RouteUnsound. Each bench is used by one thread at a time."""

    vetting = Vetting.NEVER
    vetting_stamp = ""  # Changes with whatever `vet` looks at beyond the survey's stamps.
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


@contextmanager
def on_disk(bench: Bench, mutant: Mutant | None) -> Iterator[None]:
    """Puts the mutant into the bench's own copy, and afterwards undoes whatever was done there."""
    files = bench.files
    try:
        with files.edited(mutant.file, splice(files.read(mutant.file), mutant)) if mutant else nullcontext():
            yield
    finally:
        bench.restore()


def refusal(output: str) -> Verdict:
    return Verdict(Status.UNVIABLE, reason="Does not build.", output=output[-KEPT_OUTPUT:])

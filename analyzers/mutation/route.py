"""A route is a way to reach verdicts. Scheduling and the storing of verdicts are the same for all."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from analyzers.errors import Problem
from analyzers.mutation.onlooker import Onlooker

if TYPE_CHECKING:
    from analyzers.cache import Cache
    from analyzers.coverage.model import FileCoverage
    from analyzers.execution.bench import Bench
    from analyzers.execution.process import Cancellation
    from analyzers.execution.tree import Tree
    from analyzers.execution.workshop import Workshop
    from analyzers.mutation.model import Mutant, OperatorSet, Verdict
    from analyzers.toolchains.base import SuiteRun

# However quick the suite, a run may take this long: start-up and a busy machine must not look like a hang.
TIMEOUT_FLOOR_SECONDS = 2.0


class RouteContext(NamedTuple):
    """What stays the same while the project is open."""

    workshop: Workshop
    cache: Cache
    operators: OperatorSet
    timeout_factor: float
    memory_limit: int  # Bytes.

    def time_limit(self, control_seconds: float) -> float:
        return self.timeout_factor * control_seconds + TIMEOUT_FLOOR_SECONDS


class Job(NamedTuple):
    """One state of the project, to be measured."""

    tree: Tree
    key: str  # Changes with anything that could change a result.
    mutants: Callable[[str], Sequence[Mutant]]  # Of one source file.
    cancel: Cancellation
    wants_coverage: bool = False
    wants_verdicts: bool = True
    skip_failing: bool = False
    afresh: bool = False  # Run the tests even where nothing changed.
    known_coverage: Mapping[str, FileCoverage] = {}  # Fresh, and of the same tests that judge mutants.
    onlooker: Onlooker = Onlooker()


class Control(NamedTuple):
    """What the tests do with no mutant applied."""

    run: SuiteRun
    seconds: float
    workers: int = 1  # How many benches can run these tests at once.
    coverage: Mapping[str, FileCoverage] | None = None
    problems: tuple[Problem, ...] = ()


class RouteUnsound(Exception):
    """The route cannot be trusted with this project; the message says why. The plain route takes over."""


class Route(ABC):
    name: str
    job: Job
    measures_coverage = False  # `prepare` gives it, when the job wants it.
    finds_uncovered = False  # It needs no coverage report to tell which mutants no test reaches.

    @abstractmethod
    def prepare(self, job: Job) -> Control:
        """Run the unmutated tests, or as many of them as the changes call for."""

    def resume(self, job: Job) -> None:
        """Carry on, after a pause, in the state of the project that was last prepared."""
        self.job = job

    def foresee(self, mutant: Mutant) -> Verdict | None:
        """The verdict, where `prepare` has already shown it."""
        return None

    def is_costly(self, mutant: Mutant) -> bool:
        """Unlike most of this route's mutants, it can only be seen to survive by the whole suite."""
        return False

    @abstractmethod
    def judge(self, mutant: Mutant, bench: Bench) -> Verdict:
        """Called from one thread per bench."""

    @abstractmethod
    def basis(self, mutant: Mutant, verdict: Verdict) -> str:
        """A digest of all that the verdict rests on, as things are now. It stands while this is unchanged."""

    def recall(self, mutant: Mutant, verdict: Verdict) -> None:
        """Learn from an earlier verdict, standing or not, which tests to try first."""

    def depends_on(self, mutant: Mutant, last_killer: str | None, test_files: Collection[str]) -> bool:
        """Whether these test files have, or had, a say in the verdict. True when that is not known."""
        return True

    @property
    def flaky(self) -> Mapping[str, str]:
        """Tests caught both passing and failing on the same code, with their output. Their kills are void."""
        return {}

    def close(self) -> None:
        """End any process that was kept warm."""

"""The plain route, for the mutants and the doubts that the switch cannot settle."""

from __future__ import annotations

from collections.abc import Mapping

from analyzers.execution.bench import Bench
from analyzers.execution.process import Cancellation
from analyzers.execution.tree import Tree
from analyzers.execution.workshop import Workshop
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.plain import PlainRoute
from analyzers.mutation.route import Control, Job, RouteContext
from analyzers.toolchains.base import Outcome, Suite


class _OneBench(Workshop):
    """The other benches are busy with mutants of their own."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(1)
        self._only = bench

    def benches(self, tree: Tree, cancel: Cancellation, count: int | None = None) -> list[Bench]:
        return [self._only]


class Fallback:
    """A bench pays for the plain route's control run only once it has a use for it."""

    def __init__(self, suite: Suite, context: RouteContext) -> None:
        self._suite = suite
        self._context = context
        self._routes: dict[int, PlainRoute] = {}
        self._controls: dict[int, Control] = {}

    def take_up(self, job: Job) -> None:
        self._job = job
        self._controls = {}

    def control(self, bench: Bench) -> Control:
        if bench.index not in self._routes:
            self._routes[bench.index] = PlainRoute(
                self._suite, self._context._replace(workshop=_OneBench(bench))
            )
        if bench.index not in self._controls:
            self._controls[bench.index] = self._routes[bench.index].prepare(self._job)
        return self._controls[bench.index]

    def judge(self, mutant: Mutant, bench: Bench, failing: frozenset[str]) -> Verdict:
        run = self.control(bench).run
        if not (run.failed or run.outcome is Outcome.PASSED) or frozenset(run.failed) != failing:
            del self._controls[bench.index]
            return Verdict(
                Status.ERROR, reason="The tests gave another result on each run.", output=run.output
            )
        return self._routes[bench.index].judge(mutant, bench)

    @property
    def flaky(self) -> Mapping[str, str]:
        return {test: output for route in list(self._routes.values()) for test, output in route.flaky.items()}

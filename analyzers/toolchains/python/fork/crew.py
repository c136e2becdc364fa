"""A suite's workers, each brought to the current state of the project when it is first needed."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext

from analyzers.execution.bench import Bench
from analyzers.mutation.route import Job, RouteContext, RouteUnsound
from analyzers.toolchains.python.fork.inputs import configuration_digest
from analyzers.toolchains.python.fork.manifest import Manifest
from analyzers.toolchains.python.fork.observations import Load, Record
from analyzers.toolchains.python.fork.vigil import Limits, Message
from analyzers.toolchains.python.fork.worker import Worker
from analyzers.toolchains.python.probe.ubtui_probe.wire import SHARES
from analyzers.toolchains.python.suite import PythonSuite


class Crew:
    def __init__(self, suite: PythonSuite, context: RouteContext, warmth: dict[str, object]) -> None:
        self.unhurried = Limits(context.memory_limit)
        self.warmth = warmth  # What loading, and then the tests, import and compile.
        self.direct = False  # Whether ordinary tests run without pytest's hooks around them.
        self.suite = suite
        self._context = context
        self._shared_resources = threading.Lock()
        self._workers: dict[int, Worker] = {}
        self._load: Load | None = None

    def take_up(self, job: Job) -> None:
        environment = self.suite.environment_key()
        self.job, self._load = job, None
        self.setting = f"{environment} {configuration_digest(job.tree)} {self.suite.arguments}"
        self.manifest = Manifest(job, set(self.suite.sources), f"{environment} {self._context.operators}")

    def benches(self, count: int | None = None) -> list[Bench]:
        return self._context.workshop.benches(self.job.tree, self.job.cancel, count)

    def started(self, bench: Bench) -> Worker:
        worker = self._workers.get(bench.index) or self._workers.setdefault(
            bench.index, Worker(self.suite, bench, self.warmth)
        )
        if worker.manifest is not self.manifest:
            worker.take_up(self.manifest, self.setting, self.job.wants_coverage)
        return worker

    def load(self, bench: Bench) -> Message:
        request = {"observe": True, "coverage": self.job.wants_coverage, "direct": self.direct}
        worker = self.started(bench)
        report = worker.load(request, self.unhurried)
        worker.origin = self._load
        return report

    def vouch_for(self, load: Load, benches: Iterable[Bench] = ()) -> None:
        """This is what loading gives in the current state, and what these benches have loaded."""
        self._load = load
        for bench in benches:
            self._workers[bench.index].origin = load

    def common_load(self, benches: Iterable[Bench]) -> Load | None:
        """What these benches' zygotes loaded, which may be of a pass that never finished."""
        workers = (self._workers.get(bench.index) for bench in benches)
        first, *others = (worker.origin if worker else None for worker in workers)
        return first if all(other is first for other in others) else None

    def renew(self, bench: Bench) -> bool:
        worker = self._workers.get(bench.index)
        if not (worker and worker.loaded) or (self.job.wants_coverage and worker.loaded["lines"] is None):
            return False
        return worker.renew(self.manifest, self.setting, self.unhurried)

    def report(self, bench: Bench) -> Message:
        """What the bench's zygote found as it loaded."""
        loaded = self._workers[bench.index].loaded
        assert loaded
        return loaded

    def run(self, bench: Bench, request: Message, limits: Limits, *, cold: bool) -> Message:
        """The caller restores any mutated file and then calls `tidy`."""
        return self.started(bench).run({**request, "direct": self.direct}, limits, cold=cold)

    def make_ready(self, bench: Bench, *, cold: bool) -> None:
        """Before a mutant goes on the disk, or the zygote would load it."""
        if not (self.started(bench).loaded or cold) and "tests" not in self.load(bench):
            raise RouteUnsound("The tests could not be collected a second time.")

    def run_unmutated(
        self, bench: Bench, request: Message, limits: Limits | None = None, *, cold: bool
    ) -> Message:
        self.make_ready(bench, cold=cold)
        try:
            return self.run(bench, request, limits or self.unhurried, cold=cold)
        finally:
            self.tidy(bench)

    def turn_for(self, tests: Iterable[Record]) -> AbstractContextManager[object]:
        """Tests that use a fixed port or path run on one bench at a time."""
        return self._shared_resources if any(SHARES in test.traits for test in tests) else nullcontext()

    def tidy(self, bench: Bench, *, unwatched: bool = False) -> None:
        self._workers[bench.index].tidy(unwatched=unwatched)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()


def is_clean(answer: Message) -> bool:
    """It ran to its end and nothing failed."""
    return answer.get("failures") == {} and "stuck" not in answer


def failures_of(answer: Message) -> dict[str, str]:
    failures: dict[str, str] = answer.get("failures", {})
    return failures

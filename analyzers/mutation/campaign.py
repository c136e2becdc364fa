"""One suite's test status, coverage and verdicts, brought up to date with as little work as is sound."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

from analyzers.coverage.model import FileCoverage, Hits
from analyzers.errors import Problem
from analyzers.execution.bench import Bench
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.route import Control, Job, Route, RouteContext, RouteUnsound
from analyzers.mutation.scheduler import judge_each
from analyzers.mutation.verdicts import VerdictStore
from analyzers.toolchains.base import Outcome, Suite, SuiteRun


class Campaign:
    def __init__(self, suite: Suite, context: RouteContext, *, plain: bool) -> None:
        self.suite = suite
        self.control: Control | None = None  # Of the current job, run or remembered.
        self._context = context
        self._plain = plain
        self._name = f"{suite.language} {suite.name} {suite.directory} {context.operators}"
        self._notices: tuple[Problem, ...] = ()
        self._prepared_for = ""
        self.was_prepared = False

    @cached_property
    def route(self) -> Route:
        from analyzers.mutation.plain import PlainRoute

        fast = None if self._plain else self.suite.fast_route(self._context)
        return fast or PlainRoute(self.suite, self._context)

    @cached_property
    def verdicts(self) -> VerdictStore:
        return VerdictStore(self._context.cache, self._name)

    @property
    def is_prepared(self) -> bool:
        return self._prepared_for == self.job.key

    @property
    def coverage(self) -> Mapping[str, FileCoverage] | None:
        return self.control.coverage if self.control else None

    @property
    def can_judge(self) -> bool:
        run = self.control.run if self.control else SuiteRun(Outcome.ERROR)
        return run.outcome is Outcome.PASSED or (
            self.job.skip_failing and bool(run.failed) and run.count != 0
        )

    @property
    def problems(self) -> tuple[Problem, ...]:
        flaky = self.route.flaky.items() if "route" in self.__dict__ else ()
        return (
            *self._notices,
            *(self.control.problems if self.control else ()),
            *(
                Problem("tests", f"{test} is flaky, so it kills no mutant.", output=output, blocking=False)
                for test, output in flaky
            ),
        )

    def begin(self, job: Job) -> None:
        """Take up a state of the project. Nothing runs."""
        if job.afresh or job.key != self._prepared_for:
            self._prepared_for = ""
            key, stored = self._context.cache.load(f"control {self._name}").get("", ("", None))
            self.control = _thaw(stored) if key == job.key and not job.afresh else None
        self.job = job
        if self.is_prepared:
            self.route.resume(job._replace(known_coverage=self.route.job.known_coverage))

    def judge_ahead(self) -> None:
        """After a save: where coverage takes a run of its own, the awaited verdicts do not wait for it."""
        if not self.was_prepared or self.is_prepared or self.job.afresh or self.route.measures_coverage:
            return
        if self.route.finds_uncovered and (awaited := self.job.onlooker.awaited()):
            self._prepare()
            self._judge_now(awaited)

    def measure_coverage(self) -> None:
        if self.route.measures_coverage:
            self._prepare()
        # Also where preparing has just given up on the fast route. What failing tests cover is of no use.
        if not self.route.measures_coverage and (self.can_judge or not self.control):
            (bench,) = self._context.workshop.benches(self.job.tree, self.job.cancel, 1)
            start = time.monotonic()
            try:
                run, coverage = self.suite.measure_coverage(bench)
            finally:
                bench.restore()
            measured = Control(run, time.monotonic() - start)
            prepared = self.control if self.is_prepared else None
            self._remember((prepared or measured)._replace(coverage=coverage))

    def prepare(self, known_coverage: Mapping[str, FileCoverage] = {}) -> None:
        """Get ready to judge."""
        if not self.is_prepared:
            self.job = self.job._replace(known_coverage=known_coverage)
            self._prepare()

    def standing(self, mutants: Sequence[Mutant]) -> dict[str, Verdict]:
        found = ((mutant.id, self.verdicts.standing(mutant, self.job.key)) for mutant in mutants)
        return {mutant_id: verdict for mutant_id, verdict in found if verdict} if self.can_judge else {}

    def carry_over(self, mutants: Sequence[Mutant]) -> None:
        """After `prepare`: keep the earlier verdicts that the changes did not touch."""
        bases = {mutant.id: basis for mutant in mutants if (basis := self._standing_basis(mutant))}
        self.verdicts.prune(mutants, self.suite.sources)
        self.verdicts.carry_over(self.job.key, bases)

    def foresee(self, mutants: Sequence[Mutant]) -> dict[str, Verdict]:
        """After `prepare`: the verdicts that take no run."""
        seen = [(mutant, verdict) for mutant in mutants if (verdict := self.route.foresee(mutant))]
        self.store(seen)
        return {mutant.id: verdict for mutant, verdict in seen}

    def judge(self, mutant: Mutant, bench: Bench) -> Verdict:
        verdict = self._try(mutant, bench)
        self.store([(mutant, verdict)])
        return verdict

    def store(self, judged: Sequence[tuple[Mutant, Verdict]]) -> None:
        """But for errors: the tool's trouble may be gone next time."""
        kept = ((mutant, verdict) for mutant, verdict in judged if verdict.status is not Status.ERROR)
        self.verdicts.put(self.job.key, [(m, verdict, self.route.basis(m, verdict)) for m, verdict in kept])

    def adopt(self, mutant: Mutant, verdict: Verdict) -> None:
        """Store another machine's verdict. What it rests on was not seen here, so any edit ends it."""
        self.verdicts.put(self.job.key, [(mutant, verdict, "")])

    def void_flaky_kills(self, mutants: Sequence[Mutant]) -> list[Mutant]:
        flaky = self.route.flaky
        stored = ((mutant, self.verdicts.get(mutant)) for mutant in mutants if flaky)
        void = [mutant for mutant, row in stored if row and row.verdict.killed_by in flaky]
        self.verdicts.forget([mutant.id for mutant in void])
        return void

    def is_touched_by(self, mutant: Mutant, test_files: Collection[str]) -> bool:
        """After `prepare`: whether a change to these test files could have changed the verdict."""
        stored = self.verdicts.get(mutant)
        return self.route.depends_on(mutant, stored.last_killer if stored else None, test_files)

    def close(self) -> None:
        if "route" in self.__dict__:
            self.route.close()

    def _standing_basis(self, mutant: Mutant) -> str:
        """Empty unless an earlier verdict rests on nothing that has changed."""
        stored = self.verdicts.get(mutant)
        if stored is None:
            return ""
        self.route.recall(mutant, stored.verdict._replace(killed_by=stored.last_killer))
        return stored.basis if stored.basis == self.route.basis(mutant, stored.verdict) else ""

    def _try(self, mutant: Mutant, bench: Bench) -> Verdict:
        verdict = self.route.judge(mutant, bench)
        bench.require_room(verdict.output)
        return verdict

    def _judge_now(self, mutants: Sequence[Mutant]) -> None:
        def judge(mutant: Mutant, bench: Bench) -> None:
            self.job.onlooker.note_verdict(mutant, self._try(mutant, bench), is_final=True)

        if self.is_prepared and self.control and self.route.finds_uncovered:
            benches = self._context.workshop.benches(self.job.tree, self.job.cancel, self.control.workers)
            judge_each([mutant for mutant in mutants if not self._standing_basis(mutant)], benches, judge)

    def _prepare(self) -> None:
        self._prepared_for = ""
        try:
            control = self.route.prepare(self.job)
        except RouteUnsound as why:
            self.route.close()
            del self.route
            self._plain = True
            self._notices = (Problem("mutation", f"{why} Using the slower plain route.", blocking=False),)
            return self._prepare()
        if control.coverage is None:
            control = control._replace(coverage=self.coverage)
        self._remember(control)
        if self.can_judge and self.job.wants_verdicts:
            self._prepared_for = self.job.key
            self.was_prepared = True
        return None

    def _remember(self, control: Control) -> None:
        self.control = control
        if control.run.outcome is Outcome.PASSED:  # A failure may be the machine's, so it is tried again.
            self._context.cache.save(f"control {self._name}", {"": (self.job.key, _freeze(control))})


def freeze_coverage(coverage: Mapping[str, FileCoverage]) -> dict[str, Any]:
    return {
        path: ({line: tuple(hits) for line, hits in report.lines.items()}, *report[1:])
        for path, report in coverage.items()
    }


def thaw_coverage(stored: Mapping[str, Any]) -> dict[str, FileCoverage]:
    return {
        path: FileCoverage({line: Hits(*hits) for line, hits in lines.items()}, *rest)
        for path, (lines, *rest) in stored.items()
    }


def _freeze(control: Control) -> tuple[Any, ...]:
    coverage = None if control.coverage is None else freeze_coverage(control.coverage)
    problems = [tuple(problem) for problem in control.problems]
    return control.run.count, control.seconds, control.workers, coverage, problems


def _thaw(stored: tuple[Any, ...]) -> Control:
    count, seconds, workers, coverage, problems = stored
    return Control(
        SuiteRun(Outcome.PASSED, count=count),
        seconds,
        workers,
        None if coverage is None else thaw_coverage(coverage),
        tuple(Problem(*problem) for problem in problems),
    )

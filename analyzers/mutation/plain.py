"""The reference route: edit the copy, build it, run the whole suite in a fresh process."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from analyzers.errors import MeasureError, Problem
from analyzers.execution.bench import Bench
from analyzers.execution.process import Finished
from analyzers.execution.workshop import on_each
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.route import Control, Job, Route, RouteContext
from analyzers.source.text import splice
from analyzers.toolchains.base import Outcome, Suite, SuiteRun

KEPT_OUTPUT = 4000
# A compiler that a mutant sends into a loop is rare; a cold build on a busy machine is not.
_BUILD_FLOOR_SECONDS = 300
_CONFIRMATIONS = 2
_NOT_CODE = b"\n)]} this file was broken on purpose {[(\n"
_UNCOVERED = Verdict(Status.UNCOVERED, reason="No test runs this line.")
SERIAL_NOTICE = "The tests fail when run side by side, so mutants run one at a time."


class Trial(NamedTuple):
    run: SuiteRun
    finished: Finished
    build_seconds: float = 0.0


def try_suite(
    suite: Suite,
    bench: Bench,
    *,
    stop_at_failure: bool = False,
    build_timeout: float | None = None,
    timeout: float | None = None,
    memory_limit: int | None = None,
) -> Trial:
    """Build and test the copy as it is."""
    build_seconds = 0.0
    if build := suite.build_command(bench):
        built = bench.run(build, timeout=build_timeout)
        build_seconds = built.seconds
        if built.code:
            return Trial(SuiteRun(Outcome.DID_NOT_BUILD, output=built.output), built, build_seconds)
    command = suite.test_command(bench, stop_at_failure=stop_at_failure)
    finished = bench.run(command, timeout=timeout, memory_limit=memory_limit)
    return Trial(suite.read_run(bench, finished), finished, build_seconds)


def try_unmutated(suite: Suite, bench: Bench, memory_limit: int) -> Trial:
    """Under the same cap as a mutant's run, or tests that need more would seem to catch every mutant."""
    try:
        trial = try_suite(suite, bench, memory_limit=memory_limit)
    finally:
        bench.restore()
    if trial.finished.out_of_memory:
        raise MeasureError(f"The tests take more than {memory_limit >> 20} MB. Raise `memory_limit_mb`.")
    return trial


class PlainRoute(Route):
    name = "plain"

    def __init__(self, suite: Suite, context: RouteContext) -> None:
        self._suite = suite
        self._context = context
        self._flaky: dict[str, str] = {}
        self._confirmed: Counter[str] = Counter()

    def prepare(self, job: Job) -> Control:
        self.job = job
        self._loaded: dict[str, bool] = {}
        self._failing: frozenset[str] = frozenset()
        benches = self._context.workshop.benches(job.tree, job.cancel, None if job.wants_verdicts else 1)
        # Side by side, as the mutants will run: it warms every build cache and shows tests that collide.
        trials = on_each(benches, self._control)
        problems: tuple[Problem, ...] = ()
        if len(trials) > 1 and any(trial.run.outcome is not Outcome.PASSED for trial in trials):
            alone = self._control(benches[0])
            if alone.run.outcome is Outcome.PASSED:
                benches = benches[:1]
                problems = (Problem("tests", SERIAL_NOTICE, blocking=False),)
            trials = [alone]
        run = trials[0].run
        self._failing = frozenset(run.failed)
        self._bench = benches[0]
        self._seconds = max(trial.finished.seconds for trial in trials)
        self._build_seconds = max(trial.build_seconds for trial in trials)
        return Control(run, self._seconds, len(benches), problems=problems)

    def foresee(self, mutant: Mutant) -> Verdict | None:
        if not self._suite.is_built(self._bench, mutant.file, mutant.line):
            return Verdict(Status.UNVIABLE, reason="Not built in this configuration.")
        return _UNCOVERED if self._looks_uncovered(mutant) and not self._suite.coverage_misses_lines else None

    def judge(self, mutant: Mutant, bench: Bench) -> Verdict:
        start = time.monotonic()
        verdict = self._confirm(mutant, bench, self.attempt(mutant, bench))
        if verdict.status is Status.SURVIVED and self._looks_uncovered(mutant):
            verdict = _UNCOVERED
        if verdict.status is Status.SURVIVED and not self._is_loaded(mutant.file, bench):
            reason = (
                "The tests pass even when this file is broken: they do not load it, or load another copy."
            )
            verdict = Verdict(Status.UNCOVERED, reason=reason)
        return verdict._replace(route=self.name, seconds=time.monotonic() - start)

    def attempt(self, mutant: Mutant, bench: Bench, patience: float = 1) -> Verdict:
        """One run, taken at face value."""
        trial = self._try_edit(bench, mutant.file, splice(bench.files.read(mutant.file), mutant), patience)
        run, output = trial.run, trial.run.output[-KEPT_OUTPUT:]
        if trial.finished.out_of_memory:
            return Verdict(Status.TIMEOUT, reason="The tests ran out of memory.")
        if trial.finished.timed_out:
            return Verdict(Status.TIMEOUT, reason=f"Still running after {trial.finished.seconds:.0f} s.")
        if run.outcome is Outcome.DID_NOT_BUILD:
            return Verdict(Status.UNVIABLE, reason="Does not build.", output=output)
        if run.outcome is Outcome.ERROR:
            return Verdict(Status.ERROR, reason="The runner ended without a test result.", output=output)
        return self._read_failures(run, output)

    def basis(self, mutant: Mutant, verdict: Verdict) -> str:
        return "" if verdict.killed_by in self._flaky else self.job.key

    @property
    def flaky(self) -> Mapping[str, str]:
        return self._flaky

    def _looks_uncovered(self, mutant: Mutant) -> bool:
        report = self.job.known_coverage.get(mutant.file)
        hits = report.lines.get(mutant.line) if report and not report.stale and mutant.function else None
        return hits is not None and not hits.covered

    def _read_failures(self, run: SuiteRun, output: str) -> Verdict:
        killers = [test for test in run.failed if test not in self._failing and test not in self._flaky]
        if killers or (run.outcome is Outcome.FAILED and not run.failed):
            return Verdict(Status.KILLED, next(iter(killers), None), output=output)
        return Verdict(Status.SURVIVED, reason="The whole suite passes with this change.")

    def _confirm(self, mutant: Mutant, bench: Bench, verdict: Verdict) -> Verdict:
        """Repeat what a busy machine or a flaky test could have caused."""
        if verdict.status is Status.TIMEOUT and "memory" not in verdict.reason:
            slowdown = self._control(bench).finished.seconds / self._seconds
            return self.attempt(mutant, bench, patience=2 * slowdown) if slowdown > 2 else verdict
        killer = verdict.killed_by
        if killer is None or self._confirmed[killer] >= _CONFIRMATIONS:
            return verdict
        again = self.attempt(mutant, bench)
        if again.status is Status.SURVIVED:
            self._flaky[killer] = verdict.output
        self._confirmed[killer] += again.killed_by == killer
        return again

    def _is_loaded(self, file: str, bench: Bench) -> bool:
        """A survivor means something only if the tests see this copy of the file."""
        if file not in self._loaded:
            run = self._try_edit(bench, file, _NOT_CODE + bench.files.read(file)).run
            unnoticed = run.outcome in (Outcome.PASSED, Outcome.FAILED)
            self._loaded[file] = not unnoticed or self._read_failures(run, "").status is Status.KILLED
        return self._loaded[file]

    def _control(self, bench: Bench) -> Trial:
        return try_unmutated(self._suite, bench, self._context.memory_limit)

    def _try_edit(self, bench: Bench, file: str, content: bytes, patience: float = 1) -> Trial:
        try:
            with bench.files.edited(file, content):
                return try_suite(
                    self._suite,
                    bench,
                    # A test that fails anyway would end the run before a real killer had its turn.
                    stop_at_failure=not (self._failing or self._flaky),
                    build_timeout=self._context.time_limit(self._build_seconds) + _BUILD_FLOOR_SECONDS,
                    timeout=patience * self._context.time_limit(self._seconds),
                    memory_limit=self._context.memory_limit,
                )
        finally:
            bench.restore()

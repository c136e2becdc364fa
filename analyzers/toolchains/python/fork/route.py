"""The fork route: collect the tests once, then fork for each mutant and swap one function's code."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping

from analyzers.cache import digest
from analyzers.errors import Problem
from analyzers.execution.bench import Bench
from analyzers.mutation.guesses import Guesses
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.plain import SERIAL_NOTICE
from analyzers.mutation.route import Control, Job, Route, RouteContext, RouteUnsound
from analyzers.toolchains.base import Outcome, SuiteRun
from analyzers.toolchains.python.fork import explain
from analyzers.toolchains.python.fork.baseline import Baseline, Findings
from analyzers.toolchains.python.fork.crew import Crew
from analyzers.toolchains.python.fork.diagnosis import Broken
from analyzers.toolchains.python.fork.first_look import FirstLook
from analyzers.toolchains.python.fork.inputs import SUITE
from analyzers.toolchains.python.fork.inquest import Court, Inquest
from analyzers.toolchains.python.fork.ledger import Ledger, Shelf
from analyzers.toolchains.python.fork.line_coverage import line_coverage, statements_of
from analyzers.toolchains.python.fork.observations import Load, Observations, Reach
from analyzers.toolchains.python.fork.observer import Observer
from analyzers.toolchains.python.fork.vetting import Vetting
from analyzers.toolchains.python.fork.vigil import Limits
from analyzers.toolchains.python.probe.ubtui_probe.outline import code_path
from analyzers.toolchains.python.probe.ubtui_probe.wire import UNSEEN
from analyzers.toolchains.python.suite import PythonSuite

_LISTED_TESTS = 20
_START_UP_SECONDS = 0.3
_TEST_FLOOR_SECONDS = 30


class ForkRoute(Route):
    name = "fork"
    measures_coverage = True
    finds_uncovered = True

    def __init__(self, suite: PythonSuite, context: RouteContext) -> None:
        name = f"{suite.name} {context.operators}"
        self._suite = suite
        self._context = context
        self._ledger = Ledger(context.cache, name)
        self._crew = Crew(suite, context, self._ledger.notes.get("warmth", {}))
        self._crew.direct = suite.runner == "pytest" and self._ledger.notes.get("direct", True)
        self._statements = Shelf(context.cache, f"statements {suite.name}")
        self._vetting = Vetting(self._crew, self._ledger, Shelf(context.cache, f"vetted {name}"))
        self._guesses = Guesses()

    def prepare(self, job: Job) -> Control:
        start, ledger = time.monotonic(), self._ledger
        self._take_up(job)
        try:
            findings = self._findings()
        except Broken as broken:
            return Control(broken.run, time.monotonic() - start)
        records = [ledger.records[name] for name in ledger.tests if name in ledger.records]
        ledger.inputs[SUITE] = digest("".join(record.stamp for record in records).encode())
        return self._control(findings, Observations(findings.load, records, ledger.outlines))

    def resume(self, job: Job) -> None:
        self.job = self._crew.job = job

    def foresee(self, mutant: Mutant) -> Verdict | None:
        reach = self._seen.reach(mutant)
        if (
            reach.affects_load
            or reach.may_not_load
            or any(test.name not in self.flaky for test in reach.affected)
        ):
            return None
        if reach.affected:
            return Verdict(Status.UNCOVERED, reason="Only flaky tests reach this code.")
        if not (reach.tests or reach.loads):
            return Verdict(Status.UNCOVERED, reason=explain.why_uncovered(mutant, reach, self._seen))
        return Verdict(
            Status.SURVIVED, tests=self._listed(mutant, reach), reason=explain.why_unaffected(reach)
        )

    def is_costly(self, mutant: Mutant) -> bool:
        return self._seen.reach(mutant).affects_load

    def judge(self, mutant: Mutant, bench: Bench) -> Verdict:
        start = time.monotonic()
        reach = self._seen.reach(mutant)
        verdict = self.foresee(mutant) if self.flaky else None
        verdict = verdict or Inquest(self._court, mutant, reach, bench).verdict()
        return self._completed(mutant, reach, verdict, start)

    def basis(self, mutant: Mutant, verdict: Verdict) -> str:
        reach, seen = self._seen.reach(mutant), self._seen
        if verdict.status in (Status.SURVIVED, Status.UNCOVERED):
            stamps = ["".join(test.stamp for test in tests) for tests in (reach.tests, reach.affected)]
            grounds: object = (stamps, seen.context, reach.loads, sorted(self.flaky))
        elif (grounds := self._grounds_of_kill(reach, verdict)) is None:
            return ""
        limits = self._context.timeout_factor, self._context.memory_limit
        return self._ledger.inputs.digest_of(
            verdict.evidence, seen.load.epoch, reach.affects_load, limits, grounds
        )

    def recall(self, mutant: Mutant, verdict: Verdict) -> None:
        if verdict.killed_by:
            self._guesses.note_kill(mutant, verdict.killed_by)

    def depends_on(self, mutant: Mutant, last_killer: str | None, test_files: Collection[str]) -> bool:
        reach = self._seen.reach(mutant)
        own_files = {file for file, _ in self._ledger.tests.values()}
        # A conftest or helper can change any test, and a deleted file's tests have left no record.
        if reach.affects_load or any(file.endswith(".py") and file not in own_files for file in test_files):
            return True
        killer = self._seen.by_name.get(last_killer or "")
        if last_killer and killer is None:
            return True
        tests = [*reach.tests, *reach.affected, *filter(None, [killer])]
        return any(
            (code_path(token) or token.partition(":")[2]) in test_files
            for test in tests
            for token in test.tokens
        )

    @property
    def flaky(self) -> Mapping[str, str]:
        return self._vetting.flaky

    def close(self) -> None:
        self._crew.close()

    def _take_up(self, job: Job) -> None:
        self.job = job
        self._crew.take_up(job)
        self._ledger.take_up(job.tree, {path: entry[3] for path, entry in self._crew.manifest.files.items()})
        self._vetting.take_up()

    def _convene(self, seen: Observations, seconds: float, failing: Collection[str] = ()) -> None:
        """`seconds` is the time of the whole suite."""
        context = self._context
        # Any test may have to set up what the slowest one did.
        slowest = max([seen.load.seconds, *self._ledger.expected_seconds(self._ledger.tests)])
        self._vetting.limits = limits = Limits(
            context.memory_limit,
            context.time_limit(seconds + _START_UP_SECONDS),
            context.time_limit(slowest) + _TEST_FLOOR_SECONDS,
        )
        self._seen = seen
        self._court = Court(self._crew, seen, self._vetting, self._guesses, limits, frozenset(failing), {})

    def _look_first(self, observer: Observer, last: Findings | None) -> None:
        look = FirstLook(observer, self._guesses)
        for seen in look.rounds(self._statements):
            self._convene(seen, seen.load.seconds + sum(self._ledger.expected_seconds(self._ledger.tests)))
            look.judge(observer.benches[: last.workers if last else 1], self._quick_verdict)

    def _quick_verdict(self, mutant: Mutant, bench: Bench) -> Verdict | None:
        start, reach = time.monotonic(), self._seen.reach(mutant)
        verdict = Inquest(self._court, mutant, reach, bench).quick_verdict() or self.foresee(mutant)
        verdict = verdict and self._completed(mutant, reach, verdict, start)
        return None if verdict and verdict.status is Status.UNCOVERED else verdict

    def _control(self, findings: Findings, seen: Observations) -> Control:
        context, count = self._context, len(self._ledger.tests)
        run = findings.failing or SuiteRun(Outcome.PASSED if count else Outcome.ERROR, count=count)
        seconds = seen.load.seconds + findings.pace * sum(record.seconds for record in seen.records)
        self._convene(seen, seconds, run.failed)
        control = Control(run, seconds, context.workshop.size)
        if self.job.wants_coverage:
            statements = statements_of(self._suite.sources, self._crew, self._statements)
            control = control._replace(coverage=line_coverage(seen, self._ledger.outlines, statements))
        if findings.serial:
            return control._replace(workers=1, problems=(Problem("tests", SERIAL_NOTICE, blocking=False),))
        return control

    def _findings(self) -> Findings:
        """With nothing changed since the last pass, no process need start."""
        ledger = self._ledger
        key, ledger.tests, stored = ledger.notes.get("last pass", ("", {}, None))
        last = Findings(Load(*stored[0]), *stored[1:]) if stored else None
        if last and key == self.job.key and self._suffices(last):
            self._crew.vouch_for(last.load)
            return last
        findings = self._establish(last)
        stored = (tuple(findings.load), *findings[1:4])
        ledger.notes.put({"last pass": (self.job.key, ledger.tests, stored)})
        return findings

    def _establish(self, last: Findings | None) -> Findings:
        try:
            observer = Observer(self._crew, self._ledger)
            self._look_first(observer, last)
            return Baseline(observer, self._vetting, last).establish()
        except RouteUnsound:
            if not self._crew.direct:
                raise
        # A test may need something of pytest's own protocol.
        self._crew.close()
        self._crew.direct = False
        self._ledger.notes.put({"direct": False})
        return self._establish(None)

    def _suffices(self, last: Findings) -> bool:
        job = self.job
        lacks_lines = job.wants_coverage and last.load.lines is None
        untried = job.wants_verdicts and last.workers < self._context.workshop.size and not last.serial
        if any((job.afresh, lacks_lines, untried, self._ledger.unfinished)):
            return False
        return all(self._ledger.holds(name, last.load, job.wants_coverage) for name in self._ledger.tests)

    def _completed(self, mutant: Mutant, reach: Reach, verdict: Verdict, start: float) -> Verdict:
        self.recall(mutant, verdict)
        if verdict.status is Status.SURVIVED and verdict.route:
            verdict = self._explained(mutant, reach, verdict)
        return verdict._replace(
            seconds=time.monotonic() - start, evidence=self._beyond_baseline(reach, verdict)
        )

    def _grounds_of_kill(self, reach: Reach, verdict: Verdict) -> str | None:
        """None if the test behind it is gone, flaky, or no longer meets the mutant."""
        if not verdict.tests:  # The whole suite's doing, which its evidence says.
            return None if verdict.killed_by in self.flaky else ""
        killer = self._seen.by_name.get(verdict.tests[0])
        if killer is None or killer.name in self.flaky:
            return None
        return killer.stamp if reach.affects_load or any(test is killer for test in reach.affected) else None

    def _explained(self, mutant: Mutant, reach: Reach, verdict: Verdict) -> Verdict:
        if not (reach.tests or reach.loads or reach.affects_load) and all(
            UNSEEN in test.traits for test in reach.affected
        ):
            return verdict._replace(
                status=Status.UNCOVERED, reason="No test is seen to reach it, and none fails."
            )
        return verdict._replace(
            tests=self._listed(mutant, reach), reason=explain.why_unnoticed(mutant, reach, self._seen)
        )

    def _listed(self, mutant: Mutant, reach: Reach) -> tuple[str, ...]:
        tests = self._guesses.rank(mutant, reach.affected or reach.tests)
        return tuple(test.name for test in tests[:_LISTED_TESTS])

    def _beyond_baseline(self, reach: Reach, verdict: Verdict) -> tuple[str, ...]:
        """The records already stand for what their tests use unmutated."""
        seen = self._seen
        killed = verdict.status in (Status.KILLED, Status.TIMEOUT)
        tests = [seen.by_name[name] for name in verdict.tests] if killed else reach.affected
        unexplained = set(verdict.evidence) - (seen.tokens if SUITE in verdict.evidence else seen.load.tokens)
        for test in tests:
            if not unexplained:
                break
            unexplained.difference_update(test.tokens)
        return tuple(sorted(unexplained))

"""Loads one state of the project, runs tests with no mutant, and turns what they did into records."""

from __future__ import annotations

import time
from collections.abc import Collection, Container, Mapping, Sequence
from functools import cached_property

from analyzers.errors import MeasureError
from analyzers.execution.bench import Bench
from analyzers.execution.workshop import on_each
from analyzers.mutation.route import RouteUnsound
from analyzers.toolchains.python.fork.crew import Crew, failures_of
from analyzers.toolchains.python.fork.diagnosis import Diagnosis
from analyzers.toolchains.python.fork.ledger import Ledger
from analyzers.toolchains.python.fork.meter import Meter
from analyzers.toolchains.python.fork.observations import Load, Record
from analyzers.toolchains.python.fork.vigil import Message

_REPORT_SECONDS = 0.25


class Observer:
    def __init__(self, crew: Crew, ledger: Ledger) -> None:
        """Raises Broken, or RouteUnsound if the project loads for its runner and not for the probe."""
        self.crew = crew
        self.ledger = ledger
        self.job = job = crew.job
        self.benches = crew.benches(None if job.wants_verdicts else 1)
        self.bench = self.benches[0]
        self.diagnosis = Diagnosis(crew.suite, self.bench, crew.unhurried.memory, job.skip_failing)
        self.order_before = list(ledger.tests)
        self.loads_differ = False  # The benches collected other tests, so only the first is used.
        # What each bench's latest run has reported. It is all there is of one that was cut short.
        self.so_far: dict[int, Message] = {}
        self._meter: Meter | None = None
        self.load = self._renew() or self._load()
        crew.vouch_for(self.load, self.benches)

    @cached_property
    def stale(self) -> set[str]:
        """The tests that had no good record when this pass began."""
        ledger = self.ledger
        return {name for name in ledger.tests if not ledger.holds(name, self.load, self.job.wants_coverage)}

    def measure_progress(self, lineups: Mapping[int, Sequence[str]]) -> None:
        """From now on, show how far each of these benches has come, and which tests have failed."""
        expected = {bench: self.ledger.expected_seconds(tests) for bench, tests in lineups.items()}
        self._meter = Meter(self.job.onlooker, expected)

    def observe(self, bench: Bench, tests: Sequence[str] | None, seconds: float | None = None) -> Message:
        """None stands for all tests. Given `seconds`, it starts none after that and soon gives up."""
        request: Message = {"tests": tests, "observe": True, "coverage": self.job.wants_coverage}
        if seconds:
            request |= {"seconds": seconds, "report every": seconds / 100}
        answer = self._run(bench, request, 2 * seconds + 1 if seconds else float("inf"))
        _check_leaks(self.so_far[bench.index])
        return {**answer, "records": self.so_far[bench.index]["records"]}

    def control(self, bench: Bench, tests: Sequence[str] | None) -> Message:
        """With only the marks that a mutant's run has."""
        return self._run(bench, {"tests": tests, "keep going": True}, float("inf"))

    def describe(self, answer: Message, only: Container[str] | None = None) -> list[Record]:
        reports = {name: it for name, it in answer["records"].items() if only is None or name in only}
        self._fetch_outlines(set().union(*(report["hits"] for report in reports.values())))
        load = self.load._replace(native=self.load.native or answer["native"])
        return [self.ledger.describe_test(name, report, load) for name, report in reports.items()]

    def keep_warm(self, stage: str, answer: Message) -> None:
        if any(answer.get("warm up", ())):
            self.crew.warmth[stage] = answer["warm up"]
            self.ledger.notes.put({"warmth": self.crew.warmth})

    def _run(self, bench: Bench, request: Message, seconds: float) -> Message:
        so_far = self.so_far[bench.index] = {"records": {}, "failures": {}, "ran": 0, "native": False}

        def take_in(report: Message) -> None:
            so_far["records"].update(report.get("records", {}))
            so_far.update(report, records=so_far["records"])

        def hear(report: Message) -> None:
            take_in(report)
            if self._meter and request.get("observe"):
                self._meter.note(bench.index, report["ran"])
                self.job.onlooker.note_failures(failures_of(report))

        limits = self.crew.unhurried._replace(seconds=seconds, hear=hear)
        request = {"report every": _REPORT_SECONDS, **request}
        answer = self.crew.run_unmutated(bench, request, limits, cold=not self.load.can_fork)
        take_in(answer)
        return answer

    def _renew(self) -> Load | None:
        """Keep the loaded tests, where only function bodies changed and loading never ran them."""
        before = self.crew.common_load(self.benches)
        if self.job.afresh or not before or not all(on_each(self.benches, self.crew.renew)):
            return None
        load = self._describe_load(self.crew.report(self.bench), before.seconds)
        return load if load.epoch == before.epoch else None

    def _load(self) -> Load:
        start = time.monotonic()
        report, *others = on_each(self.benches, self.crew.load)
        if "tests" not in report:
            self.diagnosis.confirm(())
            raise RouteUnsound("The project does not load with marks in it.")
        _check_leaks(report)
        self.keep_warm("loading", report)
        if any(list(other.get("tests", ())) != list(report["tests"]) for other in others):
            del self.benches[1:]  # Names that differ each time, or imports that collide.
            self.loads_differ = True
        return self._describe_load(report, time.monotonic() - start)

    def _describe_load(self, report: Message, seconds: float) -> Load:
        self.ledger.tests = report["tests"]
        self._fetch_outlines({*report["hits"], *self.ledger.tokens_in_use()})
        return self.ledger.describe_load(report, self.crew.setting, seconds)

    def _fetch_outlines(self, tokens: Collection[str]) -> None:
        if paths := self.ledger.lacking(tokens):
            answer = self.crew.run_unmutated(self.bench, {"describe": paths, "statements": []}, cold=True)
            self.ledger.add_outlines(answer.get("outlines", {}))


def _check_leaks(answer: Message) -> None:
    if leaks := answer.get("leaks"):
        raise MeasureError(
            f"The tests import {leaks[0]} from the project itself, not from the work copy, so no mutant "
            "would be seen. Look for an absolute path on sys.path, or an unusual editable install."
        )

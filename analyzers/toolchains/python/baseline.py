"""The unmutated run: watches the tests that a change could affect, and makes sure that they pass."""

from __future__ import annotations

import time
from collections.abc import Collection
from typing import NamedTuple

from analyzers.errors import MeasureError
from analyzers.execution.bench import Bench
from analyzers.execution.workshop import on_each
from analyzers.mutation.plain import try_unmutated
from analyzers.mutation.route import RouteUnsound
from analyzers.toolchains.base import Outcome, SuiteRun
from analyzers.toolchains.python.crew import Crew, is_clean
from analyzers.toolchains.python.ledger import Ledger
from analyzers.toolchains.python.observations import SHARES, UNSEEN, Load, Record
from analyzers.toolchains.python.suite import PythonSuite
from analyzers.toolchains.python.vetting import Vetting
from analyzers.toolchains.python.worker import Message


class Broken(Exception):
    """The project's own runner, in a fresh process, does not pass."""

    def __init__(self, run: SuiteRun) -> None:
        self.run = run


class Findings(NamedTuple):
    load: Load
    failing: SuiteRun | None  # When the user chose to carry on without these tests.
    serial: bool


class Baseline:
    """One pass. Bench 0 observes; the others, when the whole suite runs, are its control."""

    def __init__(self, suite: PythonSuite, crew: Crew, ledger: Ledger, vetting: Vetting) -> None:
        self._suite = suite
        self._crew = crew
        self._ledger = ledger
        self._vetting = vetting
        self._job = crew.job
        self._benches = crew.benches(None if crew.job.wants_verdicts else 1)
        self._bench = self._benches[0]
        self._plain: SuiteRun | None = None
        self._failing: SuiteRun | None = None
        self._serial = bool(ledger.notes.get("serial"))

    def establish(self) -> Findings:
        """Raises Broken, or RouteUnsound if the tests pass for their runner and not for the probe."""
        order_before = self._ledger.notes.get("order", [])
        self._load()
        ledger = self._ledger
        stale = {
            name for name in ledger.tests if not ledger.holds(name, self._loaded, self._job.wants_coverage)
        }
        whole = self._job.afresh or len(stale) == len(ledger.tests) or self._context_moved(order_before)
        if ledger.tests and (whole or not self._observe_part(stale)):
            self._observe_all()
        ledger.keep(())
        ledger.notes.put({"order": list(ledger.tests), "serial": self._serial})
        return Findings(self._loaded, self._failing, self._serial)

    def _load(self) -> None:
        start = time.monotonic()
        report, *others = on_each(
            self._benches, lambda bench: self._crew.load(bench, observe=bench is self._bench)
        )
        seconds = time.monotonic() - start
        if "tests" not in report:
            self._confirm_broken(())
            raise RouteUnsound("The project does not load with marks in it.")
        self._check_leaks(report)
        self._keep_warm("base", report)
        if any(list(other.get("tests", ())) != list(report["tests"]) for other in others):
            self._serial = True  # Names or an order that differ each time, or imports that collide.
        self._ledger.tests = report["tests"]
        self._fetch_outlines({*report["hits"], *self._ledger.tokens_in_use()})
        self._loaded = self._ledger.describe_load(report, self._crew.setting, seconds)

    def _context_moved(self, before: list[str]) -> bool:
        """Whether a test that leaves something for later ones has gone, or changed its place among them."""
        ledger = self._ledger
        writers = {name for name, record in ledger.records.items() if record.leaves}
        common = set(before) & ledger.tests.keys()
        reordered = [name for name in before if name in common] != [
            name for name in ledger.tests if name in common
        ]
        return bool(writers) and (reordered or not writers <= ledger.tests.keys())

    def _observe_part(self, stale: Collection[str]) -> bool:
        """Runs them after the tests that set the scene for them. False if that did not tell enough."""
        if not stale:
            return True
        ledger = self._ledger
        names = list(ledger.tests)
        last = max(index for index, name in enumerate(names) if name in stale)
        left = {name: record.leaves for name, record in ledger.records.items() if record.leaves}
        answer = self._observe([name for name in names[: last + 1] if name in stale or name in left])
        if not is_clean(answer):
            self._confirm_broken(answer.get("failures", ()))
            return False
        records = self._describe(answer)
        if any(record.leaves != left.get(record.name, "") for record in records):
            return False
        ledger.keep(records)
        return True

    def _observe_all(self) -> None:
        self._ledger.forget(list(self._ledger.records))
        benches = self._benches if self._loaded.can_fork and not self._serial else self._benches[:1]
        answer, *controls = on_each(
            benches, lambda bench: self._observe(None) if bench is self._bench else self._control(bench)
        )
        self._serial = (
            self._serial
            and len(self._benches) > 1
            and self._ledger.notes.get("setting") == self._crew.setting
        )
        if all(map(is_clean, (answer, *controls))):
            records = self._describe(answer)
        else:
            records = self._sort_out(answer, controls)
        self._keep_warm("zygote", answer)
        self._ledger.notes.put({"setting": self._crew.setting})
        self._ledger.keep(records)

    def _sort_out(self, first: Message, controls: list[Message]) -> list[Record]:
        """Tell apart tests that fail, that are flaky, that collide, and that only dislike being watched."""
        broken = self._confirm_broken(first.get("failures", ()))
        assert self._plain
        suspects = {name for answer in (first, *controls) for name in answer.get("failures", ())}
        suspects = (suspects | set(self._plain.failed)) - broken
        if not suspects and all("failures" in answer for answer in (first, *controls)):
            return [record for record in self._describe(first) if record.name not in broken]
        second, control = self._observe(None), self._control(self._bench)
        if "failures" not in second or "failures" not in control:
            raise RouteUnsound("The tests do not finish in a forked process.")
        always = first.get("failures", second["failures"]).keys() & second["failures"].keys() - broken
        if forked := always & control["failures"].keys():
            raise RouteUnsound(f"{min(forked)} fails in a forked process.")
        for name in always:
            second["records"][name]["traits"].add(UNSEEN)
        records = {record.name: record for record in self._describe(second) if record.name not in broken}
        alone = {
            **dict.fromkeys(self._plain.failed, self._plain.output),
            **second["failures"],
            **control["failures"],
        }
        if not controls:
            alone = first.get("failures", {}) | alone
        for name in (suspects | alone.keys()) & records.keys() - always:
            self._explain_failure(records[name], alone.get(name))
        return list(records.values())

    def _explain_failure(self, record: Record, failure_alone: str | None) -> None:
        if failure_alone is not None:
            self._vetting.condemn(record, failure_alone)
        elif SHARES not in record.traits:
            self._serial |= not self._vetting.is_flaky(record, self._bench, cold=not self._loaded.can_fork)

    def _confirm_broken(self, failed: Collection[str]) -> frozenset[str]:
        """Ask the project's own runner, which also words the failure best. Returns the tests to do without."""
        if self._plain is None:
            self._plain = try_unmutated(self._suite, self._bench, self._crew.unhurried.memory).run
        run = self._plain
        broken = frozenset(run.failed) & frozenset(failed)
        if run.outcome is Outcome.PASSED or (failed and run.count and run.failed and not broken):
            return frozenset()
        if not (broken and self._job.skip_failing):
            raise Broken(run)
        self._failing = run._replace(failed=tuple(name for name in run.failed if name in broken))
        return broken

    def _observe(self, tests: list[str] | None) -> Message:
        request = {"tests": tests, "observe": True, "coverage": self._job.wants_coverage}
        answer = self._crew.run_unmutated(self._bench, request, cold=not self._loaded.can_fork)
        self._check_leaks(answer)
        return answer

    def _control(self, bench: Bench) -> Message:
        return self._crew.run_unmutated(
            bench, {"tests": None, "keep going": True}, cold=not self._loaded.can_fork
        )

    def _describe(self, answer: Message) -> list[Record]:
        reports = answer["records"]
        self._fetch_outlines(set().union(*(report["hits"] for report in reports.values())))
        load = self._loaded._replace(native=self._loaded.native or answer["native"])
        return [self._ledger.describe_test(name, report, load) for name, report in reports.items()]

    def _fetch_outlines(self, tokens: Collection[str]) -> None:
        if paths := self._ledger.lacking(tokens):
            answer = self._crew.run_unmutated(self._bench, {"describe": paths, "statements": []}, cold=True)
            self._ledger.add_outlines(answer.get("outlines", {}))

    def _keep_warm(self, server: str, answer: Message) -> None:
        if any(answer.get("warm up", ())):
            self._crew.warmth[server] = answer["warm up"]
            self._ledger.notes.put({"warmth": self._crew.warmth})

    def _check_leaks(self, answer: Message) -> None:
        if leaks := answer.get("leaks"):
            raise MeasureError(
                f"The tests import {leaks[0]} from the project itself, not from the work copy, so no mutant "
                "would be seen. Look for an absolute path on sys.path, or an unusual editable install."
            )

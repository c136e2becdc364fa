"""The unmutated run: watches the tests that a change could affect, and makes sure that they pass."""

from __future__ import annotations

import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from analyzers.errors import MeasureError
from analyzers.execution.bench import Bench
from analyzers.execution.workshop import on_each
from analyzers.mutation.route import RouteUnsound
from analyzers.toolchains.base import SuiteRun
from analyzers.toolchains.python.fork.crew import Crew, failures_of, is_clean
from analyzers.toolchains.python.fork.diagnosis import Diagnosis
from analyzers.toolchains.python.fork.ledger import Ledger
from analyzers.toolchains.python.fork.observations import Load, Observations, Record
from analyzers.toolchains.python.fork.vetting import Vetting
from analyzers.toolchains.python.fork.worker import Message
from analyzers.toolchains.python.probe.ubtui_probe.wire import SHARES, UNSEEN

_WORTH_SHARING_SECONDS = 0.03


class Findings(NamedTuple):
    load: Load
    workers: int  # How many have been seen to run these tests side by side.
    serial: bool  # More were tried, and collided.
    pace: float  # The tests' own time, as a share of their time under observation.
    failing: SuiteRun | None = None  # When the user chose to carry on without these tests.


class Baseline:
    """One pass. When the whole suite runs, the first bench observes it and the others are its control."""

    def __init__(self, crew: Crew, ledger: Ledger, vetting: Vetting, last: Findings | None) -> None:
        self._crew = crew
        self._ledger = ledger
        self._vetting = vetting
        self._last = last
        self._job = job = crew.job
        self._benches = crew.benches(None if job.wants_verdicts else 1)
        self._bench = self._benches[0]
        self._diagnosis = Diagnosis(crew.suite, self._bench, crew.unhurried.memory, job.skip_failing)
        self._workers, self._serial, self._pace = last[1:4] if last else (0, False, 1.0)

    def establish(self) -> Findings:
        """Raises Broken, or RouteUnsound if the tests pass for their runner and not for the probe."""
        ledger, order_before = self._ledger, list(self._ledger.tests)
        self._loaded = self._renew() or self._load()
        stale = {
            name for name in ledger.tests if not ledger.holds(name, self._loaded, self._job.wants_coverage)
        }
        if ledger.tests and (self._needs_whole(stale, order_before) or not self._observe_part(stale)):
            self._observe_all()
        ledger.keep(())
        return Findings(self._loaded, self._workers, self._serial, self._pace, self._diagnosis.skipped)

    def glimpse(self, names: Collection[str]) -> Observations | None:
        """Only these tests. None unless the edit concerns them, needs no new import, and they pass."""
        ledger, load = self._ledger, self._renew()
        if load is None or all(ledger.holds(name, load, needs_lines=False) for name in names):
            return None
        self._loaded = load
        answers = self._observe_shares(names)
        if not (all(map(is_clean, answers)) and self._keep_if_scene_stands(answers)):
            return None
        return Observations(
            load, [ledger.records[name] for name in ledger.tests if name in names], ledger.outlines
        )

    def _renew(self) -> Load | None:
        """Keep the loaded tests, where only function bodies changed and loading never ran them."""
        if self._job.afresh or not self._last or not all(on_each(self._benches, self._crew.renew)):
            return None
        load = self._describe_load(self._crew.report(self._bench), self._last.load.seconds)
        return load if load.epoch == self._last.load.epoch else None

    def _load(self) -> Load:
        start = time.monotonic()
        report, *others = on_each(self._benches, self._crew.load)
        if "tests" not in report:
            self._diagnosis.confirm(())
            raise RouteUnsound("The project does not load with marks in it.")
        _check_leaks(report)
        self._keep_warm("loading", report)
        if any(list(other.get("tests", ())) != list(report["tests"]) for other in others):
            del self._benches[1:]  # Names that differ each time, or imports that collide.
            self._workers, self._serial = 1, True
        return self._describe_load(report, time.monotonic() - start)

    def _describe_load(self, report: Message, seconds: float) -> Load:
        self._ledger.tests = report["tests"]
        self._fetch_outlines({*report["hits"], *self._ledger.tokens_in_use()})
        return self._ledger.describe_load(report, self._crew.setting, seconds)

    def _needs_whole(self, stale: Collection[str], order_before: list[str]) -> bool:
        untried = len(self._benches) > self._workers and not self._serial
        all_stale = len(stale) == len(self._ledger.tests)
        return self._job.afresh or untried or all_stale or self._scene_moved(order_before)

    def _scene_moved(self, before: list[str]) -> bool:
        """Whether a test that leaves something for later ones has gone, or changed its place among them."""
        now = self._ledger.tests
        writers = {name for name, record in self._ledger.records.items() if record.leaves}
        common = now.keys() & before
        reordered = [name for name in before if name in common] != [name for name in now if name in common]
        return bool(writers) and (reordered or not writers <= now.keys())

    def _observe_part(self, stale: Collection[str]) -> bool:
        """False if that did not tell enough."""
        answers = self._observe_shares(stale)
        if not all(map(is_clean, answers)):
            self._diagnosis.confirm({name for answer in answers for name in failures_of(answer)})
            return False
        return self._keep_if_scene_stands(answers)

    def _observe_shares(self, names: Collection[str]) -> list[Message]:
        """Runs them after the tests that set the scene for them."""
        order = list(self._ledger.tests)
        writers = {name for name, record in self._ledger.records.items() if record.leaves}
        shares = self._share_out([name for name in order if name in names])
        runs = {
            bench.index: _with_scene(share, order, writers)
            for bench, share in zip(self._benches, shares, strict=False)
        }
        benches = self._benches[: len(runs)]
        return on_each(benches, lambda bench: self._observe(bench, runs[bench.index])) if runs else []

    def _keep_if_scene_stands(self, answers: list[Message]) -> bool:
        known = self._ledger.records
        records = [record for answer in answers for record in self._describe(answer)]
        if any(
            record.leaves != (known[record.name].leaves if record.name in known else "") for record in records
        ):
            return False
        self._ledger.keep(records)
        return True

    def _share_out(self, names: list[str]) -> list[list[str]]:
        """Stretches of about equal time, one for each bench."""
        known = [self._ledger.records.get(name) for name in names]
        seconds = [record.seconds if record else 0.0 for record in known]
        collide = self._serial or any(record and SHARES in record.traits for record in known)
        if collide or (total := sum(seconds)) < _WORTH_SHARING_SECONDS:
            return [names] if names else []
        shares: dict[int, list[str]] = {}
        before = 0.0
        for name, own in zip(names, seconds, strict=True):
            shares.setdefault(int((before + own / 2) / total * len(self._benches) * 0.999), []).append(name)
            before += own
        return list(shares.values())

    def _observe_all(self) -> None:
        self._ledger.forget(list(self._ledger.records))
        answers = on_each(
            self._benches,
            lambda bench: self._observe(bench, None) if bench is self._bench else self._control(bench),
        )
        if len(answers) > 1:
            self._serial = False
        records = self._describe(answers[0]) if all(map(is_clean, answers)) else self._sort_out(answers)
        self._workers = 1 if self._serial else max(self._workers, len(answers))
        self._pace = (
            min(1.0, answers[-1]["seconds"] / answers[0]["seconds"]) if all(map(is_clean, answers)) else 1.0
        )
        self._keep_warm("tests", answers[0])
        self._ledger.keep(records)

    def _sort_out(self, answers: list[Message]) -> list[Record]:
        diagnosis, observed = self._diagnosis, answers[0]
        broken = diagnosis.confirm(failures_of(observed))
        if all(
            "failures" in answer and answer["failures"].keys() == broken == set(diagnosis.plain.failed)
            for answer in answers
        ):
            return [record for record in self._describe(observed) if record.name not in broken]
        observed = self._observe(self._bench, None)
        causes = diagnosis.sort_out(answers, observed, self._control(self._bench))
        for name in causes.watched:
            observed["records"][name]["traits"].add(UNSEEN)
        records = [record for record in self._describe(observed) if record.name not in broken]
        for record in records:
            self._deal_with(record, causes.flaky.get(record.name), record.name in causes.crowded)
        self._serial |= any("failures" not in control for control in answers[1:])
        return records

    def _deal_with(self, record: Record, flaky_failure: str | None, crowded: bool) -> None:
        if flaky_failure is not None:
            self._vetting.condemn(record, flaky_failure)
        elif crowded and SHARES not in record.traits:  # Those that are known to share take turns anyway.
            self._serial |= not self._vetting.is_flaky(record, self._bench, cold=not self._loaded.can_fork)

    def _observe(self, bench: Bench, tests: list[str] | None) -> Message:
        request = {"tests": tests, "observe": True, "coverage": self._job.wants_coverage}
        answer = self._crew.run_unmutated(bench, request, cold=not self._loaded.can_fork)
        _check_leaks(answer)
        return answer

    def _control(self, bench: Bench) -> Message:
        request = {"tests": None, "keep going": True}
        return self._crew.run_unmutated(bench, request, cold=not self._loaded.can_fork)

    def _describe(self, answer: Message) -> list[Record]:
        reports = answer["records"]
        self._fetch_outlines(set().union(*(report["hits"] for report in reports.values())))
        load = self._loaded._replace(native=self._loaded.native or answer["native"])
        return [self._ledger.describe_test(name, report, load) for name, report in reports.items()]

    def _fetch_outlines(self, tokens: Collection[str]) -> None:
        if paths := self._ledger.lacking(tokens):
            answer = self._crew.run_unmutated(self._bench, {"describe": paths, "statements": []}, cold=True)
            self._ledger.add_outlines(answer.get("outlines", {}))

    def _keep_warm(self, stage: str, answer: Message) -> None:
        if any(answer.get("warm up", ())):
            self._crew.warmth[stage] = answer["warm up"]
            self._ledger.notes.put({"warmth": self._crew.warmth})


def _with_scene(share: Sequence[str], order: list[str], writers: Collection[str]) -> list[str]:
    wanted = {*share, *writers}
    return [name for name in order[: order.index(share[-1]) + 1] if name in wanted]


def _check_leaks(answer: Message) -> None:
    if leaks := answer.get("leaks"):
        raise MeasureError(
            f"The tests import {leaks[0]} from the project itself, not from the work copy, so no mutant "
            "would be seen. Look for an absolute path on sys.path, or an unusual editable install."
        )

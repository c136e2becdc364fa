"""The unmutated run: watches the tests that a change could affect, and makes sure that they pass."""

from __future__ import annotations

from collections.abc import Set
from typing import NamedTuple

from analyzers.errors import Cancelled
from analyzers.execution.process import Cancellation
from analyzers.execution.workshop import on_each
from analyzers.toolchains.base import SuiteRun
from analyzers.toolchains.python.fork.crew import failures_of, is_clean
from analyzers.toolchains.python.fork.ledger import Unfinished
from analyzers.toolchains.python.fork.observations import Load, Record
from analyzers.toolchains.python.fork.observer import Observer
from analyzers.toolchains.python.fork.scene import Scene
from analyzers.toolchains.python.fork.vetting import Vetting
from analyzers.toolchains.python.fork.vigil import Message
from analyzers.toolchains.python.probe.ubtui_probe.wire import SHARES, UNSEEN

_WORTH_SHARING_SECONDS = 0.03
_LONG_SECONDS = 30


class Findings(NamedTuple):
    load: Load
    workers: int  # How many have been seen to run these tests side by side.
    serial: bool  # More were tried, and collided.
    pace: float  # The tests' own time, as a share of their time under observation.
    failing: SuiteRun | None = None  # When the user chose to carry on without these tests.


class Baseline:
    """One pass. When the whole suite runs, the first bench observes it and the others are its control."""

    def __init__(self, observer: Observer, vetting: Vetting, last: Findings | None) -> None:
        self._observer = observer
        self._ledger = observer.ledger
        self._benches = observer.benches
        self._vetting = vetting
        self._workers, self._serial, self._pace = last[1:4] if last else (0, False, 1.0)
        if observer.loads_differ:
            self._workers, self._serial = 1, True

    def establish(self) -> Findings:
        """Raises Broken, or RouteUnsound if the tests pass for their runner and not for the probe."""
        observer, ledger = self._observer, self._ledger
        if ledger.tests and (observer.job.afresh or not self._catch_up()):
            self._observe_all()
        ledger.keep(())
        return Findings(observer.load, self._workers, self._serial, self._pace, observer.diagnosis.skipped)

    def _catch_up(self) -> bool:
        """With less than the whole suite. False if that cannot tell enough."""
        observer, ledger = self._observer, self._ledger
        if ledger.unfinished:
            return self._resume(ledger.unfinished)
        scene = Scene(ledger.tests, ledger.records)
        if self._needs_whole() or scene.has_moved(observer.order_before):
            return False
        return self._renew_records(observer.stale, scene)

    def _needs_whole(self) -> bool:
        ledger, stale = self._ledger, self._observer.stale
        untried = len(self._benches) > self._workers and not self._serial
        seconds, whole = (sum(ledger.expected_seconds(tests)) for tests in (stale, ledger.tests))
        # A whole run never has to be repeated, and a save does not undo it.
        is_most_of_a_long_run = seconds > max(_LONG_SECONDS, whole / 2)
        return untried or len(stale) == len(ledger.tests) or is_most_of_a_long_run

    def _renew_records(self, tests: Set[str], scene: Scene) -> bool:
        """False if one of these tests now leaves something else, which any later one may meet."""
        observer = self._observer
        shares = self._share_out([name for name in self._ledger.tests if name in tests])
        if not shares:
            return True
        lineups = {index: scene.leading_to(share[-1], share) for index, share in enumerate(shares)}
        observer.measure_progress(lineups)
        answers = on_each(self._benches[: len(shares)], lambda it: observer.observe(it, lineups[it.index]))
        if not self._all_pass(answers):
            return False
        records = [it for answer in answers for it in observer.describe(answer, only=tests)]
        if stands := scene.stands(records):
            self._ledger.keep(records)
        return stands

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

    def _all_pass(self, answers: list[Message]) -> bool:
        """Raises Broken if the project's own runner fails too."""
        if all(map(is_clean, answers)):
            return True
        self._confirm({name: output for answer in answers for name, output in failures_of(answer).items()})
        return False

    def _confirm(self, failures: dict[str, str]) -> frozenset[str]:
        """They are shown first, since the runner's opinion takes the whole suite."""
        self._observer.job.onlooker.note_failures(failures)
        return self._observer.diagnosis.confirm(failures)

    def _observe_all(self) -> None:
        self._note_done([])
        answers = self._run_on_from([], None)
        if len(answers) > 1:
            self._serial = False
        clean = all(map(is_clean, answers))
        self._finish([], self._observer.describe(answers[0]) if clean else self._sort_out(answers), answers)

    def _resume(self, unfinished: Unfinished) -> bool:
        """Carry on a whole run that a save cut short. False if it must begin again."""
        observer, order, known = self._observer, list(self._ledger.tests), self._ledger.records
        scene = Scene(order, {name: known[name] for name in known.keys() & unfinished.done})
        good = set(order).intersection(unfinished.done) - observer.stale
        if not good or unfinished.benches < len(self._benches) or scene.has_moved(unfinished.done):
            return False
        done = order[: 1 + max(index for index, name in enumerate(order) if name in good)]
        if not self._renew_records(set(done) - good, scene):
            return False
        rest = order[len(done) :]
        answers = self._run_on_from(done, scene.leading_to(done[-1], ()) + rest)
        if is_finished := self._all_pass(answers):
            self._finish(done, observer.describe(answers[0], only=set(rest)), answers)
        return is_finished

    def _run_on_from(self, done: list[str], lineup: list[str] | None) -> list[Message]:
        """`done` is the start of the suite that an earlier run got through."""
        observer = self._observer
        observer.measure_progress({0: list(self._ledger.tests) if lineup is None else lineup})
        observer.so_far.clear()
        try:
            return on_each(
                self._benches,
                lambda bench: (observer.control if bench.index else observer.observe)(bench, lineup),
            )
        except Cancelled:
            self._keep_progress(done)
            raise

    def _keep_progress(self, done: list[str]) -> None:
        """Or someone who saves more often than the suite takes would never see it end."""
        observer, reports = self._observer, self._observer.so_far
        if len(reports) < len(self._benches) or any(report["failures"] for report in reports.values()):
            return
        ran_everywhere = list(reports[0]["records"])[: min(report["ran"] for report in reports.values())]
        observer.bench.cancel = Cancellation()  # Describing may take a short run.
        records = observer.describe(reports[0], only=set(ran_everywhere).difference(done))
        self._ledger.keep(records)
        self._note_done([*done, *(record.name for record in records)])

    def _note_done(self, tests: list[str]) -> None:
        self._ledger.unfinished = Unfinished(len(self._benches), tests)

    def _finish(self, done: list[str], records: list[Record], answers: list[Message]) -> None:
        self._workers = 1 if self._serial else max(self._workers, len(answers))
        self._pace = (
            min(1.0, answers[-1]["seconds"] / answers[0]["seconds"]) if all(map(is_clean, answers)) else 1.0
        )
        self._observer.keep_warm("tests", answers[0])
        self._ledger.forget(self._ledger.records.keys() - done - {record.name for record in records})
        self._ledger.keep(records)
        self._ledger.unfinished = None

    def _sort_out(self, answers: list[Message]) -> list[Record]:
        observer, diagnosis, observed = self._observer, self._observer.diagnosis, answers[0]
        broken = self._confirm(failures_of(observed))
        if all(
            "failures" in answer and answer["failures"].keys() == broken == set(diagnosis.plain.failed)
            for answer in answers
        ):
            return [record for record in observer.describe(observed) if record.name not in broken]
        observer.measure_progress({0: list(self._ledger.tests)})
        observed = observer.observe(observer.bench, None)
        causes = diagnosis.sort_out(answers, observed, observer.control(observer.bench, None))
        for name in causes.watched:
            observed["records"][name]["traits"].add(UNSEEN)
        records = [record for record in observer.describe(observed) if record.name not in broken]
        for record in records:
            self._deal_with(record, causes.flaky.get(record.name), record.name in causes.crowded)
        self._serial |= any("failures" not in control for control in answers[1:])
        return records

    def _deal_with(self, record: Record, flaky_failure: str | None, crowded: bool) -> None:
        observer = self._observer
        if flaky_failure is not None:
            self._vetting.condemn(record, flaky_failure)
        elif crowded and SHARES not in record.traits:  # Those that are known to share take turns anyway.
            self._serial |= not self._vetting.is_flaky(
                record, observer.bench, cold=not observer.load.can_fork
            )

"""What each test program does in the instrumented build with no mutant turned on."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from analyzers.execution.bench import Bench
from analyzers.execution.workshop import on_each
from analyzers.mutation.route import Job, RouteContext
from analyzers.mutation.switch.probe import Test, Trace, give_orders, read_trace
from analyzers.mutation.switch.rig import Order, Program, Rig
from analyzers.toolchains.base import Outcome, SuiteRun

_WORTH_REPEATING_SECONDS = 5


class Recording(NamedTuple):
    program: Program
    run: SuiteRun
    seconds: float
    trace: Trace
    blind: bool
    serial: bool = False  # It fails beside a copy of itself.
    fresh_only: bool = False  # It fails in a process that has run tests before.
    warm: bool = False  # It ran in such a process.
    remembered: bool = False  # From an earlier pass.

    @property
    def passed(self) -> bool:
        """A program without tests spoils nothing."""
        return self.run.outcome is Outcome.PASSED or (self.run.count == 0 and not self.run.failed)


class Baseline:
    """Stored, so that only the programs which an edit touches are linked and run again."""

    def __init__(self, rig: Rig, context: RouteContext, name: str) -> None:
        self._rig = rig
        self._memory_limit = context.memory_limit
        self._cache = context.cache
        self._shelf = f"recordings {name}"
        self._rows = context.cache.load(self._shelf)
        # The benches outlive the cache, which a new release of ubtui empties. Their programs must not.
        self._edition: str = self._rows.pop("", None) or os.urandom(8).hex()

    def record(self, benches: Sequence[Bench], programs: Sequence[Program], job: Job) -> list[Recording]:
        """Empty if they cannot be linked."""
        if not all(on_each(benches, lambda bench: self._link(bench, programs))):
            return []
        stale = self._rows.keys() - {program.name for program in programs}
        self._cache.save(self._shelf, {"": self._edition}, drop=stale)
        recordings = []
        for program in programs:
            recordings.append(self._recorded(benches, program, job))
            if len(programs) > 1 and not recordings[-1].remembered:
                job.onlooker.note_progress(len(recordings), len(programs), None)
        return recordings

    def _link(self, bench: Bench, programs: Sequence[Program]) -> bool:
        folder = self._rig.exchange(bench) / "linked"
        folder.mkdir(exist_ok=True)
        receipts = {folder / f"{self._edition} {program.stamp}": program for program in programs}
        for outdated in set(folder.iterdir()) - receipts.keys():
            outdated.unlink()
        due = {receipt: program for receipt, program in receipts.items() if not receipt.exists()}
        if due and not self._rig.link(bench, list(due.values())):
            return False
        for receipt in due:
            receipt.touch()
        return True

    def _recorded(self, benches: Sequence[Bench], program: Program, job: Job) -> Recording:
        def key(blind: bool) -> tuple[str, int, int]:
            """A blind program may use any file, whatever it is built from."""
            return program.stamp + job.key * blind, len(benches), self._memory_limit

        stored_key, stored = self._rows.get(program.name, ((), ()))
        if stored_key in (key(False), key(True)) and not job.afresh:
            return _thaw(program, stored)
        recording = self._studied(benches, program)
        # A failure may be the machine's, so it is tried again.
        row = (key(recording.blind), _freeze(recording)) if recording.passed else ((), ())
        self._rows[program.name] = row
        self._cache.save(self._shelf, {program.name: row})
        return recording

    def _studied(self, benches: Sequence[Bench], program: Program) -> Recording:
        """A failure may be due to the other workers, or to what earlier runs left in a process."""
        recording = self._side_by_side(benches, program, fresh=False)
        if recording.passed or not recording.warm:
            return recording
        alone = self._take(benches[0], program, fresh=True)
        if not alone.passed:
            return alone
        return self._side_by_side(benches, program, fresh=True)._replace(fresh_only=True)

    def _side_by_side(self, benches: Sequence[Bench], program: Program, *, fresh: bool) -> Recording:
        """As the mutants will run, which shows tests that collide."""
        takes = on_each(benches, lambda bench: self._take(bench, program, fresh=fresh))
        if len(takes) > 1 and not all(take.passed for take in takes):
            alone = self._take(benches[0], program, fresh=fresh)
            return alone._replace(serial=alone.passed)
        return _joined(sorted(takes, key=lambda take: take.seconds))

    def _take(self, bench: Bench, program: Program, *, fresh: bool) -> Recording:
        """The limits on a mutant's run scale with the time, and a process's first run is far its slowest."""
        recording, is_first = self._run(bench, program, fresh)
        if is_first and recording.passed and recording.seconds < _WORTH_REPEATING_SECONDS and not fresh:
            return _joined([recording, self._run(bench, program, fresh)[0]])
        return recording

    def _run(self, bench: Bench, program: Program, fresh: bool) -> tuple[Recording, bool]:
        exchange = self._rig.exchange(bench)
        give_orders(exchange)
        take = self._rig.run(bench, Order(program, self._memory_limit, fresh=fresh))
        assert take
        seconds, blind = take.finished.seconds, program.blind or take.blind
        trace = read_trace(exchange, seconds)
        return Recording(program, take.run, seconds, trace, blind, warm=take.warm), take.first


def _joined(takes: Sequence[Recording]) -> Recording:
    """The last, with all that the others saw. Chance may lead one run to a site that another misses."""
    trace = takes[-1].trace._replace(
        steps=max(take.trace.steps for take in takes),
        reach={number: tests for take in takes for number, tests in take.trace.reach.items()},
        shown=frozenset(number for take in takes for number in take.trace.shown),
    )
    return takes[-1]._replace(trace=trace, blind=any(take.blind for take in takes))


def overall(recordings: Sequence[Recording]) -> SuiteRun:
    count = sum(recording.run.count or 0 for recording in recordings)
    failing = [recording.run for recording in recordings if not recording.passed]
    if not failing:
        return SuiteRun(Outcome.PASSED if count else Outcome.ERROR, count=count)
    named = all(run.failed for run in failing)
    failed = tuple(name for run in failing for name in run.failed)
    output = "\n".join(run.output for run in failing)
    return SuiteRun(Outcome.FAILED if named else Outcome.ERROR, failed, count, output)


def _freeze(recording: Recording) -> tuple[Any, ...]:
    trace = recording.trace
    places = {test: place for place, test in enumerate({t for tests in trace.reach.values() for t in tests})}
    reach = {number: [places[test] for test in tests] for number, tests in trace.reach.items()}
    facts = (recording.run.count, recording.seconds, recording.blind, recording.serial, recording.fresh_only)
    listed = [tuple(test) for test in places]
    return *facts, trace.started, trace.steps, trace.lead, trace.shown, listed, reach


def _thaw(program: Program, stored: tuple[Any, ...]) -> Recording:
    count, seconds, blind, serial, fresh_only, started, steps, lead, shown, listed, places = stored
    tests = [Test(*test) for test in listed]
    reach = {number: [tests[place] for place in found] for number, found in places.items()}
    run = SuiteRun(Outcome.PASSED, count=count)
    trace = Trace(started, False, steps, reach, lead, shown)
    return Recording(program, run, seconds, trace, blind, serial, fresh_only, remembered=True)

"""What each test program does in the instrumented build with no mutant turned on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from analyzers.execution.bench import Bench
from analyzers.execution.workshop import on_each
from analyzers.mutation.switch.probe import Trace, give_orders, read_trace
from analyzers.mutation.switch.rig import Program, Rig
from analyzers.toolchains.base import Outcome, SuiteRun


class Recording(NamedTuple):
    program: Program
    run: SuiteRun
    seconds: float
    trace: Trace
    blind: bool
    serial: bool = False  # It fails beside a copy of itself.

    @property
    def passed(self) -> bool:
        """A program without tests spoils nothing."""
        return self.run.outcome is Outcome.PASSED or (self.run.count == 0 and not self.run.failed)


class Baseline:
    """Kept from save to save, so that only the programs which an edit touches are linked and run again."""

    def __init__(self, rig: Rig, memory_limit: int) -> None:
        self._rig = rig
        self._memory_limit = memory_limit
        self._known: dict[str, Recording] = {}

    def forget(self) -> None:
        self._known = {}

    def record(self, benches: Sequence[Bench], programs: Sequence[Program]) -> list[Recording] | None:
        """None if they cannot be linked."""
        self._known = {
            name: known for name, known in self._known.items() if known.program in programs and known.passed
        }
        due = [program for program in programs if program.name not in self._known]
        if due and not all(on_each(benches, lambda bench: self._rig.link(bench, due))):
            return None
        for program in due:
            self._known[program.name] = self._side_by_side(benches, program)
        return [self._known[program.name] for program in programs]

    def _side_by_side(self, benches: Sequence[Bench], program: Program) -> Recording:
        """As the mutants will run, which shows tests that collide."""
        takes = on_each(benches, lambda bench: self._take(bench, program))
        if len(takes) > 1 and not all(take.passed for take in takes):
            alone = self._take(benches[0], program)
            return alone._replace(serial=alone.passed)
        # Chance may lead one run to a site that another misses.
        reach = {number: tests for take in takes for number, tests in take.trace.reach.items()}
        slowest = max(takes, key=lambda take: take.seconds)
        return slowest._replace(trace=slowest.trace._replace(reach=reach))

    def _take(self, bench: Bench, program: Program) -> Recording:
        exchange, command = self._rig.exchange(bench), self._rig.command(bench, program, None, stop=False)
        assert command
        give_orders(exchange)
        try:
            finished = bench.run(command, memory_limit=self._memory_limit)
            run = self._rig.read_run(bench, program, finished)
        finally:
            bench.restore()
        blind = program.blind or self._rig.saw_sources(bench)
        return Recording(program, run, finished.seconds, read_trace(exchange, finished.seconds), blind)


def overall(recordings: Sequence[Recording]) -> SuiteRun:
    count = sum(recording.run.count or 0 for recording in recordings)
    failing = [recording.run for recording in recordings if not recording.passed]
    if not failing:
        return SuiteRun(Outcome.PASSED if count else Outcome.ERROR, count=count)
    named = all(run.failed for run in failing)
    failed = tuple(name for run in failing for name in run.failed)
    output = "\n".join(run.output for run in failing)
    return SuiteRun(Outcome.FAILED if named else Outcome.ERROR, failed, count, output)

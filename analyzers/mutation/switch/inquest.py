"""One switched mutant's verdict.

hunt    the likeliest killers, each alone in a fresh process, while that is cheap beside a whole run
proof   every program that reaches the site, whole and in its own order

Only the proof finds a survivor, so it does not matter what an initialiser, a cache or a test leaves behind.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from analyzers.execution.bench import Bench
from analyzers.execution.process import Finished
from analyzers.mutation.guesses import Guesses
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.plain import KEPT_OUTPUT
from analyzers.mutation.route import RouteContext
from analyzers.mutation.switch.baseline import Recording
from analyzers.mutation.switch.instrument import number_of
from analyzers.mutation.switch.probe import Test, give_orders, read_trace
from analyzers.mutation.switch.rig import Rig
from analyzers.source.text import splice
from analyzers.toolchains.base import Outcome

STEP_FACTOR = 100
STEP_FLOOR = 10_000
# Steps alone would condemn a loop that is only longer, or one that spins in the background while tests pass.
_LOOP_TIME_FACTOR = 3
_LOOP_FLOOR_SECONDS = 0.5
_START_SECONDS = 0.01
_HUNT_SHARE = 0.5  # Of the time that the proof would take.
_CONFIRMATIONS = 2
_PATIENCE = 4
_RECORD, _NO_MUTANT = 0, 1 << 60


class Inconclusive(Exception):
    """Only the plain route can tell."""


@dataclass
class Court:
    """What all inquests share."""

    rig: Rig
    context: RouteContext
    guesses: Guesses = field(default_factory=Guesses)
    failing: frozenset[str] = frozenset()
    flaky: dict[str, str] = field(default_factory=dict)
    confirmed: Counter[str] = field(default_factory=Counter)
    trusted: dict[tuple[str, str | None], bool] = field(default_factory=dict)  # By program and test.

    @property
    def stops_at_failure(self) -> bool:
        """A test that fails anyway would end the run before a real killer had its turn."""
        return not (self.failing or self.flaky)


class _Errand(NamedTuple):
    recording: Recording
    test: str | None = None  # None for the whole program.

    @property
    def key(self) -> tuple[str, str | None]:
        return self.recording.program.name, self.test


def likeliest_first(court: Court, mutant: Mutant, recordings: Sequence[Recording]) -> list[Test]:
    tests = [test for each in recordings for test in each.trace.reach.get(number_of(mutant), ())]
    return court.guesses.rank(mutant, tests)


class Inquest:
    def __init__(self, court: Court, mutant: Mutant, recordings: Sequence[Recording], bench: Bench) -> None:
        self._court = court
        self._mutant = mutant
        self._recordings = recordings
        self._bench = bench
        self._number = number_of(mutant)
        self._content = splice(bench.files.read(mutant.file), mutant)

    def verdict(self) -> Verdict:
        for errand in self._hunt():
            verdict = self._run(errand)
            if verdict and self._is_trusted(errand) and (verdict := self._confirmed(errand, verdict)):
                return verdict
        return self._proof()

    def _proof(self) -> Verdict:
        for recording in sorted(self._recordings, key=lambda recording: (recording.blind, recording.seconds)):
            errand = _Errand(recording)
            verdict = self._run(errand)
            if verdict and recording.remembered and not self._is_trusted(errand):
                raise Inconclusive  # Something outside the project has changed since it passed.
            if verdict and (verdict := self._confirmed(errand, verdict)):
                return verdict
        return Verdict(Status.SURVIVED)

    def _hunt(self) -> list[_Errand]:
        if self._mutant.operator == "call":
            return []  # In the whole suite, an earlier test may have done the work of the missing call.
        homes = {test: each for each in self._recordings for test in each.trace.reach.get(self._number, ())}
        left = _HUNT_SHARE * sum(recording.seconds for recording in self._recordings)
        errands = []
        for test in likeliest_first(self._court, self._mutant, self._recordings):
            cost, errand = test.seconds + _START_SECONDS, _Errand(homes[test], test.name)
            if cost <= left and self._court.trusted.get(errand.key, True):
                errands.append(errand)
                left -= cost
        return errands

    def _is_trusted(self, errand: _Errand) -> bool:
        """Whether it passes unmutated. A test must also take the same path alone as it does among the others.

        One that does not is fed by them, through a cache or a lazy initialiser, and alone it proves nothing.
        """
        trusted = self._court.trusted
        if errand.key not in trusted:
            finished = self._execute(errand, _RECORD)
            passes = finished is not None and self._read(errand, finished) is None
            alone = read_trace(self._court.rig.exchange(self._bench), 0)
            trusted[errand.key] = passes and alone.path(errand.test) == errand.recording.trace.path(
                errand.test
            )
        return trusted[errand.key]

    def _confirmed(self, errand: _Errand, verdict: Verdict) -> Verdict | None:
        """A test's first kills are repeated. If one does not repeat, the test is flaky."""
        court, killer = self._court, verdict.killed_by
        if killer is None or court.confirmed[killer] >= _CONFIRMATIONS:
            return verdict
        again = self._run(errand)
        if again is None:
            court.flaky[killer] = verdict.output
        elif again.killed_by == killer:
            court.confirmed[killer] += 1
        return again

    def _run(self, errand: _Errand) -> Verdict | None:
        """None if nothing notices the mutant."""
        stopped = self._court.stops_at_failure
        finished = self._execute(errand, self._number)
        if stopped != self._court.stops_at_failure:  # Another bench has just found a flaky test.
            finished = self._execute(errand, self._number)
        if finished and finished.timed_out and self._is_slowed(errand):
            finished = self._execute(errand, self._number, _PATIENCE)
        return finished and self._read(errand, finished)

    def _is_slowed(self, errand: _Errand) -> bool:
        if errand.recording.blind:  # The time may have gone on building the mutant.
            raise Inconclusive
        control = self._execute(errand, _NO_MUTANT)
        return control is not None and control.seconds > 2 * errand.recording.seconds + 10 * _START_SECONDS

    def _execute(self, errand: _Errand, number: int, patience: float = 1) -> Finished | None:
        court, bench, recording = self._court, self._bench, errand.recording
        command = court.rig.command(bench, recording.program, errand.test, stop=court.stops_at_failure)
        if command is None:
            return None
        steps = STEP_FACTOR * recording.trace.steps + STEP_FLOOR
        seconds = _LOOP_TIME_FACTOR * recording.seconds + _LOOP_FLOOR_SECONDS
        give_orders(court.rig.exchange(bench), number, steps, seconds)
        timeout = patience * court.context.time_limit(recording.seconds)
        content = self._content if number == self._number else bench.files.read(self._mutant.file)
        try:
            # On disk as well, for tests that read the source or build it in a child process.
            with bench.files.edited(self._mutant.file, content):
                return bench.run(command, timeout=timeout, memory_limit=court.context.memory_limit)
        finally:
            bench.restore()

    def _read(self, errand: _Errand, finished: Finished) -> Verdict | None:
        court, program = self._court, errand.recording.program
        evidence = (program.name,)
        if reason := self._why_stopped(finished):
            return Verdict(Status.TIMEOUT, reason=reason, evidence=evidence)
        run = court.rig.read_run(self._bench, program, finished)
        for test in run.failed:
            if test not in court.failing and test not in court.flaky:
                return Verdict(Status.KILLED, test, output=run.output[-KEPT_OUTPUT:], evidence=evidence)
        if run.outcome is Outcome.ERROR and errand.recording.run.count:
            raise Inconclusive
        return None

    def _why_stopped(self, finished: Finished) -> str:
        if finished.out_of_memory:
            return "The tests ran out of memory."
        if finished.timed_out:
            return f"Still running after {finished.seconds:.0f} s."
        if read_trace(self._court.rig.exchange(self._bench), finished.seconds).overran:
            return f"Still looping after {STEP_FACTOR} times the steps that the unmutated tests take."
        return ""

"""One switched mutant's verdict.

hunt    the likeliest killers, each alone, while that is cheap beside a whole run
proof   every program that reaches the site, whole and in its own order

Only the proof finds a survivor, so it does not matter what an initialiser, a cache or a test leaves behind.
A warm process is not taken at its word where an earlier run could be the cause of what it shows.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from analyzers.execution.bench import Bench
from analyzers.execution.process import Finished
from analyzers.machine import crowding
from analyzers.mutation.guesses import Guesses
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.plain import KEPT_OUTPUT
from analyzers.mutation.route import RouteContext
from analyzers.mutation.switch.baseline import Recording
from analyzers.mutation.switch.instrument import number_of
from analyzers.mutation.switch.probe import Test, Trace, give_orders, read_trace
from analyzers.mutation.switch.rig import Inconclusive, Order, Rig, Take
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
_MISLEADING_RUNS = 3  # After so many, a program gets a fresh process for each run.
_RECORD, _NO_MUTANT = 0, 1 << 60


@dataclass
class Court:
    """What all inquests share."""

    rig: Rig
    context: RouteContext
    guesses: Guesses = field(default_factory=Guesses)
    program_guesses: Guesses = field(default_factory=Guesses)  # Not every probe can name the tests.
    failing: frozenset[str] = frozenset()
    flaky: dict[str, str] = field(default_factory=dict)
    confirmed: Counter[str] = field(default_factory=Counter)
    trusted: dict[tuple[str, str | None], bool] = field(default_factory=dict)  # By program and test.
    misled: Counter[str] = field(default_factory=Counter)  # By program: warm runs that had to be repeated.

    @property
    def stops_at_failure(self) -> bool:
        """A test that fails anyway would end the run before a real killer had its turn."""
        return not (self.failing or self.flaky)

    def needs_fresh(self, recording: Recording) -> bool:
        return recording.fresh_only or self.misled[recording.program.name] >= _MISLEADING_RUNS


class _Errand(NamedTuple):
    recording: Recording
    test: str | None = None  # None for the whole program.
    seconds: float | None = None  # What that test takes alone.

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
        self._likeliest = likeliest_first(court, mutant, recordings)
        self._homes = {test: each for each in recordings for test in each.trace.reach.get(self._number, ())}

    def verdict(self) -> Verdict:
        for errand in self._hunt():
            verdict = self._run(errand)
            if verdict and self._is_trusted(errand) and (verdict := self._confirmed(errand, verdict)):
                return verdict
        return self._proof()

    def _proof(self) -> Verdict:
        for recording in self._likeliest_programs():
            errand = _Errand(recording)
            verdict = self._run(errand)
            if verdict and recording.remembered and not self._is_trusted(errand):
                raise Inconclusive  # Something outside the project has changed since it passed.
            if verdict and (verdict := self._confirmed(errand, verdict)):
                return verdict
        return Verdict(Status.SURVIVED)

    def _likeliest_programs(self) -> list[Recording]:
        """By the kills that they have made nearby, and their tests at the site for the time they take."""
        by_name = {recording.program.name: recording for recording in self._recordings}
        weighed = [
            Test(name, recording.seconds / (1 + len(recording.trace.reach.get(self._number, ()))))
            for name, recording in by_name.items()
        ]
        ranked = (by_name[each.name] for each in self._court.program_guesses.rank(self._mutant, weighed))
        return sorted(ranked, key=lambda recording: recording.blind)

    def _hunt(self) -> list[_Errand]:
        if self._mutant.operator == "call":
            return []  # In the whole suite, an earlier test may have done the work of the missing call.
        left = _HUNT_SHARE * sum(recording.seconds for recording in self._recordings)
        errands = []
        for test in self._likeliest:
            home = self._homes[test]
            start = self._court.rig.start_seconds if self._court.needs_fresh(home) else _START_SECONDS
            cost = test.seconds + home.trace.lead + start
            errand = _Errand(home, test.name, cost)
            if cost <= min(left, _HUNT_SHARE * home.seconds) and self._court.trusted.get(errand.key, True):
                errands.append(errand)
                left -= cost
        return errands

    def _is_trusted(self, errand: _Errand) -> bool:
        """Whether it passes unmutated. A test must also take the same path alone as it does among the others.

        One that does not is fed by them, through a cache or a lazy initialiser, and alone it proves nothing.
        """
        trusted = self._court.trusted
        if errand.key not in trusted:
            usual = errand.recording.trace.path(errand.test)
            trusted[errand.key] = self._passes(errand, _RECORD) and self._trace().path(errand.test) == usual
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
        take = self._attempt(errand)
        verdict = take and self._read(errand, take)
        if take and take.warm and self._may_mislead(errand, take, verdict):
            self._court.misled[errand.recording.program.name] += errand.test is None
            take = self._execute(errand, self._number, fresh=True)
            return take and self._read(errand, take)
        return verdict

    def _attempt(self, errand: _Errand) -> Take | None:
        stopped = self._court.stops_at_failure
        take = self._execute(errand, self._number)
        if stopped != self._court.stops_at_failure:  # Another bench has just found a flaky test.
            take = self._execute(errand, self._number)
        if take and take.finished.timed_out and self._is_slowed(errand):
            take = self._execute(errand, self._number, _PATIENCE)
        return take

    def _may_mislead(self, errand: _Errand, take: Take, verdict: Verdict | None) -> bool:
        """Whether what earlier runs left in the process could have hidden the site, or caused the failure."""
        if verdict is None:
            return errand.test is None and self._number not in self._trace().reach
        if take.finished.out_of_memory:
            return True
        if take.shared:
            return not self._passes(errand, _NO_MUTANT)
        # The rig may know of no state, and yet a program may not bear a second run. A hunt checks for itself.
        return errand.test is None and not self._is_trusted(errand)

    def _passes(self, errand: _Errand, number: int) -> bool:
        take = self._execute(errand, number)
        return take is not None and self._read(errand, take) is None

    def _is_slowed(self, errand: _Errand) -> bool:
        if errand.recording.blind:  # The time may have gone on building the mutant.
            raise Inconclusive
        control = self._execute(errand, _NO_MUTANT)
        usual = errand.recording.seconds + self._court.rig.start_seconds
        return control is not None and control.finished.seconds > 2 * usual + 10 * _START_SECONDS

    def _execute(
        self, errand: _Errand, number: int, patience: float = 1, *, fresh: bool = False
    ) -> Take | None:
        court, recording = self._court, errand.recording
        steps = STEP_FACTOR * recording.trace.steps + STEP_FLOOR
        seconds = _LOOP_TIME_FACTOR * (errand.seconds or recording.seconds) + _LOOP_FLOOR_SECONDS
        give_orders(court.rig.exchange(self._bench), number, steps, seconds * crowding())
        order = Order(
            recording.program,
            court.context.memory_limit,
            patience * court.context.time_limit(recording.seconds + court.rig.start_seconds),
            errand.test,
            self._mutant if number == self._number else None,
            court.stops_at_failure,
            fresh or court.needs_fresh(recording),
        )
        return court.rig.run(self._bench, order)

    def _trace(self) -> Trace:
        return read_trace(self._court.rig.exchange(self._bench), 0)

    def _read(self, errand: _Errand, take: Take) -> Verdict | None:
        court, run = self._court, take.run
        evidence = (errand.recording.program.name,)
        if reason := self._why_stopped(take.finished):
            return Verdict(Status.TIMEOUT, reason=reason, evidence=evidence)
        for test in run.failed:
            if test not in court.failing and test not in court.flaky:
                return Verdict(Status.KILLED, test, output=run.output[-KEPT_OUTPUT:], evidence=evidence)
        is_still_empty = run.count == 0 and not errand.recording.run.count
        if run.outcome in (Outcome.ERROR, Outcome.DID_NOT_BUILD) and not is_still_empty:
            raise Inconclusive
        return None

    def _why_stopped(self, finished: Finished) -> str:
        if finished.out_of_memory:
            return "The tests ran out of memory."
        if finished.timed_out:
            return f"Still running after {finished.seconds:.0f} s."
        if self._trace().overran:
            return f"Still looping after {STEP_FACTOR} times the steps that the unmutated tests take."
        return ""

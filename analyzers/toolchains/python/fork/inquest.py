"""One mutant's verdict, by the cheapest run that proves it.

hunt    the likeliest killers, in a fork of the loaded suite
proof   every affected test, after those that set its scene, checking what each leaves behind
sweep   all but the slowest tests, where any test could be the killer
whole   a fresh import and the whole suite in its own order: the last word on anything in doubt
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from analyzers.execution.bench import Bench
from analyzers.mutation.guesses import Guesses
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.plain import KEPT_OUTPUT, try_suite
from analyzers.source.text import splice
from analyzers.toolchains.base import Outcome
from analyzers.toolchains.python.fork.attempt import Attempt
from analyzers.toolchains.python.fork.crew import Crew
from analyzers.toolchains.python.fork.inputs import SUITE
from analyzers.toolchains.python.fork.lineup import Lineup
from analyzers.toolchains.python.fork.observations import Observations, Reach, Record
from analyzers.toolchains.python.fork.vetting import Trust, Vetting
from analyzers.toolchains.python.fork.vigil import Limits, Message
from analyzers.toolchains.python.probe.ubtui_probe.wire import CHANCY, SHARES

_WHOLE_RUNS = 4
_LOADING_TURNS = 100_000


class Court(NamedTuple):
    """What all inquests into one state of the project share."""

    crew: Crew
    seen: Observations
    vetting: Vetting
    guesses: Guesses
    limits: Limits
    failing: frozenset[str]
    left_unmutated: dict[object, object]  # By the tests that ran, and those that only set the scene.


class _Unswappable(Exception):
    """The mutant could not be applied to the loaded suite."""


class Inquest:
    def __init__(self, court: Court, mutant: Mutant, reach: Reach, bench: Bench) -> None:
        self._court = court
        self._mutant = mutant
        self._reach = reach
        self._bench = bench
        self._content = splice(bench.files.read(mutant.file), mutant)
        self._lineup = Lineup(mutant, reach.affected, court.seen, court.vetting, court.guesses)
        self._hung: list[Record] = []  # Given up before their time ran out.

    def verdict(self) -> Verdict:
        if self._is_swappable():
            with contextlib.suppress(_Unswappable):
                return self._in_forks() or self._last_word()
        return self._in_fresh_imports() or self._last_word()

    def quick_verdict(self) -> Verdict | None:
        """A kill needs no knowledge of the other tests. A survivor has passed only these."""
        tests = list(self._lineup.every_killer())
        with contextlib.suppress(_Unswappable):
            if tests and self._is_swappable():
                attempt = self._run(tests, cold=False, impatient=True)
                return attempt.verdict(self._mutant.file) if attempt.passed else self._attribute(attempt)
        return None

    def _is_swappable(self) -> bool:
        return bool(self._reach.site.swap) and self._court.seen.load.can_fork and not self._reach.affects_load

    def _in_forks(self) -> Verdict | None:
        lineup = self._lineup
        verdict = self._hunt(lineup.hunt(), cold=False)
        if not (verdict or self._hung):
            verdict = self._prove(impatient=True)
        if not verdict and self._hung:
            verdict = self._after_hang(lineup.every_killer(), cold=False) or self._prove(impatient=False)
        return verdict or self._hunt(lineup.sweep(), cold=False)

    def _in_fresh_imports(self) -> Verdict | None:
        tests = self._lineup.cold_hunt()
        verdict = self._hunt(tests, cold=True)
        if not verdict and self._hung:
            verdict = self._after_hang(tests, cold=True)
        return verdict or self._hunt(self._lineup.sweep(), cold=True)

    def _after_hang(self, tests: Iterable[Record], *, cold: bool) -> Verdict | None:
        """Another test may fail at once. If none does, the one that hung gets all the time allowed."""
        hung = self._hung[0]
        others = [test for test in tests if test is not hung]
        return self._hunt(others, cold=cold) or self._hunt([hung], cold=cold, impatient=False)

    def _hunt(self, tests: Sequence[Record], *, cold: bool, impatient: bool = True) -> Verdict | None:
        files = list(dict.fromkeys(test.file for test in tests))
        return (
            self._attribute(self._run(tests, cold=cold, impatient=impatient, files=files)) if tests else None
        )

    def _prove(self, *, impatient: bool) -> Verdict | None:
        tests = self._lineup.proof
        writers = {test.name: test.leaves for test in tests if test.leaves}
        scenery = frozenset(writers.keys() - {test.name for test in self._reach.affected})
        watch = {"writers": set(writers), "scenery": scenery}
        attempt = self._run(tests, cold=False, impatient=impatient, **watch)
        if not attempt.passed:
            return self._attribute(attempt)
        # In either case, a test that never runs the mutant may meet what it left behind.
        if self._court.seen.meddles_otherwise(self._mutant, self._reach, set(attempt.answer["evidence"])):
            return None
        left = attempt.answer["left"]
        # Where the affected tests leave what they always do, the others differ only by their own chance.
        usual = {name: leaves for name, leaves in writers.items() if name not in scenery}
        if left != usual and left != self._left_unmutated(tests, watch):
            return None
        return self._hunt(self._lineup.rethrows(), cold=False) or attempt.verdict(self._mutant.file)

    def _left_unmutated(self, tests: Sequence[Record], watch: Message) -> object:
        """Other people's caches can make a few tests leave other state than they do in the whole suite."""
        court, names = self._court, tuple(test.name for test in tests)
        key = names, watch["scenery"]
        if key not in court.left_unmutated:
            with court.crew.turn_for(tests):
                request = {"tests": names, **watch}
                answer = court.crew.run_unmutated(self._bench, request, court.limits, cold=False)
            court.left_unmutated[key] = answer.get("left")
        return court.left_unmutated[key]

    def _last_word(self) -> Verdict:
        """Where the runner gives up, only its own words tell whether the project's code made it."""
        verdict, court = self._whole(), self._court
        if verdict.status is not Status.ERROR or not verdict.route:
            return verdict
        try:
            with self._bench.files.edited(self._mutant.file, self._content):
                run = try_suite(
                    court.crew.suite,
                    self._bench,
                    timeout=court.limits.seconds,
                    memory_limit=court.limits.memory,
                ).run
        finally:
            court.crew.tidy(self._bench, unwatched=True)
        if run.outcome is not Outcome.FAILED or run.count:
            return verdict
        killer = next(iter(run.failed), None)
        return verdict._replace(
            status=Status.KILLED, killed_by=killer, reason="", output=run.output[-KEPT_OUTPUT:]
        )

    def _whole(self) -> Verdict:
        vetting = self._court.vetting
        doubted: tuple[Record, str] | None = None
        for _ in range(_WHOLE_RUNS):
            without = {*self._court.failing, *vetting.flaky}
            attempt = self._run(self._lineup.whole(), cold=True, tests=None, without=without)
            verdict = attempt.verdict(self._mutant.file)
            if attempt.passed and doubted:
                vetting.condemn(*doubted)
            culprit = None if attempt.passed else self._doubtful_culprit(attempt)
            if culprit is None or (doubted and doubted[0] is culprit):
                return verdict._replace(evidence=(SUITE, *verdict.evidence))
            doubted = None if culprit.name in vetting.flaky else (culprit, verdict.output)
        return Verdict(Status.ERROR, reason="The tests gave another result on each run.")

    def _doubtful_culprit(self, attempt: Attempt) -> Record | None:
        """The test that failed, if chance may have made it."""
        seen = self._court.seen
        culprit = seen.by_name.get(attempt.culprit or "")
        if culprit is None or CHANCY not in culprit.traits:
            return None
        trust = self._court.vetting.trust(culprit, self._bench, cold=not seen.load.can_fork)
        return None if trust is Trust.FULL else culprit

    def _attribute(self, attempt: Attempt) -> Verdict | None:
        """A failure out of the suite's own order counts if that test, alone, fails only with the mutant."""
        culprit = self._court.seen.by_name.get(attempt.culprit or attempt.tests[0].name)
        if attempt.passed or culprit is None:
            return None
        if "given up" in attempt.answer:
            self._hung.append(culprit)
            return None
        trust = self._court.vetting.trust(culprit, self._bench, cold=attempt.cold)
        if trust is Trust.NOT_ALONE:
            return None
        if attempt.position > 0 or trust is Trust.TWICE:
            attempt = self._run([culprit], cold=attempt.cold, files=[culprit.file])
        verdict = attempt.verdict(self._mutant.file)._replace(tests=(culprit.name,))
        return None if verdict.status in (Status.SURVIVED, Status.ERROR) else verdict

    def _run(
        self, lineup: Sequence[Record], *, cold: bool, impatient: bool = False, **more: object
    ) -> Attempt:
        crew, mutant, site = self._court.crew, self._mutant, self._reach.site
        request: Message = {"tests": [test.name for test in lineup], "mutated": True, **more}
        if not cold:
            request["swap"] = (mutant.file, site.region, site.swap, mutant.replacement)
        # A test that shares things with others must get to its clean-up.
        impatient = impatient and not any(SHARES in test.traits for test in lineup)
        limits = self._court.limits._replace(
            usual=lambda position: self._usual(lineup, position), impatient=impatient
        )
        crew.make_ready(self._bench, cold=cold)
        try:
            # On disk as well, for child processes and for modules that are imported late.
            with crew.turn_for(lineup), self._bench.files.edited(mutant.file, self._content):
                attempt = Attempt(crew.run(self._bench, request, limits, cold=cold), lineup, cold)
        finally:
            crew.tidy(self._bench)
        if attempt.position < 0 and not (cold or attempt.passed):
            raise _Unswappable
        return attempt

    def _usual(self, lineup: Sequence[Record], position: int) -> tuple[float, float, int]:
        if 0 <= position < len(lineup):
            return lineup[position].seconds, lineup[position].cpu, lineup[position].turns
        return self._court.seen.load.seconds, self._court.seen.load.seconds, _LOADING_TURNS

"""One mutant's verdict, by the cheapest run that proves it.

hunt    the likeliest killers, in a fork of the loaded suite
proof   every affected test, after those that set its scene, checking what each leaves behind
whole   a fresh import and the whole suite in its own order: the last word on anything in doubt
"""

from __future__ import annotations

import contextlib
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from analyzers.execution.bench import Bench
from analyzers.mutation.guesses import Guesses
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.source.text import splice
from analyzers.toolchains.python.crew import Crew, is_clean
from analyzers.toolchains.python.inputs import EVERYTHING, SUITE
from analyzers.toolchains.python.observations import CHANCY, WIDE, Observations, Reach, Record
from analyzers.toolchains.python.vetting import Trust, Vetting
from analyzers.toolchains.python.worker import Limits, Message
from analyzers.toolchains.shared import at_load

_HUNT_SECONDS = 0.04
_HUNT_TESTS = 12
_COLD_GUESSES = 8
_WHOLE_RUNS = 4


class Court(NamedTuple):
    """What all inquests into one state of the project share."""

    crew: Crew
    seen: Observations
    vetting: Vetting
    guesses: Guesses
    limits: Limits
    failing: frozenset[str]


class _Inconclusive(Exception):
    """The mutant could not be applied to the loaded suite."""


class Inquest:
    def __init__(self, court: Court, mutant: Mutant, reach: Reach, bench: Bench) -> None:
        self._court = court
        self._mutant = mutant
        self._reach = reach
        self._bench = bench
        self._content = splice(bench.files.read(mutant.file), mutant)

    def verdict(self) -> Verdict:
        site, seen = self._reach.site, self._court.seen
        if site and site.swap and seen.load.can_fork and not self._reach.affects_load:
            with contextlib.suppress(_Inconclusive):
                return self._warm()
        return self._cold()

    def _warm(self) -> Verdict:
        court = self._court
        ranked = court.guesses.rank(self._mutant, self._usable(self._reach.affected))
        proof = self._in_their_scenes(ranked)
        if len(proof) > len(ranked) or proof[:1] != ranked[:1]:
            hunt = _within_budget(
                [test for test in ranked if court.vetting.known(test, cold=False) != Trust.NOT_ALONE]
            )
            if hunt and (verdict := self._attribute(self._run(hunt, cold=False), cold=False)):
                return verdict
        usual = {test.name: test.leaves for test in proof if test.leaves}
        answer = self._run(proof, cold=False, writers=set(usual))
        if not is_clean(answer):
            return self._attribute(answer, cold=False) or self._whole()
        if answer["left"] != usual and answer["left"] != self._left_unmutated(proof, set(usual)):
            return self._whole()  # A test that never runs the mutant may meet what it left behind.
        return Verdict(Status.SURVIVED, route="fork", evidence=_evidence(answer))

    def _left_unmutated(self, tests: Sequence[Record], writers: set[str]) -> object:
        """Other people's caches can make a few tests leave other state than they do in the whole suite."""
        court, names = self._court, [test.name for test in tests]
        with court.crew.turn_for(tests):
            answer = court.crew.run_unmutated(
                self._bench, {"tests": names, "writers": writers}, court.limits, cold=False
            )
        return answer.get("left")

    def _cold(self) -> Verdict:
        if guesses := self._cold_guesses():
            answer = self._run(guesses, cold=True, files=[guesses[0].file])
            if verdict := self._attribute(answer, cold=True, first=guesses[0]):
                return verdict
        return self._whole()

    def _whole(self) -> Verdict:
        court = self._court
        previous = None
        for _ in range(_WHOLE_RUNS):
            answer = self._run(None, cold=True)
            evidence = (SUITE, *_evidence(answer))
            if is_clean(answer):
                if previous:
                    court.vetting.condemn(*previous)
                return Verdict(Status.SURVIVED, route="import", evidence=evidence)
            verdict = self._read(answer, cold=True)._replace(evidence=evidence)
            culprit = court.seen.by_name.get(answer["culprit"])
            if culprit is None or CHANCY not in culprit.traits or (previous and previous[0] is culprit):
                return verdict
            if court.vetting.trust(culprit, self._bench, cold=not court.seen.load.can_fork) is Trust.FULL:
                return verdict
            previous = None if culprit.name in court.vetting.flaky else (culprit, verdict.output)
        return Verdict(Status.ERROR, reason="The tests gave another result on each run.")

    def _attribute(self, answer: Message, *, cold: bool, first: Record | None = None) -> Verdict | None:
        """A failure out of the suite's own order counts if that test, alone, fails only with the mutant."""
        if is_clean(answer) or "runner error" in answer:
            return None
        culprit = self._court.seen.by_name.get(answer["culprit"]) or (
            first if answer["position"] < 0 else None
        )
        trust = self._court.vetting.trust(culprit, self._bench, cold=cold) if culprit else Trust.NOT_ALONE
        if culprit is None or trust is Trust.NOT_ALONE:
            return None
        if answer["position"] > 0 or trust is Trust.TWICE:
            answer = self._run([culprit], cold=cold, files=[culprit.file])
            if is_clean(answer):
                return None
        verdict = self._read(answer, cold=cold)
        return verdict._replace(tests=(culprit.name,), evidence=_evidence(answer))

    def _read(self, answer: Message, *, cold: bool) -> Verdict:
        route, test = "import" if cold else "fork", answer["culprit"]
        if answer.get("failures"):
            return Verdict(Status.KILLED, test, output=answer["failures"][test], route=route)
        if "runner error" in answer:
            return Verdict(
                Status.ERROR, reason="The runner ended without a test result.", output=answer["runner error"]
            )
        if "load error" in answer:
            return self._load_error(answer["load error"])
        where = f"in {test}" if test else "while loading"
        if "ended" in answer:
            return Verdict(
                Status.KILLED,
                test or at_load(self._mutant.file),
                output=f"{answer['ended']} {where}.",
                route=route,
            )
        why = answer["stuck"][1] if "stuck" in answer else answer["overran"]
        return Verdict(Status.TIMEOUT, reason=f"{why} {where}.", route=route)

    def _load_error(self, error: str) -> Verdict:
        if error.rstrip().rpartition("\n")[2].startswith("SyntaxError") and not self._compiles():
            return Verdict(Status.UNVIABLE, reason="Does not compile.", output=error, route="import")
        return Verdict(Status.KILLED, at_load(self._mutant.file), output=error, route="import")

    def _compiles(self) -> bool:
        try:
            compile(self._content, self._mutant.file, "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            return False
        return True

    def _run(self, tests: Sequence[Record] | None, *, cold: bool, **more: object) -> Message:
        court, mutant, site = self._court, self._mutant, self._reach.site
        listed = self._usable(court.seen.records) if tests is None else tests
        request: Message = {
            "tests": None if tests is None else [test.name for test in tests],
            "mutated": True,
            **more,
        }
        if tests is None:
            request["without"] = {*court.failing, *court.vetting.flaky}
        if site and not cold:
            request["swap"] = (mutant.file, site.region, site.swap, mutant.replacement)
        limits = court.limits._replace(usual=lambda position: self._usual(listed, position))
        court.crew.make_ready(self._bench, cold=cold)
        try:
            # On disk as well, for child processes and for modules that are imported late.
            with court.crew.turn_for(listed), self._bench.files.edited(mutant.file, self._content):
                answer = court.crew.run(self._bench, request, limits, cold=cold)
        finally:
            court.crew.tidy(self._bench)
        if answer.get("unswappable") or (answer["position"] < 0 and not cold and not is_clean(answer)):
            raise _Inconclusive
        running = listed[answer["position"]].name if 0 <= answer["position"] < len(listed) else None
        return {**answer, "culprit": next(iter(answer.get("failures", ())), None) or running}

    def _usual(self, listed: Sequence[Record], position: int) -> tuple[float, float]:
        if 0 <= position < len(listed):
            return listed[position].seconds, listed[position].cpu
        return self._court.seen.load.seconds, self._court.seen.load.seconds

    def _usable(self, tests: Sequence[Record]) -> Sequence[Record]:
        flaky = self._court.vetting.flaky
        return [test for test in tests if test.name not in flaky] if flaky else tests

    def _in_their_scenes(self, ranked: Sequence[Record]) -> list[Record]:
        """Tests that leave state keep their places. Between two of them, the order makes no difference."""
        seen = self._court.seen
        position = seen.position
        last = max((position[test.name] for test in ranked), default=-1)
        writers = [test for test in self._usable(seen.writers) if position[test.name] <= last]
        others = [test for test in ranked if not test.leaves]
        if any(WIDE in test.traits for test in others):
            return sorted([*writers, *others], key=lambda test: position[test.name])
        places = [position[test.name] for test in writers]
        keyed = [((place, 0), test) for place, test in enumerate(writers, 1)]
        keyed += [
            ((bisect_left(places, position[test.name]), rank), test) for rank, test in enumerate(others, 1)
        ]
        return [test for _, test in sorted(keyed, key=lambda pair: pair[0])]

    def _cold_guesses(self) -> list[Record]:
        """From one file, since collecting is most of what a cold run costs."""
        court = self._court
        known = [
            court.seen.by_name[name]
            for name in court.guesses.known_killers(self._mutant)
            if name in court.seen.by_name
        ]
        likely = [*known, *court.guesses.rank(self._mutant, self._reach.affected)[:_COLD_GUESSES]]
        usable = [
            test for test in self._usable(likely) if court.vetting.known(test, cold=True) != Trust.NOT_ALONE
        ]
        same_file = {test.name: test for test in usable if test.file == usable[0].file}
        return _within_budget(list(same_file.values()))


def _within_budget(tests: Sequence[Record]) -> list[Record]:
    taken: list[Record] = []
    seconds = 0.0
    for test in tests:
        seconds += test.seconds
        if taken and (seconds > _HUNT_SECONDS or len(taken) == _HUNT_TESTS):
            break
        taken.append(test)
    return taken


def _evidence(answer: Message) -> tuple[str, ...]:
    """What the mutated run used, which can be more than the same tests use unmutated."""
    return tuple(answer.get("evidence", (EVERYTHING,)))

"""Builds once, records which tests reach which site, and then only runs test programs."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Collection, Mapping, Sequence

from analyzers.cache import digest
from analyzers.errors import Problem
from analyzers.execution.bench import Bench
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.plain import SERIAL_NOTICE
from analyzers.mutation.route import Control, Job, Route, RouteContext, RouteUnsound
from analyzers.mutation.switch.baseline import Baseline, Recording, overall
from analyzers.mutation.switch.build import Build
from analyzers.mutation.switch.fallback import Fallback
from analyzers.mutation.switch.inquest import Court, Inquest, likeliest_first
from analyzers.mutation.switch.instrument import number_of
from analyzers.mutation.switch.rig import Inconclusive, Program, Rig, Survey, Vetting, refusal
from analyzers.toolchains.base import Outcome, Suite, SuiteRun

_LISTED_TESTS = 20
_UNCOVERED = Verdict(Status.UNCOVERED, reason="No test runs this code.")


def _prefix(program: Program) -> str:
    return program.name if program.prefix is None else program.prefix


class SwitchRoute(Route):
    name = "switch"
    finds_uncovered = True

    def __init__(self, suite: Suite, context: RouteContext, rig: Rig) -> None:
        self._context = context
        self._rig = rig
        name = f"{suite.name} {context.operators}"
        self._build = Build(rig, context.cache, name)
        self._baseline = Baseline(rig, context, name)
        self._fallback = Fallback(suite, context)
        self._court = Court(rig, context)
        self._recordings: Sequence[Recording] = ()
        self._survey = Survey({})
        self._shown: set[int] = set()

    def prepare(self, job: Job) -> Control:
        self.job = job
        self._fallback.take_up(job)
        benches = self._context.workshop.benches(job.tree, job.cancel)
        self._recordings = self._record(benches)
        run = overall(self._recordings)
        if run.outcome is not Outcome.PASSED and (control := self._second_opinion(run, benches[0])):
            return control
        if self._rig.probe_starts_unasked and not all(each.trace.started for each in self._recordings):
            raise RouteUnsound("The tests do not run the instrumented build.")
        self._court.failing = frozenset(run.failed)
        self._court.trusted.clear()
        self._shown = {number for recording in self._recordings for number in recording.trace.shown}
        seconds = sum(recording.seconds for recording in self._recordings)
        if any(recording.serial for recording in self._recordings):
            return Control(run, seconds, problems=(Problem("tests", SERIAL_NOTICE, blocking=False),))
        return Control(run, seconds, len(benches))

    def foresee(self, mutant: Mutant) -> Verdict | None:
        if mutant.file in self._survey.unbuilt or self._rig.leaves_out(mutant):
            return Verdict(Status.UNVIABLE, reason="Not built in this configuration.")
        if objection := self._build.objection(mutant.id, mutant.file):
            return refusal(objection)
        settled = self._rig.vetting is Vetting.NEVER and self._is_switched(mutant)
        return _UNCOVERED if settled and not self._concerned(mutant) else None

    def judge(self, mutant: Mutant, bench: Bench) -> Verdict:
        start = time.monotonic()
        verdict = self.foresee(mutant) or self._try(mutant, bench)
        self.recall(mutant, verdict)
        if verdict.status is Status.SURVIVED:
            verdict = self._explained(mutant, verdict)
        return verdict._replace(seconds=time.monotonic() - start)

    def basis(self, mutant: Mutant, verdict: Verdict) -> str:
        """A kill rests on the program that made it, and any other verdict on all that reach the site."""
        if verdict.killed_by in self.flaky:
            return ""
        programs = self._concerned(mutant)
        if verdict.evidence:
            programs = [each for each in self._recordings if each.program.name in verdict.evidence]
        in_doubt = verdict.route == "plain" or any(each.blind for each in programs)
        if in_doubt or not self._rests_on_stamps(mutant):
            return self.job.key
        limits = (self._context.timeout_factor, self._context.memory_limit)
        voiceless = sorted(self._court.failing), () if verdict.evidence else sorted(self.flaky)
        stamps = [self._survey.stamps[mutant.file], *(each.program.stamp for each in programs)]
        return digest(repr((stamps, self._rig.vetting_stamp, limits, voiceless)).encode())

    def recall(self, mutant: Mutant, verdict: Verdict) -> None:
        if verdict.killed_by:
            self._court.guesses.note_kill(mutant, self._rig.test_of(verdict.killed_by))
        for program in verdict.evidence:
            self._court.program_guesses.note_kill(mutant, program)

    def depends_on(self, mutant: Mutant, last_killer: str | None, test_files: Collection[str]) -> bool:
        programs = [recording.program for recording in self._recordings]
        # Any test could use a helper or read a data file, and a deleted file's tests have left no record.
        if set(test_files).difference(*(program.test_files for program in programs)):
            return True
        changed = [program for program in programs if not program.test_files.isdisjoint(test_files)]
        if not self._is_switched(mutant) or (last_killer or "").startswith(tuple(map(_prefix, changed))):
            return True
        return any(recording.program in changed for recording in self._concerned(mutant))

    @property
    def flaky(self) -> Mapping[str, str]:
        return {**self._court.flaky, **self._fallback.flaky}

    def close(self) -> None:
        self._rig.close()

    def _record(self, benches: Sequence[Bench]) -> Sequence[Recording]:
        """Empty if the instrumented project does not build."""
        survey = self._rig.survey(benches[0], self.job)
        if not (survey and self._build.compile(benches, self.job, survey.stamps)):
            return ()
        self._survey = survey
        programs = self._rig.programs(benches[0])
        return self._baseline.record(benches, programs, self.job)

    def _second_opinion(self, run: SuiteRun, bench: Bench) -> Control | None:
        """Whose fault is the failure? None if it is the tests' own, and mutants can be judged despite it."""
        control = self._fallback.control(bench)
        plain = control.run
        if plain.outcome is not Outcome.PASSED and not (self.job.skip_failing and plain.failed):
            return control
        if run.outcome is Outcome.FAILED and set(run.failed) == set(plain.failed):
            return None
        if not self._recordings:
            raise RouteUnsound("The project does not build with its mutants switched in.")
        odd = ", ".join(sorted(set(run.failed) ^ set(plain.failed))[:3])
        raise RouteUnsound(f"The tests give another result with mutants switched in{odd and f': {odd}'}.")

    def _concerned(self, mutant: Mutant) -> list[Recording]:
        number = number_of(mutant)
        return [each for each in self._recordings if each.blind or number in each.trace.reach]

    def _is_switched(self, mutant: Mutant) -> bool:
        """Code that is read as text shows its switches, and not the mutant."""
        return self._build.is_switched(mutant.id) and number_of(mutant) not in self._shown

    def _rests_on_stamps(self, mutant: Mutant) -> bool:
        return mutant.file in self._survey.stamps and number_of(mutant) not in self._shown

    def _try(self, mutant: Mutant, bench: Bench) -> Verdict:
        if self._is_switched(mutant):
            with contextlib.suppress(Inconclusive):
                return self._inquire(mutant, bench)._replace(route=self.name)
        return self._fallback.judge(mutant, bench, self._court.failing)

    def _inquire(self, mutant: Mutant, bench: Bench) -> Verdict:
        rig, recordings = self._rig, self._concerned(mutant)
        if rig.vetting is Vetting.FIRST and (objection := rig.vet(bench, mutant, reached=bool(recordings))):
            return objection
        verdict = Inquest(self._court, mutant, recordings, bench).verdict()
        if rig.vetting is Vetting.LAST and verdict.status is Status.SURVIVED:
            return rig.vet(bench, mutant, reached=bool(recordings)) or verdict
        return verdict

    def _explained(self, mutant: Mutant, verdict: Verdict) -> Verdict:
        switch = self._build.switches.get(mutant.id)
        if not (switch and (switch.marker or self._is_switched(mutant))):
            return verdict
        if not any(number_of(mutant) in each.trace.reach for each in self._recordings):
            reason = "No test is seen to reach it, and none fails."
            return verdict._replace(status=Status.UNCOVERED, reason=reason)
        tests = likeliest_first(self._court, mutant, self._recordings)[:_LISTED_TESTS]
        reason = "Tests run this code, and all pass with this change."
        return verdict._replace(tests=tuple(test.name for test in tests), reason=reason)

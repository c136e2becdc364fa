"""One run of some tests against a mutant, and what its ending means."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from analyzers.mutation.model import Status, Verdict
from analyzers.toolchains.python.fork.crew import is_clean
from analyzers.toolchains.python.fork.inputs import EVERYTHING
from analyzers.toolchains.python.fork.observations import Record
from analyzers.toolchains.python.fork.vigil import Message
from analyzers.toolchains.shared import at_load


class Attempt(NamedTuple):
    answer: Message
    tests: Sequence[Record]
    cold: bool

    @property
    def passed(self) -> bool:
        return is_clean(self.answer)

    @property
    def position(self) -> int:
        """Of the test at which it ended; -1 if that was before the first."""
        return int(self.answer["position"])

    @property
    def culprit(self) -> str | None:
        running = self.tests[self.position].name if 0 <= self.position < len(self.tests) else None
        return next(iter(self.answer.get("failures", ())), running)

    def verdict(self, file: str) -> Verdict:
        """Taken at face value. Its evidence can be more than the same tests use unmutated."""
        verdict = Verdict(Status.SURVIVED) if self.passed else self._ending(file)
        evidence = tuple(self.answer.get("evidence", (EVERYTHING,)))
        return verdict._replace(route="import" if self.cold else "fork", evidence=evidence)

    def _ending(self, file: str) -> Verdict:
        answer, test = self.answer, self.culprit
        where = f"in {test}" if test else "while loading"
        if answer.get("failures"):
            return Verdict(Status.KILLED, test, output=answer["failures"][test])
        if "runner error" in answer:
            reason = "The runner ended without a test result."
            return Verdict(Status.ERROR, reason=reason, output=answer["runner error"])
        if "load error" in answer:
            return _load_failure(file, answer)
        if "ended" in answer:
            return Verdict(Status.KILLED, test or at_load(file), output=f"The process ended {where}.")
        return Verdict(Status.TIMEOUT, reason=f"{answer.get('stuck') or answer['overran']} {where}.")


def _load_failure(file: str, answer: Message) -> Verdict:
    if file in answer["not compiled"]:
        return Verdict(Status.UNVIABLE, reason="Does not compile.", output=answer["load error"])
    return Verdict(Status.KILLED, at_load(file), output=answer["load error"])

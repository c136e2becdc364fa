"""A failure counts as a kill only if the same run passes with no mutant, and passes reliably."""

from __future__ import annotations

import time
from enum import IntEnum

from analyzers.execution.bench import Bench
from analyzers.toolchains.python.fork.crew import Crew, failures_of, is_clean
from analyzers.toolchains.python.fork.ledger import Ledger, Shelf
from analyzers.toolchains.python.fork.observations import Record
from analyzers.toolchains.python.fork.vigil import Limits, Message
from analyzers.toolchains.python.probe.ubtui_probe.wire import CHANCY

# A test that fails one run in five gets through this many with a chance of one in 250.
_REPEATS = 25
_REPEAT_SECONDS = 0.2
_FORKING_SECONDS = 5
_FAILURES_ALONE = 3


class Trust(IntEnum):
    NOT_ALONE = 0  # Flaky, or needs the tests before it.
    TWICE = 1  # Chance has a part in it and it is too slow to repeat much, so each kill is confirmed.
    FULL = 2


class Vetting:
    def __init__(self, crew: Crew, ledger: Ledger, shelf: Shelf) -> None:
        self._crew = crew
        self._ledger = ledger
        self._vetted = shelf
        self.limits: Limits | None = None
        self.flaky: dict[str, str] = {}

    def take_up(self) -> None:
        """A test counts as flaky until its file is edited."""
        caught = self._ledger.notes.get("flaky", {}).items()
        self.flaky = {
            name: output for name, (token, then, output) in caught if self._ledger.inputs[token] == then
        }

    def condemn(self, record: Record, output: str) -> None:
        self.flaky = {**self.flaky, record.name: output}
        token = f"file:{record.file}"
        caught = {
            **self._ledger.notes.get("flaky", {}),
            record.name: (token, self._ledger.inputs[token], output),
        }
        self._ledger.notes.put({"flaky": caught})

    def known(self, record: Record, *, cold: bool) -> Trust | None:
        stamp, trust = self._vetted.get(f"{cold} {record.name}", ("", 0))
        return Trust(trust) if stamp == record.stamp else None

    def trust(self, record: Record, bench: Bench, *, cold: bool) -> Trust:
        if record.name not in self.flaky and self.known(record, cold=cold) is None:
            trust = self._try(record, bench, cold, repeat=CHANCY in record.traits)
            self._vetted.put({f"{cold} {record.name}": (record.stamp, int(trust))})
        return (
            Trust.NOT_ALONE if record.name in self.flaky else self.known(record, cold=cold) or Trust.NOT_ALONE
        )

    def is_flaky(self, record: Record, bench: Bench, *, cold: bool) -> bool:
        self._try(record, bench, cold, repeat=True)
        return record.name in self.flaky

    def _try(self, record: Record, bench: Bench, cold: bool, repeat: bool) -> Trust:
        times = _REPEATS if repeat else 1
        answer = self._run(record, bench, cold, times)
        if _has_passed(answer):
            return Trust.FULL if answer["ran"] == times else Trust.TWICE
        passed_first = answer.get("ran", 0) > 1
        return self._try_afresh(record, bench, cold, int(passed_first), [] if passed_first else [answer])

    def _try_afresh(
        self, record: Record, bench: Bench, cold: bool, passes: int, failures: list[Message]
    ) -> Trust:
        """Fresh processes tell a flaky test from one that cannot run alone, or twice in one process."""
        deadline = time.monotonic() + _FORKING_SECONDS
        while len(failures) < _FAILURES_ALONE and passes < _REPEATS and time.monotonic() < deadline:
            answer = self._run(record, bench, cold, 1)
            if _has_passed(answer):
                passes += 1
            else:
                failures.append(answer)
            if passes and failures:
                self.condemn(record, failures_of(failures[0]).get(record.name, ""))
                break
        return Trust.NOT_ALONE if failures else Trust.FULL if passes == _REPEATS else Trust.TWICE

    def _run(self, record: Record, bench: Bench, cold: bool, times: int) -> Message:
        request = {"tests": [record.name] * times, "seconds": _REPEAT_SECONDS, "files": [record.file]}
        with self._crew.turn_for([record]):
            return self._crew.run_unmutated(bench, request, self.limits, cold=cold)


def _has_passed(answer: Message) -> bool:
    return is_clean(answer) and answer["ran"] > 0

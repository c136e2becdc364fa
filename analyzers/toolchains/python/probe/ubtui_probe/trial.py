"""Runs a list of tests in one child: to try a mutant, or to record what each test does unmutated."""

from __future__ import annotations

import os
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NoReturn

from . import wire
from .audit import Audit
from .lines import LineRecorder
from .outline import unmarked_files
from .project import OBSERVE_VARIABLE, Project
from .runaway import most_turns_since, readings
from .runner import Runner
from .state import State
from .watchdog import Watchdog

_CHECK_INTERVAL = 10


@dataclass
class Usage:
    """What some stretch of a run touched."""

    hits: dict[str, bytes] = field(default_factory=dict)
    reads: set[str] = field(default_factory=set)
    traits: set[str] = field(default_factory=set)

    def add(self, hits: dict[str, bytes], reads: set[str], traits: set[str]) -> None:
        for token, slots in hits.items():
            self.hits[token] = bytes(map(max, slots, self.hits[token])) if token in self.hits else slots
        self.reads |= reads
        self.traits |= traits


class Trial:
    def __init__(
        self,
        request: dict[str, Any],
        runner: Runner,
        project: Project,
        audit: Audit,
        state: State | None,
        lines: LineRecorder | None,
        answer: Callable[[dict[str, Any]], NoReturn],
        report: Callable[[dict[str, Any]], None],
    ) -> None:
        self._request = request
        self._runner = runner
        self._project = project
        self._audit = audit
        self._state = state
        self._lines = lines
        self._answer = answer
        self._report = report
        self._clock = time.perf_counter  # Bound now, before a test can freeze time.
        self._dice = random.getstate
        self._started = self._reported = self._clock()
        self._observing = bool(request.get("observe"))
        self._usage = Usage()
        self._fixtures: dict[object, Usage] = {}  # Wider than one test, and now set up.
        self._ended_fixtures: list[object] = []
        self._failures: dict[str, str] = {}
        self._name = ""
        self._ran = 0
        self._left: dict[str, str] = {}
        self._records: dict[str, dict[str, Any]] = {}  # Since the last report.

    def run(self) -> dict[str, Any]:
        names = self._runner.names
        indexes = self._runner.indexes(self._request["tests"], self._request.get("without", ()))
        if self._observing:
            os.environ[OBSERVE_VARIABLE] = "1"
            assert self._state
            self._state.accept()
        watchdog = Watchdog(self._project, self._give_up)
        self._runner.start()
        deadline = self._started + self._request.get("seconds", float("inf"))
        for position, index in enumerate(indexes):
            self._name = names[index]
            self._project.status[wire.TEST] = position + 1
            watchdog.start_test()
            following = indexes[position + 1] if position + 1 < len(indexes) else None
            if self._observing:
                self._records[self._name] = self._observe(index, following)
            elif not self._try(index, following, None if following is None else names[following]):
                break
            if self._clock() > deadline:
                break
            self._report_if_due()
        self._runner.finish()
        if self._request.get("mutated"):
            self._wait_for_threads()
        return self._result(records=self._records)

    @contextmanager
    def setting_up(self, fixture: object) -> Iterator[None]:
        """What a wide fixture runs counts for every test that it stays set up for."""
        if not self._observing:
            yield
            return
        self._collect_into(self._usage)
        try:
            yield
        finally:
            self._collect_into(self._fixtures.setdefault(fixture, Usage()))

    def share(self, name: str, value: object) -> None:
        if self._state and (self._observing or "writers" in self._request):
            self._state.watch(name, value)

    def tore_down(self, fixture: object) -> None:
        self._ended_fixtures.append(fixture)

    def _try(self, index: int, following: int | None, following_name: str | None) -> bool:
        """False when there is no point in going on."""
        is_scenery = self._name in self._request.get("scenery", ())
        if is_scenery:
            self._collect_into(self._usage)
        failure, _ = self._runner.run(index, following)
        self._ran += 1
        if is_scenery:  # It cannot meet the mutant, so what it uses is no part of the verdict.
            self._collect_into(Usage())
        if failure is not None:
            self._failures[self._name] = failure
            return bool(self._request.get("keep going"))
        if "writers" in self._request:
            self._note_state(following_name)
        return True

    def _report_if_due(self) -> None:
        if self._clock() - self._reported > self._request.get("report every", float("inf")):
            self._report({"records": self._records, "failures": self._failures, "ran": self._ran})
            self._records, self._reported = {}, self._clock()

    def _note_state(self, following: str | None) -> None:
        """What the tests have left behind, looked at where it could change and now and then elsewhere."""
        writers = self._request["writers"]
        due = self._name in writers or following is None or following in writers
        if due or self._ran <= _CHECK_INTERVAL or self._ran % _CHECK_INTERVAL == 0:
            assert self._state
            if (changes := self._state.changes()) and self._name not in self._request["scenery"]:
                self._left[self._name] = changes

    def _observe(self, index: int, following: int | None) -> dict[str, Any]:
        assert self._state
        dice = self._dice()
        start, cpu, turns = self._clock(), time.process_time(), readings()
        failure, skipped = self._runner.run(index, following)
        seconds, cpu = self._clock() - start, time.process_time() - cpu
        self._ran += 1
        usage, self._usage = self._usage, Usage()
        self._collect_into(usage)
        if self._dice() != dice:
            usage.traits |= {wire.DICE, wire.CHANCY}
        wide = any(fixture.hits for fixture in self._fixtures.values())
        for fixture in self._fixtures.values():
            usage.add(fixture.hits, fixture.reads, fixture.traits)
        while self._ended_fixtures:
            self._fixtures.pop(self._ended_fixtures.pop(), None)
        if failure is not None:
            self._failures[self._name] = failure
        lines = self._lines.take(usage.hits) if self._lines else None
        leaves = self._state.changes()
        self._audit.take()
        return {
            **vars(usage),
            "seconds": seconds,
            "cpu": cpu,
            "turns": most_turns_since(turns),
            "lines": lines,
            "leaves": leaves,
            "skipped": skipped,
            "wide": wide,
        }

    def _collect_into(self, usage: Usage) -> None:
        usage.add(self._project.take(), *self._audit.take())

    def _wait_for_threads(self) -> None:
        """As the interpreter would on its way out."""
        if threading.active_count() > 1 and not self._failures:
            threading._shutdown()  # type: ignore[attr-defined]

    def _give_up(self, why: str) -> None:
        self._answer(self._result(stuck=why))

    def _result(self, **more: object) -> dict[str, Any]:
        self._collect_into(self._usage)
        usage = self._usage
        return {
            "failures": self._failures,
            "ran": self._ran,
            "seconds": self._clock() - self._started,
            "left": self._left,
            "evidence": evidence(usage.hits, usage.reads),
            **more,
        }


def evidence(hits: dict[str, bytes], reads: set[str]) -> list[str]:
    return [*hits, *reads, *unmarked_files(hits)]

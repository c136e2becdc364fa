"""Collects results as they arrive, from any thread, and publishes them as immutable views."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from analyzers.crap import Risk, assess
from analyzers.errors import Problem
from analyzers.mutation.model import PENDING, Mutant, Status, Verdict
from ubtui.workspace.view import FileResults, MutantResult, SuiteStatus, View

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.source.facts import FileFacts
    from analyzers.source.model import Unit

_PUBLISH_SECONDS = 0.05


@dataclass(slots=True)
class _File:
    facts: FileFacts
    risks: tuple[Risk, ...]
    unmeasured: str | None = None
    mutants: Sequence[Mutant] = ()
    ignored: Mapping[str, str] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    stale: set[str] = field(default_factory=set)

    def results(self) -> FileResults:
        facts = self.facts
        mutants = tuple(map(self._result, self.mutants))
        return FileResults(facts.path, facts.language, facts.digest, self.risks, mutants, self.unmeasured)

    def _result(self, mutant: Mutant) -> MutantResult:
        if mutant.id in self.ignored:
            return MutantResult(mutant, Verdict(Status.IGNORED, reason=self.ignored[mutant.id]))
        return MutantResult(mutant, self.verdicts.get(mutant.id, PENDING), mutant.id in self.stale)


class Board:
    """Results name the content that they are about, so one that a save has overtaken is dropped."""

    def __init__(self, on_view: Callable[[View], None] | None) -> None:
        # A live screen keeps outdated results in sight, marked. A report must not hold them at all.
        self.keeps_stale = False
        self._on_view = on_view
        self._lock = threading.RLock()
        self._files: dict[str, _File] = {}
        self._touched: set[str] = set()
        self._problems: dict[str, tuple[Problem, ...]] = {}
        self._suites: dict[str, SuiteStatus] = {}
        self._view = View()
        self._published_at = 0.0
        self._timer: threading.Timer | None = None

    @property
    def view(self) -> View:
        with self._lock:
            if self._touched:
                self._view = replace(self._view, files=self._rebuilt_files())
            return self._view

    def set_facts(self, changed: Mapping[str, FileFacts | None]) -> None:
        with self._lock:
            for path, facts in changed.items():
                old = self._files.pop(path, None)
                if facts:
                    self._files[path] = self._succeed(old if self.keeps_stale else None, facts)
            self._touched.update(changed)

    def set_mutants(self, facts: FileFacts, mutants: Sequence[Mutant], ignored: Mapping[str, str]) -> None:
        with self._lock:
            file = self._current(facts)
            if file and (file.mutants, file.ignored) != (mutants, ignored):
                file.mutants, file.ignored = mutants, ignored
                self._touched.add(facts.path)

    def set_coverage(
        self,
        facts: FileFacts,
        report: FileCoverage | None,
        unmeasured: str | None,
        unbuilt: Container[str] = (),
    ) -> None:
        """`unbuilt` holds the ids of units."""
        with self._lock:
            if not (file := self._current(facts)):
                return
            assessed = _assessed(file, report, keep_stale=self.keeps_stale)
            risks = tuple(Risk(it.unit, built=False) if it.unit.id in unbuilt else it for it in assessed)
            if (risks, unmeasured) != (file.risks, file.unmeasured):
                file.risks, file.unmeasured = risks, unmeasured
                self._touched.add(facts.path)

    def set_verdicts(self, facts: FileFacts, verdicts: Mapping[str, Verdict], *, stale: bool = False) -> None:
        with self._lock:
            if not (file := self._current(facts)):
                return
            for mutant_id, verdict in verdicts.items():
                shown = file.verdicts.get(mutant_id)
                if stale and not self.keeps_stale:
                    file.verdicts.pop(mutant_id, None)
                elif shown and shown[:-1] == verdict[:-1] and (mutant_id in file.stale) == stale:
                    continue  # Only `cached` differs: it is the same verdict, read back.
                else:
                    file.verdicts[mutant_id] = verdict
                    (file.stale.add if stale else file.stale.discard)(mutant_id)
                self._touched.add(facts.path)

    def set_problems(self, origin: str, problems: Iterable[Problem]) -> bool:
        """True if they differ from this origin's last."""
        with self._lock:
            before, self._problems[origin] = self._problems.get(origin, ()), tuple(problems)
            found = dict.fromkeys(problem for group in self._problems.values() for problem in group)
            self._view = replace(self._view, problems=tuple(found))
            return before != self._problems[origin]

    def set_suite(self, key: str, status: SuiteStatus | None) -> None:
        with self._lock:
            if status:
                self._suites[key] = status
            else:
                self._suites.pop(key, None)
            self._view = replace(self._view, suites=tuple(self._suites.values()))

    def set(self, **fields: Any) -> None:
        with self._lock:
            self._view = replace(self._view, **fields)

    def publish(self, *, at_once: bool = False) -> None:
        """Tell the front end, though not more often than it could draw."""
        if not self._on_view:
            return
        with self._lock:
            wait = self._published_at + _PUBLISH_SECONDS - time.monotonic()
            if at_once or wait <= 0:
                self.cancel_timer()
                self._published_at = time.monotonic()
                self._on_view(self.view)
            elif not self._timer:
                self._timer = threading.Timer(wait, self.publish, kwargs={"at_once": True})
                self._timer.daemon = True
                self._timer.start()

    def cancel_timer(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
                self._timer = None

    def _current(self, facts: FileFacts) -> _File | None:
        file = self._files.get(facts.path)
        return file if file and file.facts.digest == facts.digest else None

    def _rebuilt_files(self) -> dict[str, FileResults]:
        files = dict(self._view.files)
        for path in sorted(self._touched):
            if path in self._files:
                files[path] = self._files[path].results()
            else:
                files.pop(path, None)
        self._touched.clear()
        return files

    @staticmethod
    def _succeed(old: _File | None, facts: FileFacts) -> _File:
        if old is None:
            return _File(facts, tuple(map(Risk, facts.units)))
        before = {risk.unit.key: risk for risk in old.risks}
        risks = tuple(_outdated(unit, before.get(unit.key)) for unit in facts.units)
        verdicts = {mutant.id: old.verdicts[mutant.id] for mutant in old.mutants if mutant.id in old.verdicts}
        return _File(facts, risks, old.unmeasured, verdicts=verdicts, stale=set(verdicts))


def _assessed(file: _File, report: FileCoverage | None, *, keep_stale: bool) -> list[Risk]:
    if report is None and keep_stale:
        return [risk._replace(stale=risk.coverage is not None, built=True) for risk in file.risks]
    return [assess(unit, report) for unit in file.facts.units]


def _outdated(unit: Unit, old: Risk | None) -> Risk:
    """The last known coverage, on the function as it is now."""
    if old is None or old.coverage is None:
        return Risk(unit)
    if old.unit.digest != unit.digest or len(old.unit.body_lines) != len(unit.body_lines):
        return Risk(unit, old.coverage, stale=True)
    moved = dict(zip(old.unit.body_lines, unit.body_lines, strict=True))
    covered, uncovered = ([moved.get(line, line) for line in lines] for lines in old[2:4])
    return Risk(unit, old.coverage, tuple(covered), tuple(uncovered), stale=True)

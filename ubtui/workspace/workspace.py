"""A project's results, from its files to a view. Every front end reads this and nothing below it."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Collection
from functools import cached_property
from typing import TYPE_CHECKING, Self

from analyzers.errors import MeasureError, Outdated
from ubtui.workspace.attention import Attention
from ubtui.workspace.board import Board
from ubtui.workspace.request import Request
from ubtui.workspace.settings import Settings
from ubtui.workspace.sources import Sources
from ubtui.workspace.stored.store import Store
from ubtui.workspace.stored.triage import Triage
from ubtui.workspace.view import Progress, View

if TYPE_CHECKING:
    from analyzers.execution.process import Cancellation
    from analyzers.mutation.model import Mutant
    from analyzers.source.facts import FileFacts
    from analyzers.toolchains.base import Suite
    from ubtui.workspace.architecture import Mapper
    from ubtui.workspace.verification.testing import Testing

_RESTARTS = 5


class Workspace:
    """`scan` is quick and needs only the source. `verify` runs tests; a second thread may scan meanwhile."""

    def __init__(
        self,
        settings: Settings,
        *,
        selected: Callable[[str], bool] | None = None,
        named: Collection[str] = (),
        on_view: Callable[[View], None] | None = None,
    ) -> None:
        self.settings = settings
        self.store = Store(settings.root)
        self.sources = Sources(settings, self.store, named)
        self.triage = Triage(settings.root)
        self.board = Board(on_view)
        self.attention = Attention()
        self.is_selected = selected or (lambda path: True)
        self.facts: dict[str, FileFacts] = {}  # Replaced by each scan, never changed.
        self.request = Request()
        self.niceness = 0  # Of the tests. To be set before they are first asked for.
        self._scanned = False
        self._scanning = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def view(self) -> View:
        return self.board.view

    @cached_property
    def testing(self) -> Testing:
        from ubtui.workspace.verification.testing import Testing

        return Testing(self)

    @cached_property
    def _mapper(self) -> Mapper:
        from ubtui.workspace.architecture import Mapper

        return Mapper(self.settings)

    def measure(self, request: Request) -> View:
        self.request = request
        if not self._scanned:
            self.scan()
        if request.duplicates:
            self.compare()
        if request.architecture:
            self.map_imports()
        if (request.coverage and self.settings.coverage != "none") or request.mutants:
            self._verify_until_settled()
        self.board.set(progress=Progress())
        self.board.publish(at_once=True)
        return self.view

    def scan(self, hints: Collection[str] | None = None) -> set[str]:
        """Read the source files that changed, and return their paths."""
        with self._scanning:
            changed = self.sources.refresh(hints)
            before, self.facts = self.facts, dict(self.sources.facts)
            shown = {path: self.facts.get(path) for path in changed if self.is_selected(path)}
            self.board.set_facts(shown)
            if self._scanned:
                self._note_edits(before, shown)
            self._scanned = True
            self.show_source_problems()
            self.board.set_problems("triage", self.triage.problems)
            return changed

    def show_source_problems(self) -> None:
        with self._scanning:
            problems = [p for p in self.sources.problems if p.file is None or self.is_selected(p.file)]
        self.board.set_problems("source", problems)

    def compare(self) -> None:
        with self._scanning:
            groups = self.sources.groups()
        shown = (group for group in groups if any(self.is_selected(form.file) for form in group.forms))
        self.board.set(duplicates=tuple(shown))
        self.show_source_problems()

    def map_imports(self, hints: Collection[str] | None = ()) -> bool:
        """After a scan, with its hints. True if there is something new to show."""
        with self._scanning:
            before, architecture = self.view.architecture, self._mapper.update(self.facts, hints)
            self.board.set(architecture=architecture)
            return self.board.set_problems("architecture", self._mapper.notices) or architecture is not before

    def attend_to_git(self) -> None:
        """What is uncommitted goes first, as if it had just been saved, then the last commit's files."""
        from analyzers.source.git import GitError, changed_lines, touches

        with contextlib.suppress(GitError):
            self.attention.note_changed(changed_lines(self.settings.root, "HEAD~"))
        with contextlib.suppress(GitError):
            uncommitted = changed_lines(self.settings.root)
            units = (unit for path in uncommitted.keys() & self.facts for unit in self.facts[path].units)
            self.attention.note_changed(uncommitted)
            self.attention.note_edit(
                (), [it for it in units if touches(uncommitted, it.file, it.line, it.end_line)]
            )

    def verify(self, cancel: Cancellation) -> None:
        self.testing.verify(self.request, cancel)

    def list_mutants(self, facts: FileFacts, wanted: Callable[[Mutant], bool] | None) -> list[Mutant]:
        """Show a file's wanted mutants, and return those of them that need a verdict."""
        mutants = facts.mutants(self.settings.operators)
        ignored = {mutant.id: "suppressed by a comment" for mutant in mutants if mutant.suppressed}
        ignored |= self.triage.ignored(mutants, self.facts)
        shown = tuple(filter(wanted, mutants)) if wanted else mutants
        self.board.set_mutants(facts, shown, ignored)
        return [mutant for mutant in shown if mutant.id not in ignored]

    def suites(self) -> list[Suite]:
        if not self._scanned:
            self.scan()
        return self.testing.find_suites(self.facts)

    def close(self) -> None:
        self.board.cancel_timer()
        if "testing" in self.__dict__:
            self.testing.close()
        self.store.close()

    def _note_edits(self, before: dict[str, FileFacts], changed: dict[str, FileFacts | None]) -> None:
        self.attention.note_changed(changed)
        for path, facts in changed.items():
            if facts:
                self.attention.note_edit(before[path].units if path in before else (), facts.units)

    def _verify_until_settled(self) -> None:
        from analyzers.execution.process import Cancellation

        for _ in range(_RESTARTS):
            try:
                return self.verify(Cancellation())
            except Outdated:
                self.scan()
                self.testing.notice(None)
        raise MeasureError("The project's files keep changing. Run again when they are at rest.")

"""One headless look at a project: a workspace, seen through a selection."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Self

from analyzers.duplicates.model import Pair
from analyzers.errors import Problem, UsageError
from analyzers.languages import is_test
from analyzers.mutation.model import Mutant
from ubtui.workspace.request import Request
from ubtui.workspace.selection import Selection
from ubtui.workspace.settings import Settings
from ubtui.workspace.view import FileResults, View
from ubtui.workspace.workspace import Workspace

# A thousand copies of one function are half a million pairs.
PAIR_LIMIT = 100_000


class Survey:
    """A context manager. Entering it reads the sources, and refuses a selection that names none."""

    def __init__(self, settings: Settings, selection: Selection) -> None:
        self.settings = settings
        self.selection = selection
        selected = None if selection.is_whole else self._needs_file
        self.workspace = Workspace(settings, selected=selected, named=selection.named)
        self._units_in_question: set[tuple[str, str | None]] = set()
        self._left_some_out = False

    def __enter__(self) -> Self:
        try:
            files = self.workspace.measure(Request()).files
            self.selection.check_against(self.workspace.sources.facts)
        except BaseException:
            self.workspace.close()
            raise
        if self.selection.changes:
            self._units_in_question = {
                (unit.file, unit.key)
                for file in files.values()
                for unit in (risk.unit for risk in file.risks)
                if self.selection.holds(unit) or self.selection.may_have_lost_tests(unit)
            }
        return self

    def __exit__(self, *_: object) -> None:
        self.workspace.close()

    def measure(self, request: Request) -> View:
        """The selected functions, duplicates and mutants. A request's own `wanted` is taken as it is."""
        for path in filter(is_test, self.selection.named if request.mutants else ()):
            raise UsageError(f"{path} is a test, and tests are not mutated. Name the code that it tests.")
        by_change = self.selection.changes and not self.selection.lost_tests
        if by_change and request.mutants and request.wanted is None:
            request = request._replace(wanted=self._in_question, reached_by=self.selection.changed_tests)
        self._left_some_out = request.wanted is not None
        view = self.workspace.measure(request)
        return view if self.selection.is_whole else self._narrowed(view)

    def with_every_mutant(self) -> View:
        """The measured files in full, with the verdicts that stand. Runs nothing."""
        return self.workspace.measure(Request(mutants=True)) if self._left_some_out else self.workspace.view

    def pairs(self) -> list[Pair]:
        """Of the whole project, closest first, up to PAIR_LIMIT."""
        return list(islice(self.workspace.sources.pairs(), PAIR_LIMIT))

    @cached_property
    def _only_sources_changed(self) -> bool:
        changed, sources = self.selection.changed_files, self.workspace.sources.facts
        return bool(changed) and not self.selection.changed_tests and changed <= sources.keys()

    def _needs_file(self, path: str) -> bool:
        """A change to anything but a source file can break any test, and so concerns every file."""
        unaffected = self._only_sources_changed and path not in self.selection.changed_files
        return not unaffected and self.selection.names_file(path)

    def _in_question(self, mutant: Mutant) -> bool:
        if (mutant.file, mutant.function) in self._units_in_question:
            return True
        return self.selection.holds_lines(mutant.file, mutant.line, mutant.line + mutant.original.count("\n"))

    def _narrowed(self, view: View) -> View:
        holds = self.selection.holds
        groups = view.duplicates and tuple(group for group in view.duplicates if any(map(holds, group.forms)))
        return replace(
            view,
            files={path: self._narrowed_file(file) for path, file in view.files.items()},
            duplicates=groups,
            problems=tuple(filter(self._concerns, view.problems)),
        )

    def _narrowed_file(self, file: FileResults) -> FileResults:
        return replace(file, risks=tuple(risk for risk in file.risks if self.selection.holds(risk.unit)))

    def _concerns(self, problem: Problem) -> bool:
        """A source file that cannot be read matters only where it is selected."""
        if problem.engine != "source" or problem.file is None:
            return True
        changes = self.selection.changes
        return self.selection.names_file(problem.file) and (changes is None or problem.file in changes.lines)

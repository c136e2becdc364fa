"""Finds a large suite's mutants on all cores, while its tests are already running."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from analyzers.source.pool import in_batches
from ubtui.workspace.view import Progress

if TYPE_CHECKING:
    from analyzers.execution.process import Cancellation
    from analyzers.mutation.model import Mutant
    from analyzers.source.facts import FileFacts
    from ubtui.workspace.workspace import Workspace

NOTICEABLE_BYTES = 200_000  # Of source: a few tenths of a second.
_STEP_BYTES = 1_000_000  # Each step is stored, and a save waits for no more than one.


class MutantSearch:
    def __init__(self, workspace: Workspace, files: Mapping[str, FileFacts], cancel: Cancellation) -> None:
        self._workspace = workspace
        self._operators = workspace.settings.operators
        self._files = files
        self._cancel = cancel
        self._searching = threading.Lock()
        self._is_awaited = threading.Event()

    def is_slow(self, files: Iterable[FileFacts]) -> bool:
        return sum(facts.size for facts in self._unlisted(files)) > NOTICEABLE_BYTES

    def mutants(self, path: str) -> Sequence[Mutant]:
        """For a route. One that asks for a file's mutants is about to ask for those of the rest."""
        if self._unlisted([self._files[path]]):
            self.complete(self._files.values())
        return self._files[path].mutants(self._operators)

    @contextlib.contextmanager
    def meanwhile(self, files: Iterable[FileFacts]) -> Iterator[None]:
        """Search in the background for as long as the block takes."""
        thread = threading.Thread(target=self._search_until_awaited, args=(files,), name="search")
        thread.start()
        try:
            yield
        finally:
            self._is_awaited.set()
            thread.join()

    def complete(self, files: Iterable[FileFacts]) -> None:
        """Raises Cancelled."""
        board, done = self._workspace.board, 0
        self._is_awaited.set()
        with self._searching:
            before, unlisted = board.view.progress, self._unlisted(files)
            is_slow = self.is_slow(unlisted)
            for step in _steps(unlisted):
                self._cancel.check()
                if is_slow:
                    board.set(progress=Progress("finding mutants", done, len(unlisted)))
                    board.publish()
                self._workspace.sources.find_mutants(step, self._operators)
                done += len(step)
            board.set(progress=before)
            board.publish()

    def _search_until_awaited(self, files: Iterable[FileFacts]) -> None:
        with self._searching:
            for step in _steps(self._unlisted(files)):
                if not self._is_awaited.is_set():
                    self._workspace.sources.find_mutants(step, self._operators)

    def _unlisted(self, files: Iterable[FileFacts]) -> list[FileFacts]:
        return self._workspace.sources.unlisted(files, self._operators)


def _steps(files: Iterable[FileFacts]) -> list[list[FileFacts]]:
    return in_batches(files, lambda facts: facts.size, _STEP_BYTES)

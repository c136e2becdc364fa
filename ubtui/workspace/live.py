"""The loop behind the app: a save is scanned at once, cancels what it outdates, and is then tested."""

from __future__ import annotations

import contextlib
import threading
import traceback
from collections.abc import Callable, Collection

from analyzers.errors import Cancelled, Outdated, Problem, UbtuiError, explaining_os_errors
from analyzers.execution.process import Cancellation
from ubtui.workspace.request import EVERYTHING
from ubtui.workspace.view import Progress
from ubtui.workspace.workspace import Workspace

_STOP_SECONDS = 5
# Enough that the editor comes first, and not so much that a busy machine starves the tests.
_NICENESS = 5
_LISTED_AT_ONCE = 20  # Files. After a branch switch the scores must not wait for thousands.


class Live:
    def __init__(self, workspace: Workspace, on_settled: Callable[[Workspace], None] | None = None) -> None:
        """`on_settled` is called, with saves held back, whenever there is nothing left to run."""
        self._workspace = workspace
        self._on_settled = on_settled
        self._board = workspace.board
        self._board.keeps_stale = True
        workspace.request = EVERYTHING
        workspace.niceness = _NICENESS
        self._stopping = threading.Event()
        self._due = threading.Event()
        self._cancel = Cancellation()
        self._paused = False
        self._reading = threading.Lock()  # Held while a change is taken in, so that no pass sees half of it.
        self._threads = [
            threading.Thread(target=self._guarded, args=(self._watch,), name="watch", daemon=True),
            threading.Thread(target=self._work, name="verify", daemon=True),
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._restart()
        for thread in self._threads[1:]:
            if thread.is_alive():
                thread.join(_STOP_SECONDS)
        if self._threads[0].is_alive():
            self._threads[0].join(1)

    def pause(self, paused: bool) -> None:
        """Tests and mutants wait; saves are still scanned."""
        self._paused = paused
        self._board.set(paused=paused)
        self._restart()
        self._board.publish(at_once=True)

    def focus(self, file: str, line: int) -> None:
        self._workspace.attention.look_at(file, line)
        if judging := self._workspace.testing.judging:
            judging.backlog.reorder()

    def rerun(self, mutant_ids: Collection[str] = (), files: Collection[str] = ()) -> None:
        testing = self._workspace.testing
        self._workspace.attention.ask_for(mutant_ids)
        queued = judging.run_again(mutant_ids) if (judging := testing.judging) else set()
        testing.distrust(set(mutant_ids) - queued, files)
        if files:
            self._restart()
        self._due.set()

    def triage_changed(self) -> None:
        threading.Thread(
            target=self._guarded, args=(self._follow_triage,), name="triage", daemon=True
        ).start()

    def skip_failing_tests(self) -> None:
        self._workspace.testing.skip_failing = True
        self._restart()

    def _restart(self) -> None:
        self._cancel.set()
        self._due.set()

    def _watch(self) -> None:
        self._take_in(None)
        self._workspace.attend_to_git()
        from ubtui.workspace.watcher import watch

        watch(
            self._workspace.settings,
            self._stopping,
            lambda hints: self._guarded(lambda: self._take_in(hints)),
            self._report_watcher,
            on_ready=lambda: self._guarded(lambda: self._take_in(None, ready=True)),
        )

    def _report_watcher(self, problem: Problem) -> None:
        self._board.set_problems("watcher", [problem])
        self._board.publish()

    def _take_in(self, hints: Collection[str] | None, *, ready: bool = False) -> None:
        workspace = self._workspace
        with self._reading:
            changed = workspace.scan(hints)
            self._show(changed, hints)
            if (hints is not None or ready) and (workspace.testing.notice(hints) or changed):
                self._restart()
        self._follow_triage()

    def _show(self, changed: Collection[str], hints: Collection[str] | None) -> None:
        workspace = self._workspace
        is_first = workspace.view.duplicates is None
        if is_first:
            self._board.publish(at_once=True)  # Scores first: the graph and the index take longer.
        elif len(changed) <= _LISTED_AT_ONCE and hints is not None:
            self._list(changed)
        if changed or is_first:
            workspace.compare()
        if workspace.map_imports(hints) or changed or is_first:
            self._board.publish(at_once=True)

    def _list(self, paths: Collection[str]) -> None:
        workspace = self._workspace
        for path in paths:
            if path in workspace.facts and workspace.is_selected(path):
                workspace.list_mutants(workspace.facts[path], None)

    def _follow_triage(self) -> None:
        with self._reading:
            triage = self._workspace.triage
            if triage.reload():
                self._list(self._workspace.facts)
                self._due.set()
                self._board.set_problems("triage", triage.problems)
                self._board.publish(at_once=True)

    def _work(self) -> None:
        while self._due.wait() and not self._stopping.is_set():
            with self._reading:
                self._cancel = cancel = Cancellation()
                self._due.clear()
            if self._stopping.is_set():
                return
            if not self._paused:
                self._guarded(lambda: self._verify(cancel))  # noqa: B023
            if not self._due.is_set():
                self._board.set(progress=Progress())
                self._board.publish(at_once=True)

    def _verify(self, cancel: Cancellation) -> None:
        with contextlib.suppress(Cancelled):
            try:
                self._workspace.verify(cancel)
                with self._reading:
                    if self._on_settled and not self._due.is_set():
                        self._on_settled(self._workspace)
            except Outdated:
                if not self._due.is_set():  # No event told of it: a file that the watcher does not see.
                    self._take_in(None, ready=True)

    def _guarded(self, work: Callable[[], None]) -> None:
        """An error shows in the app until the same work succeeds. It never ends the app."""
        origin = f"live {threading.current_thread().name}"
        problems = []
        try:
            with explaining_os_errors():
                work()
        except UbtuiError as error:
            problems = [Problem("ubtui", str(error))]
        except Exception as error:
            problems = [Problem("ubtui", f"Internal error: {error!r}", output=traceback.format_exc())]
        if not self._stopping.is_set() and self._board.set_problems(origin, problems):
            self._board.publish()

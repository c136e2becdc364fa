"""Where views come from and intents go: the live workspace, or a result from CI."""

import threading
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from analyzers.errors import Problem, UbtuiError
from ubtui.tui.session import Unavailable
from ubtui.workspace.settings import Settings
from ubtui.workspace.view import Progress, View

if TYPE_CHECKING:
    from ubtui.workspace.live import Live
    from ubtui.workspace.workspace import Workspace


class Engine:
    """Shows one view and measures nothing."""

    is_saved = True
    keeps_history = False

    def __init__(self, view: View) -> None:
        self._view = view

    def start(self, on_view: Callable[[View], None]) -> None:
        on_view(self._view)

    def stop(self) -> None:
        """Blocks until every child process has ended. May be called twice, and from any thread."""

    def focus(self, file: str, line: int) -> None:
        """Work nearest to here goes first."""

    def triage_changed(self) -> None:
        """The triage file was written."""

    def pause(self, paused: bool) -> None:
        self._live().pause(paused)

    def rerun(self, mutant_ids: Collection[str], files: Collection[str]) -> None:
        self._live().rerun(mutant_ids, files)

    def skip_failing_tests(self) -> None:
        self._live().skip_failing_tests()

    def _live(self) -> "Live":
        raise Unavailable("These are saved results; nothing is being measured.")


class LiveEngine(Engine):
    is_saved = False

    def __init__(self, settings: Settings, selected: Callable[[str], bool] | None) -> None:
        self._settings = settings
        self._selected = selected
        self._running: Live | None = None
        self._close: Callable[[], object] = lambda: None
        self._lock = threading.Lock()
        self._stopped = False
        # The totals of a part do not belong in the history of the whole.
        self.keeps_history = selected is None

    def start(self, on_view: Callable[[View], None]) -> None:
        """On a thread, since even importing the engines would hold up the first keys."""
        threading.Thread(target=self._start, args=(on_view,), name="start", daemon=True).start()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            live, self._running = self._running, None
            if live:
                live.stop()
                self._close()

    def focus(self, file: str, line: int) -> None:
        if live := self._running:
            live.focus(file, line)

    def triage_changed(self) -> None:
        if live := self._running:
            live.triage_changed()

    def _live(self) -> "Live":
        if live := self._running:
            return live
        raise Unavailable("Measuring has not started.")

    def _start(self, on_view: Callable[[View], None]) -> None:
        from ubtui.workspace.live import Live
        from ubtui.workspace.workspace import Workspace

        with self._lock:
            if self._stopped:
                return
            try:
                workspace = Workspace(self._settings, selected=self._selected, on_view=on_view)
            except (UbtuiError, OSError) as error:
                on_view(View(problems=(Problem("workspace", str(error)),), progress=Progress()))
                return
            self._running, self._close = Live(workspace, _keep_snapshots_current), workspace.close
            self._running.start()


def _keep_snapshots_current(workspace: "Workspace") -> None:
    from ubtui.reports.metrics import follow_app

    follow_app(workspace)

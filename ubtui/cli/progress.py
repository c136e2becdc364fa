"""Progress on stderr, for runs long enough to need it: a bar on a terminal, else a line now and then."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from analyzers.wording import duration
from ubtui.cli import output
from ubtui.workspace.view import Progress

if TYPE_CHECKING:
    from rich.console import RenderableType

_PATIENCE_SECONDS = 0.4
# CI services end a job that stays silent for ten minutes.
_SECONDS_BETWEEN_LINES = 60.0
_BAR_WIDTH = 24


class ProgressReport:
    def __init__(self, current: Callable[[], Progress]) -> None:
        self._current = current
        self._started = time.monotonic()

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Nothing else may print meanwhile."""
        done = threading.Event()
        show_until = self._paint_until if sys.stderr.isatty() else self._log_until
        reporter = threading.Thread(target=show_until, args=(done,), daemon=True)
        reporter.start()
        try:
            yield
        finally:
            done.set()
            reporter.join()

    def _log_until(self, done: threading.Event) -> None:
        while not done.wait(_SECONDS_BETWEEN_LINES):
            progress = self._current()
            output.warn([f"{progress.activity or 'working'}  {self._figures(progress)}"])

    def _paint_until(self, done: threading.Event) -> None:
        if done.wait(_PATIENCE_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live

        with Live(
            console=Console(stderr=True),
            get_renderable=self._bar,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ):
            done.wait()

    def _bar(self) -> RenderableType:
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        progress = self._current()
        bar = ProgressBar(progress.total or None, progress.done, _BAR_WIDTH)
        line = Table.grid(padding=(0, 1))
        line.add_row(Text(progress.activity or "working"), bar, Text(self._figures(progress)))
        return line

    def _figures(self, progress: Progress) -> str:
        _, done, total, seconds_left = progress
        words = [f"{done}/{total}"] * bool(total) + [f"{time.monotonic() - self._started:.0f}s"]
        words += [f"about {duration(seconds_left)} left"] if seconds_left else []
        return "  ".join(words)

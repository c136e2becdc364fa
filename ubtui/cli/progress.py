"""A progress bar on stderr, for a terminal and for runs long enough to need one."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from analyzers.wording import duration
from ubtui.workspace.view import Progress, View

if TYPE_CHECKING:
    from rich.console import RenderableType

_PATIENCE_SECONDS = 0.4
_BAR_WIDTH = 24


class ProgressBar:
    def __init__(self) -> None:
        self._progress = Progress()
        self._started = time.monotonic()

    def on_view(self, view: View) -> None:
        self._progress = view.progress

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Nothing else may print meanwhile."""
        if not sys.stderr.isatty():
            yield
            return
        done = threading.Event()
        painter = threading.Thread(target=self._paint_until, args=(done,), daemon=True)
        painter.start()
        try:
            yield
        finally:
            done.set()
            painter.join()

    def _paint_until(self, done: threading.Event) -> None:
        if done.wait(_PATIENCE_SECONDS):
            return
        from rich.console import Console
        from rich.live import Live

        with Live(
            console=Console(stderr=True),
            get_renderable=self._line,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ):
            done.wait()

    def _line(self) -> RenderableType:
        from rich.progress_bar import ProgressBar as Bar
        from rich.table import Table
        from rich.text import Text

        activity, done, total, seconds_left = self._progress
        words = [f"{done}/{total}"] * bool(total) + [f"{time.monotonic() - self._started:.0f}s"]
        words += [f"about {duration(seconds_left)} left"] if seconds_left else []
        line = Table.grid(padding=(0, 1))
        line.add_row(
            Text(activity or "working"), Bar(total or None, done, _BAR_WIDTH), Text("  ".join(words))
        )
        return line

"""How a headless command opens the project."""

import contextlib
import os
import sys
from typing import Self

from ubtui.cli.options import Options, selection_from, settings_from
from ubtui.cli.progress import ProgressReport
from ubtui.gates.survey import Survey
from ubtui.workspace.request import Request
from ubtui.workspace.settings import Settings
from ubtui.workspace.view import View


class WatchedSurvey(Survey):
    """The survey that the flags ask for, which shows its progress."""

    def __init__(self, options: Options, settings: Settings | None = None, *, skim: bool = False) -> None:
        """`skim` saves time for a command that will not ask for duplicates."""
        settings = settings or settings_from(options)
        super().__init__(settings, selection_from(options, settings))
        self.workspace.sources.skim = skim
        self._progress = ProgressReport(lambda: self.workspace.view.progress)

    def __enter__(self) -> Self:
        with self._progress.shown():
            return super().__enter__()

    def measure(self, request: Request) -> View:
        try:
            with self._progress.shown():
                return super().measure(request)
        except SystemExit:  # By a signal.
            # Unbuffered, because the terminal may be gone, and a failed flush would change the exit status.
            with contextlib.suppress(OSError):
                os.write(sys.stderr.fileno(), b"Stopped. The verdicts so far are kept.\n" * request.judge)
            raise

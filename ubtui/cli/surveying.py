"""How a headless command opens the project."""

import sys
from typing import Self

from ubtui.cli.options import Options, selection_from, settings_from
from ubtui.cli.progress import ProgressBar
from ubtui.gates.survey import Survey
from ubtui.workspace.request import Request
from ubtui.workspace.settings import Settings
from ubtui.workspace.view import View


class WatchedSurvey(Survey):
    """The survey that the flags ask for, with a progress bar while it works."""

    def __init__(self, options: Options, settings: Settings | None = None, *, skim: bool = False) -> None:
        """`skim` saves time for a command that will not ask for duplicates."""
        self._bar = ProgressBar()
        settings = settings or settings_from(options)
        on_view = self._bar.on_view if sys.stderr.isatty() else None
        super().__init__(settings, selection_from(options, settings), on_view)
        self.workspace.sources.skim = skim

    def __enter__(self) -> Self:
        with self._bar.shown():
            return super().__enter__()

    def measure(self, request: Request) -> View:
        with self._bar.shown():
            return super().measure(request)

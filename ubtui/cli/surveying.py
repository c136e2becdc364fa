"""How a headless command opens the project."""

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
        with self._progress.shown():
            return super().measure(request)

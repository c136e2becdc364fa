"""What every pane may read: the results, the decisions, and what the user is looking at."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from analyzers.errors import Problem, UbtuiError
from analyzers.source.git import touches
from ubtui.tui.baseline import Baseline, ChangedLines
from ubtui.tui.keys import Keymap
from ubtui.tui.text.code import Source, Sources
from ubtui.tui.text.file_names import FileNames
from ubtui.tui.text.lines import Line
from ubtui.workspace.settings import Settings
from ubtui.workspace.stored.triage import Triage
from ubtui.workspace.view import View


class Unavailable(UbtuiError):
    """A key does not apply just now; the message says why."""


class Spot(NamedTuple):
    file: str
    line: int
    end_line: int
    function: str | None = None  # The unit's key.

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Component(NamedTuple):
    name: str
    files: frozenset[str]


class News(NamedTuple):
    line: Line
    until: float
    minor: bool


class Session:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self.settings = settings
        self.clock = clock
        self.keys = Keymap(settings.keys)
        self.triage = Triage(settings.root)
        self.sources = Sources(settings.root)
        self.view = View()
        self.file_names = FileNames()
        self.start = Baseline()
        self.baseline = self.start
        self.changed: ChangedLines | None = None  # Against git; known only while something needs it.
        self.changed_only = False
        self.show_all = False
        self.within: Spot | None = None  # Narrows the panes to the function around it.
        self.component: Component | None = None  # Narrows the panes to its files.
        self.detail_rows = 0
        self.branch: str | None = None
        self.trends: dict[str, list[float]] = {}
        self.own_problems: list[Problem] = []
        self.news: News | None = None
        self.is_saved = False  # The results are from CI, and nothing is being measured.

    @property
    def idle_word(self) -> str:
        return "saved results" if self.is_saved else "watching"

    @property
    def problems(self) -> list[Problem]:
        """Those that leave results incomplete come first."""
        every = dict.fromkeys([*self.own_problems, *self.triage.problems, *self.view.problems])
        return sorted(every, key=lambda problem: not problem.blocking)

    def take(self, view: View) -> None:
        self.view = view
        if view.files.keys() != self.file_names.short.keys():
            self.file_names = FileNames(view.files)

    def say(self, line: Line, seconds: float = 5, *, minor: bool = False) -> None:
        """Minor news gives way to any other that is still showing."""
        if not minor or self.news is None or self.news.minor:
            self.news = News(line, self.clock() + seconds, minor)

    def source(self, path: str, language: str = "") -> Source | None:
        file = self.view.files.get(path)
        return self.sources.of(file) if file else self.sources.read(path, language)

    def tests_near(self, spot: Spot) -> Iterator[str]:
        """Tests known to run the file's mutants, those nearest to `spot` first."""
        file = self.view.files.get(spot.file)
        for _, verdict, _ in sorted(
            file.mutants if file else (),
            key=lambda result: (result.mutant.function != spot.function, abs(result.mutant.line - spot.line)),
        ):
            yield from filter(None, (verdict.killed_by, *verdict.tests))

    def is_changed(self, spot: Spot) -> bool:
        return touches(self.changed or {}, spot.file, spot.line, spot.end_line)

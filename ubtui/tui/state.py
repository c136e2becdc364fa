"""The state of the screen, with no widget in it: the lists, which one is current, and what is open."""

import time
from collections.abc import Callable
from typing import Any, Literal

from ubtui.tui.baseline import count_tests
from ubtui.tui.listing import Listing
from ubtui.tui.menu import Menu
from ubtui.tui.panes import PANES
from ubtui.tui.panes.base import Page
from ubtui.tui.prompt import Prompt
from ubtui.tui.session import Session, Unavailable
from ubtui.workspace.view import View

Sheet = Literal["help", "status", "fix"]


class State:
    def __init__(self, session: Session) -> None:
        self.session = session
        panes = [pane for pane in PANES if pane.in_saved_results or not session.is_saved]
        self.listings: list[Listing[Any]] = [Listing(pane(session)) for pane in panes]
        self.current = self.listings[0]
        self.in_detail = False
        self.zoomed = False
        self.sheet: Sheet | None = None
        # The page of an agent's run at a width, with the number of its latest step.
        self.fix_page: Callable[[int], tuple[int, Page]] | None = None
        self.menu: Menu | None = None
        self.prompt: Prompt | None = None
        self.came_from: Listing[Any] | None = None  # Before narrowing to a function.

    @property
    def reading(self) -> bool:
        """Whether the keys scroll the detail rather than move through the list."""
        return self.in_detail or self.is_covered

    @property
    def can_go_back(self) -> bool:
        narrowed = self.session.within or self.session.component or self.current.filter
        return self.reading or self.zoomed or bool(narrowed) or self.current.pane.is_nested

    @property
    def is_covered(self) -> bool:
        return self.sheet is not None or self.menu is not None

    @property
    def busy(self) -> bool:
        return any(listing.busy for listing in self.listings)

    @property
    def at_rest(self) -> bool:
        view = self.session.view
        return not (self.busy or view.progress.activity or view.paused)

    def listing(self, name: str) -> Listing[Any]:
        return next(listing for listing in self.listings if listing.pane.name == name)

    def selected(self) -> Any:
        finding = self.current.selected
        if finding is None or self.sheet:
            raise Unavailable("Nothing is selected.")
        return finding

    def take(self, view: View) -> None:
        self.session.take(view)
        for listing in self.listings:
            listing.take(listing.pane.parts(view))
        self.reload_triage()

    def reload_triage(self) -> None:
        """For decisions made by hand or by another ubtui."""
        if self.session.triage.reload():
            for listing in self.listings:
                listing.reread()

    def rearrange(self) -> None:
        for listing in self.listings:
            listing.rearrange()

    def work(self, seconds: float) -> None:
        """Bring the lists up to date, the current one first, for no longer than `seconds`."""
        deadline = time.perf_counter() + seconds
        for listing in sorted(self.listings, key=lambda listing: listing is not self.current):
            listing.release(self.session.clock())
            while listing.busy and time.perf_counter() < deadline:
                listing.work()
            listing.settle()
        session = self.session
        if session.news and session.news.until <= session.clock():
            session.news = None
        if self.at_rest:
            self._note_first_results()

    def totals(self) -> dict[str, float]:
        every = {it.pane.name: it.pane.total() for it in self.listings if it.pane.is_complete()}
        return {name: total for name, total in every.items() if total is not None}

    def next_deadline(self) -> float | None:
        """When something that is shown for a moment is due to go."""
        deadlines = [held.until for listing in self.listings for held in listing.held.values()]
        return min([*deadlines, self.session.news.until] if self.session.news else deadlines, default=None)

    def _note_first_results(self) -> None:
        """Some come later than others, such as when the tests fail at first."""
        start = self.session.start
        start.totals = self.totals() | start.totals
        start.tests = start.tests or count_tests(self.session.view)
        if not start.settled:
            start.settled = True
            for listing in self.listings:
                listing.move_to(listing.cursor)

"""Moving through rows and panes, and in and out of the detail."""

from ubtui.tui.commands.base import Commands
from ubtui.tui.commands.exploring import Exploring
from ubtui.tui.session import Unavailable
from ubtui.tui.state import Sheet

_ALL_THE_WAY = 10**9


class Moving(Commands):
    def do_down(self) -> None:
        self._step(1)

    def do_up(self) -> None:
        self._step(-1)

    def do_page_down(self) -> None:
        self._step(self._page())

    def do_page_up(self) -> None:
        self._step(-self._page())

    def do_top(self) -> None:
        self._step(-_ALL_THE_WAY)

    def do_bottom(self) -> None:
        self._step(_ALL_THE_WAY)

    def do_detail_down(self) -> None:
        self.screen.detail.top += 3

    def do_detail_up(self) -> None:
        self.screen.detail.top -= 3

    def go_to_pane(self, index: int) -> None:
        if index >= len(self.state.listings):
            raise Unavailable("There is no pane with that number.")
        self.state.current = self.state.listings[index]
        self.state.in_detail, self.state.sheet = False, None

    def do_next_pane(self) -> None:
        self._turn(1)

    def do_previous_pane(self) -> None:
        self._turn(-1)

    def do_open(self) -> None:
        if not Exploring(self.screen).go_in():
            self.state.in_detail = True

    def do_zoom(self) -> None:
        self.state.zoomed = not self.state.zoomed

    def do_help(self) -> None:
        self._toggle("help")

    def do_status(self) -> None:
        self._toggle("status")

    def do_function(self) -> None:
        if self.session.within:
            self._widen()
            return
        spot = self.state.current.pane.spots(self.state.selected())[0]
        if spot.function is None:
            raise Unavailable("This is not inside a function.")
        self.session.within, self.state.came_from = spot, self.state.current
        self.state.current, self.state.in_detail = self.state.listing("mutants"), False
        self._narrowed()

    def do_back(self) -> None:
        state = self.state
        if state.sheet:
            state.sheet = None
        elif state.in_detail:
            state.in_detail = False
        elif state.current.filter:
            state.current.filter = ""
            state.current.rearrange()
        elif not Exploring(self.screen).go_out():
            self._show_more()

    def _show_more(self) -> None:
        if self.session.within:
            self._widen()
        elif self.session.component:
            self.session.component = None
            self.state.rearrange()
        else:
            self.state.zoomed = False

    def _step(self, rows: int) -> None:
        if self.state.reading:
            self.screen.detail.top += rows
        else:
            self.state.current.move_to(self.state.current.cursor + rows, 1 if rows > 0 else -1)

    def _page(self) -> int:
        box = self.screen.detail if self.state.reading else self.screen.boxes[self.state.current.pane.name]
        return max(box.rows_in_sight - 1, 1)

    def _turn(self, step: int) -> None:
        self.go_to_pane((self.state.listings.index(self.state.current) + step) % len(self.state.listings))

    def _toggle(self, sheet: Sheet) -> None:
        self.state.sheet = None if self.state.sheet == sheet else sheet

    def _widen(self) -> None:
        self.session.within = None
        self.state.current = self.state.came_from or self.state.current
        self._narrowed()

    def _narrowed(self) -> None:
        for listing in self.state.listings:
            if listing.pane.narrows_to_function:
                listing.rearrange()

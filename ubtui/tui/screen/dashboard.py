"""The one screen. Views and keys change the state; `update` then draws it."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.message import Message
from textual.screen import Screen
from textual.timer import Timer

from analyzers.errors import UbtuiError
from ubtui.tui.chronicle import Chronicle, Errand
from ubtui.tui.commands import all_commands
from ubtui.tui.engine import Engine
from ubtui.tui.keys import ON_A_FINDING
from ubtui.tui.listing import Listing
from ubtui.tui.prompt import Prompt
from ubtui.tui.screen import bars
from ubtui.tui.screen.boxes import detail_page, list_contents, page_contents
from ubtui.tui.screen.layout import Layout, choose_layout
from ubtui.tui.screen.themes import Palette, edited_at, load_palette, remember
from ubtui.tui.screen.widgets import Box, Canvas
from ubtui.tui.state import State
from ubtui.tui.status import failing_suites
from ubtui.workspace.view import View

_SLICE_SECONDS = 0.005  # The longest that taking in results may keep a key waiting.
_FRAME_SECONDS = 0.1  # Between frames while a long list fills, since each costs as much as thousands of rows.


class Due(Message):
    """There is a new view, or more of the last one to take in."""

    def can_replace(self, message: Message) -> bool:
        return isinstance(message, Due)


class ErrandFinished(Message):
    def __init__(self, outcome: Future[Callable[[], None] | None]) -> None:
        super().__init__()
        self.outcome = outcome


class Dashboard(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""

    def __init__(self, state: State, engine: Engine, palette: Palette) -> None:
        super().__init__()
        self.state = state
        self.engine = engine
        self.palette = palette
        self.chronicle = Chronicle(state, self.run_errand, keeps_history=engine.keeps_history)
        self.detail = Box("detail")
        self.boxes = {listing.pane.name: Box(listing.pane.name) for listing in state.listings}
        self._lists = Container(*self.boxes.values(), id="lists")
        self._bars = {name: Canvas(name) for name in ("header", "status", "footer")}
        self._commands = all_commands(self)
        self._errands = ThreadPoolExecutor(1, "errand")
        self._arrived = state.session.view
        self._arrangement: Layout | None = None
        self._page: Hashable = None
        self._followed: dict[str, Hashable] = {}
        self._alarm: Timer | None = None
        self._theme_edited_at = edited_at(palette.name)
        self._drawn_at = 0.0

    def compose(self) -> ComposeResult:
        for listing in self.state.listings:
            self.boxes[listing.pane.name].styles.height = f"{listing.pane.weight}fr"
        yield self._bars["header"]
        yield Container(self._lists, self.detail, id="body")
        yield self._bars["status"]
        yield self._bars["footer"]

    def on_mount(self) -> None:
        self._arrange()

    def on_unmount(self) -> None:
        self._errands.shutdown(wait=False)

    def on_resize(self) -> None:
        self._arrange()

    def begin(self) -> None:
        """Start measuring. Called once the first frame is on its way."""
        self.engine.start(self._receive)
        self.chronicle.start()
        self.set_interval(1, self._look_around)

    def choose_theme(self, name: str) -> None:
        self.palette = load_palette(name)
        self.palette.install(self.app)
        remember(name)
        self.state.session.say([(f"Theme: {name}", "")], seconds=2)
        self._theme_edited_at = edited_at(name)

    def _look_around(self) -> None:
        """For the two things that change with no file of the project changing: git's HEAD and the theme."""
        self.chronicle.notice_commit()
        if (edited := edited_at(self.palette.name)) != self._theme_edited_at:
            self._theme_edited_at = edited
            self.attempt(lambda: self.choose_theme(self.palette.name))

    def run_errand(self, errand: Errand) -> None:
        self._errands.submit(errand).add_done_callback(lambda done: self.post_message(ErrandFinished(done)))

    def perform(self, action: str, key: str = "") -> None:
        listing = self.state.current
        if action in ON_A_FINDING:
            listing.finish_rearranging()
        if not listing.busy:
            listing.move_to(listing.cursor)
        self.attempt(lambda: self._commands(action, key))

    def attempt(self, change: Callable[[], object]) -> None:
        """What cannot be done says why, and never ends the app."""
        backlog = self.state.busy  # The answer to a key does not wait for that.
        try:
            change()
        except UbtuiError as error:
            self.state.session.say([(str(error), "warn")], seconds=6)
        self.update(0 if backlog else _SLICE_SECONDS)

    def on_key(self, event: events.Key) -> None:
        event.prevent_default().stop()
        actions = self.state.session.keys.actions
        key = event.character if event.is_printable and event.character not in (None, " ") else event.key
        if prompt := self.state.prompt:
            self.attempt(lambda: self._type(prompt, event))
        elif key in actions:
            self.perform(actions[key], key)

    def on_paste(self, event: events.Paste) -> None:
        if prompt := self.state.prompt:
            self.attempt(lambda: prompt.insert(event.text))

    def on_box_clicked(self, event: Box.Clicked) -> None:
        self.state.in_detail = event.box is self.detail and not self.state.sheet
        if event.tab is not None:
            self.state.current = self.state.listings[event.tab]
        elif event.box is not self.detail:
            self.state.current = self.state.listing(event.box.id or "")
            if event.row >= 0:
                self.state.current.move_to(event.row)
        self.update()

    def on_canvas_moved(self) -> None:
        self._draw()

    def on_errand_finished(self, event: ErrandFinished) -> None:
        self.attempt(lambda: (finish := event.outcome.result()) and finish())

    def on_due(self) -> None:
        state = self.state
        if self._arrived is not state.session.view:
            state.take(self._arrived)
        elif state.busy and state.session.clock() - self._drawn_at < _FRAME_SECONDS:
            state.work(_SLICE_SECONDS)
            self._call_again()
            return
        self.update()

    def update(self, seconds: float = _SLICE_SECONDS) -> None:
        self.state.work(seconds)
        self.chronicle.follow()
        self._arrange()
        self._draw()
        if self._alarm:
            self._alarm.stop()
        if self.state.busy:
            self._call_again()
        elif deadline := self.state.next_deadline():
            self._alarm = self.set_timer(max(deadline - self.state.session.clock(), 0.01), self.update)

    def _call_again(self) -> None:
        """After a pause, in which keys are read and the screen is painted."""
        self._alarm = self.set_timer(0.001, lambda: self.post_message(Due()))

    def _receive(self, view: View) -> None:
        """Called from other threads. Only the newest view counts."""
        self._arrived = view
        self.post_message(Due())

    def _type(self, prompt: Prompt, event: events.Key) -> None:
        if event.key == "enter":
            self.state.prompt = None
            prompt.on_accept(prompt.text.strip())
        elif event.key in ("escape", "ctrl+c"):
            self.state.prompt = None
            prompt.on_cancel()
        elif event.key in ("up", "down"):
            prompt.on_step(1 if event.key == "down" else -1)
        elif event.is_printable:
            prompt.insert(event.character or "")
        else:
            prompt.press(event.key)

    def _arrange(self) -> None:
        layout = choose_layout(self.state, *self.app.size)
        if layout != self._arrangement:
            self._arrangement = layout
            for name, box in self.boxes.items():
                box.display = name in layout.lists
                box.styles.max_height = dict(layout.limits).get(name)
            self._lists.display = bool(layout.lists)
            self.detail.display = layout.detail
            classes = {"beside": layout.beside, "several": len(layout.lists) > 1, "alone": not layout.detail}
            self.set_classes([name for name, applies in classes.items() if applies])

    def _draw(self) -> None:
        state, session, width = self.state, self.state.session, self.app.size.width
        self._drawn_at = session.clock()
        for listing in state.listings:
            if self.boxes[listing.pane.name].display:
                self._draw_list(listing, self.boxes[listing.pane.name])
        if self.detail.display and self.detail.size:
            self._draw_detail()
        footer = state.prompt.line(width) if state.prompt else bars.footer(session, self._hints(), width)
        header = bars.header(session, [listing.pane for listing in state.listings], width)
        for name, line in (("header", header), ("status", bars.status(session, width)), ("footer", footer)):
            self._bars[name].show([line], self.palette)

    def _draw_list(self, listing: Listing[Any], box: Box) -> None:
        """Follows the cursor only when it moves, so that the wheel can look elsewhere."""
        alone = self._arrangement is not None and len(self._arrangement.lists) == 1
        cursor, name = listing.cursor, listing.pane.name
        margin = min(2, (box.size.height - 3) // 2)
        moved = self._followed.get(name) != (cursor, box.size)
        self._followed[name] = (cursor, box.size)
        box.fill(
            list_contents(self.state, listing, box.inner_width, alone=alone),
            self.palette,
            active=listing is self.state.current and not self.state.reading,
            reveal=range(cursor - margin, cursor + margin + 1) if moved else None,
        )

    def _draw_detail(self) -> None:
        box, listing = self.detail, self.state.current
        self.state.session.detail_rows = box.size.height - 2
        about, page = detail_page(self.state, box.inner_width - 1)
        contents, focus = page_contents(page, box.inner_width - 1, box.size.height - 2)
        if (about, box.size) != self._page:
            self._page = (about, box.size)
            rows = box.size.height - 2 - len(contents.pinned)
            box.top = 0 if focus + 3 <= rows else focus - max(rows - 2, 0) // 2
            if listing.selected is not None:
                self.engine.focus(*listing.pane.spots(listing.selected)[0][:2])
        menu = self.state.menu
        reveal = range(menu.cursor, menu.cursor + 1) if menu else None
        box.fill(contents, self.palette, active=self.state.reading, reveal=reveal)

    def _hints(self) -> list[str]:
        state = self.state
        first = ["back"] if state.can_go_back else []
        if failing_suites(state.session):
            first += ["skip_failing"] if state.sheet else ["status", "skip_failing"]
        if state.sheet:
            return [*first, "down", "up", "quit"]
        opening = [] if self.detail.display else ["open"]
        return list(dict.fromkeys([*first, *opening, *state.current.pane.hints, "quit"]))

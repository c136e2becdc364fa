"""The two widgets that everything is drawn with. Each repaints only the lines that differ."""

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ubtui.tui.screen.themes import Palette
from ubtui.tui.text.lines import Line, fit, spread, styled, width_of

TAB_GAP = " │ "


class Canvas(ScrollView, can_focus=False, inherit_bindings=False):
    """Shows the lines that it is given, one per row."""

    ALLOW_SELECT = False

    class Moved(Message):
        """Resized or scrolled, so other lines are needed."""

        def can_replace(self, message: Message) -> bool:
            return isinstance(message, Canvas.Moved)

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self.lines: list[Line] = []
        self._palette: Palette | None = None

    def show(self, lines: list[Line], palette: Palette) -> None:
        before, self.lines = self.lines, lines
        if palette is not self._palette or len(before) != len(lines):
            self._palette = palette
            self.refresh()
        elif changed := [
            Region(0, y, self.size.width, 1) for y, line in enumerate(lines) if line != before[y]
        ]:
            self.refresh(*changed)

    def render_line(self, y: int) -> Strip:
        if self._palette is None or y >= len(self.lines):
            return Strip.blank(self.size.width, self.rich_style)
        return self._palette.strip(self.lines[y])

    def on_resize(self) -> None:
        self.post_message(self.Moved())


class Contents(NamedTuple):
    """What a box holds. Only the rows in sight are asked for."""

    title: Line
    length: int
    row: Callable[[int], Line]
    pinned: list[Line]  # Above the rows, and never scrolled.
    caption: Line  # In the bottom edge.


class Box(Canvas):
    """A titled frame around rows that scroll."""

    class Clicked(Message):
        """`row` is -1 outside the rows; `tab` is None outside a title that has tabs."""

        def __init__(self, box: "Box", row: int, tab: int | None) -> None:
            super().__init__()
            self.box = box
            self.row = row
            self.tab = tab

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.top = 0
        self.rows_in_sight = 1
        self._pinned = 0

    @property
    def inner_width(self) -> int:
        return max(self.size.width - 3, 1)

    def fill(
        self, contents: Contents, palette: Palette, *, active: bool, reveal: range | None = None
    ) -> None:
        """`reveal` scrolls as little as will bring those rows into sight."""
        self._pinned = len(contents.pinned)
        self.rows_in_sight = rows = max(self.size.height - 2 - self._pinned, 1)
        hidden = max(contents.length - rows, 0)
        top = min(reveal.start, max(self.top, reveal.stop - rows)) if reveal else self.top
        self.top = max(min(top, hidden), 0)
        # Set quietly: the frame has its own thumb, and a reflow per key would cost more than the paint.
        self.set_reactive(Box.virtual_size, Size(self.size.width, self.size.height + hidden))
        self.scroll_target_y = self.scroll_y = self.top
        shown = range(self.top, self.top + rows)
        body = [contents.row(index) if index < contents.length else [] for index in shown]
        self.show(self._framed(contents, body, "accent" if active else "border"), palette)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        if round(new_value) != self.top:
            self.top = round(new_value)
            self.post_message(self.Moved())

    def on_mouse_scroll_down(self, event: events.MouseEvent) -> None:
        self._wheel(event, 3)

    def on_mouse_scroll_up(self, event: events.MouseEvent) -> None:
        self._wheel(event, -3)

    def on_click(self, event: events.Click) -> None:
        row = event.y - 1 - self._pinned
        row = self.top + row if 0 <= row < self.rows_in_sight else -1
        self.post_message(self.Clicked(self, row, self._tab_at(event.x) if event.y == 0 else None))

    def _tab_at(self, x: int) -> int | None:
        title = self.lines[0] if self.lines else []
        gaps = [width_of(title[:index]) for index, (text, _) in enumerate(title) if text == TAB_GAP]
        return bisect_left(gaps, x) if gaps else None

    def _wheel(self, event: events.MouseEvent, rows: int) -> None:
        event.prevent_default().stop()
        self.scroll_y = self.top + rows

    def _framed(self, contents: Contents, body: list[Line], edge: str) -> list[Line]:
        thumb = self._thumb(contents.length)
        width = self.size.width
        inside = [
            [("│", edge), *fit(line, width - 2), ("┃" if y in thumb else "│", edge)]
            for y, line in enumerate([*contents.pinned, *body], -self._pinned)
        ]
        caption = _label(styled(contents.caption, "muted"), width - 4)
        return [
            [("╭─", edge), *fit(_label(contents.title, width - 3), width - 3, "─", edge), ("╮", edge)],
            *inside[: self.size.height - 2],
            [("╰", edge), *spread([], caption, width - 3, "─", edge), ("─╯", edge)],
        ]

    def _thumb(self, length: int) -> range:
        rows = self.rows_in_sight
        if length <= rows:
            return range(0)
        size = max(rows * rows // length, 1)
        start = round(self.top / (length - rows) * (rows - size))
        return range(start, start + size)


def _label(line: Line, width: int) -> Line:
    return [(" ", ""), *fit(line, min(width_of(line), width - 2)), (" ", "")] if line else []

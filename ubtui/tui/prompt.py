"""One line of input in the footer.

Textual's `Input` takes its keys through a queue of its own, so text typed quickly after `/` could be
taken for commands, and its blinking cursor is never idle.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ubtui.tui.text.lines import Line, fit, printable, shorten_path, styled, width_of


@dataclass
class Prompt:
    label: str
    before: str  # The text on each side of the cursor.
    on_accept: Callable[[str], None]
    on_edit: Callable[[str], None] = lambda text: None
    on_cancel: Callable[[], None] = lambda: None
    on_step: Callable[[int], None] = lambda rows: None  # The up and down keys.
    after: str = ""

    @property
    def text(self) -> str:
        return self.before + self.after

    def insert(self, text: str) -> None:
        self.before += printable(text)
        self.on_edit(self.text)

    def press(self, key: str) -> None:
        before, after = was = self.before, self.after
        self.before, self.after = {
            "left": (before[:-1], before[-1:] + after),
            "right": (before + after[:1], after[1:]),
            "home": ("", before + after),
            "end": (before + after, ""),
            "backspace": (before[:-1], after),
            "delete": (before, after[1:]),
            "ctrl+w": (re.sub(r"\S*\s*$", "", before, count=1), after),
            "ctrl+u": ("", after),
        }.get(key, was)
        if self.text != before + after:
            self.on_edit(self.text)

    def line(self, width: int) -> Line:
        label = [(f" {self.label}", "accent bold")]
        label = [*fit(label, min(width_of(label), width * 2 // 3)), (" ", "")]
        typed = shorten_path(self.before, width - width_of(label) - 2)
        return styled(
            fit([*label, (typed, ""), (self.after[:1] or " ", "reverse"), (self.after[1:], "")], width), "bar"
        )

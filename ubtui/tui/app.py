"""The Textual application: the dashboard, its theme and the command palette."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import BindingType
from textual.screen import Screen

from ubtui.tui.dashboard import Dashboard
from ubtui.tui.engine import Engine
from ubtui.tui.keys import KEYS
from ubtui.tui.lines import printable
from ubtui.tui.session import Session
from ubtui.tui.state import State
from ubtui.tui.themes import starting_palette, theme_files


class Ubtui(App[None], inherit_bindings=False):
    TITLE = "ubtui"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    # The dashboard reads its own keys. This one is for when the command palette is on top of it.
    BINDINGS: ClassVar[list[BindingType]] = [("ctrl+c", "quit")]
    COMMAND_PALETTE_BINDING = "f24"  # Out of the way, so that the palette's keys can be remapped like any.

    def __init__(self, session: Session, engine: Engine) -> None:
        # Otherwise Textual's answer to NO_COLOR is grey tones, in which the default colours are both black.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        palette, problems = starting_palette(session.settings.theme)
        session.own_problems += problems
        session.idle_word = engine.idle_word
        self.animation_level = "none"
        state = State(session)
        state.current = state.listing(engine.first_pane)
        self.dashboard = Dashboard(state, engine, palette)
        palette.install(self)

    def get_default_screen(self) -> Screen[None]:
        return self.dashboard

    def on_ready(self) -> None:
        self.call_after_refresh(self.dashboard.begin)

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        """Titles here are read as markup, hence the care with key and theme names."""
        dashboard = self.dashboard
        keys = dashboard.state.session.keys
        for action, key in KEYS.items():
            if action not in ("pane", "palette"):
                yield SystemCommand(
                    key.description, _inert(keys.names(action)), partial(dashboard.perform, action)
                )
        for listing, digit in zip(dashboard.state.listings, keys.keys_of("pane"), strict=False):
            yield SystemCommand(
                f"Go to {listing.pane.title}", _inert(digit), partial(dashboard.perform, "pane", digit)
            )
        for name in theme_files():
            choose = partial(dashboard.attempt, partial(dashboard.choose_theme, name))
            yield SystemCommand(f"Theme: {_inert(name)}", "", choose)


def _inert(text: str) -> str:
    return "left bracket" if text == "[" else printable(text).replace("[", "(")

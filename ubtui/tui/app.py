"""The Textual application around the dashboard."""

import os
from pathlib import Path

from textual.app import App
from textual.screen import Screen

from ubtui.tui.engine import Engine
from ubtui.tui.screen.dashboard import Dashboard
from ubtui.tui.screen.themes import starting_palette
from ubtui.tui.session import Session
from ubtui.tui.state import State
from ubtui.tui.terminal.keyboard import KeyboardDriver


class Ubtui(App[None], inherit_bindings=False):
    TITLE = "ubtui"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    ENABLE_COMMAND_PALETTE = False  # Textual's has no cursor without colour, and loses keys typed ahead.

    def __init__(self, session: Session, engine: Engine) -> None:
        # Otherwise Textual's answer to NO_COLOR is grey tones, in which the default colours are both black.
        super().__init__(KeyboardDriver, ansi_color=True if "NO_COLOR" in os.environ else None)
        palette, problems = starting_palette(session.settings.theme)
        session.own_problems += problems
        session.is_saved = engine.is_saved
        self.animation_level = "none"
        self.dashboard = Dashboard(State(session), engine, palette)
        palette.install(self)

    def get_default_screen(self) -> Screen[None]:
        return self.dashboard

    def on_ready(self) -> None:
        self.call_after_refresh(self.dashboard.begin)

"""The live app."""

import gc
import os
import sys
from collections.abc import Callable
from importlib import import_module

from ubtui.workspace.settings import Settings
from ubtui.workspace.view import View

# A frame is drawn only when something changes, so a high rate costs nothing and shortens the wait for it.
_TEXTUAL_SETTINGS = {"TEXTUAL_FPS": "250", "ESCDELAY": "25"}


def run_app(
    settings: Settings, *, selected: Callable[[str], bool] | None = None, results: View | None = None
) -> int:
    """With `results`, shows those for triage instead of measuring."""
    _tune_for_quick_keys()
    # Inherited from the shell that started tmux, these would override the size of the pane.
    for name in ("COLUMNS", "LINES"):
        os.environ.pop(name, None)
    from ubtui.tui.app import Ubtui
    from ubtui.tui.engine import Engine, LiveEngine
    from ubtui.tui.session import Session
    from ubtui.tui.terminal.shutdown import Shutdown

    engine = LiveEngine(settings, selected) if results is None else Engine(results)
    return Shutdown(Ubtui(Session(settings), engine), engine.stop).run_app()


def _tune_for_quick_keys() -> None:
    # Results are many and long-lived, and collecting among them is what would make a key late.
    gc.set_threshold(10_000, 2, 1000)
    # A key passes through three threads, and would wait out the default 5 ms at each.
    sys.setswitchinterval(0.0005)
    if os.environ.get("NO_COLOR") == "":  # By convention that is unset, but not to Textual.
        del os.environ["NO_COLOR"]
    # Textual reads these as it loads. The project's tests must not inherit them.
    ours = {name: value for name, value in _TEXTUAL_SETTINGS.items() if name not in os.environ}
    os.environ.update(ours)
    import_module("textual.constants")
    for name in ours:
        del os.environ[name]

"""The live app."""

import gc
import os
import sys
from collections.abc import Callable

from ubtui.workspace.settings import Settings
from ubtui.workspace.view import View


def run_app(
    settings: Settings, *, selected: Callable[[str], bool] | None = None, results: View | None = None
) -> int:
    """With `results`, shows those for triage instead of measuring."""
    # Results are many and long-lived, and collecting among them is what would make a key late.
    gc.set_threshold(30_000, 10, 1000)
    # A key passes through three threads, and would wait out the default 5 ms at each.
    sys.setswitchinterval(0.0005)

    if os.environ.get("NO_COLOR") == "":  # By convention that is unset, but not to Textual.
        del os.environ["NO_COLOR"]

    from ubtui.tui.app import Ubtui
    from ubtui.tui.engine import Engine, LiveEngine
    from ubtui.tui.session import Session
    from ubtui.tui.shutdown import run_until_ended

    engine = LiveEngine(settings, selected) if results is None else Engine(results)
    return run_until_ended(Ubtui(Session(settings), engine), engine.stop)

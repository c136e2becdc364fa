"""Holding coding agents to the gates: one that the user runs, and one that ubtui runs."""

import dataclasses
import sys
from pathlib import Path
from typing import Any

from ubtui.workspace.settings import Settings
from ubtui.workspace.stored.store import state_folder

# -P, or a project's own package named `analyzers` would be imported in place of ours.
OWN_COMMAND = (sys.executable, "-P", "-c", "from ubtui.cli import main; main()")
# Set for an agent that `ubtui fix` runs, which the hooks then leave alone.
DRIVEN_VARIABLE = "UBTUI_FIX"


def agents_folder(root: Path) -> Path:
    """Private, because it holds agents' raw output and earlier versions of their settings."""
    folder = state_folder(root) / "agents"
    folder.mkdir(exist_ok=True, mode=0o700)
    return folder


def settings_document(settings: Settings) -> dict[str, Any]:
    """What `load_settings` takes as flags."""
    return {name: value for name, value in dataclasses.asdict(settings).items() if name != "root"}

"""The numbered panes. A new one is a module here and a line in `PANES`."""

from typing import Any

from ubtui.tui.panes.architecture import ArchitecturePane
from ubtui.tui.panes.base import Pane
from ubtui.tui.panes.crap import CrapPane
from ubtui.tui.panes.duplicates import DuplicatesPane
from ubtui.tui.panes.mutants import MutantsPane

PANES: tuple[type[Pane[Any]], ...] = (
    CrapPane,
    DuplicatesPane,
    MutantsPane,
    ArchitecturePane,
)

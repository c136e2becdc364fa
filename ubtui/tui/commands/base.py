"""What every group of commands works on."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ubtui.tui.screen.dashboard import Dashboard


class Commands:
    def __init__(self, screen: "Dashboard") -> None:
        self.screen = screen
        self.state = screen.state
        self.session = screen.state.session

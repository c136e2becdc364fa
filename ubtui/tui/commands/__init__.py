"""What each key does. An action's method is named `do_` and its id in `keys.py`."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ubtui.tui.commands.acting import Acting
from ubtui.tui.commands.choosing import Choosing
from ubtui.tui.commands.deciding import Deciding
from ubtui.tui.commands.exploring import Exploring
from ubtui.tui.commands.fixing import Fixing
from ubtui.tui.commands.moving import Moving
from ubtui.tui.keys import KEYS
from ubtui.tui.session import Unavailable

if TYPE_CHECKING:
    from ubtui.tui.screen.dashboard import Dashboard


def all_commands(screen: "Dashboard") -> Callable[[str, str], None]:
    """A function that runs an action, given its id and the key that was pressed."""
    moving = Moving(screen)
    groups = (moving, Choosing(screen), Deciding(screen), Acting(screen), Exploring(screen), Fixing(screen))
    methods = {
        id: getattr(group, f"do_{id}") for group in groups for id in KEYS if hasattr(group, f"do_{id}")
    }

    def run(action: str, key: str) -> None:
        state = screen.state
        if action == "pane":
            moving.go_to_pane(state.session.keys.keys_of(action).index(key))
        elif action in methods:
            methods[action]()
        elif action in state.current.pane.commands():
            state.current.pane.commands()[action](state.selected())
        else:
            raise Unavailable("That key belongs to another pane.")

    return run

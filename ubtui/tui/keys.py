"""The one set of bindings. The footer, the help, the command palette and the docs all read it."""

from collections.abc import Mapping
from typing import NamedTuple

from analyzers.errors import UsageError


class Key(NamedTuple):
    id: str
    keys: str  # Separated by spaces.
    label: str  # For the footer.
    description: str


SECTIONS: dict[str, tuple[Key, ...]] = {
    "Decide": (
        Key("equivalent", "x", "equivalent", "Mark the mutant as equivalent"),
        Key("dismiss", "d", "dismiss", "Dismiss a mutant; accept a function or duplicate"),
        Key("equivalent_line", "X", "line equivalent", "Mark the line's mutants as equivalent"),
        Key("dismiss_line", "L", "dismiss line", "Dismiss the line's mutants"),
        Key("dismiss_function", "D", "dismiss function", "Dismiss the function's mutants"),
        Key("reason", "n", "reason", "Add a reason to this decision, or to the last one"),
        Key("reopen", "u", "reopen", "Take back the decision on this finding"),
        Key("undo", "z", "undo", "Undo the last decision"),
    ),
    "Act": (
        Key("edit", "e", "edit", "Edit the code at this line"),
        Key("test", "t", "test", "Edit the most relevant test"),
        Key("rerun", "r", "rerun", "Measure this finding again"),
        Key("copy", "y", "copy", "Copy a brief for a colleague or an agent"),
        Key("fix", "f", "fix", "Have a coding agent fix this finding, or go back to its run"),
        Key("function", "m", "mutants", "Show this function's mutants and duplicates"),
        Key("next_copy", "]", "next copy", "Compare the group's next copy"),
        Key("swap", "[", "swap", "Swap the two sides; the left one is edited"),
        Key("pause", "p", "pause", "Pause or resume measuring"),
        Key("skip_failing", "F", "skip failing", "Carry on without the failing tests"),
    ),
    "Choose what to see": (
        Key("filter", "/", "filter", "Filter the list as you type"),
        Key("all", "a", "all", "Also list killed mutants, with test and output, and accepted findings"),
        Key("changed", "c", "changed only", "List only what changed against git"),
        Key("base", "b", "compare", "Compare with a commit instead of the start"),
        Key("sort", "s", "sort", "Change the order"),
        Key("group", "o", "group", "Group by file, function, status or operator"),
        Key("status", "i", "status", "Show what runs, what was not measured, and test output"),
        Key("theme", "T", "theme", "Switch to the next theme"),
    ),
    "Explore the architecture": (
        Key("component", "w", "only this", "Narrow the other panes to this component, or widen them"),
        Key("inwards", "<", "inwards", "What if this were on the next level in"),
        Key("outwards", ">", "outwards", "What if this were on the next level out"),
        Key("proposal", "P", "proposals", "Switch to the next saved proposal, or back to the real levels"),
        Key("save_proposal", "S", "save", "Save the levels being tried as a proposal"),
        Key("matrix", "M", "matrix", "Switch between the diagram and the matrix"),
        Key("measure", "v", "colour", "Colour by CRAP, coverage, mutants or duplicates"),
    ),
    "Move": (
        Key("down", "j down", "down", "Next row"),
        Key("up", "k up", "up", "Previous row"),
        Key("page_down", "pagedown ctrl+d", "page down", "Next page"),
        Key("page_up", "pageup ctrl+u", "page up", "Previous page"),
        Key("top", "g home", "top", "First row"),
        Key("bottom", "G end", "bottom", "Last row"),
        Key("detail_down", "J", "scroll down", "Scroll the detail down"),
        Key("detail_up", "K", "scroll up", "Scroll the detail up"),
        Key("pane", "1 2 3 4 5 6 7 8 9", "pane", "Go to the pane with that number"),
        Key("next_pane", "tab", "pane", "Next pane"),
        Key("previous_pane", "shift+tab", "previous pane", "Previous pane"),
        Key("open", "enter", "open", "Go into the detail, or into a component or link"),
        Key("back", "escape", "back", "Back out of the detail, filter, function or component"),
        Key("zoom", "+", "enlarge", "Enlarge the pane, or shrink it again"),
    ),
    "App": (
        Key("help", "? f1", "help", "List the keys"),
        Key("palette", ": ctrl+p", "commands", "Open the command palette"),
        Key("quit", "q ctrl+c", "quit", "Quit"),
    ),
}
KEYS = {key.id: key for section in SECTIONS.values() for key in section}
ON_A_FINDING = {key.id for key in SECTIONS["Decide"] + SECTIONS["Act"]}


class Keymap:
    """The bindings after the user's `[keys]`. A key that the user takes is lost to its usual action."""

    def __init__(self, remapped: Mapping[str, str]) -> None:
        chosen: dict[str, str] = {}
        for action, keys in remapped.items():
            if action not in KEYS:
                raise UsageError(f"keys.{action} is not an action. The actions are {', '.join(KEYS)}.")
            for key in keys.split():
                if chosen.setdefault(_checked(action, key), action) != action:
                    raise UsageError(f"keys.{chosen[key]} and keys.{action} both use {key!r}.")
        usual = {key: id for id in KEYS if id not in remapped for key in KEYS[id].keys.split()}
        self.actions = usual | chosen

    def keys_of(self, action: str) -> list[str]:
        return [key for key, id in self.actions.items() if id == action]

    def name(self, action: str) -> str:
        """The action's first key, as the footer shows it."""
        return next(iter(self.keys_of(action)), "(no key)").replace("escape", "esc")

    def names(self, action: str) -> str:
        return " ".join(self.keys_of(action)).replace(KEYS["pane"].keys, "1-9").replace("escape", "esc")


def _checked(action: str, key: str) -> str:
    from textual.keys import Keys

    base = key.rpartition("+")[2]
    if len(base) > 1 and base not in {known.value for known in Keys}:
        raise UsageError(f"keys.{action}: {key!r} is not a key. Write keys like 'x', 'ctrl+x' or 'f5 space'.")
    return key

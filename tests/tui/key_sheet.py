"""Writes docs/keys.md from the bindings: python -m tests.tui.key_sheet"""

from tests.support import REPOSITORY
from ubtui.tui.keys import SECTIONS

PAGE = REPOSITORY / "docs/keys.md"
OPENING = """\
# Keys

<!-- Written by `python -m tests.tui.key_sheet` from ubtui/tui/keys.py. -->

`?` shows this list in the app, and `:` finds any action by name. A key means the same in every pane.

To remap an action, give its id one or more keys, separated by spaces, in your settings:

```toml
[keys]
equivalent = "space ctrl+x"
dismiss = "x"
```

The action loses its usual keys, and a key that you take is lost to its usual action.
"""


def key_sheet():
    lines = [OPENING.rstrip()]
    for name, keys in SECTIONS.items():
        lines += ["", f"## {name}", "", "| Keys | Action | Id |", "|---|---|---|"]
        for key in keys:
            names = " ".join(f"`{name}`" for name in key.keys.split())
            lines.append(f"| {names} | {key.description} | `{key.id}` |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(key_sheet())

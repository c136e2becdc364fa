"""The page of keys and marks."""

from itertools import accumulate, chain, zip_longest

from ubtui.tui.keys import KEYS, SECTIONS, Key
from ubtui.tui.session import Session
from ubtui.tui.text.lines import Line, fit, wrap

_MARKS = {
    "!": "over the limit; imports from an outer level",
    "↻": "in a cycle, or holds one; a link to cut",
    "~": "not final: early, or from before the last save",
    "+": "new since the start, or since the chosen commit",
    "=": "accepted",
    "?": "not measured",
}
_COLUMN = 54


def help_lines(session: Session, pane: str, hints: tuple[str, ...], width: int) -> list[Line]:
    """The pane's own keys first. In two columns where there is room."""
    column = width // 2 - 2 if width >= 2 * _COLUMN else width
    sections = {pane: [KEYS[id] for id in hints]}
    sections |= {name: [key for key in keys if key.id not in hints] for name, keys in SECTIONS.items()}
    blocks = [_section(name, _key_rows(session, keys), column) for name, keys in sections.items() if keys]
    blocks.append(_section("Marks", list(_MARKS.items()), column))
    if column == width:
        return list(chain(*blocks))
    return [[*fit(one or [], column + 3), *(other or [])] for one, other in zip_longest(*_halves(blocks))]


def _halves(blocks: list[list[Line]]) -> tuple[list[Line], list[Line]]:
    """As even as can be without splitting a block."""
    lines = list(chain(*blocks))
    middle = min(accumulate(map(len, blocks)), key=lambda end: abs(2 * end - len(lines)))
    return lines[:middle], lines[middle:]


def _key_rows(session: Session, keys: list[Key]) -> list[tuple[str, str]]:
    return [(session.keys.names(key.id), key.description) for key in keys]


def _section(name: str, rows: list[tuple[str, str]], width: int) -> list[Line]:
    margin = min(max(len(keys) for keys, _ in rows) + 3, 18)
    lines: list[Line] = [[(name, "bold")]]
    for keys, description in rows:
        for index, row in enumerate(wrap([(description, "")], width - margin)):
            lines.append([*fit([] if index else [(f" {keys}", "accent bold")], margin), *row])
    return [*lines, []]

"""Two near-copies, line against line, with what really differs told apart from what was only renamed."""

from difflib import SequenceMatcher
from functools import lru_cache
from itertools import product, zip_longest
from typing import NamedTuple

from ubtui.tui.text.code import highlight
from ubtui.tui.text.lines import Line, Span

_KINDS = {"foreground": "<name>", "function": "<name>", "string": "<literal>", "number": "<literal>"}
_DIFFERENT = "warn bold underline"
_RENAMED = "muted italic"
_MOST_COMPARISONS = 100


class Side(NamedTuple):
    offset: int  # Of the line within its copy.
    code: Line


class Match(NamedTuple):
    left: Side | None
    right: Side | None
    differs: bool  # In more than names.


@lru_cache(maxsize=64)
def align(language: str, left: tuple[str, ...], right: tuple[str, ...]) -> list[Match]:
    ours, theirs = highlight(language, left), highlight(language, right)
    matcher = SequenceMatcher(None, list(map(_shapes, ours)), list(map(_shapes, theirs)), autojunk=False)
    matches = []
    for _, start, end, other_start, other_end in matcher.get_opcodes():
        for one, other in _paired(ours, theirs, range(start, end), range(other_start, other_end)):
            matches.append(_match(_side(ours, one), _side(theirs, other)))
    return matches


def _paired(
    ours: list[Line], theirs: list[Line], left: range, right: range
) -> list[tuple[int | None, int | None]]:
    """Where one side has more lines, the two that are most alike go together, and so on outwards."""
    if len(left) == len(right) or not 0 < len(left) * len(right) <= _MOST_COMPARISONS:
        return list(zip_longest(left, right))
    one, other = max(
        product(left, right),
        key=lambda it: SequenceMatcher(None, _shapes(ours[it[0]]), _shapes(theirs[it[1]])).ratio(),
    )
    above = _paired(ours, theirs, range(left.start, one), range(right.start, other))
    return [
        *above,
        (one, other),
        *_paired(ours, theirs, range(one + 1, left.stop), range(other + 1, right.stop)),
    ]


def _side(lines: list[Line], offset: int | None) -> Side | None:
    return None if offset is None else Side(offset, lines[offset])


def _match(left: Side | None, right: Side | None) -> Match:
    ours, theirs = (_tokens(side.code) if side else [] for side in (left, right))
    our_roles, their_roles = [_DIFFERENT] * len(ours), [_DIFFERENT] * len(theirs)
    matcher = SequenceMatcher(None, _shapes(ours), _shapes(theirs), autojunk=False)
    for one, other, size in matcher.get_matching_blocks():
        for step in range(size):
            our_roles[one + step] = their_roles[other + step] = _role(ours[one + step], theirs[other + step])
    differs = _DIFFERENT in (*our_roles, *their_roles)
    return Match(_marked(left, our_roles), _marked(right, their_roles), differs)


def _role(ours: Span, theirs: Span) -> str:
    if ours[0] == theirs[0]:
        return ""
    return _RENAMED if _KINDS.get(ours[1]) == "<name>" else _DIFFERENT


def _marked(side: Side | None, roles: list[str]) -> Side | None:
    if side is None:
        return None
    remaining = iter(roles)
    return Side(
        side.offset, [(it[0], f"{it[1]} {next(remaining)}") if _is_code(it) else it for it in side.code]
    )


def _is_code(token: Span) -> bool:
    return not token[0].isspace() and "muted" not in token[1]


def _tokens(line: Line) -> Line:
    return [token for token in line if _is_code(token)]


def _shapes(line: Line) -> tuple[str, ...]:
    return tuple(_KINDS.get(role, text) for text, role in _tokens(line))

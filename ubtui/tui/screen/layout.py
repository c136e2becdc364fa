"""Which boxes show at a given terminal size. Their shares of the room are in `app.tcss`."""

from typing import Any, NamedTuple

from ubtui.tui.listing import Listing
from ubtui.tui.state import State

_MAP_ROWS = 3


class Layout(NamedTuple):
    beside: bool  # The detail is beside the lists, not below them.
    lists: tuple[str, ...]
    detail: bool
    limits: tuple[tuple[str, int], ...] = ()  # Heights of short lists, which leave their room to long ones.


def choose_layout(state: State, width: int, height: int) -> Layout:
    beside = width >= 100
    current = (state.current.pane.name,)
    too_small_for_two = not beside and height < 20
    if state.zoomed or state.is_covered or too_small_for_two:
        return Layout(beside, () if state.reading else current, state.reading)
    return _stacked(state, beside, height) or Layout(beside, current, True)


def _stacked(state: State, beside: bool, height: int) -> Layout | None:
    """All the lists, if there is room."""
    lists = [listing for listing in state.listings if not listing.pane.is_a_map]
    maps = tuple((it.pane.name, _MAP_ROWS) for it in state.listings if it.pane.is_a_map)
    if state.current.pane.is_a_map or height - _MAP_ROWS * len(maps) < (7 if beside else 12) * len(lists):
        return None
    room = (height - 3 if beside else (height - 3) // 2) - _MAP_ROWS * len(maps)
    return Layout(beside, tuple(it.pane.name for it in state.listings), True, _limits(lists, room) + maps)


def _limits(lists: list[Listing[Any]], room: int) -> tuple[tuple[str, int], ...]:
    """By the most rows that each list has had, so that nothing shifts while one is worked through."""
    weights = sum(listing.pane.weight for listing in lists)
    needs = {listing.pane: max(listing.most_rows, 2) + 2 for listing in lists}
    short = [(pane.name, need) for pane, need in needs.items() if need < room * pane.weight // weights]
    return tuple(short) if sum(needs.values()) > room else ()

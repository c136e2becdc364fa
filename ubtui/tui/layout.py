"""Which boxes show at a given terminal size. Their shares of the room are in `app.tcss`."""

from typing import NamedTuple

from ubtui.tui.state import State


class Layout(NamedTuple):
    beside: bool  # The detail is beside the lists, not below them.
    lists: tuple[str, ...]
    detail: bool
    limits: tuple[tuple[str, int], ...] = ()  # Heights of short lists, which leave their room to long ones.


def choose_layout(state: State, width: int, height: int) -> Layout:
    beside = width >= 100
    current = (state.current.pane.name,)
    every = tuple(listing.pane.name for listing in state.listings)
    too_small_for_two = not beside and height < 20
    if state.zoomed or state.is_covered or too_small_for_two:
        return Layout(beside, () if state.reading else current, state.reading)
    rows_per_list = 7 if beside else 12
    if height < rows_per_list * len(every):
        return Layout(beside, current, True)
    return Layout(beside, every, True, _limits(state, height - 3 if beside else (height - 3) // 2))


def _limits(state: State, room: int) -> tuple[tuple[str, int], ...]:
    """By the most rows that each list has had, so that nothing shifts while one is worked through."""
    weights = sum(listing.pane.weight for listing in state.listings)
    needs = {listing.pane: max(listing.most_rows, 2) + 2 for listing in state.listings}
    short = [(pane.name, need) for pane, need in needs.items() if need < room * pane.weight // weights]
    return tuple(short) if sum(needs.values()) > room else ()

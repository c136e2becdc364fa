"""Which boxes show at a given terminal size. Their shares of the room are in `app.tcss`."""

from typing import NamedTuple

from ubtui.tui.state import State


class Layout(NamedTuple):
    beside: bool  # The detail is beside the lists, not below them.
    lists: tuple[str, ...]
    detail: bool


def choose_layout(state: State, width: int, height: int) -> Layout:
    beside = width >= 100
    current = (state.current.pane.name,)
    every = tuple(listing.pane.name for listing in state.listings)
    too_small_for_two = not beside and height < 20
    if state.zoomed or state.sheet or too_small_for_two:
        return Layout(beside, () if state.reading else current, state.reading)
    rows_per_list = 7 if beside else 12
    return Layout(beside, every if height >= rows_per_list * len(every) else current, True)

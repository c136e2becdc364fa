"""What the list boxes and the detail box hold, given the state of the screen."""

from collections.abc import Hashable
from typing import Any

from ubtui.tui.listing import Listing
from ubtui.tui.panes.base import Page
from ubtui.tui.screen.help import help_lines
from ubtui.tui.screen.widgets import TAB_GAP, Contents
from ubtui.tui.state import State
from ubtui.tui.status import failure_lines, status_lines
from ubtui.tui.text.lines import Line, first_that_fits, fit, joined, styled, wrap


def list_contents(state: State, listing: Listing[Any], width: int, *, alone: bool) -> Contents:
    """`alone`: the other lists are out of sight, so the title names them."""
    title = _title(state, listing, width - 2, alone)
    if not listing.rows:
        lines = wrap([(_why_empty(state, listing), "muted")], width - 1)
        return Contents(title, len(lines), lambda index: [(" ", ""), *lines[index]], [], _caption(listing))
    cursor = listing.cursor if listing is state.current else -1
    return Contents(
        title,
        len(listing.rows),
        lambda index: _row(listing, index, width, index == cursor),
        [[(" ", ""), *line] for line in listing.pane.heading(width - 1)] if cursor >= 0 else [],
        _caption(listing),
    )


def detail_page(state: State, width: int) -> tuple[Hashable, Page]:
    """The page, and what it is about: it opens afresh when that changes."""
    session, listing = state.session, state.current
    if state.menu:
        return "menu", Page([("Commands", "bold")], [], state.menu.lines(width))
    if state.sheet == "help":
        return "help", Page(
            [("Keys", "bold")], [], help_lines(session, listing.pane.title, listing.pane.hints, width)
        )
    if state.sheet == "status":
        return "status", Page([("Status", "bold")], [], status_lines(session, width))
    if state.sheet == "fix" and state.fix_page:
        return state.fix_page(width)
    if listing.selected is None:
        body = failure_lines(session, width) or wrap([(_why_empty(state, listing), "muted")], width)
        return None, Page([], [], body)
    return (listing.pane.name, listing.rows[listing.cursor][-1]), listing.pane.page(listing.selected, width)


def page_contents(page: Page, width: int, height: int) -> tuple[Contents, int]:
    """Also the row to open at. What a small box cannot keep in sight of the summary scrolls with the body."""
    summary = [row for line in page.summary for row in wrap(line, width)]
    room = max(height * 2 // 5 - 1, 1)
    pinned, rest = summary[:room], summary[room:]
    rule: list[Line] = [[("─" * width, "border")]] if summary else []
    rule = [page.heading] if page.heading else rule
    pinned, body = (pinned, [*rest, *rule, *page.body]) if rest else (pinned + rule, list(page.body))
    focus = page.focus + len(body) - len(page.body) if page.focus else 0
    caption = [(page.legend, "")] if page.legend and len(page.legend) < width - 4 else []
    indented = [[(" ", ""), *line] for line in pinned]
    return Contents(page.title, len(body), lambda index: [(" ", ""), *body[index]], indented, caption), focus


def _row(listing: Listing[Any], index: int, width: int, is_cursor: bool) -> Line:
    key = listing.rows[index]
    if len(key) == 1:
        return [(f" {key[0]} ", "accent bold"), (f"{listing.group_sizes[key[0]]:,}", "muted")]
    held = listing.held.get(key[-1])
    if held and held.gone:
        line = [
            (" gone ", "good bold"),
            *styled(listing.pane.row(listing.shown[key[-1]], width - 7), "muted strike"),
        ]
    else:
        line = listing.pane.row(listing.shown[key[-1]], width - 1)
    line = fit([(">" if is_cursor else " ", "accent bold"), *line], width + 1)
    if is_cursor:
        return styled(line, "cursor")
    return styled(line, "good_background") if held else line


def _title(state: State, listing: Listing[Any], width: int, alone: bool) -> Line:
    number = state.listings.index(listing) + 1
    name = [(f"{number} {listing.pane.title}", "accent bold" if listing is state.current else "bold")]
    own = joined([name, _narrowing(state, listing) or listing.pane.summary()])
    if not alone:
        return own
    tabs = [
        own if it is listing else [(f"{n} {it.pane.title}", "muted")]
        for n, it in enumerate(state.listings, 1)
    ]
    digits = [own if it is listing else [(str(n), "muted")] for n, it in enumerate(state.listings, 1)]
    return first_that_fits([joined(tabs, TAB_GAP), joined(digits, TAB_GAP), own], width)


def _narrowing(state: State, listing: Listing[Any]) -> Line:
    within = listing.pane.within
    words = ([f"in {within.function}"] if within else []) + ([f"/{listing.filter}"] if listing.filter else [])
    if state.session.component and not (within or listing.pane.is_a_map):
        words.insert(0, f"in {state.session.component.name}")
    count = f"  {len(listing.shown):,} of {listing.unfiltered:,}"
    return [(" ".join(words), "warn"), (count, "muted")] if words else []


def _caption(listing: Listing[Any]) -> Line:
    words = [f"by {listing.order}"] if listing.order != next(iter(listing.pane.orders)) else []
    words += [f"grouped by {listing.group}"] if listing.group else []
    words += [f"{listing.position:,}/{len(listing.shown):,}"] if listing.rows else []
    return [("  ".join(words), "")] if words else []


def _why_empty(state: State, listing: Listing[Any]) -> str:
    session = state.session
    if listing.busy:
        return ""
    if listing.filter:
        return f"Nothing matches. {session.keys.name('back')} clears the filter."
    if listing.pane.within:
        return f"None in {listing.pane.within.function}."
    if session.component:
        return f"None in {session.component.name}. {session.keys.name('back')} shows the rest."
    if session.changed_only:
        return f"None in the changed lines. {session.keys.name('changed')} shows the rest."
    accepted = listing.pane.tally["accepted"]
    return (
        f"{accepted:,} accepted; {session.keys.name('all')} lists them."
        if accepted
        else listing.pane.why_empty()
    )

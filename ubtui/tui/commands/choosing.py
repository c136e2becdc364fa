"""Choosing what the lists show, in what order and in what colours."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from analyzers.errors import UsageError
from ubtui.tui.baseline import Baseline, baseline_at
from ubtui.tui.commands.base import Commands
from ubtui.tui.keys import KEYS
from ubtui.tui.menu import Choice, Menu
from ubtui.tui.prompt import Prompt
from ubtui.tui.screen.themes import theme_files

T = TypeVar("T")


class Choosing(Commands):
    def do_filter(self) -> None:
        listing = self.state.current
        self.state.in_detail, self.state.sheet = False, None

        def narrow(text: str) -> None:
            if text != listing.filter:
                listing.filter = text
                listing.rearrange()

        def step(rows: int) -> None:
            listing.move_to(listing.cursor + rows, rows)

        self.state.prompt = Prompt("/", listing.filter, narrow, narrow, lambda: narrow(""), step)

    def do_all(self) -> None:
        self.session.show_all = not self.session.show_all
        self.state.rearrange()

    def do_changed(self) -> None:
        self.session.changed_only = not self.session.changed_only
        self.state.rearrange()
        self.screen.chronicle.ask_git()

    def do_base(self) -> None:
        label = "Compare with commit (empty for the start):"
        self.state.prompt = Prompt(label, self.session.baseline.revision or "", self._compare_with)

    def do_sort(self) -> None:
        listing = self.state.current
        listing.order = after(listing.order, list(listing.pane.orders))
        listing.rearrange()
        self.session.say([(f"Sorted by {listing.order}", "")], seconds=2)

    def do_group(self) -> None:
        listing = self.state.current
        listing.group = after(listing.group, [None, *listing.pane.groups])
        listing.rearrange()

    def do_theme(self) -> None:
        """A theme file that cannot be used is named and passed over."""
        names = list(theme_files())
        name = self.screen.palette.name
        for _ in names:
            name = after(name, names)
            try:
                self.screen.choose_theme(name)
                return
            except UsageError as error:
                self.screen.notify(str(error), severity="warning", markup=False)

    def do_palette(self) -> None:
        menu = self.state.menu = Menu(list(self._choices()))

        def close() -> None:
            self.state.menu = None

        def run(_: str) -> None:
            close()
            menu.run()

        self.state.prompt = Prompt(":", "", run, menu.search, close, menu.step)

    def _choices(self) -> Iterator[Choice]:
        screen, keys = self.screen, self.session.keys
        for id, key in KEYS.items():
            if id not in ("pane", "palette"):
                yield Choice(
                    key.description, keys.names(id), partial(screen.perform, id), f"{id} {key.label}"
                )
        for listing, digit in zip(self.state.listings, keys.keys_of("pane"), strict=False):
            yield Choice(f"Go to {listing.pane.title}", digit, partial(screen.perform, "pane", digit))
        for name in theme_files():
            yield Choice(f"Theme: {name}", "", partial(screen.choose_theme, name))

    def _compare_with(self, revision: str) -> None:
        session = self.session
        if not revision:
            self._adopt(session.start)
            return
        files = session.view.files

        def read_commit() -> Callable[[], None]:
            baseline = baseline_at(session.settings.root, revision, files)
            return lambda: self._adopt(baseline)

        self.screen.run_errand(read_commit)

    def _adopt(self, baseline: Baseline) -> None:
        self.session.baseline = baseline
        self.state.rearrange()
        self.screen.chronicle.ask_git()


def after(current: T, choices: Sequence[T]) -> T:
    return choices[(choices.index(current) + 1) % len(choices)] if current in choices else choices[0]

"""The architecture pane's keys: going in and out, narrowing to a component, and trying other levels."""

from analyzers.architecture.diagram import Box
from ubtui.tui.commands.base import Commands
from ubtui.tui.commands.choosing import after
from ubtui.tui.panes.architecture import ArchitecturePane, row_id
from ubtui.tui.panes.architecture.explorer import WHAT_IF, Explorer
from ubtui.tui.panes.architecture.health import MEASURES
from ubtui.tui.panes.architecture.items import Here, Part
from ubtui.tui.prompt import Prompt
from ubtui.tui.session import Component, Unavailable
from ubtui.workspace.stored.policies import PROPOSALS_FILE, save_proposal


class Exploring(Commands):
    def go_in(self) -> bool:
        """False if the selected row has no rows inside it."""
        item = self.state.current.selected if self._is_current and not self.state.reading else None
        if item is None or not item.enter():
            return False
        self._show("")
        return True

    def go_out(self) -> bool:
        """False at the top."""
        left = self._explorer.leave() if self._is_current else None
        if left:
            self._show(row_id(left))
        return left is not None

    def do_component(self) -> None:
        item = self.state.current.selected
        chosen = None
        if isinstance(item, Here):
            name = item.box.id if isinstance(item, Part) else item.name
            chosen = Component(name, frozenset(self._explorer.files(item.modules)))
        elif self.session.component is None:
            raise Unavailable("Select a component in the Architecture pane first.")
        self.session.component = None if chosen == self.session.component else chosen
        self.state.rearrange()

    def do_inwards(self) -> None:
        self._move(outwards=False)

    def do_outwards(self) -> None:
        self._move(outwards=True)

    def do_proposal(self) -> None:
        explorer = self._explorer
        explorer.next_proposal()
        self._show("")
        self.session.say(
            [(f"Proposal: {explorer.trial.origin}" if explorer.trial else "The project as it is", "")]
        )

    def do_save_proposal(self) -> None:
        explorer = self._explorer
        if (trial := explorer.trial) is None:
            raise Unavailable(f"Move something first, with {self.session.keys.name('outwards')}.")

        def save(name: str) -> None:
            if name in ("", WHAT_IF):
                raise Unavailable("A proposal needs a name.")
            save_proposal(self.session.settings.root, name, trial.levels)
            explorer.name_trial(name)
            self._show("")
            self.session.say([("saved ", "accent bold"), (f"{name} in {PROPOSALS_FILE}", "")])

        self.state.prompt = Prompt(
            "Save the proposal as:", "" if trial.origin == WHAT_IF else trial.origin, save
        )

    def do_matrix(self) -> None:
        self._explorer.prefers_matrix ^= True

    def do_measure(self) -> None:
        self._explorer.measure = after(self._explorer.measure, [None, *MEASURES])
        self.session.say([(f"Coloured by {self._explorer.measure or 'the worst measure'}", "")], seconds=2)

    @property
    def _is_current(self) -> bool:
        return isinstance(self.state.current.pane, ArchitecturePane)

    @property
    def _explorer(self) -> Explorer:
        pane = self.state.current.pane
        if not isinstance(pane, ArchitecturePane):
            raise Unavailable("That key belongs to the Architecture pane.")
        return pane.explorer

    def _move(self, *, outwards: bool) -> None:
        explorer, box = self._explorer, self._box()
        explorer.move(box, outwards=outwards)
        self._show(row_id(box.id))
        level = explorer.architecture.ranks.levels[box.id]
        self.session.say([(f"{box.id} on level {level}", ""), ("; no code is changed", "muted")])

    def _box(self) -> Box:
        item = self.state.selected()
        box = item.box if isinstance(item, Part) else self._explorer.place.box
        if box is None or not isinstance(item, Here):
            raise Unavailable("Select a component or a module to move.")
        return box

    def _show(self, selected: str) -> None:
        listing = self.state.current
        listing.filter = ""
        listing.start_over(listing.pane.parts(self.session.view), selected)

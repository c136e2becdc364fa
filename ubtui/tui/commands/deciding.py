"""Triage: one key saves a decision and moves on."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from analyzers.mutation.model import Mutant
from ubtui.tui.commands.base import Commands
from ubtui.tui.listing import Listing
from ubtui.tui.prompt import Prompt
from ubtui.tui.session import Spot, Unavailable
from ubtui.workspace.stored.triage import new_decision
from ubtui.workspace.stored.triage_file import Changes

if TYPE_CHECKING:
    from ubtui.tui.screen.dashboard import Dashboard


class Step(NamedTuple):
    listing: Listing[Any]
    id: str  # Of the finding under the cursor.
    file: str
    named: str
    changes: Changes


class Deciding(Commands):
    def __init__(self, screen: "Dashboard") -> None:
        super().__init__(screen)
        self._done: list[tuple[Step, Changes]] = []  # Each with what undoes it.

    def do_equivalent(self) -> None:
        self._decide("equivalent", [self._mutant()])

    def do_dismiss(self) -> None:
        finding = self.state.selected()
        self._decide("dismissed" if isinstance(self._subject(finding), Mutant) else "accepted", [finding])

    def do_equivalent_line(self) -> None:
        self._decide("equivalent", self._sharing(lambda spot: spot.line))

    def do_dismiss_line(self) -> None:
        self._decide("dismissed", self._sharing(lambda spot: spot.line))

    def do_dismiss_function(self) -> None:
        self._decide("dismissed", self._sharing(lambda spot: spot.function))

    def do_reopen(self) -> None:
        decided = self.session.triage.decision(self._subject(self.state.selected()))
        if decided is None:
            raise Unavailable("Nothing has been decided about this.")
        self._save(self._step({decided[0]: None}), "reopened")

    def do_reason(self) -> None:
        step = self._to_explain()
        entries = {place: entry for place, entry in step.changes.items() if entry}

        def save(reason: str) -> None:
            changes = {place: {**entry, "reason": reason} for place, entry in entries.items()}
            self._save(step._replace(changes=changes), "reason saved for")

        known = str(next(iter(entries.values())).get("reason", ""))
        self.state.prompt = Prompt(f"Reason for {step.named}:", known, save)

    def do_undo(self) -> None:
        if not self._done:
            raise Unavailable("There is nothing to undo.")
        step, undo = self._done[-1]
        self._write(step, undo)
        self._done.pop()
        self.state.current = step.listing
        step.listing.select(step.id)
        self.session.say([("undone ", "accent bold"), (step.named, "")])

    def _subject(self, finding: Any) -> Any:
        pane = self.state.current.pane
        subject = pane.subject(finding)
        if subject is None:
            raise Unavailable(f"Only {pane.decidable} takes a decision.")
        return subject

    def _mutant(self) -> Any:
        finding = self.state.selected()
        if not isinstance(self._subject(finding), Mutant):
            raise Unavailable(f"That is for mutants; {self.session.keys.name('dismiss')} accepts this.")
        return finding

    def _sharing(self, scope: Callable[[Spot], object]) -> list[Any]:
        """The selected mutant, and the listed, undecided ones on its line or in its function."""
        listing, selected = self.state.current, self._mutant()
        pane, here = listing.pane, listing.pane.spots(selected)[0]
        near = (it for it in listing.listed_in(here.file) if scope(pane.spots(it)[0]) == scope(here))
        return [selected, *(it for it in near if it is not selected and pane.lists(pane.standing(it)))]

    def _decide(self, decision: str, findings: list[Any]) -> None:
        step = self._step(dict(self._entry(finding, decision) for finding in findings))
        if len(findings) > 1:
            step = step._replace(named=f"{step.named} and {len(findings) - 1} more")
        following = step.listing.first_after_cursor(but=findings)
        self._save(step, decision)
        if following:
            step.listing.select(following)

    def _entry(self, finding: Any, decision: str) -> tuple[Any, Any]:
        """Deciding again keeps the reason."""
        subject = self._subject(finding)
        place, entry = new_decision(subject, decision)
        place, earlier = self.session.triage.decision(subject) or (place, {})
        return place, earlier | entry

    def _step(self, changes: Changes) -> Step:
        listing, finding = self.state.current, self.state.selected()
        pane = listing.pane
        return Step(
            listing,
            listing.rows[listing.cursor][-1],
            pane.spots(finding)[0].file,
            pane.named(finding),
            changes,
        )

    def _to_explain(self) -> Step:
        """The decision just made, since the cursor has moved on; else the one under the cursor."""
        listing = self.state.current
        subject = None if listing.selected is None else listing.pane.subject(listing.selected)
        if subject and (decided := self.session.triage.decision(subject)):
            return self._step(dict([decided]))
        if self._done and any(self._done[-1][0].changes.values()):
            return self._done[-1][0]
        raise Unavailable(f"Decide first, with {self.session.keys.name('dismiss')}; then add the reason.")

    def _save(self, step: Step, verb: str) -> None:
        self._done.append((step, self._write(step, step.changes)))
        self.session.say([(f"{verb} ", "accent bold"), (step.named, "")])

    def _write(self, step: Step, changes: Changes) -> Changes:
        self.state.reload_triage()
        undo = self.session.triage.save(changes)
        self.session.triage.reload()
        step.listing.reread_first(step.file)
        self.screen.engine.triage_changed()
        return undo

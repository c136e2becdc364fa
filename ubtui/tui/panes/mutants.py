"""Mutants, survivors first."""

from collections.abc import Iterable
from itertools import chain

from analyzers.mutation.model import Mutant, Status, Verdict
from ubtui.tui.panes.base import Page, Pane
from ubtui.tui.panes.mutant_detail import STATUS_ROLES, change_in_words, mutant_brief, mutant_page
from ubtui.tui.session import Session, Spot
from ubtui.tui.status import why_unmeasured
from ubtui.tui.text.lines import Line, fit, joined, path_tail, spread, text_of, width_of
from ubtui.tui.text.scores import percent
from ubtui.workspace import figures
from ubtui.workspace.view import FileResults, MutantResult

_RANKS = {status: rank for rank, status in enumerate(STATUS_ROLES)}
_OPEN = (Status.SURVIVED, Status.UNCOVERED, Status.ERROR)
_ROOM_FOR_WORDS = 42
_ABBREVIATED = {
    Status.SURVIVED: "surv",
    Status.PENDING: "pend",
    Status.TIMEOUT: "time",
    Status.KILLED: "kill",
}
_CAUGHT = (Status.KILLED, Status.TIMEOUT)


def _place(result: MutantResult) -> tuple[str, int, int]:
    return result.mutant.file, result.mutant.line, result.mutant.column


class MutantsPane(Pane[MutantResult]):
    name = "mutants"
    title = "Mutants"
    weight = 4
    in_saved_results = True
    decidable = "a mutant that no test has caught"
    hints = (
        "equivalent",
        "dismiss",
        "edit",
        "test",
        "fix",
        "undo",
        "reason",
        "copy",
        "filter",
        "all",
        "changed",
        "rerun",
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._last_open: dict[str, Verdict] = {}  # So that undo need not wait for a new verdict.
        self.orders = {
            "status": lambda it: (_RANKS[it.verdict.status], *_place(it)),
            "place": _place,
            "operator": lambda it: (it.mutant.operator, *_place(it)),
            "function": lambda it: (it.mutant.function or "", *_place(it)),
        }
        self.groups = {
            "file": lambda it: it.mutant.file,
            "function": lambda it: f"{it.mutant.file}  {it.mutant.function or '(module)'}",
            "status": self.standing,
            "operator": lambda it: it.mutant.operator,
        }

    def findings(self, part: FileResults) -> dict[str, MutantResult]:
        """With the decisions as they are this instant, which the view may not have caught up with."""
        decided = self.session.triage.ignored(
            [result.mutant for result in part.mutants], self.session.view.files
        )
        found = {result.mutant.id: result for result in part.mutants}
        for id, words in decided.items():
            found[id] = MutantResult(found[id].mutant, Verdict(Status.IGNORED, reason=words))
        for id in (self._last_open.keys() & found.keys()) - decided.keys():
            mutant, verdict, _ = found[id]
            if verdict.status in (Status.IGNORED, Status.PENDING) and not mutant.suppressed:
                found[id] = MutantResult(mutant, self._last_open[id], stale=True)
        return found

    def standing(self, finding: MutantResult) -> str:
        return finding.verdict.status

    def count(self, finding: MutantResult, step: int) -> None:
        status = finding.verdict.status
        self.tally[status] += step
        if step > 0 and status in _OPEN and self.name not in self.session.start.totals:
            self.session.start.mutants.add(finding.mutant.id)

    def lists(self, standing: str) -> bool:
        return standing in _OPEN

    def improved(self, old: MutantResult, new: MutantResult | None) -> bool:
        if new is None or old.verdict.status not in _OPEN:
            return False
        if new.verdict.status is Status.IGNORED:
            self._last_open[old.mutant.id] = old.verdict
        elif new.verdict.status in _CAUGHT:
            by = f" by {new.verdict.killed_by}" if new.verdict.killed_by else ""
            self.session.say([("killed ", "good bold"), (self.named(new), ""), (by, "muted")], minor=True)
        return new.verdict.status in _CAUGHT

    def spots(self, finding: MutantResult) -> list[Spot]:
        mutant = finding.mutant
        return [Spot(mutant.file, mutant.line, mutant.line + mutant.original.count("\n"), mutant.function)]

    def searchable(self, finding: MutantResult) -> str:
        mutant, verdict, _ = finding
        change = f"{mutant.operator} {mutant.original} to {mutant.replacement}"
        return f"{verdict.status} {mutant.file}:{mutant.line} {mutant.function or ''} {change}"

    def subject(self, finding: MutantResult) -> Mutant | None:
        status = finding.verdict.status
        decidable = status in _OPEN or (status is Status.IGNORED and not finding.mutant.suppressed)
        return finding.mutant if decidable else None

    def tests(self, finding: MutantResult) -> Iterable[str]:
        own = filter(None, (finding.verdict.killed_by, *finding.verdict.tests))
        return chain(own, self.session.tests_near(self.spots(finding)[0]))

    def mutant_ids(self, finding: MutantResult) -> list[str]:
        return [finding.mutant.id]

    def row(self, finding: MutantResult, width: int) -> Line:
        mutant, names = finding.mutant, self.session.file_names
        room = min(max(width * 4 // 10 - 4, 15), 30, names.widest + len(":9999"))
        place = path_tail(f"{names.of(mutant.file)}:{mutant.line}", room)
        line = [*self._status(finding, width), *fit([(place, "muted")], room + 1)]
        line += change_in_words(mutant, width - width_of(line))
        function = mutant.function or ""
        return (
            spread(line, [(function, "muted")], width)
            if max(width_of(line) + len(function) + 2, 54) <= width
            else line
        )

    def page(self, finding: MutantResult, width: int) -> Page:
        return mutant_page(self.session, finding, width)

    def brief(self, finding: MutantResult) -> str:
        return mutant_brief(self.session, finding)

    def summary(self) -> Line:
        counts = [[(f"{self.tally[it]:,} {it}", STATUS_ROLES[it])] for it in _OPEN if self.tally[it]]
        caught = figures.caught(self.tally)
        return joined(counts, ", ") or ([(f"{caught:,} caught", "good")] if caught else [])

    def total(self) -> float | None:
        return figures.mutation_score(self.tally)

    def is_complete(self) -> bool:
        return not self.tally[Status.PENDING]

    def headline(self, first: float | None) -> tuple[Line, Line]:
        score = self.total()
        if self.session.is_saved and not score:  # The result of a gate lists only the mutants that it missed.
            return [], []
        if score is None:
            return [("mutants ", "muted"), ("?", "")], [("mut ", "muted"), ("?", "")]
        now = (percent(score), "warn bold" if any(self.tally[status] for status in _OPEN) else "good bold")
        was = "" if first is None or percent(first) == now[0] else f"{percent(first)} to "
        so_far = " so far" if self.tally[Status.PENDING] else ""
        return [("mutants caught ", "muted"), (was, ""), now, (so_far, "muted")], [("mut ", "muted"), now]

    def why_empty(self) -> str:
        view, pending = self.session.view, self.tally[Status.PENDING]
        if view.progress.activity:
            return f"{view.progress.activity.capitalize()}…"
        if pending:
            return f"{pending:,} not judged. {why_unmeasured(self.session)}"
        if not self.tally.total():
            troubled = any(problem.blocking for problem in view.problems)
            return why_unmeasured(self.session) if troubled or view.paused else "Nothing to mutate."
        return (
            f"No survivors. {self.session.keys.name('all')} lists the other {self.tally.total():,} mutants."
        )

    def named(self, finding: MutantResult) -> str:
        change = text_of(change_in_words(finding.mutant, 40))
        return f"{super().named(finding)} {change}"

    def _status(self, finding: MutantResult, width: int) -> Line:
        status = finding.verdict.status
        word = f"{status:<10}" if width >= _ROOM_FOR_WORDS else f"{_ABBREVIATED.get(status, status[:5]):<6}"
        if finding.stale:
            return [(f"~{word}", "muted")]
        return [("+" if self._is_new(finding) else " ", "warn"), (word, STATUS_ROLES[status])]

    def _is_new(self, finding: MutantResult) -> bool:
        session = self.session
        if session.baseline.revision:
            return session.is_changed(self.spots(finding)[0])
        is_open = finding.verdict.status in _OPEN
        return is_open and finding.mutant.id not in session.start.mutants

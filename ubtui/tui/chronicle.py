"""The slow errands behind the header and the changed-only list: git and the history file."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from analyzers.errors import MeasureError, Problem
from analyzers.folders import repository_of
from ubtui.tui.baseline import ChangedLines
from ubtui.tui.state import State
from ubtui.workspace.stored.history import History, Score
from ubtui.workspace.view import View

# Errands run in turn on another thread. The function that one returns then runs on the app's.
Errand = Callable[[], Callable[[], None] | None]


class _Facts(NamedTuple):
    branch: str | None
    changed: ChangedLines | None


def _head_log(root: Path) -> Path:
    """The file to which git adds a line for each commit, checkout and reset."""
    top = repository_of(root) or root
    try:
        return top / os.fsdecode((top / ".git").read_bytes()).removeprefix("gitdir:").strip() / "logs/HEAD"
    except OSError:  # It is a file only in a linked work tree or a submodule.
        return top / ".git/logs/HEAD"


class Chronicle:
    def __init__(self, state: State, run: Callable[[Errand], None], *, keeps_history: bool) -> None:
        self._state = state
        self._session = state.session
        self._run = run
        self._history = History(state.session.settings.root) if keeps_history else None
        self._rested_at: View | None = None
        self._digests: dict[str, str] = {}
        self._head_log = _head_log(state.session.settings.root)
        self._head_moves = self._count_head_moves()

    def start(self) -> None:
        self._run(self._load_trends)
        self.ask_git()

    def follow(self) -> None:
        """Called after each view has been taken in."""
        view = self._session.view
        if self._state.at_rest and view is not self._rested_at:
            self._rested_at = view
            # Just after a save, and while tests fail, the figures are about code that is gone.
            is_current = not any(risk.stale for file in view.files.values() for risk in file.risks)
            if is_current:
                self._record(self._state.totals())
            self.ask_git(view if is_current else None)
        elif self._session.changed is not None:
            self._follow_saves(view)

    def notice_commit(self) -> None:
        if (moves := self._count_head_moves()) != self._head_moves:
            self._head_moves, self._rested_at, self._digests = moves, None, {}
            self.follow()

    def _count_head_moves(self) -> int:
        try:
            return self._head_log.stat().st_size
        except OSError:
            return 0

    def _follow_saves(self, view: View) -> None:
        digests = {path: file.digest for path, file in view.files.items()}
        if digests != self._digests:
            self._digests = digests
            self.ask_git()

    def ask_git(self, measured: View | None = None) -> None:
        self._run(lambda: self._git_errand(measured))

    def _load_trends(self) -> Callable[[], None]:
        earlier = self._history.totals() if self._history else {}

        def show() -> None:
            for name, values in earlier.items():
                since = self._session.trends.get(name, [])
                self._session.trends[name] = values + since[since[:1] == values[-1:] :]
            if self._history and self._history.trouble:
                self._session.own_problems.append(Problem("history", self._history.trouble, blocking=False))

        return show

    def _record(self, totals: dict[str, float]) -> None:
        trends = self._session.trends
        if all(trends.get(name, [])[-1:] == [total] for name, total in totals.items()):
            return
        for name, total in totals.items():
            trends.setdefault(name, []).append(total)
        if history := self._history:
            self._run(lambda: history.add_totals(totals))

    def _git_errand(self, measured: View | None) -> Callable[[], None]:
        from analyzers.source import git

        session, changed = self._session, None
        root = session.settings.root
        branch = git.describe(root)
        try:
            if session.changed_only or session.baseline.revision:
                changed = git.changed_lines(root, session.baseline.revision)
            if measured and branch and not branch.endswith("*"):
                self._keep_scores(git.changes(root).revision, measured)
        except MeasureError as error:
            message = str(error)
            return lambda: self._give_up(message)
        return lambda: self._learn(_Facts(branch, changed))

    def _keep_scores(self, revision: str | None, view: View) -> None:
        """So that a later comparison with this commit knows its coverage too."""
        risks = [risk for file in view.files.values() for risk in file.risks]
        scores = {risk.unit.id: Score.of(risk) for risk in risks if risk.crap is not None}
        if self._history and revision and scores and view is self._session.view:
            self._history.keep_scores(revision, scores)

    def _learn(self, facts: _Facts) -> None:
        session = self._session
        before, session.branch, session.changed = session.changed, facts.branch, facts.changed
        if session.changed_only and before != facts.changed:
            self._state.rearrange()

    def _give_up(self, message: str) -> None:
        if self._session.changed_only:
            self._session.changed_only = False
            self._session.say([(message, "warn")])
            self._state.rearrange()

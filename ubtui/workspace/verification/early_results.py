"""Puts on the board what a route finds before its unmutated run has ended."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from analyzers.errors import Problem
from analyzers.mutation.onlooker import Onlooker
from analyzers.wording import some_of
from ubtui.workspace.view import Progress

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.mutation.campaign import Campaign
    from analyzers.mutation.model import Mutant, Verdict
    from analyzers.source.facts import FileFacts
    from ubtui.workspace.board import Board

_ORIGIN = "unconfirmed failures"


class EarlyResults(Onlooker):
    """What is not final goes up as stale, which no report holds and no gate accepts."""

    def __init__(
        self,
        board: Board,
        campaign: Campaign,
        files: Mapping[str, FileFacts],
        find_awaited: Callable[[], Sequence[Mutant]],
    ) -> None:
        self.suggested: set[str] = set()  # The mutants that show a verdict which is not final.
        self._board = board
        self._campaign = campaign
        self._files = files
        self._find_awaited = find_awaited

    def awaited(self) -> Sequence[Mutant]:
        return self._find_awaited()

    def note_progress(self, done: int, total: int, seconds_left: float | None) -> None:
        self._board.set(progress=Progress("running tests", done, total, seconds_left))
        self._board.publish()

    def note_failures(self, outputs: Mapping[str, str]) -> None:
        if outputs:
            message = f"Failing so far, and still to be confirmed: {some_of(list(outputs))}."
            output = next(iter(outputs.values()))
            self._board.set_problems(_ORIGIN, [Problem("tests", message, output=output, blocking=False)])
            self._board.publish()

    def note_verdict(self, mutant: Mutant, verdict: Verdict, *, is_final: bool) -> None:
        if is_final:
            self._campaign.store([(mutant, verdict)])
        else:
            self.suggested.add(mutant.id)
        self._board.set_verdicts(self._files[mutant.file], {mutant.id: verdict}, stale=not is_final)
        self._board.publish()

    def note_coverage(self, coverage: Mapping[str, FileCoverage]) -> None:
        for path, report in coverage.items():
            self._board.set_coverage(self._files[path], report._replace(stale=True), None)
        self._board.publish()

    def withdraw_failures(self) -> None:
        self._board.set_problems(_ORIGIN, ())

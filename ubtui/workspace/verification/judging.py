"""Runs one suite's pending mutants, and shows each verdict and the time left."""

from __future__ import annotations

import itertools
import time
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from analyzers.errors import MeasureError, explaining_os_errors
from analyzers.mutation.scheduler import Backlog, work_through
from ubtui.workspace.view import Progress

if TYPE_CHECKING:
    from analyzers.execution.bench import Bench
    from analyzers.execution.process import Cancellation
    from analyzers.execution.tree import Tree
    from analyzers.execution.workshop import Workshop
    from analyzers.mutation.model import Mutant, Verdict
    from ubtui.workspace.verification.suite_pass import SuitePass
    from ubtui.workspace.workspace import Workspace

# An estimate waits for one or the other.
_ESTIMATE_AFTER_MUTANTS = 5
_ESTIMATE_AFTER_SECONDS = 20
_SLOW_SUITE_SECONDS = 5
_SURVIVING_SHARE = 0.5  # A guess, for costly mutants.


class Judging:
    def __init__(self, workspace: Workspace, current: SuitePass, left_for_later: int) -> None:
        self.backlog = Backlog(self._rank)
        self._workspace = workspace
        self._current = current
        self._others = left_for_later
        self._count = itertools.count(1)
        self._total = 0
        self._costly: set[str] = set()  # Still to be judged, and left to the end.
        self._started = time.monotonic()

    def run(self, waiting: list[Mutant], workshop: Workshop, tree: Tree, cancel: Cancellation) -> None:
        campaign = self._current.campaign
        assert campaign.control
        if self._workspace.request.spread:
            waiting = self._spread(waiting)
        try:
            while waiting:
                self._add(waiting)
                self._show_progress(0)
                benches = workshop.benches(tree, cancel, min(campaign.control.workers, len(waiting)))
                with explaining_os_errors():
                    work_through(self.backlog, benches, self._judge)
                waiting = campaign.void_flaky_kills(self._current.mutants)
        except MeasureError as error:
            self._current.fail(error)
        self._current.show_problems()

    def run_again(self, mutant_ids: Collection[str]) -> set[str]:
        """Put these in the running queue. Returns the ones that belong to this suite."""
        mutants = [mutant for mutant in self._current.mutants if mutant.id in mutant_ids]
        self._add(mutants)
        return {mutant.id for mutant in mutants}

    def _add(self, mutants: Sequence[Mutant]) -> None:
        campaign = self._current.campaign
        if campaign.control and campaign.control.seconds > _SLOW_SUITE_SECONDS:
            self._costly.update(mutant.id for mutant in mutants if campaign.route.is_costly(mutant))
        self._total += len(mutants)
        self.backlog.add(mutants)

    def _rank(self, mutant: Mutant) -> tuple[float, ...]:
        """One costly mutant would hold up hundreds of others."""
        awaited, *others = self._workspace.attention.rank(mutant)
        return awaited, mutant.id in self._costly, *others

    def _judge(self, mutant: Mutant, bench: Bench) -> None:
        self._show(mutant, self._current.campaign.judge(mutant, bench))

    def _spread(self, mutants: list[Mutant]) -> list[Mutant]:
        """Returns those that the cluster left to this machine."""
        from ubtui.workspace.cluster.dispatch import Dispatch

        self._total += len(mutants)
        self._show_progress(0)
        left = Dispatch(self._workspace.settings, self._current.campaign, self._show).run(mutants)
        self._total -= len(left)
        return left

    def _show(self, mutant: Mutant, verdict: Verdict) -> None:
        self._workspace.attention.unkilled.discard(mutant.id)
        self._costly.discard(mutant.id)
        self._current.show_verdicts([(mutant, verdict)])
        self._show_progress(next(self._count))

    def _show_progress(self, done: int) -> None:
        total = self._total + self._others
        seconds = time.monotonic() - self._started
        is_known = done >= _ESTIMATE_AFTER_MUTANTS or (done and seconds >= _ESTIMATE_AFTER_SECONDS)
        left = self._seconds_for(total - done, seconds / done) if is_known else None
        self._workspace.board.set(progress=Progress("running mutants", done, total, left))
        self._workspace.board.publish()

    def _seconds_for(self, mutants: int, pace: float) -> float:
        control, costly = self._current.campaign.control, len(self._costly)
        assert control
        return pace * (mutants - costly) + costly * _SURVIVING_SHARE * control.seconds / control.workers

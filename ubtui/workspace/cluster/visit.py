"""The process on a worker: unpacks a project, judges the mutants it is handed, and leaves nothing behind."""

from __future__ import annotations

import contextlib
import pickle
import signal
import sys
import threading
import traceback
import zlib
from collections.abc import Sequence
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path

from analyzers.errors import Cancelled, MeasureError, Problem, UbtuiError
from analyzers.execution.bench import Bench
from analyzers.execution.process import Cancellation
from analyzers.execution.workshop import temporary_home
from analyzers.mutation.campaign import Campaign
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.scheduler import Backlog, work_through
from ubtui.workspace.cluster.messages import Answer, Order
from ubtui.workspace.config import load_settings
from ubtui.workspace.request import Request
from ubtui.workspace.workspace import Workspace

# A Dask task cannot be interrupted, so none waits longer than this.
_ANSWER_SECONDS = 1.0
_ADVICE = "It needs the project's toolchain and packages; git-ignored files need `send_ignored`."


class _Feed(Backlog):
    """A backlog that waits for more instead of running dry."""

    def __init__(self, changed: threading.Condition, cancel: Cancellation) -> None:
        super().__init__(lambda mutant: ())
        self._changed = changed
        self._cancel = cancel

    def take(self) -> Mutant | None:
        with self._changed:
            while not ((mutant := super().take()) or self._cancel.is_set()):
                self._changed.wait()
            return mutant


class Visit:
    def __init__(self, order: Order, benches: int) -> None:
        self._order = order
        self._size = benches
        self._cancel = Cancellation()
        self._changed = threading.Condition()
        self._feed = _Feed(self._changed, self._cancel)
        self._taken: set[str] = set()
        self._verdicts: dict[str, Verdict | None] = {}
        self._state = Answer(0, {}, {}, None)

    def answer(self, mutants: Sequence[Mutant]) -> Answer:
        """Given all that the client still awaits from here, so that Dask may safely repeat the call."""

        def ready() -> dict[str, Verdict | None]:
            return {m.id: self._verdicts[m.id] for m in mutants if m.id in self._verdicts}

        with self._changed:
            self._feed.add(mutant for mutant in mutants if mutant.id not in self._taken)
            self._taken.update(mutant.id for mutant in mutants)
            self._changed.notify_all()
            state = self._state
            # Half way, so that more arrive before the benches fall idle.
            self._changed.wait_for(
                lambda: state.problem or self._state != state or 2 * len(ready()) >= max(len(mutants), 1),
                _ANSWER_SECONDS,
            )
            return self._state._replace(verdicts=ready())

    def work(self) -> None:
        try:
            with temporary_home() as home, self._open(home) as workspace:
                workshop = workspace.testing.workshop
                workshop.keeps_copies = False
                campaign = self._campaign = self._prepare(workspace)
                assert campaign.control
                benches = workshop.benches(campaign.job.tree, self._cancel, campaign.control.workers)
                with self._changed:
                    self._state = self._state._replace(benches=len(benches))
                    self._changed.notify_all()
                work_through(self._feed, benches, self._judge)
        except Exception as error:
            self._fail(error)

    def stop(self) -> None:
        with self._changed:
            self._cancel.set()
            self._changed.notify_all()

    def _open(self, home: Path) -> Workspace:
        order = self._order
        own = load_settings(home)  # No project is there, so these are the worker's own.
        settings = replace(
            order.settings,
            root=order.parcel.unpack(home / "project"),
            python=own.python,
            max_workers=min(self._size, own.max_workers or self._size),
            coverage="none",
        )
        return Workspace(settings, selected=set(order.sources).__contains__, named=order.sources)

    def _prepare(self, workspace: Workspace) -> Campaign:
        workspace.request = Request(judge=True)
        workspace.scan()
        workspace.verify(self._cancel)  # With no mutants asked for, this only finds the suite.
        campaigns = workspace.testing.campaigns
        if [campaign.suite.name for campaign in campaigns] != [self._order.suite]:
            causes = "\n".join(problem.message for problem in workspace.view.problems)
            raise MeasureError(f"It cannot run {self._order.suite}. {_ADVICE}", output=causes)
        (campaign,) = campaigns
        campaign.job = campaign.job._replace(known_coverage=self._order.coverage)
        campaign.prepare()
        self._compare(campaign)
        return campaign

    def _compare(self, campaign: Campaign) -> None:
        assert campaign.control
        order, run = self._order, campaign.control.run
        if not campaign.is_prepared or frozenset(run.failed) != order.failing:
            raise MeasureError(f"The unmutated tests end otherwise there. {_ADVICE}", output=run.output)
        if run.count != order.test_count:
            raise MeasureError(f"It runs {run.count} tests, not {order.test_count}. {_ADVICE}")

    def _judge(self, mutant: Mutant, bench: Bench) -> None:
        campaign = self._campaign
        try:
            # The client foresaw no verdict, so one foreseen here comes of a difference between the machines.
            verdict = None if campaign.route.foresee(mutant) else campaign.judge(mutant, bench)
        except Exception as error:
            return self._fail(error)
        # Code out of the tests' reach passes the command, so that is not taken on a worker's word.
        trusted = verdict and verdict.status not in (Status.UNCOVERED, Status.ERROR)
        with self._changed:
            self._verdicts[mutant.id] = verdict if trusted else None
            self._state = self._state._replace(flaky=dict(campaign.route.flaky))
            self._changed.notify_all()
        return None

    def _fail(self, error: Exception) -> None:
        with self._changed:
            self._state = self._state._replace(problem=self._state.problem or _problem(error))
            self.stop()


def _problem(error: Exception) -> Problem:
    if isinstance(error, MeasureError):
        return error.as_problem("cluster")
    if isinstance(error, UbtuiError | Cancelled):
        return Problem("cluster", str(error) or "Its copy of the project changed.")
    return Problem("cluster", repr(error), output="".join(traceback.format_exception(error)))


def main(line: Connection, benches: int) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    visit = Visit(pickle.loads(zlib.decompress(line.recv_bytes())), benches)
    working = threading.Thread(target=visit.work)
    working.start()
    try:
        with contextlib.suppress(EOFError, OSError):
            while True:
                line.send(visit.answer(line.recv()))
    finally:
        visit.stop()
        working.join()


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])), int(sys.argv[2]))

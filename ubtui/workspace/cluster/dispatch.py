"""The client's side: keeps every worker supplied with mutants, as workers come and go."""

from __future__ import annotations

import asyncio
import logging
import operator
import pickle
import pkgutil
import time
import zlib
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import dask.config
import distributed
from dask.utils import parse_timedelta

from analyzers.errors import MeasureError
from analyzers.mutation.campaign import Campaign
from analyzers.mutation.model import Mutant, Verdict
from ubtui.workspace.cluster import outpost
from ubtui.workspace.cluster.messages import Answer, Order
from ubtui.workspace.cluster.parcel import pack
from ubtui.workspace.settings import Settings

_MUSTER_SECONDS = 1.0
_MOST_LOSSES = 3
_NO_SIZE_WARNING = {"distributed.admin.large-graph-warning-threshold": "1 TB"}


class Dispatch:
    def __init__(
        self, settings: Settings, campaign: Campaign, show: Callable[[Mutant, Verdict], None]
    ) -> None:
        self._settings = settings
        self._campaign = campaign
        self._show = show
        self._patience = parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
        self._build = outpost.build()
        self._waiting: deque[Mutant] = deque()
        self._unanswered: set[str] = set()
        self._judged: dict[str, Verdict] = {}
        self._flaky: set[str] = set()
        self._losses: Counter[str] = Counter()
        self._serving: dict[str, asyncio.Task[None]] = {}

    def run(self, mutants: Sequence[Mutant]) -> list[Mutant]:
        """Returns the mutants that are left to be judged on this machine."""
        self._waiting.extend(mutants)
        self._unanswered.update(mutant.id for mutant in mutants)
        logging.disable(logging.ERROR)  # Dask would log a traceback for each failure that is explained here.
        with dask.config.set(_NO_SIZE_WARNING):
            asyncio.run(self._run(self._order()))
        return [mutant for mutant in mutants if mutant.id not in self._judged]

    def _order(self) -> bytes:
        job, suite, control = self._campaign.job, self._campaign.suite, self._campaign.control
        assert control
        order = Order(
            pack(job.tree, suite.sources, self._settings.send_ignored),
            self._settings,
            suite.sources,
            job.known_coverage,
            suite.name,
            control.run.count,
            frozenset(control.run.failed),
        )
        return zlib.compress(pickle.dumps(order), 1)

    async def _run(self, order: bytes) -> None:
        address = self._settings.scheduler
        connect: Any = distributed.Client
        try:
            client = await connect(address, asynchronous=True, set_as_default=False, direct_to_workers=False)
        except Exception as error:
            raise MeasureError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        try:
            # As a task, it is uploaded once and outlives the worker that first holds it.
            await self._supervise(client, client.submit(bytes, order, pure=False))
        finally:
            for task in self._serving.values():
                task.cancel()
            await asyncio.gather(*self._serving.values(), return_exceptions=True)
            await client.close()

    async def _supervise(self, client: Any, order: Any) -> None:
        last_staffed = time.monotonic()
        while self._unanswered:
            self._campaign.job.cancel.check()
            await self._muster(client, order)
            if self._serving:
                await self._watch()
                last_staffed = time.monotonic()
            elif time.monotonic() - last_staffed < self._patience:
                await asyncio.sleep(_MUSTER_SECONDS)
            else:
                raise MeasureError(
                    f"The scheduler at {self._settings.scheduler} has no workers.",
                    fix=f"dask worker {self._settings.scheduler}",
                )

    async def _watch(self) -> None:
        ended, _ = await asyncio.wait(
            self._serving.values(), timeout=_MUSTER_SECONDS, return_when=asyncio.FIRST_COMPLETED
        )
        for task in ended:
            task.result()

    async def _muster(self, client: Any, order: Any) -> None:
        try:
            threads: Mapping[str, int] = await asyncio.wait_for(client.nthreads(), self._patience)
        except Exception as error:
            raise MeasureError(f"Lost the Dask scheduler at {self._settings.scheduler}.") from error
        for worker in self._serving.keys() - threads.keys():
            self._serving.pop(worker).cancel()
        for worker in sorted(threads.keys() - self._serving.keys()):
            if benches := self._benches(worker, threads[worker]):
                self._serving[worker] = asyncio.create_task(self._serve(client, order, worker, benches))

    def _benches(self, worker: str, threads: int) -> int:
        """Tests that are not known to pass side by side get a machine to themselves."""
        assert self._campaign.control
        if self._campaign.control.workers > 1:
            return min(threads, self._settings.max_workers or threads)
        return 0 if _host(worker) in map(_host, self._serving) else 1

    async def _serve(self, client: Any, order: Any, worker: str, benches: int) -> None:
        def there(function: Callable[..., object], *arguments: object) -> Any:
            return client.submit(function, *arguments, workers=[worker], pure=False)

        # Named, not pickled, or the scheduler would have to import it.
        kind = there(pkgutil.resolve_name, f"{outpost.__name__}:{outpost.Outpost.__name__}")
        post = there(operator.call, kind, self._build, order, benches)
        held: list[Mutant] = []
        try:
            while self._unanswered:
                call = operator.methodcaller("exchange", pickle.dumps(held))
                answer = await _answer(worker, there(call, post))
                held = self._accept(held, answer)
                # A worker is given as much as it shows that it gets through.
                room = 2 * max(answer.benches, len(answer.verdicts)) - len(held)
                held += [self._waiting.popleft() for _ in range(min(room, len(self._waiting)))]
        finally:
            self._take_back(held)

    def _accept(self, held: Sequence[Mutant], answer: Answer) -> list[Mutant]:
        """Returns those that the worker still has."""
        self._void_kills_by(answer.flaky.keys() - self._flaky)
        for mutant in held:
            verdict = answer.verdicts.get(mutant.id)
            if verdict and verdict.killed_by not in self._flaky:
                self._judged[mutant.id] = verdict
                self._campaign.adopt(mutant, verdict)
                self._show(mutant, verdict)
        self._unanswered -= answer.verdicts.keys()
        return [mutant for mutant in held if mutant.id in self._unanswered]

    def _void_kills_by(self, tests: set[str]) -> None:
        if tests:
            self._flaky |= tests
            void = {key for key, verdict in self._judged.items() if verdict.killed_by in tests}
            self._campaign.verdicts.forget(void)
            self._judged = {key: verdict for key, verdict in self._judged.items() if key not in void}

    def _take_back(self, held: Sequence[Mutant]) -> None:
        """A mutant that is there whenever a worker dies must not go round the cluster for ever."""
        for mutant in reversed(held):
            self._losses[mutant.id] += 1
            if self._losses[mutant.id] < _MOST_LOSSES:
                self._waiting.appendleft(mutant)
            else:
                self._unanswered.discard(mutant.id)


async def _answer(worker: str, future: Any) -> Answer:
    try:
        answer: Answer = pickle.loads(await future)
    except (ImportError, AttributeError) as error:
        raise MeasureError(f"Worker {worker}: It needs {outpost.build()} ({error}).") from error
    except distributed.CancelledError as error:
        raise MeasureError("Lost the Dask scheduler, or it cancelled the work.") from error
    except Exception as error:
        raise MeasureError(f"Worker {worker}: {error}") from error
    if problem := answer.problem:
        raise MeasureError(f"Worker {worker}: {problem.message}", fix=problem.fix, output=problem.output)
    return answer


def _host(worker: str) -> str:
    return worker.rpartition(":")[0]

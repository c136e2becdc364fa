"""Hands mutants to the benches, the ones that the user is looking at first."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence

from analyzers.execution.bench import Bench
from analyzers.execution.workshop import on_each
from analyzers.mutation.model import Mutant

Rank = Callable[[Mutant], tuple[float, ...]]


class Backlog:
    """The mutants still to be judged. Safe across threads."""

    def __init__(self, rank: Rank) -> None:
        self._rank = rank
        self._lock = threading.Lock()
        self._waiting: dict[str, Mutant] = {}
        self._order: list[str] = []
        self._is_sorted = True

    def add(self, mutants: Iterable[Mutant]) -> None:
        with self._lock:
            self._waiting.update((mutant.id, mutant) for mutant in mutants)
            self._is_sorted = False

    def reorder(self) -> None:
        """The ranks have changed. The next `take` pays for the sorting, and the caller never waits for it."""
        self._is_sorted = False

    def take(self) -> Mutant | None:
        with self._lock:
            if not self._is_sorted:
                self._is_sorted = True
                self._order = [mutant.id for mutant in sorted(self._waiting.values(), key=self._rank)][::-1]
            return self._waiting.pop(self._order.pop()) if self._order else None


def judge_each(
    mutants: Iterable[Mutant], benches: Sequence[Bench], judge: Callable[[Mutant, Bench], None]
) -> None:
    """In the order given."""
    backlog = Backlog(lambda _: ())
    backlog.add(mutants)
    work_through(backlog, benches, judge)


def work_through(backlog: Backlog, benches: Sequence[Bench], judge: Callable[[Mutant, Bench], None]) -> None:
    """Returns when the backlog is empty. One bench's failure stops the others after their current mutant."""
    failed = threading.Event()

    def work(bench: Bench) -> None:
        try:
            while not failed.is_set() and (mutant := backlog.take()):
                bench.cancel.check()
                judge(mutant, bench)
        except BaseException:
            failed.set()
            raise

    on_each(benches, work)

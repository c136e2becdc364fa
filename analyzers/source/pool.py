"""Spreads a scan over the cores.

Plain subprocesses, because forking is unsafe beside threads and `multiprocessing` cannot spawn once a
terminal app has replaced the standard streams. The calling thread works too, so nothing waits for
a helper to start, and whatever a helper fails to do is done here.
"""

from __future__ import annotations

import contextlib
import gc
import marshal
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any, TypeVar

from analyzers.machine import cores
from analyzers.source import scan

BYTES_PER_HELPER = 300_000  # About as much as can be scanned while one starts.
_MOST_HELPERS = 15
_BATCH_BYTES = 60_000
_START = "import sys; sys.path[:] = sys.argv[1:]; from analyzers.source.pool import serve; serve()"

T = TypeVar("T")
Job = tuple[Any, ...]
_Batch = list[tuple[int, Job]]


def run_jobs(task: Callable[..., Any], jobs: Sequence[Job], sizes: Sequence[int]) -> list[Any]:
    """`task(*job)` for each job, in order. `task` is a function of `scan`."""
    batches = _batches(jobs, sizes)
    results: dict[int, Any] = {}
    count = min(cores() - 1, sum(sizes) // BYTES_PER_HELPER, _MOST_HELPERS)
    with contextlib.ExitStack() as helpers:
        for _ in range(count):
            with contextlib.suppress(OSError):
                helpers.callback(_Helper(task.__name__, batches, results).finish)
        helpers.callback(batches.clear)
        while batch := _take(batches):
            results.update((index, task(*job)) for index, job in batch)
    return [results[index] if index in results else task(*job) for index, job in enumerate(jobs)]


def _batches(jobs: Sequence[Job], sizes: Sequence[int]) -> deque[_Batch]:
    """Large files first, so that all finish together."""
    largest_first = sorted(enumerate(jobs), key=lambda job: -sizes[job[0]])
    return deque(in_batches(largest_first, lambda job: sizes[job[0]] + 500, _BATCH_BYTES))


def in_batches(items: Iterable[T], size_of: Callable[[T], int], batch_size: int) -> list[list[T]]:
    """Each batch ends with the item that fills it."""
    batches: list[list[T]] = []
    room = 0
    for item in items:
        if room <= 0:
            batches.append([])
            room = batch_size
        batches[-1].append(item)
        room -= size_of(item)
    return batches


def _take(batches: deque[_Batch]) -> _Batch:
    try:
        return batches.popleft()
    except IndexError:
        return []


class _Helper:
    def __init__(self, task: str, batches: deque[_Batch], results: dict[int, Any]) -> None:
        import subprocess

        # Isolated, and with this package first, so that nothing in the user's project can be imported.
        home = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _START, home, *filter(_is_library, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._is_ready = False
        self._thread = threading.Thread(target=self._feed, args=(task, batches, results), daemon=True)
        self._thread.start()

    def finish(self) -> None:
        if self._is_ready:
            self._thread.join()
        self._process.kill()
        self._thread.join()
        with contextlib.suppress(OSError), self._process:
            pass

    def _feed(self, task: str, batches: deque[_Batch], results: dict[int, Any]) -> None:
        assert self._process.stdin and self._process.stdout
        with contextlib.suppress(OSError, EOFError):
            self._is_ready = _receive(self._process.stdout)
            while batch := _take(batches):
                _send(self._process.stdin, (task, batch))
                results.update(_receive(self._process.stdout))


def _is_library(folder: str) -> bool:
    return os.path.isabs(folder) and folder != os.getcwd()


def _send(pipe: IO[bytes], value: Any) -> None:
    packed = marshal.dumps(value)
    pipe.write(len(packed).to_bytes(8) + packed)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    """Raises EOFError once the other side is gone."""
    return marshal.loads(pipe.read(int.from_bytes(pipe.read(8))))


def serve() -> None:
    """A helper's whole life. It ends with its pipe, so it cannot outlive ubtui."""
    import analyzers.source.outline  # noqa: F401

    gc.disable()
    _send(sys.stdout.buffer, True)
    while True:
        task, batch = _receive(sys.stdin.buffer)
        _send(sys.stdout.buffer, [(index, getattr(scan, task)(*job)) for index, job in batch])

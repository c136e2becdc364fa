"""The benches of one ubtui process, in the user's cache folder."""

from __future__ import annotations

import contextlib
import fcntl
import itertools
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, TypeVar

from analyzers.cache import digest
from analyzers.errors import MeasureError
from analyzers.execution.bench import Bench
from analyzers.execution.process import Cancellation
from analyzers.execution.tree import Tree
from analyzers.execution.workcopy import WorkCopy, remove

KEPT_WORKSHOPS = 12
KEPT_SECONDS = 14 * 24 * 3600

T = TypeVar("T")


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "ubtui"


class Workshop:
    """Nothing touches the disk until a bench is asked for."""

    def __init__(self, size: int, niceness: int = 0) -> None:
        self.size = size
        self._niceness = niceness
        self.keeps_copies = True  # After `close`, so that the next run finds them warm.
        self._home: Path | None = None
        self._lock: IO[bytes] | None = None
        self._benches: dict[int, Bench] = {}

    def benches(self, tree: Tree, cancel: Cancellation, count: int | None = None) -> list[Bench]:
        """Benches whose copies equal `tree`."""
        try:
            ready = [self._bench(index, tree) for index in range(min(count or self.size, self.size))]
        except OSError as error:
            raise MeasureError(f"Cannot make a work copy in {cache_folder()}: {error.strerror}.") from error
        for bench in ready:
            cancel.check()
            bench.cancel = cancel
            bench.files.sync(tree)
            bench.require_room()
        return ready

    def close(self) -> None:
        for bench in self._benches.values():
            bench.files.close()
            remove(bench.temporary)
        if self._home and not self.keeps_copies:
            remove(self._home)
        if self._lock:
            self._lock.close()

    def _bench(self, index: int, tree: Tree) -> Bench:
        if index not in self._benches:
            self._home = self._home or self._claim(tree.root)
            home = self._home / str(index)
            remove(home / "tmp")
            for folder in ("tmp", "scratch"):
                (home / folder).mkdir(parents=True, exist_ok=True)
            files = WorkCopy(home, tree)
            self._benches[index] = Bench(
                index, files.root, home / "tmp", home / "scratch", copier=files, niceness=self._niceness
            )
        return self._benches[index]

    def _claim(self, root: Path) -> Path:
        """The first of the project's folders that no other ubtui holds, so that paths and caches stay put."""
        for number in itertools.count():
            home = cache_folder() / f"{digest(os.fsencode(root))[:8]}{number}"
            home.mkdir(parents=True, exist_ok=True, mode=0o700)
            if lock := _try_lock(home):
                self._lock = lock
                (home / "root").write_bytes(os.fsencode(root))
                _clear_leftovers()
                break
        return home


@contextlib.contextmanager
def temporary_home() -> Iterator[Path]:
    """A folder that goes with its holder. After a crash, the next run clears it as a project that is gone."""
    home = cache_folder() / f"guest-{os.urandom(6).hex()}"
    home.mkdir(parents=True, mode=0o700)
    with _try_lock(home) or contextlib.nullcontext():
        try:
            (home / "root").touch()
            yield home
        finally:
            remove(home)


def on_each(benches: Sequence[Bench], work: Callable[[Bench], T]) -> list[T]:
    """Do the work on all benches at once."""
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(len(benches)) as pool:
        try:
            return list(pool.map(work, benches))
        except (KeyboardInterrupt, SystemExit):
            for bench in benches:
                bench.cancel.set()
            raise


def _try_lock(home: Path) -> IO[bytes] | None:
    """The lock dies with its process."""
    lock = (home / "lock").open("wb")
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        lock.close()
        return None
    return lock


def _clear_leftovers() -> None:
    """Keep the copies of the projects last worked on, while those projects exist."""
    with contextlib.suppress(OSError):
        markers = sorted(cache_folder().glob("*/root"), key=lambda marker: -marker.stat().st_mtime)
        for rank, marker in enumerate(markers):
            old = rank >= KEPT_WORKSHOPS or marker.stat().st_mtime < time.time() - KEPT_SECONDS
            if (old or not os.path.exists(marker.read_bytes())) and (lock := _try_lock(marker.parent)):
                with lock:
                    remove(marker.parent)

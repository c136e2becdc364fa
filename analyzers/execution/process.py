"""Child processes that cannot outlive their run, steal the terminal or exhaust the machine."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from analyzers.errors import Cancelled, MeasureError
from analyzers.execution.warden import TAG_VARIABLE, WARDEN, kill_marked

if TYPE_CHECKING:
    import psutil

OUTPUT_LIMIT = 4 * 1024 * 1024
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.2
# Inherited from a git hook, these would aim the tests' own git commands at the real repository.
_GIT_LOCATION = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
)
# Test commands also compile and link. What that takes says nothing of a mutant.
_COMPILERS = frozenset(
    "asm cgo compile link vet rustc rustdoc rust-lld javac tsgo esbuild "
    "cc1 cc1plus clang lto1 ld ld.bfd ld.gold ld.lld lld mold".split()
)


class Command(NamedTuple):
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str] = {}  # Laid over ubtui's own environment.
    niceness: int = 0  # Added to ubtui's own.


class Finished(NamedTuple):
    code: int
    output: str  # Both streams; past OUTPUT_LIMIT, the end of them.
    seconds: float
    timed_out: bool = False
    out_of_memory: bool = False


class Cancellation(threading.Event):
    """Set to end the work that was started under it."""

    def check(self) -> None:
        if self.is_set():
            raise Cancelled


class Supervised:
    """A process in a session of its own, tagged so that children which detach can still be found.

    If ubtui is killed before `end`, the warden ends them all.
    """

    def __init__(self, command: Command, *, keep_fds: Sequence[int] = ()) -> None:
        self.tag = os.urandom(8).hex()
        inherited = {name: value for name, value in os.environ.items() if name not in _GIT_LOCATION}
        WARDEN.watch(self.tag)
        try:
            self.process = subprocess.Popen(
                command.argv,
                cwd=command.cwd,
                env={**inherited, **command.env, "PWD": str(command.cwd), TAG_VARIABLE: self.tag},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                pass_fds=keep_fds,
            )
        except OSError as error:
            WARDEN.forget(self.tag)
            raise MeasureError(f"Cannot run {command.argv[0]}: {error.strerror}.") from error
        WARDEN.watch(self.tag, self.process.pid)
        _lower_priority(self.process.pid, command.niceness)
        assert self.process.stdout is not None
        self._pipe = self.process.stdout
        self._output = bytearray()
        self._started = time.time()

    @property
    def output(self) -> str:
        return self._output[-OUTPUT_LIMIT:].decode(errors="replace")

    def drain(self, seconds: float) -> bool:
        """Take in output for up to `seconds`. True if there was some."""
        if not select.select([self._pipe], [], [], seconds)[0]:
            return False
        chunk = os.read(self._pipe.fileno(), 1 << 16)
        if not chunk:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(seconds)
        self._output += chunk
        if len(self._output) > 2 * OUTPUT_LIMIT:
            del self._output[:-OUTPUT_LIMIT]
        return bool(chunk)

    def end(self) -> None:
        """TERM, then KILL, for the process and all that it started. Also due after a normal exit."""
        if self._pipe.closed:
            return
        if self.process.poll() is None:
            signal_group(self.process.pid, signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(_GRACE_SECONDS)
        signal_group(self.process.pid, signal.SIGKILL)
        self.process.wait()
        kill_marked([self.tag], [self.process.pid], self._started)
        WARDEN.forget(self.tag)
        while self.drain(0):
            pass
        self._pipe.close()

    def end_strays(self, tag: str | None = None, since: float | None = None) -> None:
        """Kill descendants that left the process group, known by the tag in their environment."""
        kill_marked([tag or self.tag], since=since or self._started)


def _lower_priority(group: int, niceness: int) -> None:
    if niceness:
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PGRP, group, os.nice(0) + niceness)
            # Linux may share the cores between sessions first, whatever the priorities within them.
            Path(f"/proc/{group}/autogroup").write_text(str(niceness))


def signal_group(group: int, number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def memory_in_use(pid: int) -> int:
    """Resident bytes of a process and its descendants, but for compilers."""
    import psutil

    total = 0
    for process in _family(pid):
        with contextlib.suppress(psutil.Error):
            if process.name() not in _COMPILERS:
                total += process.memory_info().rss
    return total


def _family(pid: int) -> Iterator[psutil.Process]:
    import psutil

    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        yield parent
        yield from parent.children(recursive=True)


def run(
    command: Command,
    *,
    cancel: Cancellation | None = None,
    timeout: float | None = None,
    memory_limit: int | None = None,
) -> Finished:
    """Run to the end, the time limit or the memory limit. Raises Cancelled."""
    start = time.monotonic()
    child = Supervised(command)
    timed_out = out_of_memory = False
    next_weighing = start + 4 * _POLL_SECONDS
    try:
        while child.process.poll() is None and not (timed_out or out_of_memory):
            child.drain(_POLL_SECONDS)
            if cancel:
                cancel.check()
            now = time.monotonic()
            timed_out = timeout is not None and now - start > timeout
            if memory_limit and now >= next_weighing:
                out_of_memory = memory_in_use(child.process.pid) > memory_limit
                next_weighing = now + 4 * _POLL_SECONDS
        seconds = time.monotonic() - start
    finally:
        child.end()
    return Finished(child.process.returncode, child.output, seconds, timed_out, out_of_memory)

"""A process that stays warm between runs, under the same limits as one that is started for each.

It speaks JSON, one object a line, through two named pipes in the folder that UBTUI_CHANNEL names, so that any
runtime can take part with plain file calls. It writes a greeting to `answers` when it is ready, and then one
answer for each line of `requests`. When `requests` ends, it has a moment to clear up and exit.

An answer may say `"spent": true`, to have the process replaced, and `"spawned": true`, to have those
processes ended whose UBTUI_RUN is the resident's own with ` test` added.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from analyzers.execution.bench import Bench
from analyzers.execution.process import Cancellation, Command, Finished, Supervised, memory_in_use

Message = dict[str, Any]

_START_SECONDS = 300
_POLL_SECONDS = 0.05
_WEIGHING_SECONDS = 0.25
_FAREWELL_SECONDS = 2
_WORTH_AWAITING_SECONDS = 0.4  # A cancelled run that ends so soon costs less than a new start.


class Reply(NamedTuple):
    answer: Message | None  # None if the process ended, or was ended, first.
    finished: Finished  # Its output is the process's own, and only given where there is no answer.
    warm: bool = False  # The process had served before.


class _Life:
    """One start of the process."""

    def __init__(self, command: Command, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._requests, self._answers = (_open_pipe(folder / name) for name in ("requests", "answers"))
        self.served = 0
        self.memory = 0
        self._weighed_at = time.monotonic()
        self._unsent = self._received = b""
        self.child = Supervised(command._replace(env={**command.env, "UBTUI_CHANNEL": str(folder)}))

    def exchange(
        self, request: Message | None, cancel: Cancellation, timeout: float | None, memory_limit: int | None
    ) -> Reply:
        start = time.monotonic()
        self._unsent = b"" if request is None else json.dumps(request).encode() + b"\n"
        while not self._received.endswith(b"\n"):
            alive = self._pump()
            seconds = time.monotonic() - start
            if seconds > _WORTH_AWAITING_SECONDS:
                cancel.check()
            late, large = seconds > (timeout or seconds), self._is_over(memory_limit)
            if late or large or not alive:
                return Reply(None, Finished(1, self.child.output, seconds, late, large))
        line, self._received = self._received, b""
        return Reply(json.loads(line), Finished(0, "", time.monotonic() - start))

    def end(self, grace: float) -> None:
        os.close(self._requests)
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.child.process.wait(grace)
        finally:
            self.child.end()
            os.close(self._answers)

    def _pump(self) -> bool:
        """False once the process has ended and all that it wrote has been read."""
        alive, output = self.child.process.poll() is None, self.child.process.stdout
        assert output
        writing = [self._requests] if self._unsent else []
        readable, writable, _ = select.select([self._answers, output.fileno()], writing, [], _POLL_SECONDS)
        if writable:
            self._unsent = self._unsent[os.write(self._requests, self._unsent) :]
        if self._answers in readable:
            self._received += os.read(self._answers, 1 << 16)
            return True
        return self.child.drain(_POLL_SECONDS if readable else 0) or alive

    def _is_over(self, limit: int | None) -> bool:
        if limit and time.monotonic() > self._weighed_at + _WEIGHING_SECONDS:
            self.memory, self._weighed_at = memory_in_use(self.child.process.pid), time.monotonic()
        return bool(limit and self.memory > limit)


class Resident:
    """Started when first needed, and again after a timeout, a crash or a cancellation. For one thread."""

    def __init__(self, command: Command, folder: Path) -> None:
        self._command = command
        self._folder = folder
        self._life: _Life | None = None

    def start(self, bench: Bench) -> Reply:
        """The greeting. Starting counts against no request's time limit."""
        bench.cancel.check()
        if self._life and self._life.child.process.poll() is not None:
            self.close()
        if not self._life:
            self._life = _Life(bench.isolate(self._command), self._folder)
            self._greeting = self._exchange(bench, None, _START_SECONDS, None)
        return self._greeting

    def ask(
        self,
        bench: Bench,
        request: Mapping[str, Any],
        *,
        timeout: float | None = None,
        memory_limit: int | None = None,
    ) -> Reply:
        greeting = self.start(bench)
        if not (life := self._life):
            return Reply(None, greeting.finished._replace(timed_out=False))
        reply = self._exchange(bench, dict(request), timeout, memory_limit)._replace(warm=life.served > 0)
        life.served += 1
        if reply.answer is not None:
            self._clear_up(life, reply.answer, memory_limit)
        return reply

    def close(self, grace: float = _FAREWELL_SECONDS) -> None:
        life, self._life = self._life, None
        if life:
            life.end(grace)

    def _exchange(
        self, bench: Bench, request: Message | None, timeout: float | None, memory_limit: int | None
    ) -> Reply:
        assert self._life
        reply = None
        try:
            reply = self._life.exchange(request, bench.cancel, timeout, memory_limit)
            return reply
        finally:
            if reply is None or reply.answer is None:
                self.close(0)

    def _clear_up(self, life: _Life, answer: Message, memory_limit: int | None) -> None:
        # What has built up over many runs must not be charged to the next one.
        if answer.get("spent") or (memory_limit and life.memory > 0.75 * memory_limit):
            self.close()
        elif answer.get("spawned"):
            life.child.end_strays(f"{life.child.tag} test")


def _open_pipe(path: Path) -> int:
    """For both directions, so that opening it waits for no one."""
    path.unlink(missing_ok=True)
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)

"""One bench's probe processes: started, asked to fork, watched and ended."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from analyzers.cache import digest
from analyzers.execution.bench import Bench
from analyzers.execution.process import Supervised, memory_in_use, signal_group
from analyzers.machine import crowding
from analyzers.mutation.route import RouteUnsound
from analyzers.toolchains.python.fork.manifest import Manifest
from analyzers.toolchains.python.probe.ubtui_probe import wire
from analyzers.toolchains.python.suite import PythonSuite

Message = dict[str, Any]

_STOPS = ("collection", "conftests", "start")  # The later, the less is left for each fresh import to do.
_TICK_SECONDS = 0.025
_WEIGHING_TICKS = 8
_RUNAWAY_FACTOR = 20
_RUNAWAY_FLOOR_SECONDS = 0.25
_TURN_FACTOR = 10
_TURN_FLOOR = 1000


class Limits(NamedTuple):
    memory: int
    seconds: float = float("inf")
    # For the test at a position, or for loading at -1: its time, CPU time and loop turns with no mutant.
    usual: Callable[[int], tuple[float, float, int]] | None = None
    impatient: bool = False  # A test that overstays is given up, which says nothing of the mutant.


class Worker:
    """The base process has the runner loaded and none of the project. The zygote has collected the tests."""

    def __init__(self, suite: PythonSuite, bench: Bench, warmth: Mapping[str, object]) -> None:
        self.bench = bench
        self._warmth = warmth
        self._warmed: dict[socket.socket, object] = {}
        self.loaded: Message | None = None  # What the zygote reported, while there is one.
        self.manifest: Manifest | None = None
        self._suite = suite
        self._folder = bench.scratch / f"probe {digest(os.fsencode(suite.directory))[:6]}"
        self._folder.mkdir(exist_ok=True)
        (self._folder / "status").write_bytes(bytes(wire.STATUS_BYTES))
        self._status = memoryview(wire.share(str(self._folder / "status"))).cast("i")
        self._base: tuple[Supervised, socket.socket] | None = None
        self._base_key = ("", False)
        self._zygote: tuple[int, socket.socket] | None = None
        self._made_at_load: tuple[frozenset[str], frozenset[str]] = (frozenset(), frozenset())
        self._manifest_path = ""

    def take_up(self, manifest: Manifest, base_key: str, coverage: bool) -> None:
        """`base_key` covers what the runner reads before it loads the project."""
        self._drop_zygote()
        if self._base and (
            (base_key, manifest.has_conftest) != self._base_key or self._base[0].process.poll() is not None
        ):
            self.close()
        self.manifest = None
        if not self._base:
            stops = _STOPS[1:] if manifest.has_conftest else _STOPS
            if not any(self._start(coverage, stop) for stop in stops):
                self._suite.require_supported_version()
                raise RouteUnsound("The test runner cannot be kept warm.")
            self._base_key = (base_key, manifest.has_conftest)
        # A new file, since a process of the last generation may still have the old one mapped.
        (self._folder / "tally").unlink(missing_ok=True)
        self._manifest_path = str(manifest.write(self.bench, self._folder))
        self.manifest = manifest

    def renew(self, manifest: Manifest, base_key: str, limits: Limits) -> bool:
        """Bring the zygote up to date in place. If that fails, the next use starts afresh."""
        edits = manifest.edits_since(self.manifest) if self.manifest and self.loaded else None
        self.manifest = None
        if edits is None or base_key != self._base_key[0]:
            return False
        manifest.write(self.bench, self._folder)
        if self.run({"renew": edits}, limits, cold=False).get("renewed"):
            self.manifest = manifest
        return self.manifest is not None

    def load(self, request: Message, limits: Limits) -> Message:
        self._drop_zygote()
        assert self._base
        answer, pid, channel = self._ask(self._base[1], request, limits)
        if "tests" not in answer:
            self._end(pid, channel)
            return answer
        self._zygote, self.loaded = (pid, channel), answer
        if self._status[wire.COPY_DIRTY] or self._status[wire.TEMPORARY_DIRTY]:
            self._made_at_load = self.bench.files.strays(), frozenset(os.listdir(self.bench.temporary))
        return answer

    def run(self, request: Message, limits: Limits, *, cold: bool) -> Message:
        """In a fork of the zygote or, if `cold`, in one of the base that loads the project anew."""
        server = self._base if cold else self._zygote
        assert server
        answer, pid, channel = self._ask(server[1], request, limits)
        self._end(pid, channel)
        if not pid:  # The server itself is gone; a mutant may have killed its parent.
            self.close()
        return answer

    def tidy(self) -> None:
        """Undo what the last run did to the disk. A run that ended badly may not have had time to say."""
        if self._status[wire.COPY_DIRTY]:
            self.bench.files.repair(self._made_at_load[0])
        if self._status[wire.TEMPORARY_DIRTY]:
            self.bench.tidy(self._made_at_load[1])
        self._status[wire.COPY_DIRTY] = self._status[wire.TEMPORARY_DIRTY] = 0

    def close(self) -> None:
        self._drop_zygote()
        if self._base:
            self._base[1].close()
            self._warmed.clear()
            self._base[0].end()
        self._base = self.manifest = None

    def _start(self, coverage: bool, stop: str) -> bool:
        """False if the runner did not come to that stop, or had already loaded some of the project."""
        ours, theirs = socket.socketpair()
        arguments = [
            str(theirs.fileno()),
            self._suite.runner,
            stop,
            "coverage" if coverage else "",
            *self._suite.arguments,
        ]
        with theirs:
            command = self._suite.command(
                self.bench, ["-m", "ubtui_probe", *arguments], {"UBTUI_COPY": str(self.bench.files.top)}
            )
            process = Supervised(self.bench.isolate(command), keep_fds=[theirs.fileno()])
        self._base = process, ours
        try:
            while not select.select([ours], [], [], _TICK_SECONDS)[0]:
                self.bench.cancel.check()
        except BaseException:
            self.close()
            raise
        greeting, _ = wire.receive(ours)
        if greeting != {}:
            self.close()
        return self._base is not None

    def _ask(
        self, server: socket.socket, request: Message, limits: Limits
    ) -> tuple[Message, int, socket.socket]:
        status, self._asked_at = self._status, time.time()
        status[wire.PID] = status[wire.TEST] = status[wire.SPAWNED] = 0
        warmth = list(self._warmth.values())
        if warmth and self._warmed.get(server) != warmth:
            request, self._warmed[server] = {**request, "warm up": warmth}, warmth
        ours, theirs = socket.socketpair()
        with theirs, contextlib.suppress(ConnectionError):
            wire.send(server, {**request, "manifest": self._manifest_path}, [theirs.fileno()])
        try:
            answer = self._await(ours, limits)
        except BaseException:
            self._end(self._await_pid(), ours)
            self.tidy()
            raise
        return {**answer, "position": status[wire.TEST] - 1}, status[wire.PID], ours

    def _await(self, channel: socket.socket, limits: Limits) -> Message:
        status = self._status
        start = since = time.monotonic()
        position = ticks = 0
        while not select.select([channel], [], [], _TICK_SECONDS)[0]:
            self.bench.cancel.check()
            now, ticks = time.monotonic(), ticks + 1
            if status[wire.TEST] != position:
                position, since = status[wire.TEST], now
            elif limits.usual and self._nudge(now - since, limits, limits.seconds - (now - start)):
                return {"given up": True}
            ended = self._overrun(now - start, limits) if ticks % _WEIGHING_TICKS == 0 else None
            if ended and not select.select([channel], [], [], 0)[0]:  # It may have answered meanwhile.
                return ended
        answer: Message | None = wire.receive(channel)[0]
        return {"ended": True} if answer is None else answer

    def _overrun(self, seconds: float, limits: Limits) -> Message | None:
        pid = self._status[wire.PID]
        if pid and memory_in_use(pid) > limits.memory:
            return {"overran": f"It took more than {limits.memory >> 20} MB of memory"}
        if seconds > limits.seconds * crowding():
            return {"overran": f"It was still running after {seconds:.0f} s"}
        if pid and _is_gone(pid) and seconds > 1:  # A fork that it left behind holds the channel open.
            return {"ended": True}
        return None

    def _nudge(self, seconds: float, limits: Limits, left: float) -> bool:
        """Has the watchdog look at a test that overstays. True when it is time to give the test up."""
        assert limits.usual
        status = self._status
        usual, usual_cpu, usual_turns = limits.usual(status[wire.TEST] - 1)
        if seconds > 3 * usual and status[wire.PID]:
            status[wire.CPU_BUDGET_MS] = int(1000 * (_RUNAWAY_FACTOR * usual_cpu + _RUNAWAY_FLOOR_SECONDS))
            status[wire.TURN_BUDGET] = min(_TURN_FACTOR * usual_turns + _TURN_FLOOR, 2**31 - 1)
            status[wire.WAIT_BUDGET_MS] = int(1000 * min(left, 1e6))
            with contextlib.suppress(ProcessLookupError):
                os.kill(status[wire.PID], signal.SIGURG)
        patience = _RUNAWAY_FACTOR * usual + 2 * _RUNAWAY_FLOOR_SECONDS
        return limits.impatient and seconds > patience * crowding()

    def _await_pid(self) -> int:
        """A child that was asked for a moment ago must not be left to start unwatched."""
        deadline = time.monotonic() + 1
        while not self._status[wire.PID] and time.monotonic() < deadline:
            time.sleep(0.002)
        return self._status[wire.PID]

    def _end(self, pid: int, channel: socket.socket) -> None:
        channel.close()
        self._warmed.pop(channel, None)
        if pid:
            signal_group(pid, signal.SIGKILL)
        if self._status[wire.SPAWNED] and self._base and not (self.loaded and self.loaded["traits"]):
            self._base[0].end_strays(f"{self._base[0].tag} test", self._asked_at)

    def _drop_zygote(self) -> None:
        zygote, self._zygote, self.loaded = self._zygote, None, None
        if zygote:
            self._end(*zygote)
        if any(self._made_at_load):
            self._made_at_load = (frozenset(), frozenset())
            self.bench.restore()


def _is_gone(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.Error:
        return True

"""One bench's probe processes: started, asked to fork, watched and ended."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import time
from collections.abc import Mapping

from analyzers.cache import digest
from analyzers.execution.bench import Bench
from analyzers.execution.process import Supervised, signal_group
from analyzers.mutation.route import RouteUnsound
from analyzers.toolchains.python.fork.manifest import Manifest
from analyzers.toolchains.python.fork.observations import Load
from analyzers.toolchains.python.fork.vigil import TICK_SECONDS, Limits, Message, Vigil
from analyzers.toolchains.python.probe.ubtui_probe import wire
from analyzers.toolchains.python.suite import PythonSuite

_STOPS = ("collection", "conftests", "start")  # The later, the less is left for each fresh import to do.


class Worker:
    """The base process has the runner loaded and none of the project. The zygote has collected the tests."""

    def __init__(self, suite: PythonSuite, bench: Bench, warmth: Mapping[str, object]) -> None:
        self.bench = bench
        self._warmth = warmth
        self._warmed: dict[socket.socket, object] = {}
        self.loaded: Message | None = None  # What the zygote reported, while there is one.
        self.origin: Load | None = None  # The same as ubtui describes it, once that is known.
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

    def tidy(self, *, unwatched: bool = False) -> None:
        """Undo what the last run did to the disk. One with no probe in it has not said what that was."""
        if unwatched or self._status[wire.COPY_DIRTY]:
            self.bench.files.repair(self._made_at_load[0])
        if unwatched or self._status[wire.TEMPORARY_DIRTY]:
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
            while not select.select([ours], [], [], TICK_SECONDS)[0]:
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
            answer = Vigil(status, self.bench.cancel, limits).await_answer(ours)
        except BaseException:
            self._end(self._await_pid(), ours)
            self.tidy()
            raise
        return {**answer, "position": status[wire.TEST] - 1}, status[wire.PID], ours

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
        zygote = self._zygote
        self._zygote = self.loaded = self.origin = None
        if zygote:
            self._end(*zygote)
        if any(self._made_at_load):
            self._made_at_load = (frozenset(), frozenset())
            self.bench.restore()

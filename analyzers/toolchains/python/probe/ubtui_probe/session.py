"""The life of a probe: wait before the project is loaded, load it, wait again, and run tests in forks.

base ─ fork ─ load and collect ─┬─ run tests, answer, exit                      (cold)
                                └─ zygote ─ fork ─ swap, run tests, answer, exit (warm)
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import os
import random
import socket
import sys
import threading
from typing import Any, NoReturn

from . import wire
from .audit import CHILDREN_FOLDER, Audit
from .lines import LineRecorder, statements
from .live_code import LiveCode
from .project import MANIFEST_VARIABLE, Project
from .runner import Runner
from .server import serve
from .state import State
from .trial import Trial, evidence
from .warmth import gained_since, warmth
from .watchdog import Watchdog
from .zygote import Zygote

# Compiled packages that are known to open no file and read no table behind Python's back.
_HARMLESS_NATIVE = ("coverage", "yaml", "markupsafe", "pytest_codspeed", "_cffi_backend", "tomli", "psutil")


class Session:
    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._getpid = os.getpid  # Bound now, before a test can mock it.
        self._pid = os.getpid()
        self.request: dict[str, Any] = {}
        self.trial: Trial | None = None
        self._lines: LineRecorder | None = None

    def wait_to_load(self) -> None:
        """Returns in a child that is to load the project."""
        copy = os.environ["UBTUI_COPY"]
        if any(
            str(getattr(module, "__file__", "")).startswith(copy) for module in list(sys.modules.values())
        ):
            self.answer({"too late": True})
        wire.send(self._channel, {})
        gc.freeze()
        self._warmth = warmth()
        self.request, self._channel = serve(self._channel)
        gc.disable()  # Loading makes much and frees little.
        self.project = Project(self.request["manifest"], self.request.get("observe", False))
        self._begin()
        if "describe" in self.request:
            self.answer(self._describe(self.request["describe"], self.request["statements"]))
        self._install()

    def loaded(self, runner: Runner | None, error: str | None) -> NoReturn:
        if not self.request:  # The runner gave up before it came to the stop.
            self.answer({"too late": True})
        if runner is None or error is not None:
            self.answer(
                {"load error": error, "not compiled": self.project.not_compiled, "evidence": self._evidence()}
            )
        self.audit.loading = False
        gc.enable()
        if "tests" in self.request:
            state = State(self.project, self.audit) if self.request.get("observe") else None
            self._run(runner, state)
        self._become_zygote(runner)

    def answer(self, message: dict[str, Any]) -> NoReturn:
        self._send(message)
        os._exit(0)

    def _send(self, message: dict[str, Any]) -> None:
        if self._getpid() == self._pid:  # Not a fork that a test left running.
            with contextlib.suppress(OSError):
                wire.send(self._channel, message)

    def _begin(self) -> None:
        self._pid = self.project.status[wire.PID] = os.getpid()
        os.chdir(os.environ["PWD"])  # The folder is another one, if a test erased it.

    def _install(self) -> None:
        self.project.take()
        self.project.install()
        self.audit = Audit(self.project)
        self.audit.loading = True
        self.audit.install()
        importlib.invalidate_caches()
        os.environ[MANIFEST_VARIABLE] = self.request["manifest"]
        os.environ["PYTHONPATH"] = os.pathsep.join([CHILDREN_FOLDER, os.environ["PYTHONPATH"]])
        os.environ["UBTUI_RUN"] += " test"
        self._random = random.getstate()
        Watchdog(self.project, lambda why: self.answer({"stuck": why, "evidence": self._evidence()}))
        if self.request.get("coverage"):
            self._lines = LineRecorder(self.project)

    def _evidence(self) -> list[str]:
        return evidence(self.project.take(), self.audit.take()[0])

    def _describe(self, paths: list[str], measured: list[str]) -> dict[str, Any]:
        outlines = {}
        for path in paths:
            file = self.project.file(path)
            assert file
            with contextlib.suppress(SyntaxError, RecursionError, ValueError):
                outlines[path] = file.compiled(observed=file.is_source)[2]
        filenames = [f"{self.project.copy}/{path}" for path in measured]
        return {
            "outlines": outlines,
            "statements": dict(zip(measured, statements(filenames))) if measured else {},
        }

    def _become_zygote(self, runner: Runner) -> NoReturn:
        report = self._report(runner)
        runner.prepare_to_fork()
        zygote = Zygote(self.project, LiveCode(self.project), State(self.project, self.audit))
        wire.send(self._channel, report)  # Only now, because a mutant may go on the disk at once.
        seeded = random.getstate() if random.getstate() != self._random else None
        gc.freeze()  # Else each child's first collection would copy every page.
        self.request, self._channel = serve(self._channel, zygote.prepare)
        self._begin()
        if seeded:
            random.setstate(seeded)  # A fork seeds it afresh.
        if answer := zygote.apply(self.request):
            self.answer(answer)
        self.audit.forget_fork()
        if self._lines and self.request.get("observe"):
            self._lines.start()
        self._run(runner, zygote.state)

    def _report(self, runner: Runner) -> dict[str, Any]:
        if self._lines:
            self._lines.stop()
        hits = self.project.take()
        reads, traits = self.audit.take()
        return {
            "tests": dict(zip(runner.names, runner.describe())),
            "hits": hits,
            "reads": reads,
            "traits": traits,
            "lines": self._lines.take(hits) if self._lines else None,
            **self._imported(),
            "warm up": gained_since(self._warmth),
            # A fork has only one thread, and shares its connections with every other fork.
            "can fork": threading.active_count() == 1 and wire.SHARES not in traits,
        }

    def _run(self, runner: Runner, state: State | None) -> NoReturn:
        lines = self._lines if self.request.get("observe") else None
        self.trial = Trial(
            self.request, runner, self.project, self.audit, state, lines, self.answer, self._report_so_far
        )
        before = warmth() if self.request.get("observe") else None
        result = self.trial.run()
        self.answer({**result, "warm up": gained_since(before), **self._imported()} if before else result)

    def _report_so_far(self, report: dict[str, Any]) -> None:
        self._send({"so far": {**report, **self._imported()}})

    def _imported(self) -> dict[str, Any]:
        return {"native": uses_native_code(), "leaks": self.project.leaks}


def uses_native_code() -> bool:
    """Compiled packages read files and tables where no hook can see it."""
    files = (
        (name, str(getattr(module, "__dict__", {}).get("__file__")))
        for name, module in list(sys.modules.items())
    )
    return any(
        file.endswith(".so")
        and "lib-dynload" not in file
        and not name.startswith(_HARMLESS_NATIVE)
        and "__mypyc" not in name
        for name, file in files
    )

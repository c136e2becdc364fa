"""One bench's copy with the instrumented classes, and the JVMs that run its tests."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from analyzers.execution.bench import Bench
from analyzers.execution.process import Command
from analyzers.execution.resident import Reply, Resident
from analyzers.execution.tree import Tree
from analyzers.execution.variant import Variant
from analyzers.execution.workcopy import remove
from analyzers.mutation.switch.rig import Order
from analyzers.toolchains.java.switch.javac import QUICK_FLAGS
from analyzers.toolchains.java.switch.recipe import Fork
from analyzers.toolchains.shared import jvm_environment

_WARM_JVMS = 4  # Each module's tests have their own.
_FLAGS = (
    *QUICK_FLAGS,
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",  # The same classes would be verified for each run.
    "-XX:-DontCompileHugeMethods",
    "-XX:MetaspaceSize=96m",
    "-Xms64m",
)


class Built(NamedTuple):
    """What every stage needs of a build."""

    key: str  # Of the recipe.
    tree: Tree
    output: Mapping[str, bytes]
    top: Path  # The recipe's paths lead into this copy.
    runtime: Path
    folders: Mapping[str, frozenset[str]]  # Of classes, each with its packages.


class Stage:
    def __init__(self, home: Path, built: Built) -> None:
        self._home = home
        self._copy = Variant(home, built.tree)
        self._built = built._replace(key="")
        self._warm: dict[str, Resident] = {}  # By fork, the last used last.

    def follow(self, built: Built) -> None:
        if built is self._built:
            return
        if built.key != self._built.key:
            self.close()
            remove(self._home / "runtime")
            shutil.copytree(built.runtime, self._home / "runtime")
        # With the build folders as part of the copy, a repair brings back what a test erases of them.
        self._copy.lay(Tree(built.tree.root, built.tree.top, built.tree.entries, frozenset()), built.output)
        self._built = built

    def run(self, bench: Bench, fork: Fork, order: Order, *, stateless: bool) -> Reply:
        """A fresh run has a JVM to itself, with all classes from the class path, as under Surefire."""
        bench = self._copy.on(bench)
        folders = [] if order.fresh else [entry for entry in fork.class_path if entry in self._built.folders]
        test = re.fullmatch(r"([\w$.]+)\.(.+)", order.test or "")
        request = {
            **fork.settings,
            "properties": list(map(self._moved, fork.settings["properties"])),
            "folders": list(map(self._moved, folders)),
            "packages": [package for folder in folders for package in self._built.folders[folder]],
            "test": test.groups() if test else (),
            "stop": ["at the first failure"] * order.stop,
            "stateless": ["but for the project's classes"] * stateless,
        }
        resident = self._resident(bench, fork, "fresh") if order.fresh else self._warm_one(bench, fork)
        try:
            reply = resident.ask(bench, request, timeout=order.timeout, memory_limit=order.memory_limit)
            if order.fresh or (reply.answer and reply.answer["tangled"]):
                resident.close()
            return reply
        finally:
            bench.restore()

    def close(self) -> None:
        while self._warm:
            self._warm.popitem()[1].close()
        self._copy.close()

    def _moved(self, text: str) -> str:
        return text.replace(str(self._built.top), str(self._copy.top))

    def _warm_one(self, bench: Bench, fork: Fork) -> Resident:
        known = self._warm.pop(fork.name, None)
        self._warm[fork.name] = known or self._resident(bench, fork, fork.name)
        if len(self._warm) > _WARM_JVMS:
            self._warm.pop(next(iter(self._warm))).close()
        return self._warm[fork.name]

    def _resident(self, bench: Bench, fork: Fork, channel: str) -> Resident:
        java, *options = map(self._moved, fork.java)
        env = {**jvm_environment(bench), **{name: self._moved(value) for name, value in fork.env.items()}}
        chosen = " ".join([*options, env["JAVA_TOOL_OPTIONS"]])
        collector = [] if re.search(r"\+Use\w+GC", chosen) else ["-XX:+UseSerialGC"]
        flags = [flag for flag in _FLAGS if not (flag.startswith("-Xms") and "-Xm" in chosen)]
        class_path = os.pathsep.join([*map(self._moved, fork.class_path), str(self._home / "runtime")])
        server = ["-cp", class_path, "ubtui_.Server", f"ubtui_.{fork.driver}"]
        argv = [java, *flags, *collector, *options, *server]
        return Resident(Command(argv, Path(self._moved(fork.folder)), env), self._home / f"jvm {channel}")

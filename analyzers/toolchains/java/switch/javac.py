"""A warm compiler, and the classes of ubtui's own that it makes."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from analyzers.cache import digest
from analyzers.execution.bench import Bench
from analyzers.execution.process import Command
from analyzers.execution.resident import Resident
from analyzers.mutation.route import RouteUnsound

# These JVMs run most code a few times only, beside other workers.
QUICK_FLAGS = ("-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xshare:auto")
_RUNTIME = Path(__file__).with_name("runtime")
_EVERY_ERROR = ("-Xmaxerrs", "100000", "-Xmaxwarns", "100000", "-XDshould-stop.ifError=FLOW")


class Remark(NamedTuple):
    kind: str
    code: str
    file: str
    line: int
    column: int  # In characters, from 0.
    message: str


class Javac:
    def __init__(self, java: str, home: Path, setting: str) -> None:
        sources = b"".join(file.read_bytes() for file in sorted(_RUNTIME.glob("*.java")))
        self.classes = home / f"runtime-{digest(sources + setting.encode())}"
        self._java = Path(java).resolve()
        argv = [java, *QUICK_FLAGS, "-XX:+UseSerialGC", "-cp", str(self.classes), "ubtui_.Javac"]
        self._resident = Resident(Command(argv, home), home / "javac")

    def build_runtime(self, bench: Bench) -> None:
        """The compiler's server first, which the rest then warms up."""
        if (self.classes / "ubtui_/Server.class").exists():
            return
        self.classes.mkdir(parents=True, exist_ok=True)
        program = shutil.which("javac", path=f"{self._java.parent}:{self._java.parents[2] / 'bin'}")
        if not program:
            raise RouteUnsound(f"There is no javac beside {self._java}.")
        options, files = self._own("Javac", ())
        bench.run(Command([program, *(f"-J{flag}" for flag in QUICK_FLAGS), *options, *files], self.classes))
        self.build_own(bench, "Server", ())

    def build_own(self, bench: Bench, name: str, class_path: Sequence[str]) -> None:
        is_there = (self.classes / f"ubtui_/{name}.class").exists()
        if not is_there and self.compile(bench, *self._own(name, class_path)) is not None:
            raise RouteUnsound("Mutants cannot be switched with this release of Java or JUnit.")

    def compile(self, bench: Bench, options: Sequence[str], files: Sequence[str]) -> list[Remark] | None:
        """None when it builds."""
        answer = self._resident.ask(bench, {"options": [*options, *_EVERY_ERROR], "files": files}).answer
        if answer is None:
            return []
        return None if answer["built"] else [Remark(*each) for each in answer["diagnostics"]]

    def close(self) -> None:
        self._resident.close()

    def _own(self, name: str, class_path: Sequence[str]) -> tuple[list[str], list[str]]:
        companions = {"Javac": ["Wire"], "Server": ["Probe", "Run", "Leftovers"]}.get(name, [])
        path = os.pathsep.join([str(self.classes), *class_path])
        # Joining strings through `invokedynamic` would slow each start.
        options = ["-proc:none", "-XDstringConcat=inline", "-d", str(self.classes), "-cp", path]
        return options, [str(_RUNTIME / f"{each}.java") for each in (*companions, name)]

"""The type checks that the plain route would put each mutant through, made by a resident compiler.

Instrumented code is not well typed, so an unknown check fails on it and the suite takes the plain route.

build   a `tsc` step before the tests
load    ts-jest, which checks a file as the tests load it
doubt   ts-jest with settings of its own for what counts as an error
test    `vitest --typecheck`
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path

from analyzers.execution.bench import Bench
from analyzers.execution.process import Command
from analyzers.execution.resident import Message, Resident
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.plain import KEPT_OUTPUT
from analyzers.mutation.route import RouteUnsound
from analyzers.mutation.switch.rig import Inconclusive, refusal
from analyzers.source.text import splice

_CHECK_SECONDS = 300
# Operators that take and give the same types.
_ALIKE = ({"<", "<=", ">", ">="}, {"*", "/", "%"}, {"++", "--"}, {"*=", "/="})


class TypeCheck:
    """Of the bench's own copy, which has no switches."""

    def __init__(self, description: Message, script: Path, folder: Path) -> None:
        self.description = description
        self._kind = description["kind"]
        self._usual: Sequence[list[str]] = ()
        folder.mkdir(exist_ok=True)
        (folder / "check.json").write_text(json.dumps(description))
        self._resident = Resident(Command(["node", str(script)], Path(description["folder"])), folder)

    def passes_unmutated(self, bench: Bench) -> bool:
        greeting = self._kind != "unknown" and self._resident.start(bench).answer
        answer = greeting and greeting["usable"] and self._resident.ask(bench, {}).answer
        if not answer:
            raise RouteUnsound("The tests check types in a way that ubtui cannot repeat.")
        self._usual = answer["errors"]
        return not self._usual

    def verdict(self, bench: Bench, mutant: Mutant, *, reached: bool) -> Verdict | None:
        errors = self._new_errors(bench, mutant)
        output = "".join(message for _, message in errors)[-KEPT_OUTPUT:]
        if not errors:
            return None
        if self._kind == "test":
            return Verdict(Status.KILLED, "the type check", output=output)
        if self._kind == "build" or (reached and self._stops_loading(bench.copy / mutant.file, errors)):
            return refusal(output)
        raise Inconclusive

    def close(self) -> None:
        self._resident.close(0)

    def _stops_loading(self, file: Path, errors: Sequence[list[str]]) -> bool:
        is_checked = self._kind == "load" and re.search(self.description["pattern"], str(file))
        return bool(is_checked) and any(name == str(file) for name, _ in errors)

    def _new_errors(self, bench: Bench, mutant: Mutant) -> list[list[str]]:
        if any({mutant.original, mutant.replacement} <= alike for alike in _ALIKE):
            return []
        text = splice(bench.files.read(mutant.file), mutant).decode("utf-8-sig", "replace")
        edit = {"file": str(bench.copy / mutant.file), "text": text}
        answer = self._resident.ask(bench, edit, timeout=_CHECK_SECONDS).answer
        if answer is None:
            raise Inconclusive
        return [error for error in answer["errors"] if error not in self._usual]

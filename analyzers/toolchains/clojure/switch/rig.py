"""One warm JVM for each bench, started by the project's own runner. Its tests are one program."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.cache import digest
from analyzers.execution.bench import Bench
from analyzers.execution.resident import Reply, Resident
from analyzers.languages import is_test
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.route import Job, RouteUnsound
from analyzers.mutation.switch.inquest import STEP_FACTOR, STEP_FLOOR
from analyzers.mutation.switch.instrument import Plan, number_of
from analyzers.mutation.switch.probe import give_orders
from analyzers.mutation.switch.rig import (
    Inconclusive,
    Order,
    Program,
    Rig,
    Survey,
    Take,
    Vetting,
    on_disk,
    refusal,
)
from analyzers.toolchains.clojure.switch.marking import Marked, mark
from analyzers.toolchains.shared import at_load, conclude, tests_mention

if TYPE_CHECKING:
    from analyzers.toolchains.clojure import ClojureSuite

_ON_THE_JVM = (".clj", ".cljc")
# Ways to the sources that do not lead through `load`.
_BYPASS = r'\(load-(file|reader)\s|clojure\.java\.(shell|process)|ProcessBuilder|\.cljc?"|source-fn'
_FLAGS = ("-XX:TieredStopAtLevel=1", "-XX:MetaspaceSize=128m")
_LOAD_PATIENCE = 10  # In starts of the JVM.


class ClojureRig(Rig):
    vetting = Vetting.FIRST
    start_seconds = 1.0

    def __init__(self, suite: ClojureSuite, memory_limit: int) -> None:
        self._suite = suite
        self._memory_limit = memory_limit
        self._stamp = ""
        self._files: dict[str, Marked] = {}
        self._residents: dict[int, Resident] = {}
        self._laid_out: dict[int, Mutant] = {}  # By bench: whose text is in its exchange folder.

    def survey(self, bench: Bench, job: Job) -> Survey:
        stamp = digest(job.key.encode())
        if stamp != self._stamp or job.afresh:
            self.close()
        self._stamp = stamp
        tests = frozenset(path for path in job.tree.entries if path.endswith(_ON_THE_JVM) and is_test(path))
        blind = tests_mention(bench, [self._suite.directory], "clojure", _BYPASS)
        self._program = Program(self._suite.name, stamp, tests, blind, prefix="")
        stamps = {path: stamp for path in self._suite.sources if path.endswith(_ON_THE_JVM)}
        return Survey(stamps, frozenset(self._suite.sources).difference(stamps))

    def plan(self, path: str, content: bytes, mutants: Sequence[Mutant]) -> Plan:
        self._files[path] = mark(content, mutants)
        return self._files[path].plan

    def compile(self, bench: Bench, files: Mapping[str, bytes]) -> None:
        """The JVM does that as it starts."""
        texts = [(_real(bench, path), text.decode(errors="replace")) for path, text in files.items()]
        self.exchange(bench).mkdir(exist_ok=True)
        (self.exchange(bench) / "texts").write_text(json.dumps(texts))

    def leaves_out(self, mutant: Mutant) -> bool:
        return mutant.file in self._files and mutant.id in self._files[mutant.file].left_out

    def programs(self, bench: Bench) -> Sequence[Program]:
        return [self._program]

    def exchange(self, bench: Bench) -> Path:
        return bench.scratch / f"clojure-switch-{digest(self._suite.directory.encode())[:8]}"

    def vet(self, bench: Bench, mutant: Mutant, *, reached: bool) -> Verdict | None:
        """Loads it. The JVM keeps what it compiled for the runs that follow."""
        greeting = self._resident(bench).start(bench)
        if greeting.answer is None:
            raise Inconclusive
        steps, seconds = STEP_FACTOR * greeting.answer["steps"] + STEP_FLOOR, greeting.finished.seconds
        give_orders(self.exchange(bench), number_of(mutant), steps, seconds)
        order = Order(self._program, self._memory_limit, _LOAD_PATIENCE * seconds, mutant=mutant)
        answer = self._ask(bench, "load", order).answer
        if answer is None:
            raise Inconclusive
        if answer["overran"]:
            return Verdict(Status.TIMEOUT, reason="Still looping as its namespace loads.")
        return refusal(answer["output"]) if answer["trouble"] == "refused" else None

    def run(self, bench: Bench, order: Order) -> Take:
        if order.fresh:
            self._resident(bench).close()
        return self._record(bench, order) if order.is_baseline else self._take(bench, order)

    def close(self) -> None:
        self._laid_out.clear()
        while self._residents:
            self._residents.popitem()[1].close()

    def _record(self, bench: Bench, order: Order) -> Take:
        """Also finds out whether compiled forms can run again: a macro may do its work as it expands."""
        must_recompile = self._recompile_flag(bench)
        must_recompile.unlink(missing_ok=True)
        take = self._take(bench, order)
        if not take.run.failed:
            return take
        must_recompile.touch()
        recompiled = self._take(bench, order)
        if recompiled.run.failed == take.run.failed:
            must_recompile.unlink()
        return recompiled._replace(warm=take.warm, first=take.first)

    def _recompile_flag(self, bench: Bench) -> Path:
        """On disk, since the recording is kept as well."""
        return self.exchange(bench) / "recompile"

    def _take(self, bench: Bench, order: Order) -> Take:
        answer, finished, warm = self._ask(bench, "test", order)
        if answer is None:
            return Take.unanswered(finished, warm)
        finished = finished._replace(output=answer["output"], code=int(bool(answer["trouble"])))
        if answer["trouble"]:
            run = conclude(finished, [at_load("a namespace")], None)
        else:
            run = self._suite.read_run(bench, finished)
        return Take(finished, run, warm, shared=True, first=not warm)  # Java's classes keep their statics.

    def _ask(self, bench: Bench, task: str, order: Order) -> Reply:
        resident, mutant = self._resident(bench), order.mutant
        greeting = resident.start(bench)
        if greeting.answer is None:
            bench.restore()
            return greeting
        if unseen := greeting.answer["unseen"]:
            raise RouteUnsound(f"The JVM loads {unseen} before the test runner starts.")
        recompile = self._recompile_flag(bench).exists()
        request = {"order": [task, order.test or "", order.stop, recompile, self._described(bench, mutant)]}
        with on_disk(bench, mutant if order.program.blind else None):
            return resident.ask(bench, request, timeout=order.timeout, memory_limit=order.memory_limit)

    def _described(self, bench: Bench, mutant: Mutant | None) -> list[str | int]:
        if mutant is None:
            return []
        file = self._files[mutant.file]
        line = 1 + len(re.findall(rb"\r\n?|\n", file.content[: mutant.start_byte]))  # As Java counts them.
        if self._laid_out.get(bench.index) != mutant:
            (self.exchange(bench) / "mutated").write_bytes(file.mutated(mutant))
            self._laid_out[bench.index] = mutant
        return [str(number_of(mutant)), _real(bench, mutant.file), line, mutant.id in file.in_types]

    def _resident(self, bench: Bench) -> Resident:
        if bench.index not in self._residents:
            command = self._suite.launch(bench, self._suite.serving_arguments() or (), *_FLAGS)
            env = {"UBTUI_EXCHANGE": str(self.exchange(bench)), "UBTUI_ROOT": _real(bench, "") + os.sep}
            command = command._replace(env={**command.env, **env})
            self._residents[bench.index] = Resident(command, self.exchange(bench) / "jvm")
        return self._residents[bench.index]


def _real(bench: Bench, path: str) -> str:
    return os.path.realpath(bench.copy / path)

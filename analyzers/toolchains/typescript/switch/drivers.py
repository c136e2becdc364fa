"""How each runner is made to run one program of the instrumented copy."""

from __future__ import annotations

import json
import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from analyzers.execution.bench import Bench
from analyzers.execution.process import Command
from analyzers.execution.resident import Message, Resident
from analyzers.mutation.route import RouteUnsound
from analyzers.mutation.switch.probe import begin_test
from analyzers.mutation.switch.rig import Order, Take
from analyzers.toolchains.shared import at_load, conclude, read_manifest
from analyzers.toolchains.typescript.runners import JEST, MOCHA, NODE_TEST, UNKNOWN, VITEST, Runner
from analyzers.toolchains.typescript.scripts import Step

if TYPE_CHECKING:
    from analyzers.toolchains.typescript.suite import NodeSuite


class Listing(NamedTuple):
    # By a key that is the same on each bench: the test file, or None for a program of many.
    programs: Mapping[str, str | None]
    checks: Sequence[Message] = ()  # The type checks that the runner would make.


class Driver(ABC):
    """For one of the suite's test commands, on one bench. `home` holds the probe and the other scripts."""

    def __init__(self, suite: NodeSuite, index: int, home: Path) -> None:
        self._suite = suite
        self._index = index
        self._home = home
        self._folder, self._runner, step = suite.runs[index]
        self._step = step.requiring(home / "probe.cjs")

    @abstractmethod
    def listing(self, bench: Bench) -> Listing | None:
        """None if the runner does not start."""

    @abstractmethod
    def run(self, bench: Bench, key: str, order: Order) -> Take: ...

    def notice(self, files: Collection[Path]) -> None:
        """These sources and test files have changed. For any other change, the driver is closed."""

    def close(self) -> None:
        """It can still be used afterwards."""

    def _command(self, bench: Bench, step: Step, *flags: str) -> Command:
        line = self._runner.command(step, [*flags, *self._runner.no_coverage], self._suite.arguments)
        return self._suite.in_shell(bench, self._folder, line)

    def _once(self, bench: Bench, command: Command, order: Order) -> Take:
        finished = bench.run(command, timeout=order.timeout, memory_limit=order.memory_limit)
        return Take(finished, self._suite.read_one(bench, self._index, finished))


class Script(Driver):
    """One program, of which only the exit status is known."""

    def listing(self, bench: Bench) -> Listing:
        return Listing({"": None})

    def run(self, bench: Bench, key: str, order: Order) -> Take:
        return self._once(bench, self._command(bench, self._step), order)


class Mocha(Script):
    """All files share a process, so they are one program, in which the probe takes each file for a test."""

    def run(self, bench: Bench, key: str, order: Order) -> Take:
        flags = self._runner.flags(self._home, stop=order.stop)
        command = self._command(bench, self._step, *flags, f"--require={self._home}/mocha.cjs")
        return self._once(bench, command._replace(env={**command.env, "UBTUI_ONLY": order.test or ""}), order)


class NodeTest(Driver):
    """Each file has a process of its own, and counts as one test."""

    _starts: Mapping[str, Message] = {}

    def listing(self, bench: Bench) -> Listing | None:
        log = self._home / "listing"
        log.unlink(missing_ok=True)
        finished = bench.run(self._command(bench, self._step.requiring(self._home / "node_listing.cjs")))
        starts = [json.loads(line) for line in read_manifest(log).split("\n")[:-1]]
        self._starts = {os.path.relpath(start["file"], bench.copy): start for start in starts}
        return None if finished.code else Listing({file: file for file in sorted(self._starts)})

    def run(self, bench: Bench, key: str, order: Order) -> Take:
        if order.is_baseline:
            begin_test(self._home, key)
        start = self._starts[key]
        flags = self._runner.flags(self._home, stop=False)
        words = ["node", "--test", *flags, *start["options"], start["file"]]
        line = self._step._replace(words=tuple(map(shlex.quote, words))).text
        return self._once(bench, self._suite.in_shell(bench, self._folder, line), order)


class Warm(Driver):
    """A resident runs one file at a time, each with modules of its own."""

    _resident: Resident | None = None
    _changed: frozenset[Path] = frozenset()

    @abstractmethod
    def _serving(self, bench: Bench) -> Command: ...

    def listing(self, bench: Bench) -> Listing | None:
        self._resident = self._resident or Resident(
            self._serving(bench), self._home / f"runner {self._index}"
        )
        greeting = self._resident.start(bench).answer
        if greeting is None:
            return None
        self._check(greeting)
        self._renews = greeting.get("renews", False)
        self._names = {name.replace(f"{bench.copy}/", "", 1): name for name in greeting["programs"]}
        files = {
            key: os.path.relpath(greeting["programs"][name], bench.copy) for key, name in self._names.items()
        }
        return Listing(dict(sorted(files.items())), greeting["checks"])

    def run(self, bench: Bench, key: str, order: Order) -> Take:
        assert self._resident
        if order.fresh and not self._renews:
            self.close()
        changed, self._changed = list(map(str, self._changed)), frozenset()
        request = {"program": self._names[key], "test": order.test, "stop": order.stop}
        answer, finished, warm = self._resident.ask(
            bench,
            {**request, "fresh": order.fresh, "changed": changed},
            timeout=order.timeout,
            memory_limit=order.memory_limit,
        )
        if answer is None:
            return Take.unanswered(finished, warm)
        if order.is_baseline:
            self._check(answer)
        failed = answer["failed"] or [at_load(Path(key.rpartition(":")[2]).name)] * answer["broken"]
        prefix = self._suite.prefix(self._index)
        run = conclude(finished, (prefix + name for name in failed), answer["ran"], output=answer["output"])
        return Take(finished, run, answer.get("warm", warm), bool(answer.get("shared")), first=not warm)

    def notice(self, files: Collection[Path]) -> None:
        self._changed = self._changed.union(files)

    def close(self) -> None:
        if self._resident:
            self._resident.close()

    def _check(self, message: Message) -> None:
        if message.get("usedEarly"):
            raise RouteUnsound(f"{self._runner.name}'s configuration or global set-up runs the sources.")
        if message.get("refusal"):
            raise RouteUnsound(message["refusal"])


class Vitest(Warm):
    def _serving(self, bench: Bench) -> Command:
        words = self._step.words
        place = next(n for n, word in enumerate(words) if Path(word).stem in self._runner.programs)
        server = shlex.quote(str(self._home / "vitest_server.mjs"))
        step = self._step._replace(words=(*(words[:place] or ["node"]), server, *words[place + 1 :]))
        return self._command(bench, step, "--run", "--no-update")


class Jest(Warm):
    def _serving(self, bench: Bench) -> Command:
        flags = self._runner.flags(self._home / "scratch/jest.json", stop=False)
        sequencer = f"--testSequencer={self._home}/jest_server.cjs"
        return self._command(bench, self._step, *flags, sequencer)


DRIVERS: Mapping[Runner, type[Driver]] = {
    VITEST: Vitest,
    JEST: Jest,
    MOCHA: Mocha,
    NODE_TEST: NodeTest,
    UNKNOWN: Script,
}

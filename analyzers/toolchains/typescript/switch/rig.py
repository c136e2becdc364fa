"""The switches go into a second copy on each bench, where any loader or child process finds them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.cache import digest
from analyzers.execution.bench import Bench
from analyzers.languages import is_test, language_of
from analyzers.mutation.model import Mutant, Verdict
from analyzers.mutation.plain import try_suite
from analyzers.mutation.route import Job, RouteUnsound
from analyzers.mutation.switch.instrument import Plan
from analyzers.mutation.switch.rig import Order, Program, Rig, Survey, Take, Vetting
from analyzers.toolchains.base import Outcome
from analyzers.toolchains.shared import read_manifest
from analyzers.toolchains.typescript.switch import spelling
from analyzers.toolchains.typescript.switch.stage import Stage

if TYPE_CHECKING:
    from analyzers.toolchains.typescript.suite import NodeSuite

# Any other step could check, rewrite or run a mutant in a way that one build cannot stand for.
_HARMLESS_STEPS = frozenset({"tsc", "cp", "mkdir", "rm", "rimraf"})
_IMPORTED_NAME = re.compile(r"""/([^/"'`\n]+?)(?:\.[cm]?[jt]sx?)?["'`]""")


class NodeRig(Rig):
    start_seconds = 1.0

    def __init__(self, suite: NodeSuite) -> None:
        self._suite = suite
        self._stages: dict[int, Stage] = {}
        self._places: dict[str, tuple[int, str]] = {}  # By program: its test command, and its key there.
        self._tests: dict[str, str] = {}  # By failure.

    def survey(self, bench: Bench, job: Job) -> Survey:
        for step in (step for plan in self._suite.plans for step in plan.builds):
            if step.words[0] not in _HARMLESS_STEPS:
                raise RouteUnsound(f"The test script runs `{step.words[0]}` on the sources first.")
        self._job = job
        return Survey({path: job.tree.digest_of(path) for path in self._suite.sources})

    def plan(self, path: str, content: bytes, mutants: Sequence[Mutant]) -> Plan:
        return spelling.plan(path, content, mutants)

    def compile(self, bench: Bench, files: Mapping[str, bytes]) -> None:
        if bench.index not in self._stages:
            self._stages[bench.index] = Stage(self._suite, self.exchange(bench), self._job.tree)
        self._stages[bench.index].set(bench, self._job.tree, files)

    def programs(self, bench: Bench) -> Sequence[Program]:
        stage = self._stages[bench.index]
        kinds = {check.description["kind"] for check in stage.checks}
        self.vetting = Vetting.FIRST if kinds - {"test"} else Vetting.LAST if kinds else Vetting.NEVER
        self.vetting_stamp = self._job.key if kinds else ""  # A type can come from any file.
        if not all(each.listings for each in self._stages.values()):
            return ()
        return list(self._listed(bench, stage)) if stage.is_well_typed or self._passes(bench) else ()

    def exchange(self, bench: Bench) -> Path:
        return bench.scratch / f"node-switch-{digest(self._suite.name.encode())[:8]}"

    def run(self, bench: Bench, order: Order) -> Take:
        take = self._stages[bench.index].run(bench, *self._places[order.program.name], order)
        if order.test:
            self._tests.update(dict.fromkeys(take.run.failed, order.test))
        return take

    def vet(self, bench: Bench, mutant: Mutant, *, reached: bool) -> Verdict | None:
        verdicts = (
            check.verdict(bench, mutant, reached=reached) for check in self._stages[bench.index].checks
        )
        return next(filter(None, verdicts), None)

    def test_of(self, failure: str) -> str:
        return self._tests.get(failure, failure)

    def close(self) -> None:
        for stage in self._stages.values():
            stage.close()

    def _passes(self, bench: Bench) -> bool:
        """A type error may lie in a file that the tests do not check."""
        try:
            return try_suite(self._suite, bench).run.outcome is Outcome.PASSED
        finally:
            bench.restore()

    def _listed(self, bench: Bench, stage: Stage) -> Iterator[Program]:
        """A program's stamp covers every file but the other programs' own."""
        suite, tree = self._suite, self._job.tree
        tests = frozenset(
            path for path in tree.files if language_of(path) == suite.language and is_test(path)
        )
        imported = {
            name for path in tests for name in _IMPORTED_NAME.findall(read_manifest(bench.copy / path))
        }
        listed = {file for listing in stage.listings for file in listing.programs.values()}
        private = {file for file in tests & listed if Path(file).stem not in imported}
        common = (tree.digest_of_all(set(tree.files) - private), suite.environment_key(), suite.arguments)
        for index, listing in enumerate(stage.listings):
            for key, file in listing.programs.items():
                name = f"{index} {key}"
                self._places[name] = (index, key)
                own = frozenset([file]) if file in private else tests
                stamp = digest(repr((common, name, tree.digest_of_all(own))).encode())
                yield Program(name, stamp, own, prefix=self._prefix(index, file))

    def _prefix(self, index: int, file: str | None) -> str:
        names_files = self._suite.runs[index].runner.names_files
        return self._suite.prefix(index) + (os.path.basename(file) if file and names_files else "")

"""Rust on the switch route: cargo builds an instrumented copy, and each test binary and doctest is kept."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.cache import digest
from analyzers.execution.bench import Bench
from analyzers.execution.process import Command, Finished
from analyzers.mutation.model import Mutant, Verdict
from analyzers.mutation.route import Job
from analyzers.mutation.switch.instrument import Plan
from analyzers.mutation.switch.rig import (
    Diagnostic,
    Order,
    Program,
    Rig,
    Survey,
    Take,
    Vetting,
    on_disk,
    refusal,
)
from analyzers.toolchains.base import SuiteRun
from analyzers.toolchains.rust import CARGO
from analyzers.toolchains.rust.switch import spelling
from analyzers.toolchains.rust.switch.keeper import Binary
from analyzers.toolchains.rust.switch.packages import Packages
from analyzers.toolchains.rust.switch.stage import Stage
from analyzers.toolchains.shared import conclude

if TYPE_CHECKING:
    from analyzers.toolchains.rust import CargoSuite


class CargoRig(Rig):
    probe_starts_unasked = False

    def __init__(self, suite: CargoSuite) -> None:
        self._suite = suite
        self._stages: dict[int, Stage] = {}
        self._binaries: dict[int, dict[str, Binary]] = {}  # By the bench that built them, and by program.

    def survey(self, bench: Bench, job: Job) -> Survey | None:
        suite = self._suite
        listed = bench.run(
            suite.command(bench, [CARGO.require(), "metadata", "--no-deps", "--format-version=1"])
        )
        rows = [row for row in listed.output.split("\n") if row.startswith("{")]
        if listed.code or not rows:
            return None
        self._tree, self._first = job.tree, bench.index
        setting = repr((suite.environment_key(), suite.arguments))
        packages = self._packages = Packages(json.loads(rows[0])["packages"], bench.copy, job.tree, setting)
        self.vetting = Vetting.FIRST if packages.denies_unused else Vetting.NEVER
        sources = filter(packages.can_switch, suite.sources)
        return Survey({path: packages.stamp(packages.owner(path)) for path in sources})

    def plan(self, path: str, content: bytes, mutants: Sequence[Mutant]) -> Plan:
        return spelling.plan(path, content, mutants)

    def compile(self, bench: Bench, files: Mapping[str, bytes]) -> Sequence[Diagnostic] | None:
        if bench.index not in self._stages:
            self._stages[bench.index] = Stage(self._suite, self.exchange(bench), self._tree)
        stage = self._stages[bench.index]
        stage.copy.lay(self._tree, files)
        if self._builder(bench) != bench.index:
            return None
        self._binaries.pop(bench.index, None)
        built = stage.build(bench)
        if built.code:
            return list(stage.diagnostics(built))
        if bench.index == self._first:
            self._configuration = self._suite.configuration_of(bench, built)
            self._originals = bench.copy
        return None

    def leaves_out(self, mutant: Mutant) -> bool:
        built = self._stages[self._first].copy.root / mutant.file
        return not self._configuration.compiles(built, mutant.line, self._originals / mutant.file)

    def programs(self, bench: Bench) -> Sequence[Program]:
        root, packages = self._stages[bench.index].copy.root, self._packages
        programs = []
        for name, binary in self._kept(bench).items():
            package = packages.owner(os.path.relpath(f"{binary.folder}/Cargo.toml", root))
            programs.append(Program(name, packages.stamp(package), packages.test_files(package), prefix=""))
        return programs

    def link(self, bench: Bench, programs: Sequence[Program]) -> bool:
        return self._kept(bench).keys() >= {program.name for program in programs}

    def exchange(self, bench: Bench) -> Path:
        return bench.scratch / f"cargo-switch-{digest(self._suite.directory.encode())}"

    def run(self, bench: Bench, order: Order) -> Take | None:
        binary = self._kept(bench)[order.program.name]
        if order.test and (len(binary.argv) > 1 or Path(binary.argv[0]).name == "doctest"):
            return None  # A second filter would widen the user's, and doctests take none.
        command = self._command(bench, binary, order.test)
        staged = self._stages[bench.index].copy.on(bench)
        try:
            finished = staged.run(command, timeout=order.timeout, memory_limit=order.memory_limit)
        finally:
            staged.restore()
        run = self._read(bench, binary, finished)
        # The probe takes any named thread for a test.
        return None if order.test and run.count == 0 and not finished.code else Take(finished, run)

    def vet(self, bench: Bench, mutant: Mutant, *, reached: bool) -> Verdict | None:
        """Only a replaced return value takes code away, and so may leave a name unused."""
        if mutant.operator != "return":
            return None
        with on_disk(bench, mutant):
            built = bench.run(self._suite.cargo(bench, "test", "--no-run"))
        return refusal(built.output) if built.code else None

    def close(self) -> None:
        for stage in self._stages.values():
            stage.copy.close()

    def _builder(self, bench: Bench) -> int:
        """The bench whose build this one runs."""
        return bench.index if self._packages.is_tied_to_its_build else self._first

    def _kept(self, bench: Bench) -> dict[str, Binary]:
        builder = self._builder(bench)
        if builder not in self._binaries:
            seen: Counter[str] = Counter()
            self._binaries[builder] = {}
            for binary in self._stages[builder].binaries(bench):
                # A macro can give several doctests one name.
                self._binaries[builder][binary.name + "+" * seen[binary.name]] = binary
                seen[binary.name] += 1
        return self._binaries[builder]

    def _command(self, bench: Bench, binary: Binary, test: str | None) -> Command:
        theirs, ours = (str(self._stages[index].copy.top) for index in (self._builder(bench), bench.index))
        env = {name: value.replace(theirs, ours) for name, value in binary.env.items()}
        env["UBTUI_EXCHANGE"] = str(self.exchange(bench))
        if binary.is_doctest:
            env["UBTUI_DOCTEST"] = binary.name
        argv = [*binary.argv, *(["--exact", test] if test else [])]
        return Command(argv, Path(binary.folder.replace(theirs, ours)), env)

    def _read(self, bench: Bench, binary: Binary, finished: Finished) -> SuiteRun:
        if binary.is_doctest:
            failed = bool(finished.code) != binary.should_panic
            return conclude(finished._replace(code=failed), [binary.name] * failed, 1)
        if finished.code:
            target = binary.name.removeprefix("cargo test ")
            finished = finished._replace(
                output=f"{finished.output}\nerror: test failed, to rerun pass `{target}`\n"
            )
        return self._suite.read_run(bench, finished)

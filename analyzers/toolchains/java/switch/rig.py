"""Maven on the switch route: each JVM that Surefire would start is kept warm."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.cache import digest
from analyzers.execution.bench import Bench
from analyzers.execution.resident import Reply
from analyzers.languages import is_test
from analyzers.mutation.model import Mutant
from analyzers.mutation.route import Job, RouteUnsound
from analyzers.mutation.switch.instrument import Plan
from analyzers.mutation.switch.probe import last_test
from analyzers.mutation.switch.rig import Diagnostic, Order, Program, Rig, Survey, Take
from analyzers.toolchains.base import SuiteRun
from analyzers.toolchains.java.switch import spelling, state
from analyzers.toolchains.java.switch.builder import Builder
from analyzers.toolchains.java.switch.recipe import Fork, Unit
from analyzers.toolchains.java.switch.stage import Built, Stage
from analyzers.toolchains.shared import conclude, read_manifest

if TYPE_CHECKING:
    from analyzers.toolchains.java.maven import MavenSuite

_PROCESSORS = "META-INF/services/javax.annotation.processing.Processor"
# The switches in a tight loop can slow it so much that a run of Maven for each mutant is quicker.
_SLOWDOWN = 3
_SLOWDOWN_FLOOR_SECONDS = 30


class MavenRig(Rig):
    start_seconds = 1.0

    def __init__(self, suite: MavenSuite) -> None:
        self._suite = suite
        self._own_builder: Builder | None = None
        self._stages: dict[int, Stage] = {}
        self._shares_state: dict[str, bool] = {}  # By fork.
        self._forks: dict[str, Fork] = {}  # By program, each with only its test classes.
        self._counts: dict[str, dict[str, int | None]] = {}  # By fork and program: the tests that passed.
        self._tangled: set[str] = set()  # The forks that get past the class loader which each run is given.

    def survey(self, bench: Bench, job: Job) -> Survey | None:
        home = self.exchange(bench) / "build"
        self._builder = self._own_builder = self._own_builder or Builder(self._suite, home, job.tree)
        self._tree, self._first = job.tree, bench.index
        if not self._builder.study(bench, job.tree, afresh=job.afresh):
            return None
        units, sources = self._builder.recipe.units, frozenset(self._suite.sources)
        stamps: dict[str, str] = {}
        for unit in units:
            stamps |= dict.fromkeys(self._files([unit]) & sources, self._stamp(self._seen_by(unit)))
        unbuilt = self._builder.without_classes(bench, sources - stamps.keys())
        # The compiler runs these, where no switch is turned on.
        processors = [unit for unit in units if Path(unit.option("-d"), _PROCESSORS).exists()]
        early = self._files([seen for unit in processors for seen in self._seen_by(unit)])
        return Survey({path: stamp for path, stamp in stamps.items() if path not in early}, unbuilt)

    def plan(self, path: str, content: bytes, mutants: Sequence[Mutant]) -> Plan:
        return spelling.plan(path, content, mutants)

    def compile(self, bench: Bench, files: Mapping[str, bytes]) -> Sequence[Diagnostic] | None:
        self.exchange(bench).mkdir(exist_ok=True)
        return self._builder.compile(bench, files) if bench.index == self._first else None

    def programs(self, bench: Bench) -> Sequence[Program]:
        builder = self._builder
        folders = {
            unit.option("-d"): frozenset(_packages(unit.option("-d"))) for unit in builder.recipe.units
        }
        self._built = Built(
            builder.key, self._tree, builder.output(), builder.copy.top, builder.javac.classes, folders
        )
        return [program for fork in builder.recipe.forks for program in self._programs(bench, fork)]

    def exchange(self, bench: Bench) -> Path:
        return bench.scratch / f"maven-switch-{digest(self._suite.directory.encode())[:8]}"

    def run(self, bench: Bench, order: Order) -> Take | None:
        fork = self._forks[order.program.name]
        if order.is_baseline:
            return self._record(bench, fork, order)
        take = self._take(bench, fork, order)
        finished, run = take.finished, take.run
        is_cut_short = finished.timed_out or finished.out_of_memory
        return None if order.test and not (run.count or run.failed or is_cut_short) else take

    def test_of(self, failure: str) -> str:
        return re.sub(r"\(.*", "", failure)

    def close(self) -> None:
        for stage in self._stages.values():
            stage.close()
        if self._own_builder:
            self._own_builder.close()

    def _seen_by(self, unit: Unit) -> list[Unit]:
        """With itself, since it sees its own output."""
        return [other for other in self._builder.recipe.units if unit.sees(other)]

    def _files(self, units: Sequence[Unit]) -> frozenset[str]:
        return frozenset(path for unit in units for path in self._builder.sources_of(unit))

    def _stamp(self, units: Sequence[Unit]) -> str:
        return digest(f"{self._builder.key} {self._tree.digest_of_all(self._files(units))}".encode())

    def _programs(self, bench: Bench, fork: Fork) -> Iterator[Program]:
        """Test classes that share no state are a program each, which spares a survivor most of them."""
        units = [unit for unit in self._builder.recipe.units if unit.option("-d") in fork.class_path]
        sources = [read_manifest(file) for unit in units for file in self._originals(bench, unit)]
        has_libraries = any(map(state.library_keeps_state, fork.class_path))
        is_shared = has_libraries or any(map(state.outlives_a_run, sources))
        self._shares_state[fork.name] = is_shared
        classes = fork.settings["classes"]
        is_whole = is_shared or not classes or any(map(state.outlives_a_test_class, sources))
        groups = {fork.name: classes} if is_whole else {f"{fork.name} {each}": [each] for each in classes}
        self._counts[fork.name] = dict.fromkeys(groups)
        stamp, tests = self._stamp(units), frozenset(filter(is_test, self._files(units)))
        for name, group in groups.items():
            self._forks[name] = fork._replace(settings={**fork.settings, "classes": group})
            yield Program(name, digest(f"{name} {stamp}".encode()), tests, prefix="")

    def _originals(self, bench: Bench, unit: Unit) -> list[Path]:
        """Without their switches. Generated sources are only in the builder's copy."""
        paths = (
            (bench.copy / os.path.relpath(file, self._builder.copy.root), Path(file)) for file in unit.files
        )
        return [own if own.exists() else generated for own, generated in paths]

    def _record(self, bench: Bench, fork: Fork, order: Order) -> Take:
        limit = _SLOWDOWN * self._builder.mavens_seconds() + _SLOWDOWN_FLOOR_SECONDS
        take = self._take(bench, fork, order._replace(timeout=limit))
        if take.finished.timed_out:
            test = last_test(self.exchange(bench)) or "A test"
            advice = "`test_args` can leave out its class."
            raise RouteUnsound(f"{test} takes too long with mutants switched in; {advice}")
        self._compare(fork, order.program, take.run)
        # Even in a new JVM, a failure may be due to the class loader, which only a fresh run is without.
        return take._replace(warm=not order.fresh)

    def _compare(self, fork: Fork, program: Program, run: SuiteRun) -> None:
        """With Surefire's count, once all the fork's programs have passed."""
        counts = self._counts[fork.name]
        if run.count is not None and not run.failed:
            counts[program.name] = run.count
        if None not in counts.values() and self._builder.is_as_studied():
            if (found := sum(filter(None, counts.values()))) != fork.tests:
                raise RouteUnsound(f"Surefire runs {fork.tests} tests where a warm JVM finds {found}.")
            self._builder.confirm(fork)

    def _take(self, bench: Bench, fork: Fork, order: Order) -> Take:
        if bench.index not in self._stages:
            self._stages[bench.index] = Stage(self.exchange(bench), self._built)
        stage = self._stages[bench.index]
        stage.follow(self._built)
        order = order._replace(fresh=order.fresh or fork.name in self._tangled)
        reply = stage.run(bench, fork, order, stateless=not self._shares_state[fork.name])
        if reply.answer and reply.answer["tangled"]:
            self._tangled.add(fork.name)
            (self.exchange(bench) / "trace").unlink(missing_ok=True)
            return self._take(bench, fork, order)
        return self._read(fork, reply)._replace(first=not (reply.warm or order.fresh))

    def _read(self, fork: Fork, reply: Reply) -> Take:
        answer, finished, warm = reply
        if answer is None:
            return Take.unanswered(finished, warm)
        self._shares_state[fork.name] |= answer["idlers"] and not answer["spent"]
        # What earlier runs have left could be what filled the heap.
        finished = finished._replace(code=answer["crashed"], out_of_memory=warm and answer["starved"])
        run = conclude(finished, answer["failed"], answer["ran"], output=answer["output"])
        return Take(finished, run, warm, self._shares_state[fork.name])


def _packages(folder: str) -> Iterator[str]:
    for home, _, names in os.walk(folder):
        if any(name.endswith(".class") and name != "module-info.class" for name in names):
            yield ".".join(Path(home).relative_to(folder).parts)

"""Runs the test commands of one or more packages as a single suite."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from analyzers.errors import MeasureError
from analyzers.toolchains.base import Check, Outcome, SuiteOptions, SuiteRun
from analyzers.toolchains.shared import (
    Tool,
    ToolSuite,
    conclude,
    empty_folder,
    read_manifest,
    system_install,
    tests_mention,
    without_colour,
)
from analyzers.toolchains.typescript.packages import install_command
from analyzers.toolchains.typescript.plan import Plan
from analyzers.toolchains.typescript.runners import JEST, KNOWN, Runner
from analyzers.toolchains.typescript.scripts import Step

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.execution.bench import Bench
    from analyzers.execution.process import Command, Finished
    from analyzers.mutation.route import Route, RouteContext

NODE = Tool("runtime", "node", system_install(apt="nodejs", brew="node"))

_PROBE = Path(__file__).with_name("probe.cjs")
_STARTS_PROCESSES = r"child_process|worker_threads|execa|tinyexec|cross-spawn"
_END = re.compile(r"\n?^ubtui: exit status (\d+)\n", re.MULTILINE)
# By tsc, esbuild, Oxc, Rollup, Babel and Node.js itself. A SyntaxError from JSON.parse is none of these.
_NOT_BUILT = re.compile(
    r"error TS\d+:|Transform failed with|\[PARSE_ERROR\]|Parse failure:|RollupError:|Failed to parse source"
    r"|Jest encountered an unexpected token|SyntaxError: /.*\(\d+:\d+\)$"
    r"|SyntaxError\b.*\n[# ]+at (?:new Script|wrapSafe|\w*[cC]ompile\w+|ModuleLoader\.moduleStrategy) ",
    re.MULTILINE,
)


class Run(NamedTuple):
    folder: str
    runner: Runner
    step: Step


class NodeSuite(ToolSuite):
    language = "typescript"
    tools = (NODE,)
    not_built = _NOT_BUILT
    variables = ("NODE_OPTIONS", "NODE_ENV")

    def __init__(
        self, root: Path, plans: Sequence[Plan], sources: Sequence[str], options: SuiteOptions
    ) -> None:
        super().__init__(root, plans[0].folder, sources, options)
        self.plans = plans
        self.runs = [Run(plan.folder, *test) for plan in plans for test in plan.tests]
        self.runner = self.runs[0].runner.name

    @property
    def name(self) -> str:
        others = ", ".join(plan.folder or "the root" for plan in self.plans[1:])
        return f"{super().name} with the tests of {others}" if others else super().name

    def checks(self) -> list[Check]:
        return [NODE.check(), *dict.fromkeys(map(self._check, self.runs))]

    def build_command(self, bench: Bench) -> Command | None:
        steps = [
            self._in_package(bench, plan.folder, step.text) for plan in self.plans for step in plan.builds
        ]
        return self._shell(bench, " && ".join(steps)) if steps else None

    def test_command(self, bench: Bench, *, stop_at_failure: bool) -> Command:
        if not stop_at_failure:  # Coverage is lost with a child process that is killed, or that Jest starts.
            folders = [plan.folder for plan in self.plans]
            self.coverage_misses_lines = tests_mention(bench, folders, self.language, _STARTS_PROCESSES)
        return self._shell(bench, "\n".join(self._script(bench, stop=stop_at_failure)))

    def read_run(self, bench: Bench, finished: Finished) -> SuiteRun:
        pieces = _END.split(without_colour(finished.output))
        ended = zip(range(len(self.runs)), pieces[::2], map(int, pieces[1::2]), strict=False)
        runs = [
            self.read_one(bench, index, finished._replace(output=text, code=code))
            for index, text, code in ended
        ]
        return _together(runs, "\n".join(pieces[::2]))

    def measure_coverage(self, bench: Bench) -> tuple[SuiteRun, dict[str, FileCoverage]]:
        if (build := self.build_command(bench)) and (built := bench.run(build)).code:
            return self.measured(SuiteRun(Outcome.DID_NOT_BUILD, output=built.output), {})
        folder = empty_folder(bench, "coverage")
        env = {
            "UBTUI_PROBE": str(_PROBE),
            "UBTUI_COPY": f"{bench.copy}/",
            "UBTUI_COVERAGE": str(folder),
        }
        script = "\n".join(self._script(bench, coverage=folder))
        run = self.read_run(bench, bench.run(self._shell(bench, script, env)))
        return self.measured(run, self._collect(bench, folder))

    def fast_route(self, context: RouteContext) -> Route | None:
        # Any other program could bundle or rewrite the sources. Scripts alone give no count of tests.
        others = [run.step.words[0] for run in self.runs if run.runner not in KNOWN]
        if set(others) - {"node"} or len(others) == len(self.runs):
            return None
        from analyzers.mutation.switch.route import SwitchRoute
        from analyzers.toolchains.typescript.switch.rig import NodeRig

        return SwitchRoute(self, context, NodeRig(self))

    def in_shell(self, bench: Bench, folder: str, line: str) -> Command:
        return self._shell(bench, self._in_package(bench, folder, line))

    def prefix(self, index: int) -> str:
        """Of the names of the tests in one of the runs."""
        folder = self.runs[index].folder
        return f"{folder}: " if index and folder else ""

    def read_one(self, bench: Bench, index: int, finished: Finished) -> SuiteRun:
        results = bench.scratch / f"results/{index}.json"
        failed, count = self.runs[index].runner.read(results, finished.output, finished.code)
        only_at_load = count is None or all(name.endswith("(at load)") for name in failed)
        built = not (only_at_load and _NOT_BUILT.search(finished.output))
        return conclude(finished, (self.prefix(index) + name for name in failed), count, built=built)

    def _collect(self, bench: Bench, folder: Path) -> dict[str, FileCoverage]:
        from analyzers.coverage.matching import Matcher
        from analyzers.coverage.model import merge
        from analyzers.coverage.reports import LCOV, Report
        from analyzers.coverage.v8 import V8Coverage

        counted = V8Coverage(bench.copy, self.sources)
        counted.add(folder.glob("*.json"))
        matcher = Matcher(bench.copy, self.sources)
        reports = [Report(LCOV, folder / f"{n}/lcov.info", run.folder) for n, run in enumerate(self.runs)]
        parts = [report.read(bench.copy, matcher)[0] for report in reports if report.path.exists()]
        parts.append(counted.loaded())
        files = {
            source: merge(part[source] for part in parts if source in part) for source in set().union(*parts)
        }
        return files | counted.not_loaded(source for source in self.sources if source not in files)

    def _script(self, bench: Bench, *, stop: bool = False, coverage: Path | None = None) -> Iterator[str]:
        results = empty_folder(bench, "results")
        for index, run in enumerate(self.runs):
            if (check := self._check(run)).fix:
                raise MeasureError(f"{run.runner.name} is not installed.", fix=check.fix)
            flags = run.runner.flags(results / f"{index}.json", stop=stop)
            step = run.step
            if coverage:
                own = all(Path(source).is_relative_to(run.folder) for source in self.sources)
                flags += run.runner.coverage_flags(coverage / str(index), own=own)
                step = step if own and run.runner is JEST else step.requiring(_PROBE)
            else:
                flags += run.runner.no_coverage
            yield self._in_package(bench, run.folder, run.runner.command(step, flags, self.arguments))
            yield r'status=$?; printf "\nubtui: exit status %s\n" $status'
            if stop:
                yield "[ $status = 0 ] || exit 0"

    def _check(self, run: Run) -> Check:
        package = run.runner.package
        if not package or any(
            (folder / package).exists() for folder in _dependency_folders(self.root / run.folder)
        ):
            return Check("test runner", run.runner.name)
        homes = (self.root / run.folder / "package.json", self.root / "package.json")
        declared = any(re.search(rf'"{package}"\s*:\s*"', read_manifest(home)) for home in homes)
        return Check(
            "test runner", None, install_command(self.root, run.folder, None if declared else package)
        )

    def _in_package(self, bench: Bench, folder: str, command: str) -> str:
        """As a package manager runs a script. Installed programs above the project are not in the copy."""
        homes = (*_dependency_folders(bench.copy / folder), *_dependency_folders(self.root / folder))
        path = shlex.quote(":".join(f"{home}/.bin" for home in homes if home.exists()) or "/nonexistent")
        return f'(cd {shlex.quote(str(bench.copy / folder))} && export PATH={path}:"$PATH" && {command})'

    def _shell(self, bench: Bench, script: str, env: Mapping[str, str] = {}) -> Command:
        NODE.require()
        return self.command(bench, ["/bin/sh", "-c", script], {"UPDATE_SNAPSHOT": "", **env})


def _dependency_folders(folder: Path) -> list[Path]:
    return [home / "node_modules" for home in (folder, *folder.parents)]


def _together(runs: list[SuiteRun], output: str) -> SuiteRun:
    """A package without tests does not spoil those of the others."""
    outcomes = {run.outcome for run in runs if run.count != 0 or run.failed}
    order = (Outcome.DID_NOT_BUILD, Outcome.FAILED, Outcome.ERROR, Outcome.PASSED)
    counts = [run.count for run in runs]
    return SuiteRun(
        next((outcome for outcome in order if outcome in outcomes), Outcome.ERROR),
        tuple(name for run in runs for name in run.failed),
        None if None in counts or not runs else sum(filter(None, counts)),
        output,
    )

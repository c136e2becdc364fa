"""The Clojure CLI and Leiningen, with Cloverage for coverage."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.errors import MeasureError
from analyzers.folders import Nearest
from analyzers.toolchains.base import Check, Suite, SuiteOptions, SuiteRun
from analyzers.toolchains.clojure import edn
from analyzers.toolchains.shared import (
    Tool,
    ToolSuite,
    at_load,
    conclude,
    jvm_environment,
    read_manifest,
    system_install,
    without_colour,
)

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.execution.bench import Bench
    from analyzers.execution.process import Command, Finished
    from analyzers.mutation.route import Route, RouteContext

CLOVERAGE_VERSION = "1.2.4"

_CLOVERAGE = f'{{cloverage/cloverage {{:mvn/version "{CLOVERAGE_VERSION}"}}}}'
_RUN_TESTS = Path(__file__).with_name("run_tests.clj")
_SERVER = Path(__file__).with_name("switch") / "runtime/server.clj"
_MAVENS_TESTS = "src/test/clojure"
_COGNITECT = "cognitect.test-runner"
# The summaries of clojure.test, Kaocha and Speclj.
_COUNT = re.compile(r"^(?:Ran )?(\d+) (?:tests?(?: containing|,)|examples,)", re.MULTILINE)
_TROUBLE = re.compile(r"^(?:\d+ .*, )?[1-9]\d* (?:failures?|errors?)\b", re.MULTILINE)
_EVENT = re.compile(r"^(?:Testing|lein test) ([^\s:]+)$|^(?:FAIL|ERROR) in \(?([^\s)]+)", re.MULTILINE)
# An exception from a top-level form is a "syntax error" too, but names no form that was being compiled.
_NOT_BUILT = re.compile(r"Syntax error (?:reading|compiling|(?:\(\w+\) compiling|macroexpanding) \S+ at)")
_LOAD_ERROR = re.compile(r"^(?:Execution|Syntax) error (?!\(FileNotFound)", re.MULTILINE)
_NO_CLOVERAGE = re.compile(r"Could not (?:find|transfer) artifact .*cloverage|descriptor for .*cloverage")


def find_suites(root: Path, sources: Sequence[str], options: SuiteOptions) -> list[Suite]:
    return [
        _kind(root / directory)(root, directory, files, options)
        for directory, files in sorted(Nearest(root, "deps.edn", "project.clj").group(sources).items())
    ]


def _kind(folder: Path) -> type[ClojureSuite]:
    """Beside a project.clj, a deps.edn without tests is only there for the library's users."""
    has_tests = re.search(r":(?:test|spec)\s*\{", read_manifest(folder / "deps.edn"))
    return LeiningenSuite if (folder / "project.clj").exists() and not has_tests else CliSuite


class ClojureSuite(ToolSuite):
    language = "clojure"
    build_folders = frozenset({"target"})
    not_built = _NOT_BUILT
    variables = ("JAVA_HOME", "JAVA_CMD", "JAVA_OPTS", "JVM_OPTS", "CLJ_CONFIG")

    @abstractmethod
    def coverage_arguments(self) -> list[str]:
        """Those that run the tests under Cloverage, which reports to target/coverage."""

    @abstractmethod
    def fetch_arguments(self) -> list[str]:
        """Those that only fetch Cloverage."""

    @abstractmethod
    def serving_arguments(self) -> list[str] | None:
        """Those that load the server ahead of the runner. None unless that is known to be clojure.test's."""

    def fast_route(self, context: RouteContext) -> Route | None:
        if self.serving_arguments() is None:
            return None
        from analyzers.mutation.switch.route import SwitchRoute
        from analyzers.toolchains.clojure.switch.rig import ClojureRig

        return SwitchRoute(self, context, ClojureRig(self, context.memory_limit))

    def checks(self) -> list[Check]:
        return [
            *super().checks(),
            Check("coverage tool", f"Cloverage, which {self.runner} fetches like any library"),
        ]

    def outside_files(self) -> Iterable[Path]:
        return (Path.home() / ".clojure/deps.edn", Path.home() / ".lein/profiles.clj")

    def read_run(self, bench: Bench, finished: Finished) -> SuiteRun:
        text = without_colour(finished.output)
        counts = _COUNT.findall(text)
        if counts:
            failed = (list(_failures(text)) or [self.name]) if _TROUBLE.search(text) else []
        else:
            failed = [at_load("a namespace")] if _LOAD_ERROR.search(text) else []
        built = bool(counts) or not _NOT_BUILT.search(text)
        return conclude(finished, failed, sum(map(int, counts)), built=built)

    def is_built(self, bench: Bench, file: str, line: int) -> bool:
        if file.endswith(".cljc"):
            return not any(
                line in lines for lines in edn.lines_for_other_platforms((bench.copy / file).read_bytes())
            )
        return file.endswith(".clj")

    def measure_coverage(self, bench: Bench) -> tuple[SuiteRun, dict[str, FileCoverage]]:
        from analyzers.coverage.reports import CLOVERAGE, LCOV, Report

        output = bench.copy / self.directory / "target/coverage"
        shutil.rmtree(output, ignore_errors=True)
        finished = bench.run(self.launch(bench, self.coverage_arguments()))
        if finished.code and _NO_CLOVERAGE.search(finished.output):
            fix = shlex.join([self.tools[0].program, *self.fetch_arguments()])
            raise MeasureError(f"{self.runner} cannot fetch Cloverage.", fix=fix, output=finished.output)
        reports = [Report(LCOV, output / "lcov.info"), Report(CLOVERAGE, output / "index.html")]
        # With a report written, the exit status may be that of a coverage threshold.
        run = self.read_run(bench, finished._replace(code=0) if output.exists() else finished)
        return self.read_coverage(bench, run, (report._replace(folder=self.directory) for report in reports))

    def launch(self, bench: Bench, arguments: Sequence[str], *jvm_options: str) -> Command:
        # Leiningen's plugin would otherwise look for the latest release on each run.
        version = {"CLOVERAGE_VERSION": os.environ.get("CLOVERAGE_VERSION", CLOVERAGE_VERSION)}
        env = jvm_environment(bench, *jvm_options) | version
        return self.command(bench, [self.tools[0].require(), *arguments], env)


def _failures(output: str) -> Iterator[str]:
    current = ""
    for namespace, test in _EVENT.findall(output):
        current = namespace or current
        if test:
            yield f"{current}/{test}" if current and "/" not in test else test


class LeiningenSuite(ClojureSuite):
    runner = "Leiningen"
    tools = (Tool("test runner", "lein", system_install(apt="leiningen", brew="leiningen")),)

    def test_command(self, bench: Bench, *, stop_at_failure: bool) -> Command:
        return self.launch(bench, ["test", *self.arguments])

    def serving_arguments(self) -> list[str] | None:
        if re.search(r'(?s):aliases.*[{\]\n]\s*"test"\s+[\[^"]', self._project()):  # It replaces the task.
            return None
        injection = f"(load-file {json.dumps(str(_SERVER))})"
        return ["update-in", ":injections", "conj", injection, "--", "test", *self.arguments]

    def coverage_arguments(self) -> list[str]:
        return [*self._with_plugin(), "cloverage", "--output", "target/coverage", "--html"]

    def fetch_arguments(self) -> list[str]:
        return [*self._with_plugin(), "cloverage", "--help"]

    def _with_plugin(self) -> list[str]:
        if "lein-cloverage" in self._project():
            return []
        return ["update-in", ":plugins", "conj", f'[lein-cloverage "{CLOVERAGE_VERSION}"]', "--"]

    def _project(self) -> str:
        return read_manifest(self.root / self.directory / "project.clj")


class CliSuite(ClojureSuite):
    runner = "the Clojure CLI"
    tools = (Tool("test runner", "clojure", system_install(brew="clojure/tools/clojure")),)

    def test_command(self, bench: Bench, *, stop_at_failure: bool) -> Command:
        name, alias = self._alias(":spec", ":test")
        if _names_program(alias):
            return self.launch(bench, [_invocation(name, alias), *self.arguments])
        return self.launch(bench, self._without_runner(name))

    def serving_arguments(self) -> list[str] | None:
        name, alias = self._alias(":spec", ":test")
        server = ["-i", str(_SERVER)]
        if not _names_program(alias):
            return self._without_runner(name, *server)
        is_bare = alias.get(":exec-fn") == f"{_COGNITECT}.api/test" and ":exec-args" not in alias
        options = alias.get(":main-opts", ["-m", _COGNITECT] if is_bare and not self.arguments else [])
        if options[:2] != ["-m", _COGNITECT]:
            return None
        extra = f"{{:aliases {{:ubtui {{:main-opts {edn.strings([*server, *options])}}}}}}}"
        return ["-Sdeps", extra, f"-M{name}:ubtui", *self.arguments]

    def coverage_arguments(self) -> list[str]:
        name, alias = self._alias(":cov", ":coverage", ":cloverage")
        tests, _ = self._alias(":spec", ":test")
        if _names_program(alias):
            return [_invocation(tests + name, alias)]
        options = ["-m", "cloverage.coverage"]
        for flag, paths in (("-p", self._deps().get(":paths", ["src"])), ("-s", self._test_paths())):
            options += [word for path in paths for word in (flag, str(path))]
        extra = f":extra-paths {edn.strings(self._test_paths())} :main-opts {edn.strings(options)}"
        own = "cloverage/cloverage" in alias.get(":extra-deps", ())
        deps = "" if own else f":extra-deps {_CLOVERAGE}"
        return ["-Sdeps", f"{{:aliases {{:ubtui {{{deps} {extra}}}}}}}", f"-M{tests}{name}:ubtui"]

    def fetch_arguments(self) -> list[str]:
        return ["-Sdeps", f"{{:deps {_CLOVERAGE}}}", "-P"]

    def _without_runner(self, alias: str, *options: str) -> list[str]:
        extra = f"{{:aliases {{:ubtui {{:extra-paths {edn.strings(self._test_paths())}}}}}}}"
        return ["-Sdeps", extra, f"-M{alias}:ubtui", *options, str(_RUN_TESTS), *self._test_paths()]

    def _deps(self) -> edn.Map:
        return edn.read_map(read_manifest(self.root / self.directory / "deps.edn"))

    def _alias(self, *names: str) -> tuple[str, edn.Map]:
        aliases = edn.maps_in(edn.maps_in(self._deps()).get(":aliases", {}))
        return next(((name, aliases[name]) for name in names if name in aliases), ("", {}))

    def _test_paths(self) -> list[str]:
        usual = _MAVENS_TESTS if (self.root / self.directory / _MAVENS_TESTS).is_dir() else "test"
        return list(self._alias(":spec", ":test")[1].get(":extra-paths", [usual]))


def _names_program(alias: edn.Map) -> bool:
    return ":main-opts" in alias or ":exec-fn" in alias


def _invocation(aliases: str, alias: edn.Map) -> str:
    return f"{'-M' if ':main-opts' in alias else '-X'}{aliases}"

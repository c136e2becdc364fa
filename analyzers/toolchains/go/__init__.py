"""`go test`, over a module or a workspace."""

from __future__ import annotations

import contextlib
import os
import posixpath
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.folders import Nearest
from analyzers.toolchains.base import Suite, SuiteOptions, SuiteRun
from analyzers.toolchains.shared import (
    Tool,
    ToolSuite,
    at_load,
    conclude,
    empty_folder,
    read_manifest,
    system_install,
    tests_mention,
)

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.execution.bench import Bench
    from analyzers.execution.process import Command, Finished
    from analyzers.mutation.route import Route, RouteContext

GO = Tool("test runner", "go", system_install(apt="golang-go", brew="go"))
BUILDS_PER_CACHE = 200
BUILDS_IN_USERS_CACHE = 4

_BUILD_FLAG = re.compile(r"--?(?:(race|msan|asan|trimpath)|tags|mod|modfile|gcflags|ldflags)(=.*)?")
_RESULT = re.compile(r"--- (PASS|FAIL): (\S+) \(\d|^(ok  |FAIL)\t(\S+)", re.MULTILINE)
_PROGRESS = re.compile(r"^(?:=== (?:RUN|PAUSE|CONT)| *--- (?:PASS|SKIP)|PASS$|\?   \t).*\n", re.MULTILINE)
_OWN_TROUBLE = re.compile(r"^flag provided but not defined|^FAIL\t.* \[setup failed\]$", re.MULTILINE)
_STARTS_PROCESSES = r'"os/exec"|testscript"'
_LIST_FILES = "{{range .GoFiles}}{{$.Dir}}/{{.}}\n{{end}}{{range .CgoFiles}}{{$.Dir}}/{{.}}\n{{end}}"


def find_suites(root: Path, sources: Sequence[str], options: SuiteOptions) -> list[Suite]:
    workspaces = Nearest(root, "go.work")
    builds: dict[str, list[str]] = defaultdict(list)
    for module, files in Nearest(root, "go.mod").group(sources).items():
        workspace = next(workspaces.all_above(posixpath.join(module, "go.mod")), module)
        is_used = posixpath.relpath(module or ".", workspace or ".") in _used_modules(root / workspace)
        builds[workspace if is_used else module] += files
    return [GoSuite(root, directory, files, options) for directory, files in sorted(builds.items())]


def _used_modules(folder: Path) -> list[str]:
    text = re.sub(r"//.*", "", read_manifest(folder / "go.work"))
    uses = " ".join(re.findall(r"^\s*use\s*(\([^)]*|.+)", text, re.MULTILINE))
    return [posixpath.normpath(path.strip('"')) for path in re.findall(r'"[^"]*"|[^\s(]+', uses)]


class GoSuite(ToolSuite):
    language = "go"
    runner = "go test"
    tools = (GO,)
    not_built = re.compile(r"^FAIL\t.* \[build failed\]$", re.MULTILINE)
    variables = ("GOFLAGS", "GOTOOLCHAIN", "GOEXPERIMENT", "GOOS", "GOARCH", "GOWORK", "CGO_ENABLED")

    def __init__(self, root: Path, directory: str, sources: Sequence[str], options: SuiteOptions) -> None:
        super().__init__(root, directory, sources, options)
        self._packages = [f"./{module}/...".replace("/./", "/") for module in _used_modules(root / directory)]
        self._packages = self._packages or ["./..."]
        self._builds: Counter[int] = Counter()
        self._compiled: frozenset[str] | None = None

    def build_command(self, bench: Bench) -> Command:
        self._bound_cache(bench)
        self._compiled = None
        # This compiles the packages and their tests without linking, which `go test` would do again.
        return self.listing(bench, "-test", "-export", "-f", "{{if false}}{{end}}")

    def test_command(self, bench: Bench, *, stop_at_failure: bool) -> Command:
        if not stop_at_failure:  # A profile leaves out what runs in a child process.
            self.coverage_misses_lines = tests_mention(
                bench, [self.directory], self.language, _STARTS_PROCESSES
            )
        return self.testing(bench, *["-failfast"] * stop_at_failure)

    def read_run(self, bench: Bench, finished: Finished) -> SuiteRun:
        text = finished.output
        count = sum(1 for found in _RESULT.finditer(text) if found[1])
        failed = () if _OWN_TROUBLE.search(text) else _failures(text)
        return conclude(
            finished, failed, count, built=not self.not_built.search(text), output=_PROGRESS.sub("", text)
        )

    def is_built(self, bench: Bench, file: str, line: int) -> bool:
        compiled = self._compiled
        if compiled is None:
            listed = bench.run(self.listing(bench, "-e", "-f", _LIST_FILES))
            compiled = self._compiled = frozenset(() if listed.code else listed.output.splitlines())
        return not compiled or str(bench.copy / file) in compiled

    def measure_coverage(self, bench: Bench) -> tuple[SuiteRun, dict[str, FileCoverage]]:
        from analyzers.coverage.reports import GO_PROFILE, Report

        profile = empty_folder(bench, "coverage") / "go.out"
        command = self.testing(bench, f"-coverpkg={','.join(self._packages)}", f"-coverprofile={profile}")
        run = self.read_run(bench, bench.run(command))
        return self.read_coverage(bench, run, [Report(GO_PROFILE, profile, self.directory)])

    def fast_route(self, context: RouteContext) -> Route:
        from analyzers.mutation.switch.route import SwitchRoute
        from analyzers.toolchains.go.rig import GoRig

        return SwitchRoute(self, context, GoRig(self))

    def testing(
        self, bench: Bench, *flags: str, packages: Sequence[str] = (), lasting: bool = False
    ) -> Command:
        # Vet would refuse some mutants, such as `a == 1 && a == 2`, that the tests should judge.
        words = ("test", "-v", "-count=1", "-vet=off", *flags, *(packages or self._packages), *self.arguments)
        return self.go(bench, *words, lasting=lasting)

    def listing(self, bench: Bench, *flags: str, lasting: bool = False) -> Command:
        return self.go(bench, "list", *_build_flags(self.arguments), *flags, *self._packages, lasting=lasting)

    def go(self, bench: Bench, *words: str, lasting: bool = False) -> Command:
        """`lasting`: what it builds will be wanted again, so it goes to the user's own cache."""
        env = {"GOTMPDIR": str(bench.temporary)}
        if not lasting and (cache := bench.scratch / "go-cache").exists():
            env["GOCACHE"] = str(cache)
        if not (self.root / self.directory / "go.work").exists() and _is_left_out(self.root, self.directory):
            env["GOWORK"] = "off"
        return self.command(bench, [GO.require(), *words], env)

    def _bound_cache(self, bench: Bench) -> None:
        """Each mutant adds to the build cache, so most go to one that is thrown away.

        That one starts as links to the user's, which the first builds have warmed.
        """
        cache = bench.scratch / "go-cache"
        turn = self._builds[bench.index] % BUILDS_PER_CACHE
        self._builds[bench.index] += 1
        if turn == 0:
            shutil.rmtree(cache, ignore_errors=True)
        elif turn == BUILDS_IN_USERS_CACHE:
            users = bench.run(self.go(bench, "env", "GOCACHE")).output.strip()
            with contextlib.suppress(OSError):  # Across file systems it starts cold.
                shutil.copytree(users, cache, copy_function=os.link)


def _is_left_out(root: Path, module: str) -> bool:
    """Go refuses to work in a module below a workspace that does not use it."""
    return any(True for _ in Nearest(root, "go.work").all_above(module))


def _failures(output: str) -> Iterator[str]:
    """A package's own line comes after those of its tests."""
    tests: list[str] = []
    for result, test, package_result, package in _RESULT.findall(output):
        if result == "FAIL":
            tests.append(test)
        elif package:
            yield from (f"{package}.{test}" for test in sorted(tests, key=lambda test: -test.count("/")))
            if package_result == "FAIL" and not tests:
                yield at_load(package)
            tests = []
    yield from tests


def _build_flags(arguments: Sequence[str]) -> Iterator[str]:
    """Of the arguments for `go test`, those that decide what is compiled."""
    words = iter(arguments)
    for word in words:
        if flag := _BUILD_FLAG.fullmatch(word):
            yield word if flag[1] or flag[2] else f"{word}={next(words, '')}"

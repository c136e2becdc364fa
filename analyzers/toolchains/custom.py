"""Tests that are run by the user's own shell command."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from pathlib import Path

from analyzers.coverage.model import FileCoverage
from analyzers.errors import MeasureError
from analyzers.execution.bench import Bench
from analyzers.execution.process import Command, Finished
from analyzers.toolchains.base import Check, Outcome, Suite, SuiteOptions, SuiteRun

_SHELL_COULD_NOT_RUN = (126, 127)


def shell_command(text: str, bench: Bench, suites: Sequence[Suite]) -> Command:
    env = {name: value for suite in suites for name, value in suite.shell_environment(bench).items()}
    return Command(["/bin/sh", "-c", text], bench.copy, env)


class CommandSuite(Suite):
    """`native` is the suite that ubtui would have run, which still knows how to build and measure."""

    mutates_by_coverage = False  # The command may run other tests than the coverage tool does.

    def __init__(
        self, root: Path, language: str, sources: Sequence[str], options: SuiteOptions, native: Suite | None
    ) -> None:
        super().__init__(root, "", sources, options)
        self.language = language
        self.runner = options.test_command or ""
        self._native = [native] if native else []
        self._builds: bool | None = None
        if native:
            self.build_folders = frozenset(
                posixpath.join(native.directory, name) for name in native.build_folders
            )

    def checks(self) -> list[Check]:
        return [Check("test command", self.runner)]

    def environment_key(self) -> str:
        return "".join(suite.environment_key() for suite in self._native)

    def test_command(self, bench: Bench, *, stop_at_failure: bool) -> Command:
        return shell_command(self.runner, bench, self._native)

    def read_run(self, bench: Bench, finished: Finished) -> SuiteRun:
        for suite in self._native:
            if run := suite.read_shell_run(bench, finished):
                return run
        return SuiteRun(self._outcome(bench, finished), output=finished.output)

    def measure_coverage(self, bench: Bench) -> tuple[SuiteRun, dict[str, FileCoverage]]:
        if not self._native:
            raise MeasureError("No test runner was found to measure coverage with. Set `coverage_command`.")
        return self._native[0].measure_coverage(bench)

    def _outcome(self, bench: Bench, finished: Finished) -> Outcome:
        if finished.code in _SHELL_COULD_NOT_RUN:
            return Outcome.ERROR
        if finished.code == 0:
            if self._builds is None:
                self._builds = self._try_build(bench)
            return Outcome.PASSED
        # An exit status cannot tell a failed test from a failed build, so ask the compiler.
        return Outcome.DID_NOT_BUILD if self._builds and not self._try_build(bench) else Outcome.FAILED

    def _try_build(self, bench: Bench) -> bool:
        try:
            builds = [command for suite in self._native if (command := suite.build_command(bench))]
            return bool(builds) and all(bench.run(command).code == 0 for command in builds)
        except MeasureError:
            return False

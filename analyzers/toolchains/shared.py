"""What the suites that drive a build tool from outside have in common."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from analyzers.cache import digest
from analyzers.errors import MeasureError
from analyzers.toolchains.base import Check, Outcome, Suite, SuiteRun

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.coverage.reports import Report
    from analyzers.execution.bench import Bench
    from analyzers.execution.process import Command, Finished

_SMALL_FILE = 64 * 1024


class Tool(NamedTuple):
    subject: str  # As in `Check`.
    program: str
    fix: str

    def check(self) -> Check:
        found = shutil.which(self.program)
        return Check(self.subject, found, None if found else self.fix)

    def require(self) -> str:
        if found := shutil.which(self.program):
            return found
        raise MeasureError(f"{self.program} is not installed, or not on PATH.", fix=self.fix)


def system_install(*, brew: str, apt: str | None = None) -> str:
    """The command for this machine's package manager."""
    return (
        f"sudo apt-get install {apt}"
        if apt and os.path.exists("/etc/debian_version")
        else f"brew install {brew}"
    )


class ToolSuite(Suite):
    tools: tuple[Tool, ...]
    not_built: re.Pattern[str]  # Finds a compiler's refusal in the output of a run.
    variables: tuple[str, ...] = ()  # Of the environment, those that change what is built or run.

    @property
    def arguments(self) -> list[str]:
        return list(self.options.test_args.get(self.language, ()))

    def checks(self) -> list[Check]:
        return [tool.check() for tool in self.tools]

    def environment_key(self) -> str:
        programs = filter(None, (shutil.which(tool.program) for tool in self.tools))
        stamps = [_stamp(Path(path)) for path in (*programs, *self.outside_files())]
        return repr((stamps, [os.environ.get(name) for name in self.variables]))

    def outside_files(self) -> Iterable[str | Path]:
        """Besides the tools, what bears on a run and is not in the project."""
        return ()

    def read_shell_run(self, bench: Bench, finished: Finished) -> SuiteRun | None:
        refused = finished.code and self.not_built.search(without_colour(finished.output))
        return conclude(finished, (), None, built=False) if refused else None

    def command(self, bench: Bench, argv: Sequence[str | Path], env: Mapping[str, str] = {}) -> Command:
        from analyzers.execution.process import Command

        return Command([str(word) for word in argv], bench.copy / self.directory, env)

    def read_coverage(
        self, bench: Bench, run: SuiteRun, reports: Iterable[Report], *, fix: str | None = None
    ) -> tuple[SuiteRun, dict[str, FileCoverage]]:
        from analyzers.coverage.matching import Matcher

        matcher = Matcher(bench.copy, self.sources)
        files: dict[str, FileCoverage] = {}
        for report in reports:
            if report.path.exists():
                files |= report.read(bench.copy, matcher)[0]
        return self.measured(run, files, fix=fix)

    def measured(
        self, run: SuiteRun, files: dict[str, FileCoverage], *, fix: str | None = None
    ) -> tuple[SuiteRun, dict[str, FileCoverage]]:
        """No data, or data from a run without tests, would read as 0%."""
        if run.outcome is Outcome.DID_NOT_BUILD:
            cause = "the project does not build"
        elif run.outcome is Outcome.ERROR:
            cause = "no test ran" if run.count == 0 else "the runner ended without a test result"
        elif not files:
            cause = "the tests left no coverage data for the sources"
        else:
            return run, files
        raise MeasureError(f"No coverage from {self.name}: {cause}.", fix=fix, output=run.output)


def conclude(
    finished: Finished,
    failed: Iterable[str],
    count: int | None,
    *,
    built: bool = True,
    output: str | None = None,
) -> SuiteRun:
    """Only a named failure is a failure, whatever the exit status, and a pass needs a test that ran."""
    names = tuple(dict.fromkeys(failed))
    output = without_colour(finished.output if output is None else output)
    if finished.code and not built:
        return SuiteRun(Outcome.DID_NOT_BUILD, output=output)
    if names:
        return SuiteRun(Outcome.FAILED, names, count, output)
    if finished.code:
        return SuiteRun(Outcome.ERROR, output=output)
    if count == 0:
        return SuiteRun(Outcome.ERROR, count=0, output=f"{output}\nNo test ran.".lstrip())
    return SuiteRun(Outcome.PASSED, (), count, output)


def without_colour(output: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", output)


def tests_mention(bench: Bench, folders: Iterable[str], language: str, pattern: str) -> bool:
    from analyzers.languages import is_test, language_of

    for folder in folders:
        for home, inner, names in os.walk(bench.copy / folder):
            inner[:] = set(inner) - {"node_modules", "vendor", ".git"}
            paths = (
                os.path.relpath(f"{home}/{name}", bench.copy)
                for name in names
                if language_of(name) == language
            )
            if any(re.search(pattern, read_manifest(bench.copy / path)) for path in filter(is_test, paths)):
                return True
    return False


def at_load(subject: str) -> str:
    """The name of a failure that came before, or outside, any one test."""
    return f"{subject} (at load)"


def empty_folder(bench: Bench, name: str) -> Path:
    """For what a run writes, so that nothing of an earlier run can be mistaken for it."""
    folder = bench.scratch / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def read_manifest(path: Path) -> str:
    """Empty if it cannot be read: the build tool will say why, in its own words."""
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def jvm_environment(bench: Bench, *options: str) -> dict[str, str]:
    """Options for every JVM of a run, however it is started. Java ignores TMPDIR."""
    quoted = [f'"{option}"' for option in (f"-Djava.io.tmpdir={bench.temporary}", *options)]
    return {"JAVA_TOOL_OPTIONS": " ".join([os.environ.get("JAVA_TOOL_OPTIONS", ""), *quoted]).strip()}


def _stamp(path: Path) -> tuple[str, str | int] | None:
    """Without times, so that it is the same on each fresh install of one release."""
    try:
        size = path.stat().st_size
        return os.path.realpath(path), size if size > _SMALL_FILE else digest(path.read_bytes())
    except OSError:
        return None

"""Gradle, steered by an init script."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.errors import MeasureError
from analyzers.folders import Nearest
from analyzers.toolchains.base import SuiteOptions, SuiteRun
from analyzers.toolchains.java.build import JavaSuite, Wrapper, read_results
from analyzers.toolchains.shared import (
    Tool,
    conclude,
    empty_folder,
    jvm_environment,
    read_manifest,
    system_install,
)

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.execution.bench import Bench
    from analyzers.execution.process import Command, Finished

GRADLE_BUILDS = ("build.gradle", "build.gradle.kts")
GRADLE_SETTINGS = ("settings.gradle", "settings.gradle.kts")

_INIT_SCRIPT = Path(__file__).with_name("ubtui.init.gradle")
_CRASHED = re.compile(r"Process 'Gradle Test Executor \d+' finished with non-zero exit value")


class GradleSuite(JavaSuite):
    """No separate build step: Gradle compiles incrementally, and a second start costs more than that."""

    runner = "Gradle"
    builder = Tool("test runner", "gradle", system_install(brew="gradle"))
    tools = (builder,)
    not_built = re.compile(r"Execution failed for task '[^']*:compile\w*'")
    wrapper = Wrapper("gradlew", "gradle/wrapper/gradle-wrapper.properties", "GRADLE_USER_HOME", ".gradle")

    def __init__(self, root: Path, directory: str, sources: Sequence[str], options: SuiteOptions) -> None:
        super().__init__(root, directory, sources, options)
        settings = "".join(read_manifest(root / directory / name) for name in GRADLE_SETTINGS)
        named = {
            name.strip(":").replace(":", "/") for name in re.findall(r"""["']([\w:/.-]+)["']""", settings)
        }
        scripted = Nearest(root, *GRADLE_BUILDS).group(sources)
        projects = {name for name in named if (root / directory / name / "src").is_dir()}
        projects |= {posixpath.relpath(folder or ".", directory or ".") for folder in scripted}
        self.build_folders = frozenset(
            posixpath.normpath(f"{name}/build") for name in {".", "buildSrc", *projects}
        )

    def test_command(self, bench: Bench, *, stop_at_failure: bool) -> Command:
        return self._gradle(bench, "stop" if stop_at_failure else "all")

    def read_run(self, bench: Bench, finished: Finished) -> SuiteRun:
        failed, count = read_results((bench.scratch / "results").rglob("TEST-*.xml"))
        if not failed and count and _CRASHED.search(finished.output):
            failed = ["the test JVM, which exited early"]
        return conclude(finished, failed, count, built=not self.not_built.search(finished.output))

    def measure_coverage(self, bench: Bench) -> tuple[SuiteRun, dict[str, FileCoverage]]:
        from analyzers.coverage.reports import JACOCO, Report

        finished = bench.run(self._gradle(bench, "coverage", "ubtuiCoverage"))
        if re.search(r"Could not resolve .*jacoco", finished.output, re.IGNORECASE):
            raise MeasureError(
                "Gradle cannot fetch JaCoCo from the build's repositories.", output=finished.output
            )
        results = bench.scratch / "results"
        reports = (
            Report(
                JACOCO,
                xml,
                posixpath.join(self.directory, *xml.parent.relative_to(results).parts).rstrip("/"),
            )
            for xml in sorted(results.rglob("jacoco.xml"))
        )
        return self.read_coverage(bench, self.read_run(bench, finished), reports)

    def _gradle(self, bench: Bench, mode: str, *tasks: str) -> Command:
        self.forget_classes()
        flags = ["--no-daemon", "--console=plain", "--quiet", "--init-script", str(_INIT_SCRIPT)]
        # As properties, since the flags are unknown to older releases.
        flags += ["-Dorg.gradle.configuration-cache=false", "-Dorg.gradle.vfs.watch=false"]
        env = {
            **jvm_environment(bench),
            "UBTUI_MODE": mode,
            "UBTUI_RESULTS": str(empty_folder(bench, "results")),
        }
        return self.command(bench, [*self.launcher(), *flags, *tasks, "test", *self.arguments], env)

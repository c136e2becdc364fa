"""Maven with Surefire."""

from __future__ import annotations

import os
import posixpath
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.errors import MeasureError
from analyzers.toolchains.base import SuiteOptions, SuiteRun
from analyzers.toolchains.java.build import JACOCO_VERSION, JavaSuite, Wrapper, read_results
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
    from analyzers.coverage.reports import Report
    from analyzers.execution.bench import Bench
    from analyzers.execution.process import Command, Finished
    from analyzers.mutation.route import Route, RouteContext

# Gates other than the tests. They would refuse a mutant for its looks, and the project's own JaCoCo agent
# cannot share a JVM with another.
_SKIPPED = "jacoco checkstyle spotless.check spotless.apply pmd spotbugs rat animal.sniffer".split()
# Maven itself lives for seconds, too short for the optimising compiler to pay off.
_QUICK_START = "-XX:TieredStopAtLevel=1"
_CRASHED = re.compile(r"Crashed tests:\n\[ERROR\] ([\w.$]+)")
_PACKAGE = re.compile(r"^\s*package\s+([\w.]+)\s*;", re.MULTILINE)


def reactor(root: Path, folder: str) -> set[str]:
    """The folder and those of all its modules, of any profile."""
    found, pending = {folder}, [folder]
    while pending:
        parent = pending.pop()
        pom = re.sub(r"(?s)<!--.*?-->", "", read_manifest(root / parent / "pom.xml"))
        names = re.findall(r"<(?:module|subproject)>\s*(.+?)(?:/[^/<]*\.xml)?\s*</", pom)
        modules = {posixpath.normpath(posixpath.join(parent, name)) for name in names} - found - {"."}
        found |= modules
        pending += modules
    return found


class MavenSuite(JavaSuite):
    runner = "Maven"
    builder = Tool("test runner", "mvn", system_install(apt="maven", brew="maven"))
    tools = (builder,)
    not_built = re.compile("Compilation failure")
    wrapper = Wrapper("mvnw", ".mvn/wrapper/maven-wrapper.properties", "MAVEN_USER_HOME", ".m2")

    def __init__(self, root: Path, directory: str, sources: Sequence[str], options: SuiteOptions) -> None:
        super().__init__(root, directory, sources, options)
        self._modules = sorted(reactor(root, directory))
        targets = (posixpath.join(module, "target") for module in self._modules)
        self.build_folders = frozenset(posixpath.relpath(target, directory or ".") for target in targets)

    def build_command(self, bench: Bench) -> Command:
        self.forget_classes()
        return self._maven(bench, "test-compile", *self.arguments)

    def test_command(self, bench: Bench, *, stop_at_failure: bool) -> Command:
        for module in self._modules:
            shutil.rmtree(bench.copy / module / "target/surefire-reports", ignore_errors=True)
        flag = "-Dsurefire.skipAfterFailureCount=1" if stop_at_failure else "-Dmaven.test.failure.ignore=true"
        return self._maven(bench, "test", flag, *self.arguments)

    def logged_test_command(self, bench: Bench, log: Path) -> Command:
        """In debug mode, which also makes Surefire keep the files that it hands to its JVMs."""
        flags = ("--debug", "--log-file", str(log), "--threads", "1", "-Dmaven.test.failure.ignore=true")
        command = self._maven(bench, "test", *flags, *self.arguments)
        return command._replace(argv=[word for word in command.argv if word != "--quiet"])

    def fast_route(self, context: RouteContext) -> Route:
        from analyzers.mutation.switch.route import SwitchRoute
        from analyzers.toolchains.java.switch.rig import MavenRig

        return SwitchRoute(self, context, MavenRig(self))

    def read_run(self, bench: Bench, finished: Finished) -> SuiteRun:
        folders = [bench.copy / module / "target/surefire-reports" for module in self._modules]
        failed, count = read_results(file for folder in folders for file in folder.glob("TEST-*.xml"))
        failed += _CRASHED.findall(finished.output)
        return conclude(finished, failed, count, built=not self.not_built.search(finished.output))

    def measure_coverage(self, bench: Bench) -> tuple[SuiteRun, dict[str, FileCoverage]]:
        agent = self._jacoco(bench, "agent", "runtime")
        data = empty_folder(bench, "coverage") / "jacoco.exec"
        # Through the environment, which no `argLine` in the build can drop.
        option = f"-javaagent:{agent}=destfile={data},includes={self._own_classes(bench)}"
        command = self.test_command(bench, stop_at_failure=False)
        finished = bench.run(command._replace(env={**command.env, **jvm_environment(bench, option)}))
        run = self.read_run(bench, finished)
        reports = [self._report(bench, data, module) for module in self._modules] if data.exists() else []
        return self.read_coverage(bench, run, filter(None, reports))

    def _own_classes(self, bench: Bench) -> str:
        """Patterns that leave Maven's own classes alone."""
        found = ((Path(file), _PACKAGE.search(read_manifest(bench.copy / file))) for file in self.sources)
        names = {".".join(package[1].split(".")[:3]) if package else file.stem for file, package in found}
        return ":".join(f"{name}*" for name in sorted(names))

    def _report(self, bench: Bench, data: Path, module: str) -> Report | None:
        """One module's classes, with what the tests of all modules ran."""
        from analyzers.coverage.reports import JACOCO, Report

        # META-INF holds other releases of the same classes, which JaCoCo refuses.
        parts = [
            path for path in (bench.copy / module / "target/classes").glob("*") if path.name != "META-INF"
        ]
        if not parts:
            return None
        xml = data.with_name(f"{self._modules.index(module)}.xml")
        classes = [word for part in parts for word in ("--classfiles", str(part))]
        argv = [self.java(), _QUICK_START, "-jar", str(self._jacoco(bench, "cli", "nodeps")), "report"]
        finished = bench.run(self.command(bench, [*argv, data, *classes, "--xml", xml]))
        if finished.code:
            raise MeasureError(f"JaCoCo cannot report on {module or self.name}.", output=finished.output)
        return Report(JACOCO, xml, module)

    def _jacoco(self, bench: Bench, part: str, classifier: str) -> Path:
        name = f"org.jacoco.{part}-{JACOCO_VERSION}-{classifier}.jar"
        cached = Path.home() / f".m2/repository/org/jacoco/org.jacoco.{part}/{JACOCO_VERSION}" / name
        jar = cached if cached.exists() else bench.scratch / name
        if not jar.exists():
            artifact = f"-Dartifact=org.jacoco:org.jacoco.{part}:{JACOCO_VERSION}:jar:{classifier}"
            goal = ("-N", "dependency:copy", artifact, f"-DoutputDirectory={bench.scratch}")
            output = bench.run(self._maven(bench, *goal)).output
            if not (jar := cached if cached.exists() else jar).exists():
                raise MeasureError(
                    "Maven cannot fetch JaCoCo.", fix=f"mvn dependency:get {artifact}", output=output
                )
        return jar

    def _maven(self, bench: Bench, *words: str) -> Command:
        skips = [f"-D{plugin}.skip=true" for plugin in _SKIPPED]
        env = {**jvm_environment(bench), "MAVEN_OPTS": f"{_QUICK_START} {os.environ.get('MAVEN_OPTS', '')}"}
        return self.command(bench, [*self.launcher(), "--batch-mode", "--quiet", *skips, *words], env)

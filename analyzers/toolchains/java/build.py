"""What Maven and Gradle share: wrappers, JUnit's result files and class files."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from analyzers.toolchains.base import Check
from analyzers.toolchains.shared import Tool, ToolSuite, read_manifest, system_install

if TYPE_CHECKING:
    from analyzers.execution.bench import Bench

JAVA = Tool("runtime", "java", system_install(apt="default-jdk", brew="openjdk"))
JACOCO_VERSION = "0.8.14"

_TYPE = re.compile(r"\b(?:class|interface|enum|record)\s+([\w$]+)")


class Wrapper(NamedTuple):
    script: str
    properties: str
    home_variable: str
    home: str


class JavaSuite(ToolSuite):
    language = "java"
    variables = ("JAVA_HOME", "JAVA_TOOL_OPTIONS", "MAVEN_OPTS", "MAVEN_ARGS", "GRADLE_OPTS")
    coverage_misses_lines = True  # JaCoCo counts a line only once it has run to its end, without throwing.
    builder: Tool
    wrapper: Wrapper
    _unbuilt: frozenset[str] | None = None

    def checks(self) -> list[Check]:
        builder = (
            Check(self.builder.subject, self.wrapper.script) if self._is_wrapped() else self._own().check()
        )
        coverage = Check("coverage tool", f"JaCoCo, which {self.runner} fetches like any plugin")
        return [self._java().check(), builder, coverage]

    def outside_files(self) -> Iterable[str | Path]:
        java = shutil.which(self._java().program)
        return (Path(java).resolve().parent.with_name("release"),) if java else ()

    def java(self) -> str:
        return self._java().require()

    def launcher(self) -> list[str]:
        """The project's wrapper once its distribution is there, for it would download one unasked."""
        self.java()
        return ["sh", self.wrapper.script] if self._is_wrapped() else [self._own().require()]

    def forget_classes(self) -> None:
        """Due before each build."""
        self._unbuilt = None

    def is_built(self, bench: Bench, file: str, line: int) -> bool:
        unbuilt = self._unbuilt
        if unbuilt is None:
            unbuilt = self._unbuilt = frozenset(self._without_classes(bench))
        return file not in unbuilt

    def _without_classes(self, bench: Bench) -> Iterator[str]:
        """Sources in a folder or a module that the build leaves out."""
        folders = [bench.copy / self.directory / folder for folder in self.build_folders]
        classes = {path.stem for folder in folders for path in folder.rglob("*.class")}
        for file in self.sources if classes else ():
            if Path(file).stem not in classes and classes.isdisjoint(
                _TYPE.findall(read_manifest(bench.copy / file))
            ):
                yield file

    def _java(self) -> Tool:
        home = os.environ.get("JAVA_HOME")
        return JAVA._replace(program=f"{home}/bin/java") if home else JAVA

    def _own(self) -> Tool:
        has_wrapper = (self.root / self.directory / self.wrapper.script).exists()
        fix = f"sh {Path(self.directory, self.wrapper.script)} --version"
        return self.builder._replace(fix=fix) if has_wrapper else self.builder

    def _is_wrapped(self) -> bool:
        properties = read_manifest(self.root / self.directory / self.wrapper.properties)
        found = re.search(r"^distributionUrl.*/(.+)\.zip", properties, re.MULTILINE)
        home = Path(os.environ.get(self.wrapper.home_variable) or Path.home() / self.wrapper.home)
        names = (found[1], found[1].removesuffix("-bin")) if found else ()
        return any(any((home / "wrapper/dists" / name).glob("**/bin")) for name in names)


def read_results(files: Iterable[Path]) -> tuple[list[str], int]:
    """The tests that failed, and how many ran."""
    cases = [case for file in sorted(files) for case in _cases(file)]
    return [name for name, failed in cases if failed], len(cases)


def _cases(file: Path) -> Iterator[tuple[str, bool]]:
    from xml.etree import ElementTree

    try:
        cases = ElementTree.parse(file).iter("testcase")
    except ElementTree.ParseError:
        return  # The JVM was ended as it wrote.
    for case in cases:
        if case.find("skipped") is None:
            name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
            yield name, any(child.tag in ("failure", "error") for child in case)

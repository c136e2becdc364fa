"""Drives a suite directly, or through the real command."""

import os
import shutil
from pathlib import Path

from analyzers.execution.bench import Bench
from analyzers.languages import is_test, language_of
from analyzers.mutation.plain import try_suite
from analyzers.toolchains import find_suites
from analyzers.toolchains.base import SuiteOptions
from tests.support import require


def suites_of(project, language, *arguments):
    files = (Path(folder, name) for folder, _, names in os.walk(project.root) for name in names)
    paths = sorted(file.relative_to(project.root).as_posix() for file in files)
    sources = [path for path in paths if language_of(path) == language and not is_test(path)]
    return find_suites(project.root, {language: sources}, SuiteOptions(test_args={language: arguments}))


class Trying:
    """A project's only suite, on a bench whose copy is the project itself."""

    def __init__(self, project, language, *arguments):
        (self.suite,) = suites_of(project, language, *arguments)
        self.bench = Bench(0, project.root, project.root.with_name("tmp"), project.root.with_name("scratch"))
        self.bench.temporary.mkdir(exist_ok=True)
        self.bench.scratch.mkdir(exist_ok=True)

    def run(self, *, stop=False):
        return try_suite(self.suite, self.bench, stop_at_failure=stop).run

    def coverage(self):
        return self.suite.measure_coverage(self.bench)[1]

    def is_built(self, file, line):
        return self.suite.is_built(self.bench, file, line)


def coverage_by_name(project, *flags, env=None):
    report = project.json("crap", *flags, env=env)
    found = {function["name"]: function["coverage"] for function in report["functions"]}
    assert len(report["problems"]) == (None in found.values()), report["problems"]
    return found


def verdicts(project, *flags):
    """For projects with one classic mutant in each function: its status, and the test that killed it."""
    report = project.json("mutate", "--operators", "classic", "--max-workers", "1", *flags)
    assert report["problems"] == [], report["problems"]
    found = {
        mutant["function"].replace(":", ".").rpartition(".")[2]: mutant["killed_by"] or mutant["status"]
        for mutant in report["mutants"]
    }
    assert len(found) == len(report["mutants"])
    return found


def link_node_modules(project):
    """The runners that .ci/toolchains installed, as the project's own."""
    require("node", "vitest", "jest", "mocha", "tsx")
    installed = Path(shutil.which("vitest")).parent.parent
    (project.root / "node_modules").mkdir()
    for package in installed.iterdir():
        (project.root / "node_modules" / package.name).symlink_to(package)
    return project


def path_with_only(folder, *programs):
    folder.mkdir()
    for program in programs:
        (folder / program).symlink_to(shutil.which(program))
    return str(folder)

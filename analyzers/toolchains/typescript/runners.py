"""How to ask each JavaScript test runner for results, and how to read them."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from analyzers.toolchains.shared import at_load
from analyzers.toolchains.typescript.scripts import Step

_TAP_LINE = re.compile(r"^ *(not )?ok \d+(?: -)? (.*)", re.MULTILINE)
_PROJECT_FRAME = re.compile(r"^ +at (?!.*(?:/node_modules/|\bnode:)).*/([^/]+):\d+:\d+\)?$", re.MULTILINE)


def _arguments(switches: str, with_value: str = "") -> re.Pattern[str]:
    """Finds any of them in a command, with the space before."""
    patterns = [rf"{name}(?:=\S+)?" for name in switches.split()] + [
        rf"{name}[= ]\S+" for name in with_value.split()
    ]
    return re.compile(f" (?:{'|'.join(patterns)})(?= |$)")


class Results(NamedTuple):
    failed: list[str]
    ran: int | None


class Runner:
    """One that ubtui does not know, judged by its exit status."""

    name = "the test script"
    package: str | None = None
    programs: tuple[str, ...] = ()
    dropped = re.compile("$^")  # Arguments that would watch, update snapshots, gate or report elsewhere.
    no_coverage: tuple[str, ...] = ()
    names_files = False  # A test's name begins with its file's.

    def is_started_by(self, step: Step) -> bool:
        words = step.words if step.words[0] == "node" else step.words[:1]
        return any(Path(word).stem in self.programs for word in words)

    def flags(self, results: Path, *, stop: bool) -> list[str]:
        return []

    def coverage_flags(self, folder: Path, *, own: bool) -> list[str]:
        """`own`: the sources lie in the package that the runner starts in."""
        return []

    def command(self, step: Step, flags: Sequence[str], arguments: Sequence[str]) -> str:
        kept = self.dropped.sub("", " ".join(("", *step.words)))
        return " ".join((*step.assignments, kept, shlex.join([*arguments, *flags])))

    def read(self, results: Path, output: str, code: int) -> Results:
        return Results([self.name] if code and code not in (126, 127) else [], None)


class Jest(Runner):
    name = "Jest"
    package: str | None = "jest"
    programs: tuple[str, ...] = ("jest",)
    no_coverage: tuple[str, ...] = ("--coverage=false",)
    names_files = True
    dropped = _arguments(
        "-u -o --updateSnapshot --watch --watchAll --coverage --collectCoverage --onlyChanged --bail"
    )

    def flags(self, results: Path, *, stop: bool) -> list[str]:
        # No --bail, which exits before the results are written.
        flags = ["--json", f"--outputFile={results}", "--updateSnapshot=false", "--watchman=false"]
        # Its usual cache is in the temporary folder, which is emptied after each run.
        return [*flags, f"--cacheDirectory={results.parent.with_name('jest-cache')}"]

    def coverage_flags(self, folder: Path, *, own: bool) -> list[str]:
        if not own:  # Jest measures nothing outside its root, so the probe must.
            return list(self.no_coverage)
        everything = [
            "--collectCoverageFrom=**/*.{js,jsx,cjs,mjs,ts,tsx,cts,mts}",
            "--coveragePathIgnorePatterns=/node_modules/",
        ]
        report = ["--coverageReporters=lcovonly", f"--coverageDirectory={folder}", "--coverageThreshold={}"]
        return ["--coverage", *everything, *report]

    def read(self, results: Path, output: str, code: int) -> Results:
        try:
            report = json.loads(results.read_bytes())
        except (OSError, ValueError):
            return Results([], 0)
        failed = [name for file in report["testResults"] for name in _failures_of(file)]
        return Results(failed, report["numPassedTests"] + report["numFailedTests"])


def _failures_of(file: dict[str, Any]) -> Iterator[str]:
    name = Path(file["name"]).name
    failed = [test for test in file["assertionResults"] if test["status"] == "failed"]
    for test in failed:
        yield " > ".join(filter(None, (name, *test["ancestorTitles"], test["title"])))
    if file["status"] == "failed" and not failed:
        yield at_load(name)


class Vitest(Jest):
    name = "Vitest"
    package = "vitest"
    programs = ("vitest",)
    no_coverage = ("--coverage.enabled=false",)
    dropped = _arguments(
        r"watch dev -u -w --update --watch --ui --run --coverage[.\w]*",
        r"--reporter --bail --outputFile[.\w]*",
    )

    def flags(self, results: Path, *, stop: bool) -> list[str]:
        reports = ["--reporter=dot", "--reporter=json", f"--outputFile.json={results}"]
        return ["--run", "--no-update", *reports, *["--bail=1"] * stop]

    def coverage_flags(self, folder: Path, *, own: bool) -> list[str]:
        provider = Path(__file__).with_name("vitest_provider.mjs")
        return [
            "--coverage.enabled",
            "--coverage.provider=custom",
            f"--coverage.customProviderModule={provider}",
        ]

    def read(self, results: Path, output: str, code: int) -> Results:
        found = super().read(results, output, code)
        if code and not found.failed and re.search(r"Vitest caught \d+ unhandled error", output):
            return found._replace(failed=["an unhandled error"])
        return found


class Mocha(Runner):
    name = "Mocha"
    package: str | None = "mocha"
    programs: tuple[str, ...] = ("mocha", "_mocha", "ts-mocha")
    dropped = _arguments("-w --watch -b --bail", "-R --reporter -O --reporter-options?")

    def flags(self, results: Path, *, stop: bool) -> list[str]:
        return ["--reporter=tap", "--bail" if stop else "--no-bail"]

    def read(self, results: Path, output: str, code: int) -> Results:
        ran = [
            (failed, name)
            for failed, name in _TAP_LINE.findall(output)
            if not re.search("# (SKIP|TODO)", name)
        ]
        failed = [name.strip() for failed, name in ran if failed]
        if code and not failed and (thrown := _PROJECT_FRAME.search(output)):
            failed = [at_load(thrown[1])]
        return Results(failed, len(ran))


class NodeTest(Mocha):
    name = "node --test"
    package = None
    dropped = _arguments(
        "--watch --test-update-snapshots --experimental-test-coverage",
        r"--test-reporter[-\w]* --test-coverage[-\w]*",
    )

    def is_started_by(self, step: Step) -> bool:
        return "--test" in step.words and step.words[0] in ("node", "tsx")

    def flags(self, results: Path, *, stop: bool) -> list[str]:
        return ["--test-reporter=tap"]

    def command(self, step: Step, flags: Sequence[str], arguments: Sequence[str]) -> str:
        # Node takes whatever follows a file name for another file.
        options = shlex.join([*flags, *(word for word in arguments if word.startswith("-"))])
        files = [word for word in arguments if not word.startswith("-")]
        return super().command(step, (), files).replace(" --test ", f" --test {options} ", 1)

    def read(self, results: Path, output: str, code: int) -> Results:
        found = super().read(results, output, code)
        totals = re.findall(r"^# (?:pass|fail|cancelled) (\d+)$", output, re.MULTILINE)
        failed = [
            at_load(Path(name).name) if re.search(r"\.[cm]?[jt]sx?$", name) else name for name in found.failed
        ]
        return Results(failed, sum(map(int, totals)))


KNOWN: tuple[Runner, ...] = (Vitest(), Jest(), Mocha(), NodeTest())
VITEST, JEST, MOCHA, NODE_TEST = KNOWN
UNKNOWN = Runner()

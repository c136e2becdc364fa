"""Coverage of a whole run in a fresh process, for suites that the fork route does not take."""

from __future__ import annotations

from pathlib import Path

from analyzers.coverage.matching import Matcher
from analyzers.coverage.model import FileCoverage
from analyzers.coverage.reports import COVERAGE_JSON, Report
from analyzers.errors import MeasureError
from analyzers.execution.bench import Bench
from analyzers.execution.process import Command
from analyzers.toolchains.base import SuiteRun
from analyzers.toolchains.python.suite import PythonSuite


def measure(
    suite: PythonSuite, bench: Bench, tests: Command, data: Path
) -> tuple[SuiteRun, dict[str, FileCoverage]]:
    run = suite.read_run(bench, bench.run(tests))
    report = data.with_suffix(".json")
    # Naming every source puts those that no test imports in the report too.
    sources = [str(bench.copy / source) for source in suite.sources]
    reporting = ["-m", "ubtui_probe.lines", "json", "-i", f"--data-file={data}", "-o", str(report), *sources]
    finished = bench.run(suite.command(bench, reporting))
    if not report.exists():
        suite.require_supported_version()
        raise MeasureError("coverage.py left no data.", output=f"{run.output}\n{finished.output}")
    found, _ = Report(COVERAGE_JSON, report, suite.directory).read(
        bench.copy, Matcher(bench.copy, suite.sources)
    )
    return run, found

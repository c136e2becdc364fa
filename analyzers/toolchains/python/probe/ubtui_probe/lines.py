"""Line coverage, by coverage.py: the project's own if it has one, else the one that ubtui lends."""

from __future__ import annotations

import importlib.util
import os
import sys
import warnings
from typing import Any

from .outline import code_path, code_token
from .project import Project
from .wire import ENTERED

LENT_VARIABLE = "UBTUI_LENT_COVERAGE"


def import_coverage() -> Any:
    if "coverage" not in sys.modules and importlib.util.find_spec("coverage") is None:
        # Only this one package: the rest of ubtui's environment must stay out of the project's sight.
        spec = importlib.util.spec_from_file_location("coverage", os.environ[LENT_VARIABLE])
        assert spec and spec.loader
        sys.modules["coverage"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["coverage"])
    return importlib.import_module("coverage")


class LineRecorder:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._places: dict[str, tuple[str, range]] = {}
        coverage = import_coverage()
        # Lent to another release of Python, coverage.py has no C tracer, and its Python one is very slow.
        self._monitoring = None if _has_c_tracer() else getattr(sys, "monitoring", None)
        chosen = os.environ.get("COVERAGE_CORE")
        os.environ["COVERAGE_CORE"] = (
            "sysmon" if self._monitoring else "ctrace" if _has_c_tracer() else "pytrace"
        )
        self._coverage = coverage.Coverage(data_file=None, config_file=False, include=f"{project.top}/*")
        self.start()
        del os.environ["COVERAGE_CORE"]
        if chosen:
            os.environ["COVERAGE_CORE"] = chosen

    def start(self) -> None:
        self._places.clear()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._coverage.start()

    def stop(self) -> None:
        self._coverage.stop()

    def take(self, hits: dict[str, bytes]) -> dict[str, tuple[int, ...]]:
        """Lines since the last call, counted from the start of each function that was entered."""
        taken = {}
        # The public way to split data by test goes through SQLite, at more than the cost of most tests.
        data = self._coverage._collector.data
        for token, slots in hits.items():
            if slots[ENTERED] and (place := self._places.get(token) or self._place(token))[1]:
                ran, span = data.get(place[0], ()), place[1]
                taken[token] = tuple([line - span.start for line in span if line in ran])
        for lines in list(data.values()):
            lines.clear()
        if self._monitoring:  # It would report a line only for the first test that runs it.
            self._monitoring.restart_events()
        return taken

    def _place(self, token: str) -> tuple[str, range]:
        file = self._project.file(code_path(token))
        if file and file.is_source and file.path not in self._project.unmarked:
            for region in file.regions[1:]:
                span = range(region.first_line, region.last_line + 1)
                self._places[code_token(file.path, region.name)] = (file.filename, span)
        return self._places.setdefault(token, ("", range(0)))


def statements(filenames: list[str]) -> list[dict[int, int] | None]:
    """For each file, the statement that each of its lines belongs to. None for one that does not parse."""
    coverage = import_coverage()
    settings = coverage.Coverage(data_file=None)  # The project's own, for the lines that it excludes.
    found: list[dict[int, int] | None] = []
    for filename in filenames:
        try:
            reporter = coverage.python.PythonFileReporter(filename, settings)
            counted = reporter.lines()
            starts = {
                line: min(reporter.translate_lines([line]))
                for line in range(1, reporter.source().count("\n") + 2)
            }
            found.append({line: start for line, start in starts.items() if start in counted})
        except coverage.CoverageException:
            found.append(None)
    return found


def _has_c_tracer() -> bool:
    try:
        importlib.import_module("coverage.tracer")
    except ImportError:
        return False
    return True


if __name__ == "__main__":
    import_coverage()
    sys.exit(importlib.import_module("coverage.cmdline").main())

"""The mutation-testing-report-schema, which Stryker's viewer and dashboard read."""

import json
from importlib.metadata import version

from analyzers.mutation.model import Mutant, Status
from ubtui.reports import Report
from ubtui.reports.documents import Document
from ubtui.reports.source import source_of
from ubtui.workspace.figures import change, mutants_of
from ubtui.workspace.view import FileResults, MutantResult

_STATUSES = {
    Status.KILLED: "Killed",
    Status.TIMEOUT: "Timeout",
    Status.SURVIVED: "Survived",
    Status.UNCOVERED: "NoCoverage",
    Status.UNVIABLE: "CompileError",
    Status.IGNORED: "Ignored",
    Status.ERROR: "RuntimeError",
    Status.PENDING: "Pending",
}
# The viewer's own defaults, which only choose its colours.
_THRESHOLDS = {"high": 80, "low": 60}


def render(report: Report) -> str:
    files = sorted((path, file) for path, file in report.view.files.items() if file.mutants)
    tests = sorted({test for result in mutants_of(report.view) for test in _tests(result)})
    document = {
        "schemaVersion": "2",
        "thresholds": _THRESHOLDS,
        "framework": {"name": "ubtui", "version": version("ubtui")},
        "files": {path: _file(file, source_of(report.settings.root, path, file)) for path, file in files},
        # The schema's name for tests whose files are not known.
        "testFiles": {"": {"tests": [{"id": test, "name": test} for test in tests]}},
    }
    return json.dumps(document) + "\n"


def _tests(result: MutantResult) -> tuple[str, ...]:
    verdict = result.verdict
    return (verdict.killed_by,) if verdict.killed_by else verdict.tests


def _file(file: FileResults, source: str) -> Document:
    lines = source.split("\n")
    return {
        "language": file.language,
        "source": source,
        "mutants": [_mutant(one, lines) for one in file.mutants],
    }


def _mutant(result: MutantResult, lines: list[str]) -> Document:
    mutant, verdict, _ = result
    return {
        "id": mutant.id,
        "mutatorName": mutant.operator,
        "description": change(mutant),
        "replacement": mutant.replacement,
        "location": _location(mutant, lines[mutant.line - 1]),
        "status": _STATUSES[verdict.status],
        "statusReason": verdict.reason,
        "duration": round(verdict.seconds * 1000),
        "killedBy" if verdict.killed_by else "coveredBy": _tests(result),
    }


def _location(mutant: Mutant, line: str) -> Document:
    before = line[: mutant.column - 1]
    through = (before + mutant.original).split("\n")
    return {
        "start": {"line": mutant.line, "column": _column_after(before)},
        "end": {"line": mutant.line + len(through) - 1, "column": _column_after(through[-1])},
    }


def _column_after(text: str) -> int:
    """The viewer counts as JavaScript does, so an emoji is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2 + 1

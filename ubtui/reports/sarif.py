"""SARIF 2.1.0, for code scanning services and editors."""

import json
import os
from importlib.metadata import version
from urllib.parse import quote

from analyzers.errors import Problem
from analyzers.source.git import path_in_repository
from ubtui.gates.model import Finding, GateResult, Place
from ubtui.reports import Report
from ubtui.reports.documents import Document
from ubtui.reports.text import problem_in_words

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# Square brackets would be read as a link, and braces as a placeholder.
_IN_MESSAGE = str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render(report: Report) -> str:
    prefix = path_in_repository(report.settings.root)
    rules = sorted({finding.rule for _, finding in report.findings})
    run = {
        "tool": {
            "driver": {"name": "ubtui", "version": version("ubtui"), "rules": [{"id": r} for r in rules]}
        },
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {
                "executionSuccessful": not any(problem.blocking for problem in report.problems),
                "toolExecutionNotifications": [_notification(problem) for problem in report.problems],
            }
        ],
        "results": [_result(gate, finding, prefix) for gate, finding in report.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _result(gate: GateResult, finding: Finding, prefix: str) -> Document:
    related = enumerate(finding.related, 1)
    return {
        "ruleId": finding.rule,
        "level": "warning" if gate.status == "passed" else "error",
        "message": _message(f"{finding.message}\n{finding.next_step}"),
        "locations": [_location(finding.place, prefix)],
        "relatedLocations": [{"id": number, **_location(place, prefix)} for number, place in related],
        "partialFingerprints": {"ubtui/v1": finding.id},
    }


def _location(place: Place, prefix: str) -> Document:
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(os.fsencode(prefix + place.file)), "uriBaseId": "%SRCROOT%"},
            "region": {"startLine": place.line, "startColumn": place.column, "endLine": place.end_line},
        }
    }


def _notification(problem: Problem) -> Document:
    return {"level": "error" if problem.blocking else "note", "message": _message(problem_in_words(problem))}


def _message(text: str) -> Document:
    return {"text": text.translate(_IN_MESSAGE)}

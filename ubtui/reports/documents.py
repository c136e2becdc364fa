"""The JSON that scripts and agents read. Keys may be added, but none is removed or renamed."""

import json
from collections.abc import Iterable, Mapping, Sequence

from analyzers.crap import Risk
from analyzers.duplicates.model import Form, Pair
from analyzers.errors import Problem
from ubtui.gates.model import Finding, GateResult
from ubtui.gates.mutants import mutant_document
from ubtui.reports import Report
from ubtui.workspace.figures import mutants_of, risks_of
from ubtui.workspace.view import View

VERSION = 1
Document = dict[str, object]


def render(report: Report) -> str:
    return dumps(report.document(), report.problems)


def dumps(document: Mapping[str, object], problems: Iterable[Problem]) -> str:
    listed = [problem._asdict() for problem in problems]
    return json.dumps({"version": VERSION, **document, "problems": listed}) + "\n"


def crap_document(view: View) -> Document:
    return {"functions": [_function(risk) for risk in risks_of(view)]}


def dry_document(pairs: Iterable[Pair]) -> Document:
    return {
        "pairs": [
            {"score": round(score, 12), "language": left.language, "left": _form(left), "right": _form(right)}
            for score, left, right in pairs
        ]
    }


def mutate_document(view: View) -> Document:
    return {
        "mutants": [mutant_document(result) for result in mutants_of(view)],
        "files": _files(view, view.files),
        "suites": [suite._replace(output="")._asdict() for suite in view.suites],
    }


def check_document(gates: Sequence[GateResult], view: View) -> Document:
    named = {finding.place.file for gate in gates for finding in gate.findings}
    return {
        "passed": all(gate.status == "passed" for gate in gates),
        "gates": [_gate(gate) for gate in gates],
        "files": _files(view, named & view.files.keys()),
    }


def _files(view: View, paths: Iterable[str]) -> Document:
    """Which content the lines and offsets refer to."""
    files = (view.files[path] for path in sorted(paths))
    return {file.path: {"language": file.language, "digest": file.digest} for file in files}


def _function(risk: Risk) -> Document:
    unit = risk.unit
    return {
        "file": unit.file,
        "line": unit.line,
        "end_line": unit.end_line,
        "language": unit.language,
        "namespace": unit.namespace,
        "name": unit.name,
        "complexity": unit.complexity,
        "coverage": risk.coverage,
        "crap": risk.crap,
        "stale": risk.stale,
        "partial": unit.partial,
        "built": risk.built,
    }


def _form(form: Form) -> Document:
    return {
        "file": form.file,
        "line": form.line,
        "end_line": form.end_line,
        "name": form.name,
        "nodes": form.nodes,
    }


def _gate(gate: GateResult) -> Document:
    findings = [_finding(finding) for finding in gate.findings]
    return {"name": gate.name, "status": gate.status, "findings": findings, "in_baseline": gate.accepted}


def _finding(finding: Finding) -> Document:
    return {
        "id": finding.id,
        "rule": finding.rule,
        **finding.place._asdict(),
        "message": finding.message,
        "next_step": finding.next_step,
        "related": [place._asdict() for place in finding.related],
        **finding.details,
    }

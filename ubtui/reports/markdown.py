"""A summary for a pull request or a CI job's page."""

import re
from collections.abc import Iterator

from ubtui.gates.model import GateResult
from ubtui.reports import Report
from ubtui.reports.tables import GATE_WORDS, gate_counts, overall_status
from ubtui.reports.text import printable, problem_in_words, shortened

# A comment on GitHub holds 65,536 characters.
_FINDINGS_LISTED = 30
_SENTENCE_LENGTH = 250


def render(report: Report) -> str:
    return "".join(f"{line}\n" for line in _lines(report))


def _lines(report: Report) -> Iterator[str]:
    yield f"## ubtui: {GATE_WORDS[overall_status(report.gates)].lower()}"
    yield from ["", "| Gate | Result | Findings | Measured |", "| --- | --- | --- | --- |"]
    for gate in report.gates:
        word = "passed" if gate.status == "passed" else f"**{GATE_WORDS[gate.status].lower()}**"
        yield f"| {gate.name} | {word} | {gate_counts(gate)} | {_text(gate.summary)} |"
    if report.problems:
        yield ""
    for problem in report.problems[:_FINDINGS_LISTED]:
        fix = f" Run {_code(problem.fix)}." if problem.fix else ""
        label = "Not measured" if problem.blocking else "Note"
        yield f"- **{label}:** {_text(problem_in_words(problem))}{fix}"
    for gate in report.gates:
        yield from _findings(gate) if gate.findings else ()


def _findings(gate: GateResult) -> Iterator[str]:
    yield from ["", f"### {gate.name}", ""]
    for finding in gate.findings[:_FINDINGS_LISTED]:
        yield f"- {_code(f'{finding.place.file}:{finding.place.line}')} {_text(finding.message)}<br>"
        yield f"  {_text(finding.next_step)}"
    if len(gate.findings) > _FINDINGS_LISTED:
        yield f"- and {len(gate.findings) - _FINDINGS_LISTED} more"


def _text(text: str) -> str:
    """What is between backticks stays code."""
    line = shortened(text, _SENTENCE_LENGTH)
    pieces = re.split(r"(?<!\S)`([^`]+)`(?!\S)", line)
    return "".join(_code(piece) if at % 2 else _prose(piece) for at, piece in enumerate(pieces))


def _prose(line: str) -> str:
    """No markup or table cell, and no mention: a decorator must not notify whoever has its name."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$#!]", r"\\\g<0>", line)
    return escaped.replace("@", "@&#8203;")


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " * ("`" in text)
    return f"{fence}{gap}{printable(text)}{gap}{fence}"

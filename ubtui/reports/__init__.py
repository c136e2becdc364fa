"""Results as text, for people and for other programs. Each format is a module with a `render` function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from analyzers.errors import Problem
    from ubtui.gates.model import Finding, GateResult
    from ubtui.workspace.settings import Settings
    from ubtui.workspace.view import View

# A format's name, and its module in this package.
FORMATS = {
    "text": "text",
    "json": "documents",
    "lines": "editor",
    "github": "github",
    "markdown": "markdown",
    "sarif": "sarif",
    "stryker": "stryker",
    "html": "page",
}
FORMATS_WITHOUT_MUTANTS = [name for name in FORMATS if name != "stryker"]


class Report(NamedTuple):
    """What a command found. It brings its own text and JSON; other formats read the view and the gates."""

    settings: Settings
    view: View
    gates: Sequence[GateResult]
    text: Callable[[], Iterable[str]]
    document: Callable[[], Mapping[str, object]]

    @property
    def problems(self) -> list[Problem]:
        of_gates = (problem for gate in self.gates for problem in gate.problems)
        # Two engines can meet the same trouble.
        distinct = {(one.message, one.file, one.line): one for one in (*self.view.problems, *of_gates)}
        return list(distinct.values())

    @property
    def findings(self) -> list[tuple[GateResult, Finding]]:
        return [(gate, finding) for gate in self.gates for finding in gate.findings]


def render(report: Report, format_name: str) -> str:
    return str(import_module(f"{__name__}.{FORMATS[format_name]}").render(report))

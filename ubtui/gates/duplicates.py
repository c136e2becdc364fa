"""No two functions with the same structure."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from analyzers.duplicates.model import Form, Group
from analyzers.wording import count, some_of
from ubtui.gates.model import Finding, Gate, Part, Place
from ubtui.workspace.figures import similarity
from ubtui.workspace.request import Request
from ubtui.workspace.view import View

if TYPE_CHECKING:
    from ubtui.gates.survey import Survey


def copies(view: View, survey: Survey) -> Iterator[Finding]:
    for group in view.duplicates or ():
        if not survey.workspace.triage.accepts_group(group):
            # Point at the copy that the user is working on.
            yield _finding(group, next(filter(survey.selection.holds, group.forms), group.forms[0]))


def _summary(view: View) -> str:
    functions = sum(len(file.risks) for file in view.files.values())
    return f"{count(functions, 'function')}, {count(len(view.duplicates or ()), 'group')} of copies."


def _finding(group: Group, first: Form) -> Finding:
    others = [form for form in group.forms if form != first]
    named = some_of([f"{form.key} ({form.file}:{form.line})" for form in others])
    return Finding(
        "duplicate",
        _place(first),
        f"{first.key} duplicates {named}, score {similarity(group.score)}",
        "Keep one copy and pass in what differs.",
        tuple(Part(form.file, form.key, form.shape) for form in group.forms),
        round(group.score, 4),
        tuple(map(_place, others)),
        {"function": first.key, "score": group.score},
    )


def _place(form: Form) -> Place:
    return Place(form.file, form.line, form.end_line)


GATE = Gate("duplicates", Request(duplicates=True), copies, _summary)

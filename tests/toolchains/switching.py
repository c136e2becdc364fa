"""Runs mutants in this process, and says by which route each was judged."""

import re

from ubtui.workspace.config import load_settings
from ubtui.workspace.request import Request
from ubtui.workspace.workspace import Workspace


def measure(workspace):
    view = workspace.measure(Request(mutants=True, judge=True))
    return [result for _, file in sorted(view.files.items()) for result in file.mutants]


def mutate(project, **flags):
    """The verdicts, and the messages of the problems."""
    settings = load_settings(project.root, **{"operators": "classic", "max_workers": 1, **flags})
    with Workspace(settings) as workspace:
        verdicts = [result.verdict for result in measure(workspace)]
        return verdicts, " ".join(problem.message for problem in workspace.view.problems)


def after_saving(workspace, *files):
    workspace.scan(files)
    workspace.testing.notice(files)
    return [result.verdict for result in measure(workspace)]


def killers(verdicts):
    return [(verdict.killed_by or verdict.status.value, verdict.route) for verdict in verdicts]


def outline(verdicts):
    return [(verdict.status.value, verdict.route) for verdict in verdicts]


def statuses_by_line(project, file):
    """Of the standard mutants. A star marks one that took the plain route."""
    with Workspace(load_settings(project.root, max_workers=1)) as workspace:
        view = workspace.measure(Request(mutants=True, judge=True))
    assert not view.problems, view.problems
    return [
        (mutant.line, verdict.status.value + "*" * (verdict.route == "plain"))
        for mutant, verdict, _ in view.files[file].mutants
    ]


def noted_statuses(source):
    """The same, as the comments in the source give them."""
    notes = (re.search("(?://|;;) (.*)", line) for line in source.splitlines())
    return [(line, word) for line, note in enumerate(notes, 1) if note for word in note[1].split()]

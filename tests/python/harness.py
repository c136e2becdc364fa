"""Runs the workspace in this process, under the tests' own interpreter."""

import sys

from ubtui.workspace.request import Request
from ubtui.workspace.settings import Settings
from ubtui.workspace.workspace import Workspace

JUDGE = Request(mutants=True, judge=True)


def measure(project, request=JUDGE, **settings):
    settings = {"python": sys.executable, "max_workers": 1, **settings}
    with Workspace(Settings(project.root, **settings)) as workspace:
        return workspace.measure(request)


def results(view):
    return [result for file in view.files.values() for result in file.mutants]


def verdicts(project, **settings):
    """By `function: original -> replacement`; a repeat gets a number."""
    view = measure(project, **settings)
    assert not [problem for problem in view.problems if problem.blocking], view.problems
    return by_change(view)


def by_change(view):
    found = {}
    for mutant, verdict, _ in results(view):
        name = f"{mutant.function or 'module'}: {mutant.original} -> {mutant.replacement}".strip()
        repeats = sum(key.partition(" #")[0] == name for key in found)
        found[f"{name} #{repeats + 1}" if repeats else name] = verdict
    return found


def statuses(project, **settings):
    return {name: verdict.status for name, verdict in verdicts(project, **settings).items()}


def fast_statuses(project, **settings):
    """Fails if the route gave up and left the work to the plain one."""
    found = verdicts(project, **settings)
    assert "plain" not in {verdict.route for verdict in found.values()}
    return {name: verdict.status for name, verdict in found.items()}

"""The gates on changed code, when an agent says that it is done."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from analyzers.errors import Problem
from analyzers.languages import language_of
from analyzers.source.git import Changes, GitError, file_at
from ubtui.agents.briefs import one_line
from ubtui.agents.changes import Edit, content_at
from ubtui.agents.integrity import OWN_SETTINGS, objections
from ubtui.gates.baseline import Baseline
from ubtui.gates.model import GateResult
from ubtui.gates.run import run_gates
from ubtui.gates.survey import Survey
from ubtui.reports.text import describe_problem, problem_in_words, unpainted
from ubtui.workspace.selection import Selection, select
from ubtui.workspace.settings import Settings
from ubtui.workspace.view import SuiteState, View

_OWN_TABLE = re.compile(rb"(?ms)^\[tool\.ubtui.*?(?=^\[(?!tool\.ubtui)|\Z)")


class Review(NamedTuple):
    faults: list[str]  # For the agent to mend.
    notices: list[str]  # For the user.
    base: str = ""


def review(settings: Settings, base: str) -> Review:
    selection, base = _changed_since(settings.root, base)
    changes = selection.changes
    if not changes or not (changes.lines or changes.deleted):
        return Review([], [])
    with Survey(settings, selection) as survey:
        results, views = zip(*run_gates(survey, Baseline.read(settings.root)), strict=True)
    problems = dict.fromkeys(problem for result in results for problem in result.problems)
    own = [problem for problem in problems if _is_the_agents(problem, views[-1])]
    faults = [
        *("\n".join(map(one_line, map(unpainted, describe_problem(it)))) for it in own),
        *_findings(results),
    ]
    notices = [f"Not measured: {problem_in_words(problem)}" for problem in problems if problem not in own]
    # The user may have asked for these, or made them, so they are not held against the agent.
    notices += [f"The change {objection}." for objection in objections(list(_edits(settings.root, changes)))]
    return Review(faults, notices, base)


def _changed_since(root: Path, base: str) -> tuple[Selection, str]:
    try:
        return select(root, changed=True, base=base or None), base
    except GitError:  # The commit may be gone, or of an unrelated branch.
        return select(root, changed=True), ""


def _findings(results: tuple[GateResult, ...]) -> Iterator[str]:
    for result in results:
        for it in result.findings if result.status != "passed" else ():
            yield f"{one_line(f'{it.place.file}:{it.place.line}: {it.message}')}\n  {one_line(it.next_step)}"


def _is_the_agents(problem: Problem, view: View) -> bool:
    """Broken code or failing tests, as opposed to a tool that is missing."""
    tests_fail = any(suite.state is SuiteState.FAILED for suite in view.suites)
    return (problem.engine == "source" and problem.line is not None) or (
        problem.engine == "tests" and (tests_fail or _does_not_load(problem, view))
    )


def _does_not_load(problem: Problem, view: View) -> bool:
    return not problem.fix and any(
        suite.state is SuiteState.UNMEASURED and suite.output and suite.output == problem.output
        for suite in view.suites
    )


def _edits(root: Path, changes: Changes) -> Iterator[Edit]:
    for path in sorted({*changes.lines, *changes.deleted}):
        if language_of(path) or path in (*OWN_SETTINGS, "pyproject.toml"):
            old = changes.revision and file_at(root, changes.revision, changes.former_names.get(path, path))
            edit = Edit(path, old or None, content_at(root / path))
            if path != "pyproject.toml" or _own_table(edit.old) != _own_table(edit.new):
                yield edit


def _own_table(pyproject: bytes | None) -> list[bytes]:
    return b"".join(_OWN_TABLE.findall(pyproject or b"")).split()

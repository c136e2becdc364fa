"""The pages that are not about one finding: help and status."""

from itertools import zip_longest

from analyzers import wording
from analyzers.errors import Problem
from ubtui.tui.keys import KEYS, SECTIONS, Key
from ubtui.tui.lines import Line, fit, joined, output_lines, wrap
from ubtui.tui.session import Session
from ubtui.workspace.view import SuiteState, SuiteStatus

_SUITE_ROLES = {SuiteState.PASSED: "good", SuiteState.FAILED: "bad bold", SuiteState.RUNNING: "accent"}
_MARKS = {
    "!": "over the limit; imports from an outer level",
    "↻": "in a cycle, or holds one; a link to cut",
    "~": "from before the last save; being measured again",
    "+": "new since the start, or since the chosen commit",
    "=": "accepted",
    "?": "not measured",
}
_COLUMN = 54


def help_lines(session: Session, pane: str, hints: tuple[str, ...], width: int) -> list[Line]:
    """The pane's own keys first. In two columns where there is room."""
    column = width // 2 - 2 if width >= 2 * _COLUMN else width
    sections = {pane: [KEYS[id] for id in hints]}
    sections |= {name: [key for key in keys if key.id not in hints] for name, keys in SECTIONS.items()}
    blocks = [_section(name, _key_rows(session, keys), column) for name, keys in sections.items() if keys]
    blocks.append(_section("Marks", list(_MARKS.items()), column))
    if column == width:
        return [line for block in blocks for line in block]
    left, right = ([line for block in half for line in block] for half in (blocks[:4], blocks[4:]))
    return [[*fit(one or [], column + 3), *(other or [])] for one, other in zip_longest(left, right)]


def status_lines(session: Session, width: int) -> list[Line]:
    view = session.view
    files = f" {wording.count(len(view.files), 'source file')} in {session.settings.root}"
    lines = [*wrap([(_doing(session), "bold"), (files, "muted")], width), []]
    failing = failing_suites(session)
    lines += failure_lines(session, width)
    for problem in session.problems:
        is_shown = any(problem.output == suite.output for suite in failing)
        lines += _problem_lines(problem._replace(output="") if is_shown else problem, width)
    for suite in view.suites:
        lines += [] if suite in failing else _suite_lines(session, suite, width)
    return lines


def failure_lines(session: Session, width: int) -> list[Line]:
    """Each failing suite with its output."""
    return [line for suite in failing_suites(session) for line in _suite_lines(session, suite, width)]


def failing_suites(session: Session) -> list[SuiteStatus]:
    """Those that hold up measuring. Once their failing tests are left out, the problem is only a notice."""
    view = session.view
    is_notice = {problem.blocking for problem in view.problems if problem.engine == "tests"} == {False}
    return [] if is_notice else [suite for suite in view.suites if suite.state is SuiteState.FAILED]


def why_unmeasured(session: Session, path: str | None = None) -> str:
    view = session.view
    file = view.files.get(path or "")
    if any(file is None or suite.language == file.language for suite in failing_suites(session)):
        return "Tests fail."
    if file and file.unmeasured:
        return f"Not measured: {file.unmeasured}"
    if view.paused or view.progress.activity:
        return "Paused." if view.paused else "Measuring…"
    return f"Not measured; {session.keys.name('status')} says why."


def suite_in_words(suite: SuiteStatus) -> Line:
    out_of = f"{len(suite.failed)} of " if suite.failed else ""
    count = "" if suite.count is None else f" {out_of}{wording.count(suite.count, 'test')}"
    seconds = "" if suite.seconds is None else f" in {suite.seconds:.1f}s"
    return [(suite.state, _SUITE_ROLES.get(suite.state, "warn")), (count + seconds, "muted")]


def problem_in_words(problem: Problem) -> Line:
    place = f"{problem.file}:{problem.line}" if problem.line else problem.file or ""
    said = "" if place in problem.message else place
    sign = ("!", "bad bold") if problem.blocking else ("note", "warn")
    return joined([[sign], [(said, "bold")] if said else [], [(problem.message, "")]], " ")


def _doing(session: Session) -> str:
    activity, done, total, _ = session.view.progress
    words = "paused" if session.view.paused else activity or session.idle_word
    return words.capitalize() + (f", {done:,} of {total:,} done." if total else ".")


def _key_rows(session: Session, keys: list[Key]) -> list[tuple[str, str]]:
    return [(session.keys.names(key.id), key.description) for key in keys]


def _section(name: str, rows: list[tuple[str, str]], width: int) -> list[Line]:
    margin = min(max(len(keys) for keys, _ in rows) + 3, 18)
    lines: list[Line] = [[(name, "bold")]]
    for keys, description in rows:
        for index, row in enumerate(wrap([(description, "")], width - margin)):
            lines.append([*fit([] if index else [(f" {keys}", "accent bold")], margin), *row])
    return [*lines, []]


def _problem_lines(problem: Problem, width: int) -> list[Line]:
    lines = wrap(problem_in_words(problem), width)
    if problem.fix:
        lines += wrap([("  To mend it: ", "muted"), (problem.fix, "accent")], width)
    return [*lines, *output_lines(problem.output, width), []]


def _suite_lines(session: Session, suite: SuiteStatus, width: int) -> list[Line]:
    lines = wrap([(f"{suite.name}  ", "bold"), *suite_in_words(suite)], width)
    for test in suite.failed[:20]:
        lines += wrap([(f"  {test}", "bad")], width)
    if suite.failed and suite in failing_suites(session):
        offer = f" carries on without {wording.count(len(suite.failed), 'failing test')}."
        lines += wrap([(session.keys.name("skip_failing"), "accent bold"), (offer, "")], width)
    return [*lines, [], *output_lines(suite.output, width), []]

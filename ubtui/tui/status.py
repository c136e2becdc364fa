"""What runs and what could not be measured, in words."""

from analyzers import wording
from analyzers.errors import Problem
from ubtui.tui.session import Session
from ubtui.tui.text.lines import Line, joined, output_lines, wrap
from ubtui.workspace.view import SuiteState, SuiteStatus

_SUITE_ROLES = {SuiteState.PASSED: "good", SuiteState.FAILED: "bad bold", SuiteState.RUNNING: "accent"}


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
    count = f" {out_of}{wording.count(suite.count, 'test')}" if suite.count else ""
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

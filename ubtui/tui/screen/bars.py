"""The three single lines: totals at the top; status and keys at the bottom."""

from collections.abc import Iterator, Sequence
from typing import Any

from analyzers import wording
from ubtui.tui.keys import KEYS
from ubtui.tui.panes.base import Pane
from ubtui.tui.session import Session
from ubtui.tui.status import failing_suites, problem_in_words
from ubtui.tui.text.lines import Line, first_that_fits, fit, joined, sparkline, spread, styled, width_of
from ubtui.workspace.view import Progress, SuiteState


def header(session: Session, panes: Sequence[Pane[Any]], width: int) -> Line:
    """As much as fits: first the trends get shorter, then the names go, then the words."""
    name = [(" ubtui ", "accent bold reverse")]
    project = [(f" {session.settings.root.name}", "bold"), (f" {session.branch or ''}".rstrip(), "muted")]
    every = {pane.name: pane.headline(session.start.totals.get(pane.name)) for pane in panes}
    headlines = {name: texts for name, texts in every.items() if any(texts)}

    def totals(form: int, points: int, gap: str) -> Line:
        sparks = (sparkline(session.trends.get(name, [])[-points:]) for name in headlines)
        parts = zip(headlines.values(), sparks, strict=True)
        return [
            *joined([[*text[form], (f" {spark}".rstrip(), "accent")] for text, spark in parts], gap),
            (" ", ""),
        ]

    choices = [
        (name + project, totals(0, 16, "    ")),
        (name + project, totals(0, 6, "   ")),
        (name + project, totals(1, 6, "  ")),
        (project, totals(1, 4, "  ")),
        (project, totals(1, 1, "  ")),
    ]
    left, right = next((it for it in choices if width_of(it[0] + it[1]) + 2 <= width), choices[-1])
    return styled(spread(left, [(" ", ""), *right], width), "bar")


def status(session: Session, width: int) -> Line:
    """News, else the worst problem; and on the right, what is going on."""
    left = session.news.line if session.news else _trouble(session)
    activity, tests = _activity(session), _tests(session)
    choices = [joined([tests, activity[0]], "   "), *activity]
    # News is soon over and may take the whole line. A problem can last all day.
    gives_way = session.news and not (session.view.progress.activity or session.view.paused)
    room = max(width - width_of(left) - 4, 0 if gives_way else width // 3)
    right = first_that_fits([*choices, []] if gives_way else choices, room)
    return spread([(" ", ""), *left], [(" ", ""), *right, (" ", "")], width)


def footer(session: Session, actions: Sequence[str], width: int) -> Line:
    """The first actions that fit, and always help."""
    line: Line = []
    help = _hint(session, "help")
    for hint in (_hint(session, action) for action in actions):
        if width_of(line + hint + help) <= width:
            line += hint
    return styled(spread(line, help, width), "bar")


def _hint(session: Session, action: str) -> Line:
    return [(f" {session.keys.name(action)}", "accent bold"), (f" {KEYS[action].label} ", "")]


def _trouble(session: Session) -> Line:
    problems = session.problems
    details = [(f"{session.keys.name('status')} ", "accent bold")]
    for suite in failing_suites(session):
        return [*details, ("tests fail ", "bad bold"), (", ".join(suite.failed[:3]), "")]
    if not problems:
        return list(_settings_in_force(session))
    more = [(f"{len(problems)} problems: ", "muted")] if len(problems) > 1 else []
    return [*details, *more, *problem_in_words(problems[0])]


def _settings_in_force(session: Session) -> Iterator[tuple[str, str]]:
    if session.changed_only:
        yield (f"changed since {session.baseline.revision or 'HEAD'} only  ", "accent")
    elif session.baseline.revision:
        yield (f"compared with {session.baseline.revision}  ", "accent")
    if session.component:
        yield (f"only {session.component.name}  ", "accent")
    if session.show_all:
        yield ("showing all", "accent")


def _tests(session: Session) -> Line:
    suites = session.view.suites
    if not suites or any(suite.state is not SuiteState.PASSED for suite in suites):
        missing = {suite.state for suite in suites} & {SuiteState.NO_TESTS, SuiteState.UNMEASURED}
        return [(", ".join(sorted(missing)), "warn")] if missing else []
    count = sum(suite.count or 0 for suite in suites)
    seconds = sum(suite.seconds or 0 for suite in suites)
    return [
        (f"{wording.count(count, 'test') if count else 'tests'} ok", "good"),
        (f" {seconds:.1f}s", "muted"),
    ]


def _activity(session: Session) -> list[Line]:
    """Longest first."""
    progress = session.view.progress
    if session.view.paused:
        paused = [("paused", "warn bold")]
        return [[*paused, (f"; {session.keys.name('pause')} resumes", "muted")], paused]
    if not progress.activity:
        return [[(session.idle_word, "muted")]]
    doing = [(progress.activity, "accent")]
    if not progress.total:
        return [doing]
    count = [(f"{progress.done:,}/{progress.total:,}", "")]
    left = [(f"{wording.duration(progress.seconds_left)} left", "muted")] if progress.seconds_left else []
    forms = ([doing, _bar(progress), count, left], [doing, count, left], [count, left], [left or count])
    return [joined(parts, " ") for parts in forms]


def _bar(progress: Progress, width: int = 12) -> Line:
    done = width * progress.done // progress.total
    return fit([("━" * done, "accent")], width, "─", "border")

"""One mutant in full: its diff, the tests that reach it, and why it lives."""

from typing import NamedTuple

from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.source.text import decode, splice
from ubtui.tui.panes.base import SOURCE_CHANGED, Page, fenced, place_title
from ubtui.tui.session import Session
from ubtui.tui.text.code import Source, code_rows, dedented, emphasised, highlight, split_lines
from ubtui.tui.text.lines import Line, fit, fold, output_lines, text_of, width_of
from ubtui.workspace.view import MutantResult

# In the order of the list.
STATUS_ROLES = {
    Status.SURVIVED: "bad",
    Status.UNCOVERED: "warn",
    Status.ERROR: "warn",
    Status.PENDING: "muted",
    Status.TIMEOUT: "good",
    Status.KILLED: "good",
    Status.UNVIABLE: "muted",
    Status.IGNORED: "muted",
}
_MEANINGS = {
    Status.SURVIVED: "The tests still pass with this change.",
    Status.UNCOVERED: "No test runs this code.",
    Status.ERROR: "The tests could not be run against it.",
    Status.PENDING: "Not judged yet.",
    Status.TIMEOUT: "With this change the tests do not finish.",
    Status.KILLED: "A test fails with this change.",
    Status.UNVIABLE: "With this change the code does not build.",
    Status.IGNORED: "Suppressed by a comment.",
}
_CONTEXT = 30
_TESTS_IN_SUMMARY = 3


class _Diff(NamedTuple):
    first: int  # The number of the first line in `old`.
    old: tuple[str, ...]
    new: tuple[str, ...]
    start: int  # Index of the first line that differs.
    after: int  # How many lines follow those that differ.


def change_in_words(mutant: Mutant, width: int) -> Line:
    old, new = (" ".join(text.split()) for text in (mutant.original, mutant.replacement))
    if not new or mutant.operator == "call":
        return [("delete ", "muted"), *_at_most(old, width - 7)]
    replacement = _at_most(new, max((width - 4) // 2, width - 4 - len(old)))
    return [*_at_most(old, width - 4 - width_of(replacement)), (" to ", "muted"), *replacement]


def mutant_page(session: Session, result: MutantResult, width: int) -> Page:
    mutant, verdict, _ = result
    title = place_title(mutant.file, mutant.line, mutant.function or "", width)
    source = session.source(mutant.file)
    body, focus = list(SOURCE_CHANGED), 0
    if source:
        context = 3 if verdict.output else _CONTEXT
        body, focus = _diff_rows(source, mutant, _diff(session, source, mutant, context), width, context)
    if verdict.output:
        body += [[], *output_lines(verdict.output, width)]
    if others := verdict.tests[_TESTS_IN_SUMMARY:]:
        body += [[], [("Also reached by", "muted")]]
        body += [row for test in others[:50] for row in fold([(f"  {test}", "")], width)]
    return Page(title, _summary(result), body, focus, mutant.operator)


def mutant_brief(session: Session, result: MutantResult) -> str:
    mutant, verdict, _ = result
    where = f"{mutant.file}:{mutant.line}" + (f", in {mutant.function}" if mutant.function else "")
    parts = [f"Mutant at {where} ({mutant.operator}, id {mutant.id})"]
    if source := session.source(mutant.file):
        first, old, new, start, after = _diff(session, source, mutant, 3)
        lines = [
            f"@@ line {first + max(start - 3, 0)}",
            *(f" {line}" for line in old[max(start - 3, 0) : start]),
        ]
        lines += [f"-{line}" for line in old[start : len(old) - after]]
        lines += [f"+{line}" for line in new[start : len(new) - after]]
        parts.append(fenced("diff", [*lines, *(f" {line}" for line in old[len(old) - after :])]))
    parts += [text_of(line) for line in _summary(result, tests=10)]
    if verdict.status in (Status.SURVIVED, Status.UNCOVERED):
        parts.append("Wanted: a test that passes on the code as it is and fails with this change.")
    return "\n".join(parts)


def _at_most(text: str, width: int) -> Line:
    line = [(text, "")]
    return line if width_of(line) <= width else fit(line, width)


def _summary(result: MutantResult, tests: int = _TESTS_IN_SUMMARY) -> list[Line]:
    verdict = result.verdict
    status = (f"{verdict.status}  ", f"{STATUS_ROLES[verdict.status]} bold")
    lines = [[status, (verdict.reason or _MEANINGS[verdict.status], "")]]
    if result.stale:
        lines.append([("~ This verdict is not final.", "muted")])
    return lines + _test_lines(verdict, tests)


def _test_lines(verdict: Verdict, most: int) -> list[Line]:
    if verdict.killed_by:
        return [[("by ", "muted"), (verdict.killed_by, "accent")]]
    lines: list[Line] = [[(f"  {test}", "accent")] for test in verdict.tests[:most]]
    if len(verdict.tests) > most:
        lines.append([("  and more", "muted")])
    return lines


def _diff(session: Session, source: Source, mutant: Mutant, context: int) -> _Diff:
    first, end = _surroundings(session, source, mutant)
    last_changed = mutant.line + mutant.original.count("\n")
    last = max(min(end, last_changed + context), last_changed)
    mutated = split_lines(decode(splice(source.content, mutant), source.language))
    old = source.lines[first - 1 : last]
    both = dedented([*old, *mutated[first - 1 : last + len(mutated) - len(source.lines)]])
    return _Diff(first, both[: len(old)], both[len(old) :], mutant.line - first, last - last_changed)


def _surroundings(session: Session, source: Source, mutant: Mutant) -> tuple[int, int]:
    """The function around it; else the stretch between two functions, so that no string is cut open."""
    file = session.view.files.get(mutant.file)
    first, last = 1, len(source.lines)
    for unit, *_ in file.risks if file else ():
        if unit.key == mutant.function:
            return min(unit.line, mutant.line), unit.end_line
        if unit.end_line < mutant.line:
            first = max(first, unit.end_line + 1)
    return first, last


def _diff_rows(
    source: Source, mutant: Mutant, diff: _Diff, width: int, context: int
) -> tuple[list[Line], int]:
    """The rows, and which of them is the first to differ."""
    first, old, new, start, after = diff
    lines = highlight(source.language, old)
    added = highlight(source.language, new[start : len(new) - after])
    written = source.lines[mutant.line - 1]
    indent_taken = len(written.expandtabs(4).rstrip()) - len(old[start])
    column = len(written[: mutant.column - 1].expandtabs(4)) - indent_taken
    digits = len(str(first + len(old)))

    def rows(sign: str, role: str, code: list[Line], index: int) -> list[Line]:
        tint = "" if role == "muted" else f"{role}_background"
        gutters = ([(f"{sign} {first + index + step:>{digits}}  ", role)] for step in range(len(code)))
        return [
            row
            for gutter, line in zip(gutters, code, strict=True)
            for row in code_rows(gutter, line, width, tint)
        ]

    top = max(start - context, 0)
    above = rows(" ", "muted", lines[top:start], top)
    minus = rows("-", "bad", _marked(lines[start : len(old) - after], column, mutant.original, "bad"), start)
    plus = rows("+", "good", _marked(added, column, mutant.replacement, "good"), start)
    below = rows(" ", "muted", lines[len(old) - after :], len(old) - after)
    return [*above, *minus, *plus, *below], len(above)


def _marked(code: list[Line], column: int, text: str, role: str) -> list[Line]:
    """With `text`, which starts at `column`, picked out. For several lines the tint says enough."""
    return (
        [emphasised(code[0], column, column + len(text), f"{role} bold reverse")] if len(code) == 1 else code
    )

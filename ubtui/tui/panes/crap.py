"""Functions, riskiest first."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from analyzers import wording
from analyzers.crap import Risk, worst_first
from ubtui.tui.baseline import count_tests
from ubtui.tui.panes.base import SOURCE_CHANGED, Page, Pane, fenced, place_title, with_place
from ubtui.tui.session import Session, Spot
from ubtui.tui.status import failure_lines, why_unmeasured
from ubtui.tui.text.code import code_rows, highlight
from ubtui.tui.text.lines import Line, Span, joined, shorten_path, spread, text_of, width_of
from ubtui.tui.text.scores import (
    Move,
    advice,
    called_from,
    change_since,
    difference,
    explain,
    figure,
    percent,
)
from ubtui.workspace.stored.history import Score
from ubtui.workspace.stored.triage import in_words
from ubtui.workspace.view import FileResults

_ROLES = {
    "over": "bad bold",
    "under": "good",
    "accepted": "muted",
    "not measured": "muted",
    "not built": "muted",
}
_ROOM_FOR_COLUMNS = 42


class Function(NamedTuple):
    risk: Risk
    standing: str


class CrapPane(Pane[Function]):
    name = "crap"
    title = "CRAP"
    hints = (
        "edit",
        "test",
        "fix",
        "function",
        "dismiss",
        "filter",
        "changed",
        "base",
        "copy",
        "sort",
        "rerun",
    )
    decidable = "a function at or over the limit"
    narrows_to_function = False

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._limit = session.settings.crap_limit
        self._scores: Counter[float] = Counter()
        self._told: dict[str, Score] = {}  # Each function as of the last news of it.
        self.orders = {
            "worst": lambda it: worst_first(it.risk),
            "place": lambda it: (it.risk.unit.file, it.risk.unit.line),
            "complexity": lambda it: (-it.risk.unit.complexity, *worst_first(it.risk)),
            "coverage": lambda it: (it.risk.coverage or 0, *worst_first(it.risk)),
            "change": lambda it: (-abs(self._moved(it.risk)), *worst_first(it.risk)),
        }
        self.groups = {"file": lambda it: it.risk.unit.file, "status": self.standing}

    def findings(self, part: FileResults) -> dict[str, Function]:
        for risk in part.risks:
            self.session.start.note(risk)
        return {risk.unit.id: Function(risk, self._judge(risk)) for risk in part.risks}

    def standing(self, finding: Function) -> str:
        return finding.standing

    def count(self, finding: Function, step: int) -> None:
        super().count(finding, step)
        risk = finding.risk
        if risk.crap is not None and finding.standing != "accepted":
            self._scores[risk.crap] += step

    def improved(self, old: Function, new: Function | None) -> bool:
        if new is None or old.risk.crap is None or new.risk.crap is None:
            return False
        id = new.risk.unit.id
        before = self._told.setdefault(id, Score.of(old.risk))
        moved = difference(before, new.risk)
        if moved and not new.risk.stale:
            self._told[id] = Score.of(new.risk)
            self._tell(new.risk)
        return bool(moved and moved < 0)

    def spots(self, finding: Function) -> list[Spot]:
        unit = finding.risk.unit
        return [Spot(unit.file, unit.line, unit.end_line, unit.key)]

    def named(self, finding: Function) -> str:
        return finding.risk.unit.key

    def subject(self, finding: Function) -> Risk | None:
        decidable = finding.standing in ("over", "accepted") and not finding.risk.unit.suppressed
        return finding.risk if decidable else None

    def tests(self, finding: Function) -> Iterable[str]:
        return self.session.tests_near(self.spots(finding)[0])

    def row(self, finding: Function, width: int) -> Line:
        """A narrow row has no columns for the complexity and the change, which then follows the name."""
        risk, unit = finding.risk, finding.risk.unit
        change, role = self._change(risk)
        middle, end = [(f"{change:<6}", role), ("cc ", "muted"), (f"{unit.complexity:<3}", "")], Line()
        if width < _ROOM_FOR_COLUMNS:
            middle, end = [], [(f" {change}".rstrip(), role)]
        coverage = "-" if risk.coverage is None else percent(risk.coverage)
        line = [self._score(finding), *middle, (f"{coverage:>4}  ", "")]
        line.append((shorten_path(unit.key, width - width_of(line + end)), "muted" if risk.stale else ""))
        file = self.session.file_names.of(unit.file)
        return spread(line, end, width) if end else with_place(line, file, width)

    def page(self, finding: Function, width: int) -> Page:
        risk, unit = finding.risk, finding.risk.unit
        title = place_title(unit.file, unit.line, unit.key, width)
        failures = failure_lines(self.session, width) if risk.coverage is None else []
        source = self.session.source(unit.file)
        code = (
            _marked_source(risk, source.excerpt(unit.line, unit.end_line), width)
            if source
            else SOURCE_CHANGED
        )
        body = [*failures, *code]
        return Page(title, self._summary(finding), body, legend="+ covered  ! never run  * decision")

    def brief(self, finding: Function) -> str:
        risk, unit = finding.risk, finding.risk.unit
        source = self.session.source(unit.file)
        parts = [f"Function {unit.key} at {unit.file}:{unit.line} (CRAP limit {self._limit:g})"]
        parts += [text_of(line) for line in self._summary(finding)]
        if risk.uncovered_lines:
            parts.append(f"Lines that no test runs: {', '.join(map(str, risk.uncovered_lines))}")
        if source:
            parts.append(fenced(unit.language, source.excerpt(unit.line, unit.end_line)))
        return "\n".join(parts)

    def summary(self) -> Line:
        over, unknown = self.tally["over"], self.tally["not measured"]
        verdict = (
            (f"{over:,} over {self._limit:g}", "bad") if over else (f"all under {self._limit:g}", "good")
        )
        known = [verdict] if over or (self.tally["under"] and not unknown) else []
        return joined([known, [(f"{unknown:,} not measured", "muted")] if unknown else []], ", ")

    def total(self) -> float | None:
        return max(+self._scores, default=None)

    def headline(self, first: float | None) -> tuple[Line, Line]:
        worst = self.total()
        if worst is None:
            return [("CRAP ", "muted"), ("?", "")], [("CRAP ", "muted"), ("?", "")]
        now = (figure(worst, self._limit), "bad bold" if worst >= self._limit else "good bold")
        was = "" if first is None or first == worst else f"{figure(first, self._limit)} to "
        return [("worst CRAP ", "muted"), (was, ""), now], [("CRAP ", "muted"), now]

    def why_empty(self) -> str:
        if self.session.view.progress.activity == "scanning":
            return "Scanning…"
        return "No functions found." if self.session.view.files else "No source files found in this folder."

    def _judge(self, risk: Risk) -> str:
        if not risk.built:
            return "not built"
        if (risk.crap or risk.unit.complexity) >= self._limit:
            return "accepted" if risk.unit.suppressed or self.session.triage.accepts_risk(risk) else "over"
        return "not measured" if risk.crap is None else "under"

    def _score(self, finding: Function) -> Span:
        risk = finding.risk
        score = "?" if risk.crap is None else figure(risk.crap, self._limit)
        mark = "~" if risk.stale else {"over": "!", "accepted": "="}.get(finding.standing, " ")
        return f"{mark}{score:>5} ", _ROLES[finding.standing]

    def _moved(self, risk: Risk) -> float:
        before = self.session.baseline.scores.get(risk.unit.id)
        return change_since(before, risk)[0] if before else 0

    def _change(self, risk: Risk) -> Span:
        baseline = self.session.baseline
        before = baseline.scores.get(risk.unit.id)
        if before is None:
            return "new" if baseline.settled else "", "warn"
        moved, text = change_since(before, risk)
        return text if moved else "", "good" if moved < 0 else "bad"

    def _move(self, risk: Risk) -> Move | None:
        baseline = self.session.baseline
        before = baseline.scores.get(risk.unit.id)
        if before is None:
            return None
        helpers: list[Risk] = []
        if risk.unit.complexity < before.complexity:
            files = self.session.view.files.values()
            new = [other for file in files for other in file.risks if other.unit.id not in baseline.scores]
            helpers = called_from(risk, new, self._text)
        tests_added = count_tests(self.session.view) > baseline.tests if baseline.tests else None
        return Move(before, risk, helpers, tests_added)

    def _text(self, risk: Risk) -> str:
        source = self.session.source(risk.unit.file)
        return "\n".join(source.lines[risk.unit.line - 1 : risk.unit.end_line]) if source else ""

    def _tell(self, risk: Risk) -> None:
        move = self._move(risk)
        if move and (story := explain(move, self._limit)):
            self.session.say([(f"{risk.unit.key}  ", "bold"), *story], seconds=10)

    def _summary(self, finding: Function) -> list[Line]:
        risk = finding.risk
        lines = [self._figures(finding), self._story(risk)]
        if risk.unit.suppressed:
            lines.append([("Suppressed by a comment.", "muted")])
        elif decided := finding.standing == "accepted" and self.session.triage.decision(risk):
            lines.append([(f"{in_words(decided[1])}; it comes back if it gets worse", "muted")])
        elif todo := advice(risk, self._limit):
            lines.append([(todo, "warn bold"), (f" to get under {self._limit:g}", "muted")])
        if risk.unit.partial:
            lines.append([("Part of it could not be parsed, so its complexity may be higher.", "warn")])
        return [line for line in lines if line]

    def _figures(self, finding: Function) -> Line:
        risk = finding.risk
        complexity = [("complexity ", "muted"), (str(risk.unit.complexity), "")]
        if risk.crap is None or risk.coverage is None:
            why = why_unmeasured(self.session, risk.unit.file) if risk.built else "Not built here."
            return joined([complexity, [(why, "warn")]], "   ")
        lines = len(risk.covered_lines) + len(risk.uncovered_lines)
        tested = (
            f" ({len(risk.covered_lines)} of {wording.count(lines, 'line')})"
            if risk.coverage
            else " (not tested)"
        )
        score = [("CRAP ", "muted"), (figure(risk.crap, self._limit), f"{_ROLES[finding.standing]} bold")]
        return joined(
            [score, complexity, [("coverage ", "muted"), (percent(risk.coverage), ""), (tested, "muted")]],
            "   ",
        )

    def _story(self, risk: Risk) -> Line:
        if risk.stale:
            return [("~ The coverage is not final.", "muted")]
        move = self._move(risk)
        story = explain(move, self._limit) if move else []
        return [(f"Since {self.session.baseline.label}: ", "muted"), *story] if story else []


@lru_cache(maxsize=32)  # A long function would otherwise be laid out again for every view.
def _marked_source(risk: Risk, code: tuple[str, ...], width: int) -> list[Line]:
    unit = risk.unit
    decisions = Counter(unit.decision_lines)
    marks = dict.fromkeys(risk.covered_lines, ("+", "good"))
    marks |= dict.fromkeys(risk.uncovered_lines, ("!", "bad bold"))
    rows: list[Line] = []
    for number, line in enumerate(highlight(unit.language, code), unit.line):
        mark = marks.get(number, (" ", ""))
        stars = "*" * decisions[number] if decisions[number] < 3 else f"*{min(decisions[number], 9)}"
        gutter = [(f"{number:>{len(str(unit.end_line))}} ", "muted"), mark, (f"{stars:<2} ", "warn")]
        rows += code_rows(gutter, line, width, "bad_background" if mark[0] == "!" else "")
    return rows

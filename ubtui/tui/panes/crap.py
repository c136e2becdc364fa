"""Functions, riskiest first."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from analyzers import wording
from analyzers.crap import Risk, worst_first
from ubtui.tui.baseline import count_tests
from ubtui.tui.code import code_rows, highlight
from ubtui.tui.lines import Line, joined, shorten_path, text_of, width_of
from ubtui.tui.panes.base import SOURCE_CHANGED, Page, Pane, fenced, with_place
from ubtui.tui.scores import Move, advice, called_from, difference, explain, figure, percent
from ubtui.tui.session import Session, Spot
from ubtui.tui.sheets import failure_lines, why_unmeasured
from ubtui.workspace.history import Score
from ubtui.workspace.triage import in_words
from ubtui.workspace.view import FileResults

_ROLES = {
    "over": "bad bold",
    "under": "good",
    "accepted": "muted",
    "not measured": "muted",
    "not built": "muted",
}
_ROOM_FOR_COMPLEXITY = 42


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
            "change": lambda it: (-abs(self._difference(it.risk) or 0), *worst_first(it.risk)),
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

    def subject(self, finding: Function) -> Risk | None:
        decidable = finding.standing in ("over", "accepted") and not finding.risk.unit.suppressed
        return finding.risk if decidable else None

    def tests(self, finding: Function) -> Iterable[str]:
        return self.session.tests_near(self.spots(finding)[0])

    def row(self, finding: Function, width: int) -> Line:
        risk, role = finding.risk, _ROLES[finding.standing]
        score = "?" if risk.crap is None else figure(risk.crap, self._limit)
        coverage = "-" if risk.coverage is None else percent(risk.coverage)
        mark = "~" if risk.stale else {"over": "!", "accepted": "="}.get(finding.standing, " ")
        complexity = (
            [("cc ", "muted"), (f"{risk.unit.complexity:<3}", "")] if width >= _ROOM_FOR_COMPLEXITY else []
        )
        line = [(f"{mark}{score:>5} ", role), self._change(risk), *complexity, (f"{coverage:>4}  ", "")]
        name = shorten_path(risk.unit.key, width - width_of(line))
        return with_place([*line, (name, "muted" if risk.stale else "")], risk.unit.file, width)

    def page(self, finding: Function, width: int) -> Page:
        risk, unit = finding.risk, finding.risk.unit
        title = [(f"{unit.file}:{unit.line}  ", "muted"), (unit.key, "bold")]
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

    def _difference(self, risk: Risk) -> float | None:
        before = self.session.baseline.scores.get(risk.unit.id)
        return difference(before, risk) if before else None

    def _change(self, risk: Risk) -> tuple[str, str]:
        baseline = self.session.baseline
        before = baseline.scores.get(risk.unit.id)
        if before is None:
            return ("new   " if baseline.settled else " " * 6, "warn")
        moved = difference(before, risk)
        text = f"{moved:+.1f}" if moved and abs(moved) < 100 else f"{moved or 0:+.0f}"
        if moved is None:
            moved = risk.unit.complexity - before.complexity
            text = f"cc{moved:+}"
        return (f"{text if moved else '':<6}", "good" if moved < 0 else "bad")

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
            return [("~ The coverage is from before the last save.", "muted")]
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

"""Groups of near-identical code, closest first."""

from collections.abc import Callable, Iterable, Mapping
from itertools import zip_longest
from typing import NamedTuple

from analyzers import wording
from analyzers.duplicates.model import Form, Group
from ubtui.tui.panes.alignment import Match, Side, align
from ubtui.tui.panes.base import SHORTEST_PLACE, SOURCE_CHANGED, Page, Pane, fenced, with_place
from ubtui.tui.session import Session, Spot, Unavailable
from ubtui.tui.text.code import code_rows
from ubtui.tui.text.lines import Line, first_that_fits, fit, joined, path_tail, text_of
from ubtui.workspace import figures
from ubtui.workspace.stored.triage import in_words
from ubtui.workspace.view import View

_ROOMY_SIDE = 46  # Columns of code that make folding a few long lines bearable.
_NAMES_IN_A_ROW = 8


class Copies(NamedTuple):
    group: Group
    accepted: bool


class DuplicatesPane(Pane[Copies]):
    name = "duplicates"
    title = "Duplicates"
    weight = 2
    hints = (
        "edit",
        "swap",
        "next_copy",
        "fix",
        "dismiss",
        "undo",
        "copy",
        "filter",
        "changed",
        "zoom",
        "sort",
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._sides: dict[str, tuple[str, str]] = {}  # The forms that the user chose to compare, by group.
        self.orders = {
            "closest": lambda it: (-it.group.score, -len(it.group.forms)),
            "copies": lambda it: (-len(it.group.forms), -it.group.score),
            "size": lambda it: (-sum(form.nodes for form in it.group.forms),),
            "place": lambda it: (it.group.forms[0].file, it.group.forms[0].line),
        }
        self.groups = {"file": lambda it: it.group.forms[0].file, "status": self.standing}

    def parts(self, view: View) -> Mapping[str, tuple[Group, ...]]:
        return {"": view.duplicates or ()}

    def findings(self, part: tuple[Group, ...]) -> dict[str, Copies]:
        if not self.session.start.settled:
            self.session.start.copies.update(form.id for group in part for form in group.forms)
        return {group.id: Copies(group, self.session.triage.accepts_group(group)) for group in part}

    def standing(self, finding: Copies) -> str:
        return "accepted" if finding.accepted else "open"

    def improved(self, old: Copies, new: Copies | None) -> bool:
        if new is not None:
            return len(new.group.forms) < len(old.group.forms)
        ids = {form.id for form in old.group.forms}
        groups = self.session.view.duplicates
        if groups is None or any(form.id in ids for group in groups for form in group.forms):
            return False
        self.session.say([("no longer duplicates ", "good bold"), (self.named(old), "")])
        return True

    def spots(self, finding: Copies) -> list[Spot]:
        left = self._compared(finding.group)[0]
        forms = sorted(finding.group.forms, key=lambda form: form != left)
        return [Spot(form.file, form.line, form.end_line, form.key) for form in forms]

    def named(self, finding: Copies) -> str:
        return text_of(_names(form.name for form in finding.group.forms))

    def commands(self) -> Mapping[str, Callable[[Copies], None]]:
        return {"next_copy": self._next_copy, "swap": self._swap}

    def subject(self, finding: Copies) -> Group:
        return finding.group

    def row(self, finding: Copies, width: int) -> Line:
        group = finding.group
        mark = ("=", "muted") if finding.accepted else ("+" if self._is_new(finding) else " ", "warn")
        qualified = _names(form.key for form in group.forms)
        short = _names(form.name for form in group.forms)
        names = first_that_fits([qualified, short], width - 11)
        score = (f"{figures.similarity(group.score):>5} ", "muted" if finding.accepted else "warn")
        line = [mark, score, (f"x{len(group.forms):<3}", "muted"), *names]
        return with_place(line, self.session.file_names.of(group.forms[0].file), width)

    def page(self, finding: Copies, width: int) -> Page:
        left, right = self._compared(finding.group)
        title = [(left.key, "bold"), (" ~ ", "muted"), (right.key, "bold")]
        ours, theirs = self._code(left), self._code(right)
        if ours is None or theirs is None:
            return Page(title, self._summary(finding, width), SOURCE_CHANGED)
        matches = align(left.language, ours, theirs)
        longest = max(map(len, (*ours, *theirs)), default=0)
        draw = _side_by_side if width // 2 - 8 >= min(longest, _ROOMY_SIDE) else _one_above_the_other
        body = [row for match in matches for row in draw(match, left, right, width)]
        body += _other_copies(finding.group, (left, right), width)
        legend = "the same to the letter" if ours == theirs else "! differs  dim: renamed"
        return Page(title, self._summary(finding, width), body, legend=legend)

    def brief(self, finding: Copies) -> str:
        group = finding.group
        parts = [f"{len(group.forms)} copies of some code, up to {figures.similarity(group.score)} alike:"]
        parts += [f"  {form.file}:{form.line}-{form.end_line}  {form.name}" for form in group.forms]
        parts += [fenced(form.language, self._code(form) or ()) for form in self._compared(group)]
        return "\n".join(parts)

    def summary(self) -> Line:
        return [(wording.count(self.tally["open"], "group"), "warn")] if self.tally["open"] else []

    def total(self) -> float | None:
        return None if self.session.view.duplicates is None else self.tally["open"]

    def headline(self, first: float | None) -> tuple[Line, Line]:
        count = self.total()
        now = ("?", "") if count is None else (f"{count:g}", "warn bold" if count else "good bold")
        was = "" if first in (None, count) else f"{first:g} to "
        return [("duplicates ", "muted"), (was, ""), now], [("dup ", "muted"), now]

    def why_empty(self) -> str:
        if self.session.view.duplicates is None:
            return "Comparing…" if self.session.view.progress.activity else "Not measured."
        return f"No duplicates at {self.session.settings.duplicate_threshold:g} or above."

    def _is_new(self, finding: Copies) -> bool:
        session = self.session
        if session.baseline.revision:
            return any(map(session.is_changed, self.spots(finding)))
        return any(form.id not in session.start.copies for form in finding.group.forms)

    def _compared(self, group: Group) -> tuple[Form, Form]:
        forms = {form.id: form for form in group.forms}
        left, right = self._sides.get(group.id, ("", ""))
        if left in forms and right in forms:
            return forms[left], forms[right]
        return group.closest.left, group.closest.right

    def _next_copy(self, finding: Copies) -> None:
        left, right = self._compared(finding.group)
        others = [form for form in finding.group.forms if form != left]
        if len(others) == 1:
            raise Unavailable("This group has only the two copies.")
        self._sides[finding.group.id] = (left.id, others[(others.index(right) + 1) % len(others)].id)

    def _swap(self, finding: Copies) -> None:
        left, right = self._compared(finding.group)
        self._sides[finding.group.id] = (right.id, left.id)

    def _code(self, form: Form) -> tuple[str, ...] | None:
        source = self.session.source(form.file, form.language)
        return source.excerpt(form.line, form.end_line) if source else None

    def _summary(self, finding: Copies, width: int) -> list[Line]:
        group = finding.group
        left, right = self._compared(group)
        lines = [
            [
                (f"{len(group.forms)} copies", "warn bold"),
                (f"   similarity {figures.similarity(group.score)}", "muted"),
            ]
        ]
        if decided := finding.accepted and self.session.triage.decision(group):
            lines.append([(f"{in_words(decided[1])}; it comes back if it gets worse", "muted")])
        return [*lines, _copy("< ", left, width), _copy("> ", right, width)]


def _copy(sign: str, form: Form, width: int) -> Line:
    place = path_tail(f"{form.file}:{form.line}", max(width - len(form.key) - 4, SHORTEST_PLACE))
    return [(sign, "accent"), (f"{form.key}  ", ""), (place, "muted")]


def _other_copies(group: Group, compared: tuple[Form, Form], width: int) -> list[Line]:
    lines = [_copy("  ", form, width) for form in group.forms if form not in compared]
    return [[], [("Other copies", "muted")], *lines] if lines else []


def _names(names: Iterable[str]) -> Line:
    """Copies often share a name, which is then given once."""
    return joined([[(name, "")] for name in list(dict.fromkeys(names))[:_NAMES_IN_A_ROW]], " ~ ")


def _rows(side: Side | None, form: Form, signs: Line, width: int) -> list[Line]:
    if side is None:
        return []
    return code_rows([*signs, (f"{form.line + side.offset:>4} ", "muted")], side.code, width)


def _sign(match: Match) -> tuple[str, str]:
    return ("!", "warn bold") if match.differs else (" ", "")


def _side_by_side(match: Match, left: Form, right: Form, width: int) -> list[Line]:
    half = (width - 1) // 2
    ours, theirs = (
        _rows(match.left, left, [_sign(match)], half - 1),
        _rows(match.right, right, [_sign(match)], half),
    )
    return [
        [*fit(one or [], half), ("│", "border"), *(other or [])] for one, other in zip_longest(ours, theirs)
    ]


def _one_above_the_other(match: Match, left: Form, right: Form, width: int) -> list[Line]:
    """Lines that are the same to the letter show once."""
    if match.left and match.right and text_of(match.left.code) == text_of(match.right.code):
        return _rows(match.left, left, [("  ", "")], width)
    ours = _rows(match.left, left, [_sign(match), ("<", "accent")], width)
    return ours + _rows(match.right, right, [_sign(match), (">", "accent")], width)

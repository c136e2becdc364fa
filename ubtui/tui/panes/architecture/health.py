"""The other engines' results, added up over the files of a component."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from analyzers.mutation.model import Status
from ubtui.tui.session import Session
from ubtui.tui.text.scores import figure, percent
from ubtui.workspace import figures
from ubtui.workspace.view import FileResults

MEASURES = ("CRAP", "coverage", "mutants", "duplicates")
_ROLES = ("good", "muted", "warn", "bad")  # What is not measured may be bad, but is not known to be.


class Grade(NamedTuple):
    text: str
    role: str


_UNKNOWN = Grade("?", "muted")
_NOTHING = Grade("-", "")
Health = tuple[Grade, ...]  # One for each of MEASURES.


class _Sums(NamedTuple):
    functions: int = 0
    unscored: int = 0
    stale: int = 0
    covered: int = 0
    lines: int = 0
    caught: int = 0
    missed: int = 0
    pending: int = 0
    errors: int = 0
    worst: float = 0


def worst_role(grades: Iterable[Grade]) -> str:
    return max((grade.role for grade in grades if grade.role), key=_ROLES.index, default="")


class Healths:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._sums: dict[str, tuple[FileResults, _Sums]] = {}
        self._groups: object = None
        self._copies: Counter[str] = Counter()

    def of(self, paths: list[str]) -> Health:
        """The worst CRAP score stands for all, since a mean would hide it."""
        *counts, scores = zip(_Sums(), *map(self._of_file, paths), strict=True)
        sums = _Sums._make([*map(sum, counts), max(scores)])
        return (*self._risk(sums), _mutants(sums), self._duplicates(paths, sums))

    def _of_file(self, path: str) -> _Sums:
        file = self._session.view.files.get(path)
        if file is None:
            return _Sums(functions=1, unscored=1)
        if path not in self._sums or self._sums[path][0] is not file:
            self._sums[path] = file, _add_up(file)
        return self._sums[path][1]

    def _risk(self, sums: _Sums) -> tuple[Grade, Grade]:
        if sums.unscored == sums.functions:
            return (_UNKNOWN, _UNKNOWN) if sums.functions else (_NOTHING, _NOTHING)
        limit, mark = self._session.settings.crap_limit, "?" if sums.unscored else "~" * bool(sums.stale)
        crap = Grade(figure(sums.worst, limit), "bad" if sums.worst >= limit else "good")
        coverage = _share(sums.covered, sums.lines, 80, 50) if sums.lines else _NOTHING
        return _marked(crap, mark), _marked(coverage, mark)

    def _duplicates(self, paths: list[str], sums: _Sums) -> Grade:
        groups = self._session.view.duplicates
        if groups is None:
            return _UNKNOWN
        if groups is not self._groups:
            self._groups, self._copies = groups, Counter(form.file for it in groups for form in it.forms)
        copies = sum(self._copies.get(path, 0) for path in paths)
        return Grade(str(copies), "warn" if copies else "good") if copies or sums.functions else _NOTHING


def _add_up(file: FileResults) -> _Sums:
    risks = [risk for risk in file.risks if risk.built and not risk.unit.suppressed]
    scores = [risk.crap for risk in risks if risk.crap is not None]
    covered = sum(len(risk.covered_lines) for risk in risks)
    counts = figures.tally(file.mutants)
    return _Sums(
        len(risks),
        len(risks) - len(scores),
        sum(risk.stale for risk in risks),
        covered,
        covered + sum(len(risk.uncovered_lines) for risk in risks),
        figures.caught(counts),
        counts[Status.SURVIVED] + counts[Status.UNCOVERED],
        counts[Status.PENDING],
        counts[Status.ERROR],
        max(scores, default=0),
    )


def _mutants(sums: _Sums) -> Grade:
    """Uncovered mutants count as missed, or a component with no tests could look perfect.

    They are also known first, so a figure given while others are pending would start at a false 0%.
    """
    tried = sums.caught + sums.missed
    if tried and not sums.pending:
        return _marked(_share(sums.caught, tried, 100, 80), "?" * bool(sums.errors))
    return _UNKNOWN if sums.pending or sums.errors or sums.unscored else _NOTHING


def _share(part: int, whole: int, good: int, fair: int) -> Grade:
    value = 100 * part / whole
    return Grade(percent(value), "good" if value >= good else "warn" if value >= fair else "bad")


def _marked(grade: Grade, mark: str) -> Grade:
    """A figure that is partial or stale is not called good."""
    return Grade(mark + grade.text, "muted" if mark and grade.role == "good" else grade.role)

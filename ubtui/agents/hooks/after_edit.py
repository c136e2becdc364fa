"""What can be said about an edit at once, with no test run."""

import math
from collections.abc import Iterator
from dataclasses import replace

from analyzers.crap import Risk
from analyzers.languages import is_test, language_of
from analyzers.source.facts import read_facts
from analyzers.source.git import Changes, file_at
from analyzers.source.model import Unit
from ubtui.gates import crap, duplicates
from ubtui.gates.baseline import Baseline
from ubtui.gates.run import enabled_gates, run_gate
from ubtui.gates.survey import Survey
from ubtui.reports.source import source_of
from ubtui.reports.text import problem_in_words
from ubtui.workspace.selection import Selection
from ubtui.workspace.settings import Settings
from ubtui.workspace.view import View


def feedback(settings: Settings, path: str, inserted: str) -> list[str]:
    """`inserted` is the text that the edit put in, where that is known."""
    if not language_of(path) or is_test(path) or not (settings.root / path).is_file():
        return []
    lines = _lines_of(inserted, source_of(settings.root, path, None)) or _changed_lines(settings, path)
    selection = Selection(changes=Changes(None, {path: lines}, set(), {}), changed_files=frozenset({path}))
    baseline, gates = Baseline.read(settings.root), enabled_gates(settings)
    with Survey(settings, selection) as survey:
        copies, view = run_gate(duplicates.GATE, survey, baseline=baseline)
        risks = list(_risks(view, survey, baseline)) if crap.GATE in gates else []
    found = copies.findings if duplicates.GATE in gates else ()
    return [
        *(problem_in_words(problem) for problem in view.problems if problem.file == path),
        *(f"{it.place.file}:{it.place.line}: {it.message}. {it.next_step}" for it in found),
        *risks,
    ]


def _lines_of(inserted: str, source: str) -> frozenset[int]:
    inserted, source = (text.replace("\r\n", "\n") for text in (inserted.strip(), source))
    lines: set[int] = set()
    line = 1
    for between in source.split(inserted)[:-1] if inserted else ():
        first = line + between.count("\n")
        line = first + inserted.count("\n")
        lines.update(range(first, line + 1))
    return frozenset(lines)


def _changed_lines(settings: Settings, path: str) -> frozenset[int]:
    """The first line of each function that differs from HEAD; without git, of every function."""
    committed = file_at(settings.root, "HEAD", path) or b""
    old, new = (
        read_facts(path, content).units for content in (committed, (settings.root / path).read_bytes())
    )
    unchanged = {(unit.key, unit.digest) for unit in old}
    return frozenset(unit.line for unit in new if (unit.key, unit.digest) not in unchanged)


def _risks(view: View, survey: Survey, baseline: Baseline) -> Iterator[str]:
    limit = survey.settings.crap_limit
    for file in view.files.values():
        # Full coverage is the best that tests can do, so what fails with it fails for certain.
        at_best = replace(file, risks=tuple(Risk(risk.unit, 100) for risk in file.risks))
        for it in crap.over_the_limit(View({file.path: at_best}), survey):
            if not baseline.accepts(crap.GATE.name, it):
                yield f"{file.path}:{it.place.line}: {it.details['function']} is too complex. {it.next_step}"
        yield from filter(None, (_coverage_needed(risk.unit, limit) for risk in file.risks))


def _coverage_needed(unit: Unit, limit: float) -> str:
    complexity = unit.complexity
    if unit.suppressed or not complexity < limit <= complexity**2 + complexity:
        return ""
    needed = math.floor(100 * (1 - ((limit - complexity) / complexity**2) ** (1 / 3))) + 1
    return (
        f"{unit.file}:{unit.line}: {unit.key} has complexity {complexity}, "
        f"so tests must cover {needed}% of it to keep its CRAP under {limit:g}."
    )

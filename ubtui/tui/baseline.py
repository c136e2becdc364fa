"""What the results are compared with: the start of the app, or a commit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from analyzers.crap import Risk
from ubtui.workspace.stored.history import History, Score
from ubtui.workspace.view import FileResults, View

ChangedLines = Mapping[str, frozenset[int] | None]  # None: the whole file is new.


@dataclass
class Baseline:
    revision: str | None = None  # As the user typed it. None is the start of the app.
    scores: dict[str, Score] = field(default_factory=dict)  # By unit id.
    # Until the first measurement ends, whatever is seen counts as having been there from the start.
    settled: bool = False
    tests: int | None = None  # How many there were, where that is known.
    totals: dict[str, float] = field(default_factory=dict)  # By pane.
    copies: set[str] = field(default_factory=set)  # Forms that were duplicates.
    mutants: set[str] = field(default_factory=set)  # Those that were alive.

    @property
    def label(self) -> str:
        return self.revision or "the start"

    def note(self, risk: Risk) -> None:
        """Keep a function's first measured score."""
        known = self.scores.get(risk.unit.id)
        if known is None:
            if not self.settled:
                self.scores[risk.unit.id] = Score.of(risk._replace(coverage=None) if risk.stale else risk)
        elif known.coverage is None and known.complexity == risk.unit.complexity and not risk.stale:
            self.scores[risk.unit.id] = Score.of(risk)


def count_tests(view: View) -> int:
    return sum(suite.count or 0 for suite in view.suites)


def baseline_at(root: Path, revision: str, files: Mapping[str, FileResults]) -> Baseline:
    """Complexity comes from git; coverage only if the commit was once measured. Raises MeasureError."""
    from analyzers.source.facts import read_facts
    from analyzers.source.git import changes, file_at

    changed = changes(root, revision)
    commit = changed.revision or revision
    scores: dict[str, Score] = {}
    for path, file in files.items():
        units = [risk.unit for risk in file.risks]
        if path in changed.lines:
            content = file_at(root, commit, changed.former_names.get(path, path))
            units = list(read_facts(path, content).units) if content else []
        scores |= {unit.id: Score(unit.complexity) for unit in units}
    return Baseline(revision, scores | History(root).scores_at(commit), settled=True)

"""No module depends on one of an outer level."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from analyzers.errors import Problem
from analyzers.wording import count
from ubtui.gates.model import Finding, Gate, Part, Place
from ubtui.workspace.request import Request
from ubtui.workspace.stored.policies import may_hold_levels, read_policy
from ubtui.workspace.view import View

if TYPE_CHECKING:
    from analyzers.architecture.model import Edge
    from analyzers.architecture.ranks import Ranks
    from ubtui.gates.survey import Survey
    from ubtui.workspace.selection import Selection

NEXT_STEP = "Move what is needed inwards, or have the outer module pass it in."
_NO_LEVELS = Problem("architecture", "No levels are set. `ubtui arch` suggests some.")


def violations(view: View, survey: Survey) -> Iterator[Finding]:
    """One for each file and module that it imports."""
    if (architecture := view.architecture) is None:
        return
    imports: dict[tuple[str, str], list[Edge]] = defaultdict(list)
    for edge in architecture.violations:
        imports[edge.file, edge.target].append(edge)
    for edges in imports.values():
        if _is_selected(edges, architecture.graph.modules[edges[0].target].files, survey.selection):
            yield _finding(edges, architecture.ranks)


def _is_selected(edges: Sequence[Edge], imported: Sequence[str], selection: Selection) -> bool:
    """New levels, or a module that has moved, can make a violation of a line that has not changed."""
    changes, file = selection.changes, edges[0].file
    if changes is None or any(map(may_hold_levels, selection.changed_files)):
        return selection.names_file(file)
    moved = any(it in changes.former_names or changes.lines.get(it, ()) is None for it in (file, *imported))
    return (moved and selection.names_file(file)) or any(
        selection.holds_lines(file, it.line, it.line) for it in edges
    )


def _finding(edges: Sequence[Edge], ranks: Ranks) -> Finding:
    source, target, file, _, _ = edges[0]
    first, *others = (Place(file, edge.line, edge.line) for edge in edges)
    type_only = all(edge.type_only for edge in edges)
    inner, outer = (f"{id} (level {ranks.of(id)})" for id in (source, target))
    return Finding(
        "violation",
        first,
        f"{inner} imports {outer}{', for types only' * type_only}",
        NEXT_STEP,
        (Part(file, f"imports {target}", f"{file.rpartition('/')[2]} imports {target}"),),
        1 if type_only else 2,
        tuple(others),
        {"function": None, "from": source, "to": target, "type_only": type_only},
    )


def _summary(view: View) -> str:
    if (architecture := view.architecture) is None:
        return ""
    modules, levels = len(architecture.graph.modules), len(architecture.policy.levels)
    return f"{count(modules, 'module')}, {count(levels, 'level')}."


def _gaps(view: View) -> list[Problem]:
    if view.architecture is None or not view.architecture.policy.levels:
        return [_NO_LEVELS]
    return [problem for problem in view.architecture.problems if problem.blocking]


GATE = Gate(
    "architecture",
    Request(architecture=True),
    violations,
    _summary,
    _gaps,
    applies=lambda settings: bool(read_policy(settings).levels),
)

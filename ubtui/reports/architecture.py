"""The import graph as text, JSON, Mermaid and DOT."""

import json
import re
from collections.abc import Callable, Iterable, Iterator

from analyzers.architecture.assessment import Architecture
from analyzers.architecture.diagram import Box, Diagram, Link
from analyzers.architecture.model import Edge, Levels, Module, Policy
from analyzers.wording import count, some_of
from ubtui.reports.documents import Document
from ubtui.reports.tables import NO_SOURCES
from ubtui.reports.text import paint, printable, table

_IMPORTS_LISTED = 10
_NAMES_LISTED = 6
_COLUMNS = ("Modules", "Fan-in", "Fan-out", "Instability", "Component")
_RED, _AMBER = "#d1242f", "#bf8700"

Selected = Callable[[str], bool]


def arch_document(
    architecture: Architecture, shown: Diagram, modules: Diagram, selected: Selected
) -> Document:
    """`modules` has a box for each module of the project."""
    graph, ranks = architecture.graph, architecture.ranks
    listed = {id: module for id, module in graph.modules.items() if any(map(selected, module.files))}
    layer_of = {id: number for number, layer in enumerate(shown.layers) for id in layer}

    def edges(found: Iterable[Edge]) -> list[Document]:
        return [_edge(edge, ranks.is_violation(edge)) for edge in found if selected(edge.file)]

    return {
        "modules": [_module(module, modules.boxes[id]) for id, module in listed.items()],
        "edges": edges(graph.edges),
        "cycles": [cycle for cycle in architecture.cycles if not listed.keys().isdisjoint(cycle)],
        "cuts": edges(cut_imports(modules)),
        "components": [
            {"id": id, "modules": box.modules, "layer": layer_of[id], **_figures(box)}
            for id, box in shown.boxes.items()
        ],
        "component_cycles": shown.cycles,
        "component_cuts": edges(cut_imports(shown)),
        "levels": architecture.policy.levels,
        "unranked": architecture.unranked,
        "unmatched": ranks.unmatched,
    }


def cut_imports(diagram: Diagram) -> list[Edge]:
    """Those of the lightest links first."""
    links = sorted((diagram.links[pair] for pair in diagram.cuts), key=lambda link: (link.weight, link))
    return [edge for link in links for edge in link.edges if not edge.type_only]


def _module(module: Module, box: Box) -> Document:
    place = {"file": module.files[0], "files": module.files, "language": module.language}
    return {"id": module.id, **place, **_figures(box)}


def _figures(box: Box) -> Document:
    instability = box.instability and round(box.instability, 4)
    return {"level": box.level, "fan_in": box.fan_in, "fan_out": box.fan_out, "instability": instability}


def _edge(edge: Edge, is_violation: bool) -> Document:
    place = {"file": edge.file, "line": edge.line}
    return {
        "from": edge.source,
        "to": edge.target,
        **place,
        "violation": is_violation,
        "type_only": edge.type_only,
    }


def arch_lines(
    architecture: Architecture, shown: Diagram, modules: Diagram, selected: Selected
) -> Iterator[str]:
    if not shown.boxes:
        yield NO_SOURCES
        return
    has_levels = bool(architecture.policy.levels)
    yield from _component_table(shown, has_levels)
    if shown.boxes.keys() != modules.boxes.keys():
        yield from _cycle_lines(shown, "component")
    yield from _cycle_lines(modules, "module")
    violations = [edge for edge in architecture.violations if selected(edge.file)]
    if violations:
        yield from ["", paint(f"VIOLATIONS {len(violations)}", "red"), *map(import_line, violations)]
    imports = sum(selected(edge.file) for edge in architecture.graph.edges)
    totals = [
        count(len(modules.boxes), "module"),
        count(imports, "import"),
        count(len(modules.cycles), "module cycle"),
    ]
    yield from ["", f"{', '.join(totals + [count(len(violations), 'violation')] * has_levels)}."]
    yield from () if has_levels else _suggestion(shown)


def _suggestion(diagram: Diagram) -> Iterator[str]:
    if len(diagram.layers) > 1:
        then = ", and run `ubtui baseline`" * bool(diagram.cuts)
        yield from ["", f"To have `ubtui check` keep these layers, put this in ubtui.toml{then}:", ""]
        yield from (paint(printable(line), "dim") for line in levels_toml(diagram.as_levels()))


def proposal_lines(architecture: Architecture) -> Iterator[str]:
    """A brief for an agent: the levels, declared or inferred, and the imports that are in their way."""
    policy = architecture.policy
    if not policy.levels:
        policy = Policy("inferred", architecture.overview.as_levels())
    violations = Architecture(architecture.graph, policy, earlier=architecture).violations
    yield "Make the code fit these levels, innermost first. No module may import one of an outer level."
    yield from ["", *levels_toml(policy.levels), ""]
    yield f"{count(len(violations), 'import')} in the way{':' if violations else '.'}"
    yield from map(import_line, violations)
    yield from ["", "Keep the behaviour. With the levels in ubtui.toml, `ubtui check` must pass."]


def levels_toml(levels: Levels) -> list[str]:
    rows = (f"    {json.dumps(level, ensure_ascii=False)}," for level in levels)
    return ["[architecture]", "levels = [", *rows, "]"]


def import_line(edge: Edge) -> str:
    return printable(
        f"  {edge.file}:{edge.line}  {edge.source} -> {edge.target}{' (types only)' * edge.type_only}"
    )


def instability(box: Box) -> str:
    return "-" if box.instability is None else f"{box.instability:.2f}"


def _component_table(diagram: Diagram, has_levels: bool) -> Iterator[str]:
    """Outermost first, so that imports should point down."""
    guilty = {link.source for link in diagram.links.values() if link.violations}
    rows = []
    for number, layer in reversed(list(enumerate(diagram.layers))):
        for box in map(diagram.boxes.__getitem__, layer):
            place = ("-" if box.level is None else box.level) if has_levels else number
            cells = (place, len(box.modules), box.fan_in, box.fan_out, instability(box), box.id)
            rows.append(("red" if box.id in guilty else "", tuple(map(str, cells))))
    return table(">>>>><", ("Level" if has_levels else "Layer", *_COLUMNS), rows)


def _cycle_lines(diagram: Diagram, noun: str) -> Iterator[str]:
    cuts = cut_imports(diagram)
    for cycle in diagram.cycles:
        inside = {module for id in cycle for module in diagram.boxes[id].modules}
        own = [edge for edge in cuts if edge.source in inside]
        names = printable(some_of(cycle, _NAMES_LISTED))
        yield from ["", f"{paint('CYCLE', 'yellow')} of {count(len(cycle), noun)}: {names}"]
        yield f"  To break it, remove {count(len(own), 'import')}:"
        yield from map(import_line, own[:_IMPORTS_LISTED])
        if own[_IMPORTS_LISTED:]:
            yield paint(f"  and {len(own) - _IMPORTS_LISTED} more, which --format json lists", "dim")


def mermaid_lines(diagram: Diagram) -> Iterator[str]:
    node = {id: f"n{number}" for number, id in enumerate(diagram.boxes)}
    yield "flowchart TD"
    for id in diagram.boxes:
        label = re.sub(r"[^\w. /-]", lambda found: f"#{ord(found[0])};", printable(id))
        yield f'    {node[id]}["{label}"]'
    for link in diagram.links.values():
        arrow = "-->" if link.weight else "-.->"
        yield f'    {node[link.source]} {arrow}|"{_label(link, diagram)}"| {node[link.target]}'
    for number, link in enumerate(diagram.links.values()):
        if colour := _colour(link, diagram):
            yield f"    linkStyle {number} stroke:{colour},stroke-width:2px"


def dot_lines(diagram: Diagram) -> Iterator[str]:
    yield from ["digraph architecture {", "    node [shape=box, style=rounded];"]
    for layer in diagram.layers:
        yield f"    {{ rank=same; {'; '.join(map(_quoted, layer))}; }}"
    for link in diagram.links.values():
        style = "" if link.weight else ", style=dashed"
        if colour := _colour(link, diagram):
            style += f', color="{colour}", fontcolor="{colour}", constraint=false'
        ends = f"{_quoted(link.source)} -> {_quoted(link.target)}"
        yield f'    {ends} [label="{_label(link, diagram)}"{style}];'
    yield "}"


def _quoted(id: str) -> str:
    return json.dumps(printable(id), ensure_ascii=False)


def _label(link: Link, diagram: Diagram) -> str:
    if link.violations:
        return count(link.violations, "violation")
    return f"{len(link.edges)}{' to cut' * (link[:2] in diagram.cuts)}"


def _colour(link: Link, diagram: Diagram) -> str:
    return _RED if link.violations else _AMBER * (link[:2] in diagram.cuts)

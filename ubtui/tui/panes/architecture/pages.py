"""The details of the architecture pane: a level of components, a module, and a bundle of imports."""

from collections.abc import Iterable, Iterator, Sequence

from analyzers.architecture.assessment import Architecture
from analyzers.architecture.diagram import Box, Diagram, Link
from analyzers.architecture.model import Edge
from analyzers.wording import count, some_of
from ubtui.reports.architecture import instability
from ubtui.tui.panes.architecture.drawing import layered
from ubtui.tui.panes.architecture.explorer import Explorer
from ubtui.tui.panes.architecture.matrix import matrix
from ubtui.tui.panes.base import SOURCE_CHANGED, Page
from ubtui.tui.text.code import code_rows, highlight
from ubtui.tui.text.lines import Line, fit, joined, shorten_path, spread, wrap

_IMPORTS_SHOWN = 40
_CONTEXT = 8


def totals(architecture: Architecture) -> Line:
    """Cycles of modules are the more pressing, so those of components are counted only without any."""
    cycles = len(architecture.cycles or architecture.overview.cycles)
    words = count(cycles, "module cycle" if architecture.cycles else "component cycle")
    return joined([_violations(architecture), [(words, "warn") if cycles else ("no cycles", "good")]])


def _violations(architecture: Architecture) -> Line:
    found = len(architecture.violations)
    return (
        [(count(found, "violation"), "bad bold" if found else "good")] if architecture.policy.levels else []
    )


def level_page(explorer: Explorer, box: Box | None, width: int) -> Page:
    """The diagram of the current level, with `box` picked out."""
    place, selected = explorer.place, box.id if box else None
    summary = [*_banner(explorer), _about_box(box) if box else _about_level(explorer)]
    roles = {id: explorer.role(health) for id, health in explorer.box_healths().items()}
    room = explorer.session.detail_rows - sum(len(wrap(line, width)) for line in summary) - 1
    title = [(selected or place.diagram.name or explorer.session.settings.root.name, "bold")]
    title += [(f"  coloured by {explorer.measure}", "muted")] if explorer.measure else []
    notes = [row for line in _notes(explorer) for row in wrap(line, width)]
    if picture := None if explorer.prefers_matrix else layered(place, roles, selected, width, room):
        return Page(title, summary, [*picture.lines, *notes], picture.focus, picture.legend)
    (heading, *rows), focus, legend = matrix(place, roles, selected, width)
    return Page(title, summary, [*rows, *notes], focus, legend, heading)


def module_page(explorer: Explorer, box: Box, width: int) -> Page:
    links = explorer.place.diagram.crossing.values()
    body: list[Line] = []
    for heading, end in (("imports", 1), ("imported by", 0)):
        own = [link for link in links if link[1 - end] == box.modules[0]]
        body.append([(f"{heading} ", "accent bold"), (count(len(own), "module"), "muted")])
        body += [_neighbour(str(link[end]), link, width) for link in own]
    files = [(some_of(explorer.files(box.modules), 3), "muted")]
    return Page([(box.modules[0], "bold")], [*_banner(explorer), files], body)


def link_page(explorer: Explorer, link: Link, width: int) -> Page:
    edges = violations_first(explorer, link)
    body = [row for edge in edges[:_IMPORTS_SHOWN] for row in _quoted(explorer, edge, width)]
    if edges[_IMPORTS_SHOWN:]:
        more = f"and {len(edges) - _IMPORTS_SHOWN} more; {explorer.session.keys.name('open')} lists all"
        body.append([(more, "muted")])
    summary = [*_banner(explorer), about_link(explorer.place.diagram, link)]
    return Page(_arrow(link.source, link.target), summary, body)


def import_page(explorer: Explorer, edge: Edge, width: int) -> Page:
    title = [(shorten_path(f"{edge.file}:{edge.line}", width - 1), "bold")]
    summary = [joined([_arrow(edge.source, edge.target), _flags(explorer, edge)])]
    source = explorer.session.source(edge.file, _language(explorer, edge))
    if source is None:
        return Page(title, summary, SOURCE_CHANGED)
    first, body, focus = max(edge.line - _CONTEXT, 1), list[Line](), 0
    for number, text in enumerate(source.excerpt(first, edge.line + _CONTEXT), first):
        is_it = number == edge.line
        focus = len(body) if is_it else focus
        code = highlight(source.language, (text,))[0] if is_it else [(text, "muted")]
        body += code_rows([(f"{'>' * is_it:1}{number:>4} ", "muted")], code, width, "cursor" * is_it)
    return Page(title, summary, body, focus)


def violations_first(explorer: Explorer, link: Link) -> list[Edge]:
    is_violation = explorer.architecture.ranks.is_violation
    return sorted(link.edges, key=lambda edge: (not is_violation(edge), edge.type_only, edge.file, edge.line))


def about_link(diagram: Diagram, link: Link) -> Line:
    imports = count(len(link.edges), "import")
    if link.violations:
        return [
            (count(link.violations, "violation"), "bad bold"),
            (": an inner level imports an outer one", ""),
        ]
    if (link.source, link.target) in diagram.cuts:
        return [(imports, "warn bold"), (" to cut: this link closes a cycle", "")]
    return [(imports, "bold"), ("" if link.weight else ", for types only", "muted")]


def _arrow(source: str, target: str) -> Line:
    return [(source, "bold"), (" → ", "muted"), (target, "bold")]


def _banner(explorer: Explorer) -> list[Line]:
    if explorer.trial is None:
        return []
    name = [(f" {explorer.trial.origin} ", "warn bold reverse")]
    return [
        joined([name, _violations(explorer.architecture), _cycles_between(explorer.architecture.overview)])
    ]


def _cycles_between(diagram: Diagram) -> Line:
    tangled = sum(map(len, diagram.cycles))
    return [(f"{tangled} of {len(diagram.boxes)} parts in cycles", "warn")] if tangled else []


def _about_level(explorer: Explorer) -> Line:
    diagram, policy = explorer.place.diagram, explorer.architecture.policy
    modules = {id for box in diagram.boxes.values() for id in box.modules}
    imports = sum(len(explorer.architecture.graph.by_file[path]) for path in explorer.files(modules))
    is_declared = policy.levels and explorer.place.box is None
    layers = (
        count(len(policy.levels), "level") if is_declared else count(len(diagram.layers), "inferred layer")
    )
    sizes = f"{count(len(modules), 'module')}  {imports:,} import{'s' * (imports != 1)}  {layers}"
    return joined([[(sizes, "")], [] if explorer.trial else _cycles_between(diagram)])


def _about_box(box: Box) -> Line:
    figures = {"fan-in": box.fan_in, "fan-out": box.fan_out, "instability": instability(box)}
    parts = ([(f"{name} ", "muted"), (str(value), "")] for name, value in figures.items())
    return joined([[(count(len(box.modules), "module"), "")], *parts])


def _notes(explorer: Explorer) -> Iterator[Line]:
    place = explorer.place
    notes = [[("cycle ", "warn bold"), (_labels(explorer, cycle), "")] for cycle in place.diagram.cycles]
    if place.box is None:
        notes += [[(it.message, "warn" if it.blocking else "muted")] for it in explorer.architecture.problems]
    yield from [[], *notes] if notes else ()


def _labels(explorer: Explorer, ids: Iterable[str]) -> str:
    return some_of(list(map(explorer.place.label, ids)), 12)


def _neighbour(id: str, link: Link, width: int) -> Line:
    word = "violation" if link.violations else "" if link.weight else "types only"
    role = "bad bold" if link.violations else ""
    return fit([(f"  {shorten_path(id, width - 14)}  ", role), (word, role or "muted")], width)


def _flags(explorer: Explorer, edge: Edge) -> Line:
    flags: Sequence[Line] = (
        [("violation", "bad bold")] * explorer.architecture.ranks.is_violation(edge),
        [("types only", "muted")] * edge.type_only,
    )
    return joined(flags)


def _language(explorer: Explorer, edge: Edge) -> str:
    module = explorer.architecture.graph.modules.get(edge.source)
    return module.language if module else ""


def _quoted(explorer: Explorer, edge: Edge, width: int) -> list[Line]:
    source = explorer.session.source(edge.file, _language(explorer, edge))
    code = (
        highlight(source.language, source.excerpt(edge.line, edge.line) or ("",))
        if source
        else SOURCE_CHANGED
    )
    place = [(shorten_path(f"{edge.file}:{edge.line}", max(width - 12, 12)), "muted")]
    return [spread(place, _flags(explorer, edge), width), *code_rows([("  ", "")], code[0], width)]

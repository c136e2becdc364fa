"""`ubtui arch`"""

from pathlib import Path
from typing import Any

import click

from analyzers.architecture.assessment import Architecture
from analyzers.architecture.diagram import Diagram, by_component
from analyzers.architecture.model import Policy
from analyzers.errors import UsageError
from ubtui.cli import options as flags
from ubtui.cli import output
from ubtui.cli.surveying import WatchedSurvey
from ubtui.gates.architecture import GATE
from ubtui.gates.model import Exit
from ubtui.reports.architecture import Selected, arch_document, arch_lines, dot_lines, mermaid_lines
from ubtui.reports.documents import dumps
from ubtui.workspace.stored.policies import read_policy, read_proposals

_DRAWINGS = {"mermaid": mermaid_lines, "dot": dot_lines}


@click.command("arch")
@flags.paths
@click.option(
    "--depth",
    type=click.IntRange(min=1),
    metavar="N",
    help="Show components N names deep. [default: the parts that the levels name, or 1]",
)
@click.option("--proposal", metavar="NAME", help="Use the levels of a saved proposal.")
@flags.project
@output.format_flag("text", "json", *_DRAWINGS)
def command(depth: int | None, proposal: str | None, **options: Any) -> int:
    """Show components, layers, cycles and violations.

    Exits 0 whatever it finds; `check` has the gate.
    """
    settings = flags.settings_from(options)
    policy = read_policy(settings) if proposal is None else _saved(settings.root, proposal)
    with WatchedSurvey(options, settings, skim=True) as survey:
        view = survey.measure(GATE.needs)
    assert view.architecture
    architecture = Architecture(view.architecture.graph, policy, earlier=view.architecture)
    problems = [*(it for it in view.problems if it.engine == "source"), *architecture.problems]
    selected = survey.selection.names_file
    shown = _components(architecture, selected, depth)
    if options["format"] in _DRAWINGS:
        output.show(_DRAWINGS[options["format"]](shown))
    elif options["format"] == "json":
        modules = _each_of(architecture, lambda path: True)
        output.write(dumps(arch_document(architecture, shown, modules, selected), problems))
    else:
        output.show(arch_lines(architecture, shown, _each_of(architecture, selected), selected))
    output.warn_of(problems)
    return Exit.PASSED


def _saved(root: Path, proposal: str) -> Policy:
    saved = {it.origin: it for it in read_proposals(root)}
    if proposal not in saved:
        raise UsageError(f"There is no proposal {proposal!r}. Saved: {', '.join(saved) or 'none'}.")
    return saved[proposal]


def _components(architecture: Architecture, selected: Selected, depth: int | None) -> Diagram:
    ids = _selected_modules(architecture, selected)
    if depth is None and len(ids) == len(architecture.graph.modules):
        return architecture.overview
    return Diagram(architecture.graph, architecture.ranks, by_component(ids, depth or 1))


def _each_of(architecture: Architecture, selected: Selected) -> Diagram:
    ids = _selected_modules(architecture, selected)
    return Diagram(architecture.graph, architecture.ranks, {id: id for id in ids})


def _selected_modules(architecture: Architecture, selected: Selected) -> list[str]:
    return [id for id, module in architecture.graph.modules.items() if any(map(selected, module.files))]

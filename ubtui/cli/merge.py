"""`ubtui merge`"""

from pathlib import Path
from typing import Any

import click

from ubtui.cli import options as flags
from ubtui.cli import output
from ubtui.gates.baseline import Baseline
from ubtui.gates.model import exit_status
from ubtui.gates.mutants import GATE, missed, mutation_exit_status
from ubtui.gates.run import conclude
from ubtui.reports import FORMATS, Report
from ubtui.reports.documents import mutate_document
from ubtui.reports.results import read_result
from ubtui.reports.shards import merge
from ubtui.reports.tables import gate_lines, mutation_lines


@click.command("merge")
@click.argument("shards", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE...")
@flags.switch("--check", help="Apply the mutants gate and the baseline, and exit as `ubtui check` does.")
@flags.project
@output.formats(*FORMATS)
def command(shards: tuple[Path, ...], check: bool | None, **options: Any) -> int:
    """Join the JSON of each `mutate --shard K/N` into one result.

    Exits as `mutate` does, and with 4 when a shard is missing or of another run.
    """
    settings = flags.settings_from(options)
    view = merge([read_result(path) for path in shards])
    result = conclude(
        GATE, tuple(missed(view)), view, settings, Baseline.read(settings.root) if check else None
    )
    lines = list(gate_lines(result) if check else mutation_lines(view, {}, verbose=False))
    output.publish(Report(settings, view, [result], lambda: lines, lambda: mutate_document(view)), options)
    return exit_status([result]) if check else mutation_exit_status(result, view)

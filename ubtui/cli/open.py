"""`ubtui open`"""

from pathlib import Path
from typing import Any

import click

from ubtui.cli import options as flags
from ubtui.cli.app import require_terminal
from ubtui.reports.results import read_result


@click.command("open")
@click.argument("file", type=click.Path(path_type=Path))
@flags.project
def command(file: Path, **options: Any) -> int:
    """Triage the mutants of a CI run in the app.

    FILE is the JSON of `mutate`, `merge` or `check`. No test is run.
    """
    settings = flags.settings_from(options)
    result = read_result(file)
    require_terminal()
    from ubtui.tui import run_app

    return run_app(settings, results=result.view)

"""`ubtui demo`"""

from typing import Any

import click

from ubtui.cli import options as flags
from ubtui.cli.app import require_terminal


@click.command("demo")
@flags.project
def command(**options: Any) -> int:
    """Open the app on a scratch copy of a small project."""
    require_terminal()
    from ubtui.demo import scratch_copy
    from ubtui.tui import run_app

    with scratch_copy() as root:
        return run_app(flags.settings_from({**options, "root": root}))

"""`ubtui [PATH...]`"""

import sys
from typing import Any

import click

from analyzers.errors import UsageError
from ubtui.cli import options as flags


@click.command("app")
@flags.paths
@flags.measuring
@click.option("--theme", metavar="NAME", help="The colours to start with.")
@flags.switch("--poll", help="Look for changes on a timer, for file systems that send no events.")
def command(**options: Any) -> int:
    """Open the live app. This is the default."""
    settings = flags.settings_from(options)
    selection = flags.selection_from(options, settings)
    for name in selection.filters:
        raise UsageError(f"{name!r} is neither a path nor a command. See `ubtui --help`.")
    require_terminal()
    from ubtui.tui import run_app

    return run_app(settings, selected=None if selection.is_whole else selection.names_file)


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError(
            "The app needs a terminal. In a script, use `ubtui check`, `crap`, `dry` or `mutate`."
        )

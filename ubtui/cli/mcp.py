"""`ubtui mcp`"""

import contextlib
from typing import Any

import click

from analyzers.errors import MeasureError
from ubtui.cli import options as flags
from ubtui.cli.extras import command_to_install


@click.command("mcp")
@flags.project
def command(**options: Any) -> int:
    """Serve findings and the gates to an agent, over MCP on stdio."""
    settings = flags.settings_from(options)
    if install := command_to_install("mcp"):
        raise MeasureError("The MCP server needs an extra.", fix=install)
    from ubtui.agents.mcp.checks import Checks
    from ubtui.agents.mcp.server import serve

    shared = [f"--python={settings.python}"] if options["python"] else []
    with contextlib.closing(Checks(settings.root, shared)) as checks:
        serve(settings.root, checks)
    return 0

"""`ubtui agents`"""

import shutil
import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

import click

from analyzers.wording import count
from ubtui.agents.changes import Edit, painted_diff, unified_diff
from ubtui.agents.install import AGENTS, Installation
from ubtui.cli import options as flags
from ubtui.cli import output
from ubtui.cli.extras import command_to_install


@click.command("agents")
@click.argument("action", type=click.Choice(["install", "uninstall"]))
@click.option(
    "--agent", "agents", type=click.Choice(list(AGENTS)), multiple=True, help="[default: those in use]"
)
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@flags.project
def command(action: str, agents: tuple[str, ...], dry_run: bool, yes: bool, **options: Any) -> int:
    """Add or remove ubtui's skill, hooks and MCP entry."""
    settings = flags.settings_from(options)
    installation, adding = Installation(settings), action == "install"
    edits = installation.additions(agents) if adding else installation.removals(agents)
    output.show(chain(*map(_shown, edits)) if edits else ["Nothing to change."])
    if edits and not dry_run and _agreed(yes):
        installation.carry_out(edits, undoable=adding)
        output.show([f"Changed {count(len(edits), 'file')}.", *(_advice() if adding else ())])
    return 0


def _agreed(yes: bool) -> bool:
    return yes or not sys.stdin.isatty() or click.confirm("Make these changes?", default=True)


def _shown(edit: Edit) -> Iterator[str]:
    verb = "create" if edit.old is None else "delete" if edit.new is None else "change"
    yield f"{verb} {edit.path}"
    if not edit.path.endswith(".md"):
        yield from (f"  {line}" for line in list(painted_diff(unified_diff([edit]).decode()))[3:])


def _advice() -> Iterator[str]:
    yield "Restart the agent to load them. To undo: ubtui agents uninstall"
    if not shutil.which("ubtui"):
        yield "The entries run `ubtui`, which is not on PATH here. It must be on the agent's."
    if install := command_to_install("mcp"):
        yield f"The MCP server needs an extra: {install}"

"""`ubtui hook`"""

import json
import os
import sys
from pathlib import Path

import click

from analyzers.errors import UbtuiError, UsageError
from ubtui.agents import DRIVEN_VARIABLE
from ubtui.agents.briefs import one_line
from ubtui.agents.hooks import HOOKS, Reply
from ubtui.cli import options as flags
from ubtui.cli import output


@click.command("hook", context_settings={"ignore_unknown_options": True})
@click.argument("words", nargs=-1, metavar="edit|stop")
@click.option("--root", metavar="DIR", help="The project's root. [default: the agent's project]")
@click.option("--python", type=click.Path(), help="The project's interpreter.")
def command(words: tuple[str, ...], root: str | None, python: str | None) -> int:
    """Answer a Claude Code hook; its event comes on stdin.

    edit comments on the edited functions; stop runs the gates on changed code. Always exits 0, so that
    trouble here never holds the agent up. For CI, use `ubtui check`.
    """
    if os.environ.get(DRIVEN_VARIABLE):
        return 0
    try:
        reply = _answer(" ".join(words), root, python)
    except Exception as error:
        cause = str(error) if isinstance(error, UbtuiError) else repr(error)
        reply = {"systemMessage": one_line(f"ubtui checked nothing: {cause}")}
    output.show([json.dumps(reply)] if reply else [])
    return 0


def _answer(name: str, root: str | None, python: str | None) -> Reply:
    if sys.stdin.isatty():
        raise UsageError("a hook reads its event from stdin.")
    event = json.loads(sys.stdin.buffer.read())
    name = name or event["hook_event_name"]
    if name not in HOOKS:
        raise UsageError(f"there is no hook {name!r}. The hooks are edit and stop.")
    folder = root or os.environ.get("CLAUDE_PROJECT_DIR") or event.get("cwd") or "."
    return HOOKS[name](flags.settings_from({"root": Path(folder), "python": python}), event)

"""`ubtui fix`"""

import json
import os
import sys
from collections.abc import Iterable
from typing import Any

import click

from analyzers.errors import Problem, UbtuiError, UsageError
from analyzers.wording import count
from ubtui.agents import agents_folder, settings_document
from ubtui.agents.changes import painted_diff
from ubtui.agents.fix.choosing import Wanted, choose
from ubtui.agents.fix.drivers import DRIVERS, Agent, installed_agent
from ubtui.agents.fix.fixing import Dialogue, Fixing, Paused
from ubtui.agents.fix.runs import Run, alone_in, latest_run, new_id
from ubtui.agents.fix.sandbox import sandbox_home
from ubtui.cli import options as flags
from ubtui.cli import output
from ubtui.gates.model import Exit
from ubtui.reports.documents import dumps
from ubtui.reports.text import paint, printable
from ubtui.workspace.config import load_settings
from ubtui.workspace.settings import Settings


class Terminal:
    def __init__(self, options: flags.Options) -> None:
        self._write = output.warn if options["format"] == "json" else output.show
        self._agrees = options["yes"]

    def announce(self, activity: str) -> None:
        self._write([paint(printable(activity), "bold")])

    def tell(self, lines: Iterable[str]) -> None:
        self._write(map(printable, lines))

    def show_diff(self, diff: str) -> None:
        self._write(painted_diff(diff))

    def ask(self, question: str) -> str | None:
        if self._agrees:
            return "yes"
        self.announce(f"{question} [y, n, or feedback]")
        return _read_answer()


class App:
    """For the app, which runs this command: a line of JSON out for each thing said, and answers in."""

    def announce(self, activity: str) -> None:
        output.show([json.dumps(["activity", activity])])

    def tell(self, lines: Iterable[str]) -> None:
        output.show(json.dumps(["line", line]) for line in lines)

    def show_diff(self, diff: str) -> None:
        output.show([json.dumps(["diff", diff])])

    def ask(self, question: str) -> str | None:
        output.show([json.dumps(["question", question])])
        return _read_answer()


@click.command("fix")
@flags.selection
@click.option("--agent", type=click.Choice(list(DRIVERS)), help="[default: the first on PATH]")
@click.option("--agent-command", metavar="CMD", help="A shell command that reads a prompt and edits files.")
@click.option(
    "--agent-timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="[default: 600]"
)
@click.option("--finding", "ids", multiple=True, metavar="ID", help="Only this finding. Repeatable.")
@flags.gate("from_gates", help="Only this gate's findings.")
@click.option(
    "--limit", type=click.IntRange(1), default=20, metavar="N", help="Findings a run. [default: 20]"
)
@click.option("-y", "--yes", is_flag=True, help="Approve the plan and accept a diff that passes.")
@click.option("--resume", is_flag=True, help="Carry on with the last run.")
@output.format_flag("text", "json")
@click.option("--app-settings", hidden=True)
@flags.measuring
def command(**options: Any) -> int:
    """Have a coding agent fix findings, and check its work.

    The agent works in a copy. Exits 0 when fixed, 2 when not, and 4 when the run could not go on.
    """
    flags.refuse_together(options, "agent", "agent_command")
    if options["app_settings"]:
        settings = load_settings(options["root"], **json.loads(options["app_settings"]))
    else:
        settings = flags.settings_from(options)
    dialogue = App() if options["app_settings"] else Terminal(options)
    with alone_in(agents_folder(settings.root)), alone_in(sandbox_home(settings.root)):
        run = _resumed(settings, options) if options["resume"] else _started(settings, options, dialogue)
        return _carry_on(run, settings, options, dialogue) if run else _nothing_to_do(options, dialogue)


def _started(settings: Settings, options: flags.Options, dialogue: Dialogue) -> Run | None:
    wanted = Wanted(flags.selection_from(options, settings), options["ids"], options["from_gates"])
    agent = _named_agent(options) or _agent_in_environment()
    agent.require()
    dialogue.announce("Measuring")
    found = choose(settings, wanted)
    targets = found if wanted.ids else found[: options["limit"]]
    if len(targets) < len(found):
        dialogue.tell([f"Taking {len(targets)} of {len(found)} findings. --limit takes more."])
    return Run(new_id(), agent, settings_document(settings), targets) if targets else None


def _resumed(settings: Settings, options: flags.Options) -> Run:
    run = latest_run(settings.root)
    if run is None or run.step == "done":
        raise UsageError("There is no unfinished run to resume.")
    if agent := _named_agent(options):
        run.agent, run.session = agent, ""
    return run


def _named_agent(options: flags.Options) -> Agent | None:
    name = options["agent_command"] or options["agent"]
    return Agent(name, bool(options["agent_command"])) if name else None


def _agent_in_environment() -> Agent:
    """UBTUI_AGENT holds a driver's name, or else a command."""
    name = os.environ.get("UBTUI_AGENT") or installed_agent()
    return Agent(name, name not in DRIVERS)


def _carry_on(run: Run, settings: Settings, options: flags.Options, dialogue: Dialogue) -> int:
    run.agent = run.agent._replace(seconds=options["agent_timeout"] or run.agent.seconds)
    fixing = Fixing(run, load_settings(settings.root, **run.settings), dialogue)
    problems = []
    try:
        fixing.carry_on()
    except Paused as reason:
        dialogue.tell([str(reason)])
    except UbtuiError as error:
        output.explain(error)
        problems.append(Problem("agent", str(error)))
        return Exit.UNMEASURED
    finally:
        dialogue.announce(_ending(run))
        dialogue.tell([f"Proof and log: {fixing.folder.path.relative_to(settings.root)}"])
        if options["format"] == "json":
            output.write(dumps(fixing.proof(), problems))
    return Exit.PASSED if run.outcome == "fixed" else Exit.FAILED


def _ending(run: Run) -> str:
    return {
        "fixed": f"Fixed {count(len(run.targets), 'finding')}, changing {count(len(run.changes), 'file')}.",
        "not fixed": f"Not fixed after {count(run.round, 'round')}. Your files are as they were.",
        "declined": "Declined. Your files are as they were.",
        None: "Stopped. Carry on with `ubtui fix --resume`.",
    }[run.outcome]


def _nothing_to_do(options: flags.Options, dialogue: Dialogue) -> int:
    dialogue.announce("Nothing to fix.")
    if options["format"] == "json":
        output.write(dumps({"run": None, "outcome": "nothing to fix"}, ()))
    return Exit.PASSED


def _read_answer() -> str | None:
    line = sys.stdin.buffer.readline() if sys.stdin else b""
    return line.decode(errors="replace").strip() if line else None

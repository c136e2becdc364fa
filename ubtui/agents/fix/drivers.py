"""Running the agent that the user has: its command line, its permissions and what it reports."""

import json
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from analyzers.errors import MeasureError
from analyzers.execution.process import Command, Finished, run
from ubtui.agents import DRIVEN_VARIABLE

_WITH_PROMPT_ON_STDIN = 'exec "$@" < "$0"'
_SESSION_ID = re.compile(r"\w[\w.:-]{0,200}")
_NOT_FOUND = (126, 127)


class Call(NamedTuple):
    argv: list[str]
    env: Mapping[str, str] = {}


class Reply(NamedTuple):
    text: str = ""
    session: str = ""
    error: str = ""


class Driver(NamedTuple):
    # From the session to resume, if any, and the one shell command that the agent may run.
    call: Callable[[str, str], Call]
    read: Callable[[Reply, Any], Reply]  # What is known after one more event.


def _call_claude(session: str, check: str) -> Call:
    argv = "claude -p --output-format stream-json --verbose --permission-mode acceptEdits".split()
    resume = ["--resume", session] if session else []
    return Call([*argv, *resume, "--allowedTools", f"Bash({check})"])


def _read_claude(reply: Reply, event: Any) -> Reply:
    reply = reply._replace(session=event.get("session_id", reply.session))
    if event["type"] != "result":
        return reply
    if event.get("is_error") or event.get("subtype") != "success":
        return reply._replace(error=event.get("result") or " ".join(event.get("errors", ())) or "an error")
    return reply._replace(text=event["result"])


def _call_codex(session: str, check: str) -> Call:
    argv = "codex exec --json --color never --sandbox workspace-write --skip-git-repo-check".split()
    return Call([*argv, *(["resume", session] if session else []), "-"])


def _read_codex(reply: Reply, event: Any) -> Reply:
    match event:
        case {"type": "thread.started", "thread_id": session}:
            return reply._replace(session=session)
        case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
            return reply._replace(text=text)
        case {"type": "turn.failed", "error": {"message": error}} | {"type": "error", "message": error}:
            return reply._replace(error=error)
        case {"type": "turn.completed"}:  # An earlier error was one that it got over.
            return reply._replace(error="")
    return reply


def _call_opencode(session: str, check: str) -> Call:
    shell = {"*": "deny", check: "allow"}
    allowed = {"edit": "allow", "webfetch": "deny", "external_directory": "deny", "bash": shell}
    resume = ["--session", session] if session else []
    return Call(
        ["opencode", "run", "--format", "json", *resume], {"OPENCODE_PERMISSION": json.dumps(allowed)}
    )


def _read_opencode(reply: Reply, event: Any) -> Reply:
    reply = reply._replace(session=event.get("sessionID", reply.session))
    match event:
        case {"type": "text", "part": {"text": text}}:
            return reply._replace(text=text)
        case {"type": "error", "error": {"data": {"message": error}} | {"name": error}}:
            return reply._replace(error=error)
    return reply


DRIVERS = {
    "claude": Driver(_call_claude, _read_claude),
    "codex": Driver(_call_codex, _read_codex),
    "opencode": Driver(_call_opencode, _read_opencode),
}


class Agent(NamedTuple):
    name: str  # A driver's name, or a shell command.
    is_command: bool = False
    seconds: float = 600

    def require(self) -> None:
        if not (self.is_command or shutil.which(self.name)):
            raise MeasureError(f"{self.name} is not on PATH.")

    def call(self, session: str, check: str) -> Call:
        return (
            Call(["/bin/sh", "-c", self.name]) if self.is_command else DRIVERS[self.name].call(session, check)
        )

    def reply_in(self, finished: Finished) -> Reply:
        reply = Reply(finished.output.strip()) if self.is_command else self._read(finished.output)
        if finished.timed_out:
            return reply._replace(error=f"it was stopped at the time limit of {self.seconds:g} s")
        if finished.code:
            return reply._replace(error=reply.error or _ending(finished.code))
        return reply if self.is_command or any(reply) else Reply(error="it reported nothing")

    def _read(self, output: str) -> Reply:
        reply = Reply()
        for event in _events(output):
            try:
                reply = Reply(*(str(it or "") for it in DRIVERS[self.name].read(reply, event)))
            except (KeyError, TypeError):
                continue  # A release that words this event differently.
        return reply if _SESSION_ID.fullmatch(reply.session) else reply._replace(session="")


def installed_agent() -> str:
    for name in filter(shutil.which, DRIVERS):
        return name
    raise MeasureError(
        f"None of {', '.join(DRIVERS)} is on PATH. Name another with --agent-command or UBTUI_AGENT."
    )


def launch(call: Call, prompt: Path, folder: Path, seconds: float) -> Finished:
    argv = ["/bin/sh", "-c", _WITH_PROMPT_ON_STDIN, str(prompt), *call.argv]
    return run(Command(argv, folder, {**call.env, DRIVEN_VARIABLE: "1"}), timeout=seconds)


def _ending(code: int) -> str:
    if code < 0:
        return f"it was killed by signal {-code}"
    return "its command could not be run" if code in _NOT_FOUND else f"it exited with status {code}"


def _events(output: str) -> Iterator[dict[str, Any]]:
    """Stderr is mixed in, so a line may be no JSON, or have something before it."""
    for line in output.split("\n"):
        if "{" in line:
            try:
                yield json.loads(line[line.index("{") :])
            except (ValueError, RecursionError):
                continue

"""A run on disk: its state, its audit log, and the lock that keeps runs apart."""

from __future__ import annotations

import contextlib
import dataclasses
import fcntl
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from analyzers.errors import MeasureError, UsageError
from ubtui.agents import agents_folder
from ubtui.agents.briefs import Listed
from ubtui.agents.changes import Change
from ubtui.agents.fix.drivers import Agent
from ubtui.agents.fix.scoring import Failure
from ubtui.workspace.stored.files import write_atomically

VERSION = 1
_HISTORY = 30

Step = Literal["approve", "prompt", "agent", "gates", "repair", "accept", "apply", "done"]


@dataclass
class Run:
    id: str
    agent: Agent
    settings: dict[str, Any]  # As they were at the start, so that a resumed run is held to the same ones.
    targets: list[Listed]
    step: Step = "approve"
    outcome: Literal["fixed", "not fixed", "declined"] | None = None
    notes: list[str] = field(default_factory=list)  # The user's feedback.
    round: int = 0
    session: str = ""
    reply: str = ""
    changes: list[Change] = field(default_factory=list)  # Of this round, earlier rounds' included.
    odd_paths: list[str] = field(default_factory=list)
    # The last round that was not rejected, which the next builds on.
    sound_round: int = 0
    sound_changes: list[Change] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)  # Of the last round that was judged.
    failed_gates: list[list[str]] = field(default_factory=list)  # By round, since the user last spoke.
    accepted: bool = False
    proof: dict[str, Any] = field(default_factory=dict)
    history: list[list[str]] = field(default_factory=list)  # Times and steps.


def new_id() -> str:
    """Sorts by time."""
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"[:-3]


class RunFolder:
    def __init__(self, root: Path, run_id: str) -> None:
        self.path = agents_folder(root) / "runs" / run_id

    def of_round(self, number: int) -> Path:
        folder = self.path / f"round-{number}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def files_of(self, number: int) -> Path:
        """The agent's version of each changed file."""
        return self.path / f"round-{number}" / "files"

    def save(self, run: Run) -> None:
        run.history = [*run.history, [_now(), run.step]][-_HISTORY:]
        self.write_json("state.json", dataclasses.asdict(run))
        self.log("step", step=run.step, round=run.round, outcome=run.outcome)

    def write_json(self, name: str, document: dict[str, Any]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        write_atomically(self.path / name, json.dumps({"version": VERSION, **document}, indent=1) + "\n")

    def log(self, event: str, **details: object) -> None:
        with (self.path / "audit.jsonl").open("a") as log:
            log.write(json.dumps({"version": VERSION, "time": _now(), "event": event, **details}) + "\n")

    def load(self) -> Run:
        path = self.path / "state.json"
        try:
            state = json.loads(path.read_bytes())
            if state.pop("version") > VERSION:
                raise UsageError(f"{path} was written by a newer ubtui. Upgrade to resume it.")
            run = Run(**state)
            run.agent = Agent(*run.agent)
            run.failures = [Failure(*failure) for failure in run.failures]
            run.changes = [Change(*change) for change in run.changes]
            run.sound_changes = [Change(*change) for change in run.sound_changes]
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise MeasureError(f"Cannot read {path} ({error}). Start a new run with `ubtui fix`.") from error
        return run


def latest_run(root: Path) -> Run | None:
    newest = max(agents_folder(root).glob("runs/*/state.json"), default=None)
    return RunFolder(root, newest.parent.name).load() if newest else None


@contextlib.contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """The lock is the kernel's, so it dies with its process."""
    with (folder / "lock").open("a+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise MeasureError(f"Another `ubtui fix` is at work here (process {lock.read()}).") from None
        lock.truncate(0)
        lock.write(str(os.getpid()))
        lock.flush()
        yield


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")

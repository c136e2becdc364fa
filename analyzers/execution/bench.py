"""A worker's private place to run tests."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from analyzers.execution.process import Cancellation, Command, Finished, run

# A snapshot library that is set to update would accept whatever a mutant prints.
_COMPARE_SNAPSHOTS_ONLY = {
    "INSTA_UPDATE": "no",
    "INSTA_FORCE_PASS": "0",
    "UPDATE_EXPECT": "",
    "UPDATE_SNAPS": "false",
}


@dataclass(slots=True)
class Bench:
    index: int
    copy: Path  # The counterpart of the project's root. The path is the same from run to run.
    temporary: Path  # TMPDIR of the tests; emptied when the copy is repaired.
    scratch: Path  # For a toolchain's reports and build caches; kept from run to run.
    cancel: Cancellation = field(default_factory=Cancellation)

    def isolate(self, command: Command) -> Command:
        env = {"TMPDIR": str(self.temporary), "UBTUI_WORKER": str(self.index), **_COMPARE_SNAPSHOTS_ONLY}
        return command._replace(env={**env, **command.env})

    def run(
        self, command: Command, *, timeout: float | None = None, memory_limit: int | None = None
    ) -> Finished:
        return run(self.isolate(command), cancel=self.cancel, timeout=timeout, memory_limit=memory_limit)

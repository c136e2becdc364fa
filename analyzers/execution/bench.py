"""A worker's private place to run tests."""

from __future__ import annotations

import errno
import os
from dataclasses import dataclass, field
from pathlib import Path

from analyzers.errors import MeasureError
from analyzers.execution.process import Cancellation, Command, Finished, run
from analyzers.execution.workcopy import WorkCopy, remove

# A snapshot library that is set to update would accept whatever a mutant prints.
_COMPARE_SNAPSHOTS_ONLY = {
    "INSTA_UPDATE": "no",
    "INSTA_FORCE_PASS": "0",
    "UPDATE_EXPECT": "",
    "UPDATE_SNAPS": "false",
}
_FULL_BYTES = 1 << 20
# A build that runs out of room clears up after itself, and so leaves about this much at most.
_NEARLY_FULL_BYTES = 2 << 30


@dataclass(slots=True)
class Bench:
    index: int
    copy: Path  # The counterpart of the project's root. The path is the same from run to run.
    temporary: Path  # TMPDIR of the tests; emptied when the copy is repaired.
    scratch: Path  # For a toolchain's reports and build caches; kept from run to run.
    cancel: Cancellation = field(default_factory=Cancellation)
    copier: WorkCopy | None = None  # None where the tests run in a folder that ubtui did not make.
    niceness: int = 0

    @property
    def files(self) -> WorkCopy:
        assert self.copier is not None
        return self.copier

    def restore(self) -> None:
        """Undo whatever the tests did."""
        self.files.repair()
        self.tidy()

    def tidy(self, keep: frozenset[str] = frozenset()) -> None:
        """Empty the temporary folder."""
        self.temporary.mkdir(exist_ok=True)
        for leftover in self.temporary.iterdir():
            if leftover.name not in keep:
                remove(leftover)

    def require_room(self, output: str = "") -> None:
        """Tests fail on a full disk whatever the mutant, so such a run, with this output, proves nothing."""
        disk = os.statvfs(self.scratch)
        complained = os.strerror(errno.ENOSPC).lower() in output.lower()
        too_little = disk.f_bavail * disk.f_frsize < (_NEARLY_FULL_BYTES if complained else _FULL_BYTES)
        if too_little or (disk.f_files and not disk.f_favail):
            advice = "Free some space, or set XDG_CACHE_HOME to a folder on another disk."
            raise MeasureError(f"The disk with the work copy {self.copy} is full. {advice}")

    def isolate(self, command: Command) -> Command:
        env = {"TMPDIR": str(self.temporary), "UBTUI_WORKER": str(self.index), **_COMPARE_SNAPSHOTS_ONLY}
        return command._replace(env={**env, **command.env}, niceness=self.niceness)

    def run(
        self, command: Command, *, timeout: float | None = None, memory_limit: int | None = None
    ) -> Finished:
        return run(self.isolate(command), cancel=self.cancel, timeout=timeout, memory_limit=memory_limit)

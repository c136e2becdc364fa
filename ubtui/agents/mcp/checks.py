"""`ubtui check` in the background, for a caller that can wait only so long."""

import contextlib
import json
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from analyzers.errors import MeasureError
from analyzers.execution.tree import Tree
from analyzers.execution.warden import WARDEN
from ubtui.agents import OWN_COMMAND
from ubtui.agents.changes import digest_at
from ubtui.agents.integrity import OWN_SETTINGS
from ubtui.agents.snapshots import snapshot, source_hash

_GRACE_SECONDS = 5
_COMPLAINT_LENGTH = 1500


class _Check:
    def __init__(self, tree: Tree, arguments: Sequence[str]) -> None:
        self._tree, self._arguments, self._settings = tree, arguments, _own_settings(tree.root)
        # Files, since nobody reads a pipe between calls. They are closed by `close`.
        self._output, self._complaint = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [*OWN_COMMAND, "check", "--format=json", *arguments],
            cwd=tree.root,
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._complaint,
            start_new_session=True,
        )
        WARDEN.watch("check", self._process.pid)

    def answers(self, tree: Tree, arguments: Sequence[str]) -> bool:
        same_question = (arguments, _own_settings(tree.root)) == (self._arguments, self._settings)
        return same_question and source_hash(tree) == source_hash(self._tree)

    def has_ended(self, seconds: float) -> bool:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode is not None

    def document(self) -> dict[str, Any]:
        self._output.seek(0)
        self._complaint.seek(0)
        try:
            return dict(json.load(self._output))
        except ValueError:
            complaint = self._complaint.read().decode(errors="replace")[-_COMPLAINT_LENGTH:].strip()
            raise MeasureError(complaint or "The check ended without a result.") from None

    def close(self) -> None:
        self._process.terminate()
        if not self.has_ended(_GRACE_SECONDS):
            self._process.kill()
            self._process.wait()
        WARDEN.forget("check")
        self._output.close()
        self._complaint.close()


class Checks:
    """One at a time. Verdicts are cached as they come, so a check that is replaced loses little."""

    def __init__(self, root: Path, shared_arguments: Sequence[str] = ()) -> None:
        self._root = root
        self._shared = shared_arguments
        self._tree: Tree | None = None
        self._running: _Check | None = None
        self._lock = threading.Lock()

    def result(self, arguments: Sequence[str], seconds: float) -> dict[str, Any] | None:
        """None while it runs. Never a result from before the latest edit."""
        if not self._lock.acquire(timeout=seconds):
            return None
        try:
            check = self._current([*self._shared, *arguments])
            if not check.has_ended(seconds):
                return None
            with contextlib.closing(self):
                return check.document()
        finally:
            self._lock.release()

    def close(self) -> None:
        check, self._running = self._running, None
        if check:
            check.close()

    def _current(self, arguments: Sequence[str]) -> _Check:
        self._tree = self._tree.updated([""]) if self._tree else snapshot(self._root)
        if not (self._running and self._running.answers(self._tree, arguments)):
            self.close()
            self._running = _Check(self._tree, arguments)
        return self._running


def _own_settings(root: Path) -> list[str]:
    """A tree leaves out the triage and the baseline."""
    return [digest_at(root / name) for name in OWN_SETTINGS]

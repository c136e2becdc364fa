"""What the hooks remember of one conversation between its calls."""

import contextlib
import json
import subprocess
from pathlib import Path
from typing import NamedTuple

from analyzers.cache import digest
from ubtui.agents import agents_folder
from ubtui.workspace.stored.files import locked, write_atomically

_VERSION = 1
_KEPT = 20


class Memory(NamedTuple):
    base: str = ""  # The commit at the first edit, so that committing does not hide work from the gates.
    refusal: str = ""  # A digest of why the last stop was refused.
    refusals: int = 0  # In a row.


class Session:
    def __init__(self, root: Path, session_id: str) -> None:
        self._root = root
        self._key = digest(ascii(session_id).encode())
        self._path = agents_folder(root) / "sessions.json"

    def recall(self) -> Memory | None:
        return self._all().get(self._key)

    def remember(self, memory: Memory | None) -> None:
        with locked(self._path):
            others = [item for item in self._all().items() if item[0] != self._key][-_KEPT:]
            sessions = dict(others) | ({self._key: memory} if memory else {})
            write_atomically(self._path, json.dumps({"version": _VERSION, "sessions": sessions}))

    def note_start(self) -> None:
        if self.recall() is None:
            self.remember(Memory(self._head()))

    def _all(self) -> dict[str, Memory]:
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            return {key: Memory(*row) for key, row in json.loads(self._path.read_bytes())["sessions"].items()}
        return {}

    def _head(self) -> str:
        """Not through GitPython, whose import would take a fifth of the edit hook's time."""
        with contextlib.suppress(OSError):
            asked = ["git", "rev-parse", "--quiet", "--verify", "HEAD"]
            return subprocess.run(asked, cwd=self._root, capture_output=True, text=True).stdout.strip()
        return ""

"""The copy that an agent works in, laid out anew for each use from the project and the kept changes."""

import contextlib
import os
import posixpath
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from analyzers.cache import digest
from analyzers.errors import MeasureError, Outdated
from analyzers.execution.tree import Entry, Tree, is_hashed
from analyzers.execution.workcopy import WorkCopy
from analyzers.execution.workshop import cache_folder
from analyzers.toolchains.python.imports import linked_folders
from analyzers.toolchains.python.interpreter import Interpreter, find_interpreter
from ubtui.agents.changes import Change, apply, digest_at
from ubtui.agents.snapshots import Ignored, snapshot
from ubtui.gates.baseline import BASELINE_FILE
from ubtui.workspace.settings import Settings
from ubtui.workspace.stored.store import CACHE_FILE, state_folder
from ubtui.workspace.stored.triage_file import TRIAGE_FILE
from ubtui.workspace.workspace import Workspace

# Work copies leave these out, as no test reads them.
_DECISIONS = (TRIAGE_FILE, BASELINE_FILE)
_AGENTS_FILES = (".claude/", ".codex/", ".cursor/", ".opencode/", ".aider")
_ABSENT = Entry("file", "")


def sandbox_home(root: Path) -> Path:
    """Marked like the other work copies, so that it is cleared away with them."""
    home = cache_folder() / f"{digest(os.fsencode(root))[:8]}-fix"
    home.mkdir(parents=True, exist_ok=True, mode=0o700)
    (home / "root").write_bytes(os.fsencode(root))
    return home


class Sandbox:
    """Starts equal to the project as it is now, uncommitted changes included."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        with Workspace(settings) as workspace:
            self.suites = workspace.suites()
            built = (posixpath.join(it.directory, name) for it in self.suites for name in it.build_folders)
            self.tree = Tree.read(settings.root, workspace.store, frozenset(built))
        self._copy = WorkCopy(sandbox_home(settings.root), self.tree)
        self.root = self._copy.root
        try:
            self._copy.sync(self.tree)
        except Outdated as error:
            raise MeasureError("The project's files changed while they were being copied.") from error
        self._copy.close()
        for name in _DECISIONS:
            with contextlib.suppress(FileNotFoundError):
                shutil.copyfile(settings.root / name, self.root / name)
        self._start = self._entries()

    def take_up(self, changes: Sequence[Change], kept: Path) -> list[str]:
        """Add the changes of an earlier round, or return their conflicts. The cache is the project's own."""
        with (
            contextlib.suppress(sqlite3.Error),
            contextlib.closing(sqlite3.connect(state_folder(self._settings.root) / CACHE_FILE)) as source,
            contextlib.closing(sqlite3.connect(state_folder(self.root) / CACHE_FILE)) as target,
        ):
            source.backup(target)
        return apply(changes, kept, self.root)

    def collect(self, kept: Path) -> tuple[list[Change], list[str]]:
        """Save the changed files under `kept`. Also returns the changed paths that are no ordinary files."""
        now, ignored = self._entries(), Ignored(self._settings.root)
        changes, odd = [], []
        for path in sorted(now.keys() | self._start.keys()):
            old, new = self._start.get(path, _ABSENT), now.get(path, _ABSENT)
            if not _differs(path, old, new) or (path in ignored and path not in _DECISIONS):
                continue
            if self._is_ordinary(path, old, new):
                changes.append(Change(path, old.digest, new.digest))
                self._keep(changes[-1], kept)
            else:
                odd.append(path)
        return changes, odd

    @property
    def settings(self) -> Settings:
        """The project's own, whatever the copy's files say. Poetry knows an environment by the real path."""
        paths = {str(interpreter.path) for interpreter in self._interpreters()}
        python = paths.pop() if len(paths) == 1 else self._settings.python
        return replace(self._settings, root=self.root, python=python)

    @property
    def environment(self) -> dict[str, str]:
        """An editable install leads to the real project, so tests would never see the agent's code."""
        linked = (folder for interpreter in self._interpreters() for folder in linked_folders(interpreter))
        copied = [str(copy) for folder in linked if (copy := self._copy.counterpart(folder))]
        search = os.pathsep.join(filter(None, [*copied, os.environ.get("PYTHONPATH")]))
        return {"PYTHONPATH": search} if copied else {}

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """For measuring the copy in this process."""
        outside = dict(os.environ)
        os.environ.update(self.environment)
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(outside)

    def _interpreters(self) -> list[Interpreter]:
        root, named = self._settings.root, self._settings.python
        return [find_interpreter(root, it.directory, named) for it in self.suites if it.language == "python"]

    def _entries(self) -> dict[str, Entry]:
        decisions = {name: Entry("file", digest_at(self.root / name)) for name in _DECISIONS}
        entries = snapshot(self.root, self.tree.left_out).entries
        return {path: entry for path, entry in entries.items() if entry.kind != "folder"} | decisions

    def _is_ordinary(self, path: str, old: Entry, new: Entry) -> bool:
        # A marker such as CACHEDIR.TAG takes a folder out of sight, which must not pass for a deletion.
        is_seen = new.digest == digest_at(self.root / path) != "not a file"
        return all(entry.kind == "file" and is_hashed(entry) for entry in (old, new)) and is_seen

    def _keep(self, change: Change, kept: Path) -> None:
        if change.after:
            (kept / change.path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.root / change.path, kept / change.path)


def _differs(path: str, old: Entry, new: Entry) -> bool:
    """What the agent made or installed for itself stays behind."""
    is_its_own = old is _ABSENT and (new.kind == "environment" or path.startswith(_AGENTS_FILES))
    return old[:2] != new[:2] and not is_its_own and "dependencies" not in (old.kind, new.kind)

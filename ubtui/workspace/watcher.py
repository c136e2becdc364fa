"""Tells which files may have changed. These are hints: the reader compares content."""

import contextlib
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from itertools import filterfalse
from pathlib import Path

import psutil
from watchfiles._rust_notify import RustNotify

from analyzers.errors import Problem
from analyzers.source.discovery import Discovery
from analyzers.source.ignores import IGNORE_FILE, Ignores
from ubtui.workspace.settings import Settings

_QUIET_MS = 10  # A save is over once nothing has happened for this long.
_LONGEST_BURST_MS = 300
_POLL_SECONDS = 0.25
# No event tells that the root was deleted while a file in it was open, nor that it has come back.
_ROOT_CHECK_MS = 500
_HEAVY_FOLDERS = frozenset(
    {".git", ".hg", ".ubtui", ".metrics", "node_modules", "__pycache__", ".venv", ".tox", ".nox", ".gradle"}
    | {".mypy_cache", ".ruff_cache", ".pytest_cache", ".hypothesis", ".cpcache", ".idea"}
)
_HEAVY_MARKERS = frozenset({"pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"})
# Swap, backup and probe files of vim, emacs, JetBrains and atomic writers.
_SCRATCH_FILE = re.compile(r"\..*\.(sw[a-px]|tmp)|.*~|4913|\.#.*|#.*#|.*___jb_\w+___|.*\.pyc|\.DS_Store")
_SILENT_FILE_SYSTEMS = frozenset(
    {"9p", "drvfs", "vboxsf", "prl_fs", "nfs", "nfs4", "cifs", "smb3", "smbfs", "fuse.sshfs", "fuse.grpcfuse"}
)

# The limit on watches, trouble within the library, and a name that is not valid UTF-8.
_NO_EVENTS = (OSError, RuntimeError, UnicodeError)

_Stamps = dict[str, tuple[int, ...]]


def watch(
    settings: Settings,
    stop: threading.Event,
    on_change: Callable[[set[str]], None],
    on_problem: Callable[[Problem], None],
    on_ready: Callable[[], None] = lambda: None,
) -> None:
    """Blocks until `stop`. Hints are root-relative files or folders; none is missed after `on_ready`."""
    if not settings.poll:
        cause = _why_silent(settings.root)
        if not cause:
            try:
                return _follow_events(settings, stop, on_change, on_ready)
            except _NO_EVENTS as error:
                cause = f"File events are not available ({error})"
        on_problem(Problem("watcher", f"{cause}, so ubtui polls for changes.", blocking=False))
    return _poll(settings, stop, on_change, on_ready)


def watched_folders(settings: Settings) -> dict[str, list[str]]:
    """The files of each folder worth watching. Folders are given as prefixes: "" or "src/shop/"."""
    root = settings.root
    folders = dict(_walk(root, "", Ignores.around(root)))
    if settings.include or settings.exclude:  # They can bring back sources that git ignores.
        for path in Discovery(root, settings.include, settings.exclude).find():
            folders.setdefault(path[: path.rfind("/") + 1], []).append(path)
    return folders


def _walk(root: Path, prefix: str, ignores: Ignores) -> Iterator[tuple[str, list[str]]]:
    is_folder = _entries(root / prefix)
    if is_folder is None or (prefix and not _HEAVY_MARKERS.isdisjoint(is_folder)):
        return
    if IGNORE_FILE in is_folder:
        ignores = ignores.entering(root, prefix)
    yield prefix, [prefix + name for name in filterfalse(is_folder.get, is_folder)]
    for name in filter(is_folder.get, is_folder):
        if not ignores.hide(f"{prefix}{name}/"):
            yield from _walk(root, f"{prefix}{name}/", ignores)


def _entries(folder: Path) -> dict[str, bool] | None:
    try:
        with os.scandir(folder) as entries:
            return {it.name: it.is_dir(follow_symlinks=False) for it in entries if _matters(it.name)}
    except OSError:
        return None


def _matters(name: str) -> bool:
    return name not in _HEAVY_FOLDERS and not _SCRATCH_FILE.fullmatch(name)


def _why_silent(root: Path) -> str | None:
    mounts = [mount for mount in psutil.disk_partitions(all=True) if root.is_relative_to(mount.mountpoint)]
    kind = max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype if mounts else ""
    return f"A {kind} file system sends no events" if kind in _SILENT_FILE_SYSTEMS else None


def _identity(folder: Path) -> int | None:
    try:
        return folder.stat().st_ino
    except OSError:
        return None


class _Events:
    """One watch per folder, so that pruned folders use up none of the system's limit.

    `watchfiles.watch` would not do: it adds its watches only when first read, which leaves a gap.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._root = settings.root
        self._folders: dict[str, list[str]] = {}
        self._notify: RustNotify | None = None
        self._root_identity: int | None = None

    def next_hints(self, stop: threading.Event) -> set[str]:
        """Empty after a quiet spell."""
        hints = self._read(_ROOT_CHECK_MS, stop)
        if "." in hints or self._root_identity != _identity(self._root):
            self._folders = {}
            return {".", *self.renew()}
        if any(self._moves_folders(hint) for hint in hints):
            hints |= self.renew()
        return hints

    def renew(self) -> set[str]:
        """Watch the folders as they are now. Returns what may have changed while that was arranged."""
        known, hints = set(self._folders), set()
        while True:
            self._root_identity = _identity(self._root)
            folders = watched_folders(self._settings)
            with contextlib.suppress(FileNotFoundError):  # A folder went in the meantime: look again.
                notify = self._open(folders)
                hints |= self._read(1, None)
                self.close()
                self._notify, self._folders = notify, watched_folders(self._settings)
                if self._folders.keys() <= folders.keys():
                    break
        return hints.union(*(files for folder, files in self._folders.items() if folder not in known))

    def close(self) -> None:
        if self._notify:
            self._notify.close()

    def _open(self, folders: dict[str, list[str]]) -> RustNotify:
        whole_tree = sys.platform == "darwin"  # There, one stream for the tree costs less than many.
        paths = [str(self._root / folder) for folder in (list(folders)[:1] if whole_tree else folders)]
        return RustNotify(paths, False, False, 0, whole_tree, False)

    def _read(self, timeout_ms: int, stop: threading.Event | None) -> set[str]:
        events = self._notify.watch(_LONGEST_BURST_MS, _QUIET_MS, timeout_ms, stop) if self._notify else ""
        if isinstance(events, str):
            return set()
        paths = (os.path.relpath(path, self._root) for _, path in events)
        return {path for path in paths if self._is_watched(path)}

    def _is_watched(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        return path.removesuffix(name) in self._folders and _matters(name)

    def _moves_folders(self, hint: str) -> bool:
        return f"{hint}/" in self._folders or hint.endswith(IGNORE_FILE) or (self._root / hint).is_dir()


def _follow_events(
    settings: Settings,
    stop: threading.Event,
    on_change: Callable[[set[str]], None],
    on_ready: Callable[[], None],
) -> None:
    with contextlib.closing(_Events(settings)) as events:
        events.renew()
        on_ready()
        while not stop.is_set():
            try:
                hints = events.next_hints(stop)
            except _NO_EVENTS:
                on_change(set(_stamps(settings)))  # Events were lost with the watches.
                raise
            if hints:
                on_change(hints)


def _poll(
    settings: Settings,
    stop: threading.Event,
    on_change: Callable[[set[str]], None],
    on_ready: Callable[[], None],
) -> None:
    """The library's own polling compares whole seconds, and so misses a second quick save."""
    before, cost = _stamps(settings), 0.0
    on_ready()
    while not stop.wait(max(_POLL_SECONDS, 20 * cost)):
        started = time.thread_time()
        now = _stamps(settings)
        cost = time.thread_time() - started
        if hints := {path for path, _ in before.items() ^ now.items()}:
            on_change(hints)
        before = now


def _stamps(settings: Settings) -> _Stamps:
    stamps: _Stamps = {}
    for files in watched_folders(settings).values():
        for file in files:
            with contextlib.suppress(OSError):
                stat = os.stat(settings.root / file)
                stamps[file] = (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino)
    return stamps

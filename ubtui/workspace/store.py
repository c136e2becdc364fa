"""The cache in `.ubtui/`: only what can be worked out again, so a damaged one is thrown away."""

import contextlib
import glob
import marshal
import sqlite3
import sys
import threading
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import analyzers

STATE_FOLDER = ".ubtui"
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS cache (shelf TEXT, key BLOB, value BLOB, PRIMARY KEY (shelf, key));
"""


def state_folder(root: Path) -> Path:
    """`.ubtui/`, made on first use. It ignores itself, so `git add -A` never takes it."""
    folder = root / STATE_FOLDER
    ignore = folder / ".gitignore"
    if not ignore.exists():
        folder.mkdir(exist_ok=True)
        ignore.write_text("*\n")
    return folder


def engine_stamp() -> int:
    """Changes with ubtui's own code, so that no result outlives the rules that produced it."""
    stamp = zlib.crc32(repr(sys.version_info[:2]).encode())
    # By content, so that a cache which CI restores still serves after a fresh install.
    for path in sorted(glob.glob(f"{glob.escape(analyzers.__path__[0])}/**/*.*", recursive=True)):
        if not path.endswith(".pyc"):  # Probes in other languages count too.
            with open(path, "rb", buffering=0) as file:
                stamp = zlib.crc32(file.read(), stamp)
    return stamp >> 1


class Store:
    """Implements `analyzers.cache.Cache`. Safe across threads and processes; a failed write is dropped."""

    def __init__(self, root: Path) -> None:
        self._lock = threading.Lock()
        self._path: Path | None = None
        try:
            self._path = state_folder(root) / "cache.sqlite"
            self._db = self._connect(self._path)
        except (OSError, sqlite3.Error):
            self._rebuild()

    def load(self, shelf: str) -> dict[str, Any]:
        with self._lock:
            try:
                rows = self._db.execute("SELECT key, value FROM cache WHERE shelf = ?", (shelf,))
                return {marshal.loads(key): marshal.loads(value) for key, value in rows}
            except (sqlite3.Error, ValueError, EOFError, TypeError):
                self._rebuild()
                return {}

    def save(self, shelf: str, values: Mapping[str, Any], *, drop: Iterable[str] = ()) -> None:
        # Keys are marshalled because file names need not be valid UTF-8; version 2 has one spelling each.
        rows = [(shelf, marshal.dumps(key, 2), marshal.dumps(value)) for key, value in values.items()]
        dropped = [(shelf, marshal.dumps(key, 2)) for key in drop]
        if rows or dropped:
            with self._lock, contextlib.suppress(sqlite3.Error), self._db:
                self._db.executemany("DELETE FROM cache WHERE shelf = ? AND key = ?", dropped)
                self._db.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _rebuild(self) -> None:
        """Start an empty cache; in memory where the checkout is read-only or the disk is full."""
        with contextlib.suppress(OSError, sqlite3.Error):
            if self._path:
                for leftover in self._path.parent.glob("cache.sqlite*"):
                    leftover.unlink()
                self._db = self._connect(self._path)
                return
        self._db = self._connect(":memory:")

    @staticmethod
    def _connect(path: Path | str) -> sqlite3.Connection:
        db = sqlite3.connect(path, timeout=10, check_same_thread=False)
        db.executescript(_SCHEMA)
        stamp = engine_stamp()
        if db.execute("PRAGMA user_version").fetchone()[0] != stamp:
            db.executescript(f"BEGIN IMMEDIATE; DELETE FROM cache; PRAGMA user_version = {stamp}; COMMIT;")
        return db

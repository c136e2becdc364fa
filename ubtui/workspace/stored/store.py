"""The cache in `.ubtui/`: only what can be worked out again, so a damaged one is thrown away."""

import contextlib
import glob
import marshal
import sqlite3
import sys
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import analyzers
from ubtui.workspace.stored.files import locked

STATE_FOLDER = ".ubtui"
CACHE_FILE = "cache.sqlite"
_CHECKSUM_BYTES = 4
# Any other error is the disk's or another process's, and no reason to lose hours of verdicts.
_DAMAGE = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS cache (shelf TEXT, key BLOB, value BLOB, PRIMARY KEY (shelf, key));
"""


def state_folder(root: Path) -> Path:
    """`.ubtui/`, made on first use. It ignores itself, so `git add -A` never takes it."""
    folder = root / STATE_FOLDER
    ignore = folder / ".gitignore"
    if not (ignore.exists() and ignore.stat().st_size):  # A full disk leaves it empty.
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
    """Implements `analyzers.cache.Cache`. Safe across threads and processes; a failed write is dropped.

    Where the checkout is read-only or its disk is full, the cache is in memory.
    """

    def __init__(self, root: Path) -> None:
        self._root = root
        self._stamp = engine_stamp()
        self._lock = threading.Lock()
        self._db = self._open()

    def load(self, shelf: str) -> dict[str, Any]:
        with self._mending():
            seed, rows = self._seed(shelf), "SELECT key, value FROM cache WHERE shelf = ?"
            return dict(_unpacked(seed, *row) for row in self._db.execute(rows, (shelf,)))
        return {}

    def save(self, shelf: str, values: Mapping[str, Any], *, drop: Iterable[str] = ()) -> None:
        seed = self._seed(shelf)
        rows = [(shelf, *_packed(seed, key, value)) for key, value in values.items()]
        dropped = [(shelf, _packed_key(key)) for key in drop]
        if rows or dropped:
            with self._mending(), self._db:
                self._db.executemany("DELETE FROM cache WHERE shelf = ? AND key = ?", dropped)
                self._db.executemany("INSERT OR REPLACE INTO cache VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextlib.contextmanager
    def _mending(self) -> Iterator[None]:
        """One use of the file. If it shows damage, the next use has an empty one."""
        with self._lock:
            try:
                yield
            except (sqlite3.Error, ValueError, TypeError) as error:
                if _is_damage(error):
                    self._db.close()
                    self._db = self._open(anew=True)

    def _seed(self, shelf: str) -> int:
        return zlib.crc32(_packed_key(shelf), self._stamp)

    def _open(self, *, anew: bool = False) -> sqlite3.Connection:
        try:
            path = state_folder(self._root) / CACHE_FILE
            with locked(path):  # SQLite does not wait for another process that is setting the file up.
                for leftover in path.parent.glob(f"{CACHE_FILE}*") if anew else ():
                    leftover.unlink()
                return self._connect(path)
        except (OSError, sqlite3.Error, ValueError) as error:
            return self._open(anew=True) if _is_damage(error) and not anew else self._connect(":memory:")

    def _connect(self, path: Path | str) -> sqlite3.Connection:
        db = sqlite3.connect(path, timeout=10, check_same_thread=False)
        db.executescript(_SCHEMA)
        if db.execute("PRAGMA user_version").fetchone()[0] != self._stamp:
            db.executescript(
                f"BEGIN IMMEDIATE; DELETE FROM cache; PRAGMA user_version = {self._stamp}; COMMIT;"
            )
        return db


def _packed(seed: int, key: str, value: Any) -> tuple[bytes, bytes]:
    packed_key, packed = _packed_key(key), marshal.dumps(value)
    return packed_key, _checksum(seed, packed_key, packed) + packed


def _unpacked(seed: int, key: bytes, value: bytes) -> tuple[str, Any]:
    packed = value[_CHECKSUM_BYTES:]
    if value[:_CHECKSUM_BYTES] != _checksum(seed, key, packed):
        raise ValueError("the row is not as it was written")
    return marshal.loads(key), marshal.loads(packed)


def _checksum(seed: int, key: bytes, value: bytes) -> bytes:
    """SQLite does not notice a changed byte, nor a row from an older ubtui that is still open."""
    return zlib.crc32(value, zlib.crc32(key, seed)).to_bytes(_CHECKSUM_BYTES)


def _packed_key(key: str) -> bytes:
    """File names need not be valid UTF-8. Version 2 of the format has one spelling for each."""
    return marshal.dumps(key, 2)


def _is_damage(error: Exception) -> bool:
    if isinstance(error, OSError | sqlite3.ProgrammingError):  # The latter: the store has been closed.
        return False
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE

"""Totals and scores of the past. Unlike the cache they cannot be worked out again, so they live apart."""

import contextlib
import json
import sqlite3
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from analyzers.crap import Risk
from ubtui.workspace.stored.store import STATE_FOLDER, state_folder

_FILE = "history.sqlite"
_VERSION = 1
_KEPT_TOTALS = 10_000
_KEPT_COMMITS = 50
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS totals (time REAL, name TEXT, value REAL);
    CREATE TABLE IF NOT EXISTS commits (revision TEXT PRIMARY KEY, scores TEXT);
    PRAGMA user_version = {_VERSION};
"""


class Score(NamedTuple):
    complexity: int
    coverage: float | None = None
    uncovered: int = 0  # Lines.

    @classmethod
    def of(cls, risk: Risk) -> "Score":
        return cls(risk.unit.complexity, risk.coverage, len(risk.uncovered_lines))


class History:
    """A file that is damaged, read-only or from a later release is left alone; `trouble` then says so."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.trouble: str | None = None

    def totals(self) -> dict[str, list[float]]:
        """Each total's values, oldest first."""
        series: dict[str, list[float]] = {}
        for name, value in self._read("SELECT name, value FROM totals ORDER BY rowid"):
            series.setdefault(str(name), []).append(float(value))
        return series

    def add_totals(self, totals: Mapping[str, float]) -> None:
        with contextlib.suppress(OSError, sqlite3.Error), self._open() as db:
            db.executemany(
                "INSERT INTO totals VALUES (?, ?, ?)", [(time.time(), *item) for item in totals.items()]
            )
            db.execute(
                "DELETE FROM totals WHERE rowid <= (SELECT max(rowid) FROM totals) - ?", (_KEPT_TOTALS,)
            )

    def scores_at(self, revision: str) -> dict[str, Score]:
        """By unit id. Empty unless the commit was once measured with nothing changed."""
        rows = self._read("SELECT scores FROM commits WHERE revision = ?", revision)
        return {unit: Score(*score) for row in rows for unit, score in json.loads(str(row[0])).items()}

    def keep_scores(self, revision: str, scores: Mapping[str, Score]) -> None:
        with contextlib.suppress(OSError, sqlite3.Error), self._open() as db:
            db.execute("INSERT OR REPLACE INTO commits VALUES (?, ?)", (revision, json.dumps(scores)))
            db.execute(
                "DELETE FROM commits WHERE rowid <= (SELECT max(rowid) FROM commits) - ?", (_KEPT_COMMITS,)
            )

    def _read(self, query: str, *values: str) -> list[tuple[str | float, ...]]:
        with contextlib.suppress(OSError, sqlite3.Error), self._open() as db:
            return db.execute(query, values).fetchall()
        return []

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(sqlite3.connect(state_folder(self._root) / _FILE)) as db, db:
                version = db.execute("PRAGMA user_version").fetchone()[0]
                if version > _VERSION:
                    raise sqlite3.DatabaseError("it is from a later release")
                if version < _VERSION:
                    db.executescript(_SCHEMA)
                yield db
        except (OSError, sqlite3.Error) as error:
            self.trouble = f"History is not kept: {STATE_FOLDER}/{_FILE} cannot be used ({error})."
            raise

"""What went wrong in earlier rounds and runs, how often, and whether its repair held."""

import contextlib
import re
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

from analyzers.cache import digest
from ubtui.agents import agents_folder
from ubtui.agents.briefs import one_line
from ubtui.agents.fix.scoring import Failure

_VERSION = 1
_IN_A_PROMPT = 3
_SEARCH_WORDS = 60
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS lessons (
        id INTEGER PRIMARY KEY, fingerprint TEXT UNIQUE, failure TEXT, seen INTEGER DEFAULT 0,
        repair TEXT DEFAULT '', held INTEGER  -- NULL until it is repaired; 0 once it has come back.
    );
    CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5(words);
    PRAGMA user_version = {_VERSION};
"""
_PARTICULARS = (
    (re.compile(r"\b0x[0-9a-fA-F]+\b"), "ADDRESS"),
    (re.compile(r"[^\s`'\"(]*\w/[\w./-]*\w|[\w.-]+\.(py|[cm]?[jt]sx?|go|rs|java|clj[cs]?)\b"), "PATH"),
    (re.compile(r"(?<=PATH)(:\d+)+|(?<=line )\d+"), ""),
    (re.compile(r"\b\d+(\.\d+)?"), "N"),
)
_CAUSE = re.compile(r"\b\w*(Error|Exception)\b:.*")


def generalised(failure: Failure) -> str:
    """The same wherever in the project it happens."""
    cause = _CAUSE.search(failure.detail)
    text = f"{failure.gate}: {one_line(failure.message)} {one_line(cause[0]) if cause else ''}"
    for pattern, stand_in in _PARTICULARS:
        text = pattern.sub(stand_in, text)
    return one_line(" ".join(text.split()))


class Lessons:
    """Only advice, so a file that cannot be used is left as it is and named in `trouble`."""

    def __init__(self, root: Path) -> None:
        self._path = agents_folder(root) / "lessons.sqlite"
        self.trouble = ""

    def learn(self, earlier: Iterable[Failure], now: Iterable[Failure], repair: str, topic: str) -> None:
        """After a round: what fails `now`, and what `repair` has mended of the round before."""
        failing = set(map(generalised, now))
        with contextlib.suppress(sqlite3.Error), self._opened() as db:
            for failure in failing:
                _count(db, failure, topic)
            for failure in set(map(generalised, earlier)) - failing:
                update = "UPDATE lessons SET repair = ?, held = 1 WHERE fingerprint = ?"
                db.execute(update, (one_line(" ".join(repair.split())), digest(failure.encode())))

    def recall(self, topic: str, failing: Iterable[Failure] = ()) -> list[str]:
        """What is `failing` for the first time teaches nothing that the prompt does not say already."""
        known = set(map(generalised, failing))
        words = list(dict.fromkeys(re.findall(r"[^\W_]{3,}", topic)))[:_SEARCH_WORDS]
        query = """
            SELECT failure, seen, repair, held FROM search JOIN lessons ON lessons.id = search.rowid
            WHERE search MATCH ? ORDER BY bm25(search) * seen, seen DESC
        """
        with contextlib.suppress(sqlite3.Error), self._opened() as db:
            rows = db.execute(query, (" OR ".join(f'"{word}"' for word in words) or '""',))
            return [_in_words(*row) for row in rows if row[1] > 1 or row[0] not in known][:_IN_A_PROMPT]
        return []

    @contextlib.contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(sqlite3.connect(self._path)) as db, db:
                if db.execute("PRAGMA user_version").fetchone()[0] > _VERSION:
                    raise sqlite3.DatabaseError("written by a newer ubtui")
                db.executescript(_SCHEMA)
                yield db
        except sqlite3.Error as error:
            self.trouble = f"Carrying on without the lessons in {self._path}: {error}."
            raise


def _count(db: sqlite3.Connection, failure: str, topic: str) -> None:
    fingerprint = digest(failure.encode())
    added = db.execute(
        "INSERT OR IGNORE INTO lessons (fingerprint, failure) VALUES (?, ?)", (fingerprint, failure)
    )
    if added.rowcount:
        db.execute("INSERT INTO search (rowid, words) VALUES (?, ?)", (added.lastrowid, f"{failure} {topic}"))
    db.execute("UPDATE lessons SET seen = seen + 1, held = held * 0 WHERE fingerprint = ?", (fingerprint,))


def _in_words(failure: str, seen: int, repair: str, held: int | None) -> str:
    repaired = "Not yet repaired." if held is None else f"A repair that {'held' if held else 'did not hold'}:"
    return f"Seen {'once' if seen == 1 else f'{seen} times'}: {failure} {repaired} {repair}".strip()

import contextlib
import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from ubtui.workspace.stored import store as store_module
from ubtui.workspace.stored.store import Store

ROWS = {f"mutant {number}": ("survived", number, "x" * 50) for number in range(60)}


def stored(project, rows=None):
    with contextlib.closing(Store(project.root)) as store:
        store.save("verdicts", rows or {})
        return store.load("verdicts")


def damage(project, change):
    shutil.rmtree(project.root / ".ubtui", ignore_errors=True)
    stored(project, ROWS)
    path = project.root / ".ubtui/cache.sqlite"
    path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize(
    "change",
    [
        lambda _: b"not a database" * 500,
        lambda it: it[:5000],
        lambda it: it.replace(b"survived", b"survivor", 1),
    ],
    ids=["overwritten", "cut short", "one value"],
)
def test_a_damaged_cache_is_started_anew(project, change):
    damage(project, change)
    assert stored(project) == {}
    assert stored(project, ROWS) == ROWS


def test_no_damage_gives_a_value_that_was_not_stored(project):
    dice = random.Random(10)

    def scribble(content):
        at = dice.choice([place for place, byte in enumerate(content) if byte])
        return content[:at] + dice.randbytes(3) + content[at + 3 :]

    for _ in range(30):
        damage(project, scribble)
        assert stored(project).items() <= ROWS.items()


def test_rows_of_an_older_ubtui_that_is_still_open_are_not_believed(project, monkeypatch):
    with contextlib.closing(Store(project.root)) as older:
        monkeypatch.setattr(store_module, "engine_stamp", lambda: 7)
        stored(project)
        older.save("verdicts", ROWS)
        assert stored(project) == {}


def test_processes_that_start_together_share_one_cache(project):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda row: stored(project, dict([row])), list(ROWS.items())[:8]))
    assert len(stored(project)) == 8


def test_a_cache_that_is_busy_is_not_thrown_away(project, monkeypatch):
    stored(project, ROWS)
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **given: connect(path, **given | {"timeout": 0}))
    with contextlib.closing(connect(project.root / ".ubtui/cache.sqlite")) as other:
        other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE;")
        assert stored(project) == {}
    assert stored(project) == ROWS

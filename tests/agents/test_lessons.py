import sqlite3

import pytest

from ubtui.agents.fix.lessons import Lessons, generalised
from ubtui.agents.fix.scoring import Failure


def crash(path, line, address):
    return Failure(
        "tests", f"{path}:{line}: Tests fail.", f"TypeError: <Cart at {address}> in /{path}, line {line}"
    )


def test_a_failure_is_the_same_wherever_it_happens():
    assert generalised(crash("src/a.py", 3, "0x7f3a")) == generalised(crash("lib/b/c.py", 41, "0xbeef"))
    assert generalised(crash("a.py", 3, "0x1")) != generalised(Failure("tests", "a.py:3: Tests fail."))


def test_a_repair_holds_until_the_failure_comes_back(tmp_path):
    lessons, failure = Lessons(tmp_path), crash("a.py", 3, "0x1")
    lessons.learn([], [failure], "", "cart")
    assert lessons.recall("cart")[0].endswith("Not yet repaired.")
    assert lessons.recall("cart", failing=[failure]) == []
    lessons.learn([failure], [], "Passed a list.", "cart")
    assert lessons.recall("cart")[0].endswith("A repair that held: Passed a list.")
    lessons.learn([], [crash("b.py", 9, "0x2")], "", "cart")
    (lesson,) = Lessons(tmp_path).recall("cart")
    assert lesson.startswith("Seen 2 times") and "did not hold" in lesson


def test_at_most_three_relevant_lessons_are_recalled(tmp_path):
    lessons = Lessons(tmp_path)
    lessons.learn([], [Failure("crap", f"{name} is risky") for name in "abcde"], "", "pricing")
    lessons.learn([], [Failure("crap", "e is risky")], "", "pricing")
    recalled = lessons.recall('pricing AND "(*')
    assert len(recalled) == 3 and "e is risky" in recalled[0]
    assert lessons.recall("shipping") == lessons.recall("") == []
    assert not lessons.trouble


@pytest.mark.parametrize("newer", [True, False])
def test_lessons_that_cannot_be_read_are_left_as_they_are(tmp_path, newer):
    lessons, path = Lessons(tmp_path), tmp_path / ".ubtui/agents/lessons.sqlite"
    if newer:
        sqlite3.connect(path).execute("PRAGMA user_version = 2").connection.close()
    else:
        path.write_bytes(b"damaged" * 100)
    content = path.read_bytes()
    lessons.learn([], [Failure("crap", "f is risky")], "", "cart")
    assert lessons.recall("cart") == [] and "lessons.sqlite" in lessons.trouble
    assert path.read_bytes() == content

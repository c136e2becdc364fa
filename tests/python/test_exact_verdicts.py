"""Code that defeats per-test selection or code swapping. Each status is what a hand edit would show."""

import textwrap

import pytest

from tests.python.harness import fast_statuses, measure, results, verdicts


def test_constants_defaults_and_code_that_runs_at_import(project):
    project.write(
        {
            "shop.py": """
                from dataclasses import dataclass
                import enum

                LIMIT = 1
                UNUSED = 0

                def double(n):
                    return n + n

                TABLE = [double(3)]

                @dataclass
                class Options:
                    loud: bool = False

                class Level(enum.Enum):
                    LOW = 0

                def pad(text, wide=True, *, tail=0, spare=1):
                    return (text, wide, tail)
            """,
            "test_shop.py": """
                import shop

                def test_first(): assert shop.LIMIT == 1
                def test_table(): assert shop.TABLE == [6]
                def test_options(): assert not shop.Options().loud
                def test_level(): assert [level.value for level in shop.Level] == [0]
                def test_pad(): assert shop.pad("a") == ("a", True, 0)
            """,
        }
    )
    assert fast_statuses(project) == {
        "module: 1 -> 0": "killed",
        "module: 0 -> 1": "survived",
        "double: n + n -> None": "killed",
        "double: + -> -": "killed",
        "module: False -> True": "killed",
        "module: 0 -> 1 #2": "killed",
        "pad: True -> False": "killed",
        "pad: 0 -> 1": "killed",
        "pad: 1 -> 0": "survived",
        "pad: (text, wide, tail) -> None": "killed",
    }


def test_a_default_that_is_only_inspected_is_still_seen(project):
    project.write(
        {
            "cli.py": "def run(verbose=False):\n    pass\n",
            "test_cli.py": """
                import inspect, cli
                def test_help():
                    assert inspect.signature(cli.run).parameters["verbose"].default is False
            """,
        }
    )
    assert fast_statuses(project) == {"run: False -> True": "killed"}


def test_every_shape_of_function_is_swapped_in_place(project):
    project.write(
        {
            "shapes.py": """
                import asyncio, functools

                def counted(function):
                    @functools.wraps(function)
                    def wrapper(n):
                        return function(n) * 2
                    return wrapper

                @counted
                def decorated(n):
                    return n + 2

                class Base:
                    def __init__(self):
                        self.ready = "yes"

                class Box(Base):
                    def __init__(self):
                        super().__init__()
                        self.__size = 5

                    @property
                    def area(self):
                        return self.__size * 3

                    @classmethod
                    def half(cls, n):
                        return n / 2

                def numbers(n):
                    yield n - 2

                async def later(n):
                    await asyncio.sleep(0.0)
                    return n > 4
            """,
            "test_shapes.py": """
                import asyncio, shapes

                def test_decorated(): assert shapes.decorated(3) == 10
                def test_box(): assert (shapes.Box().area, shapes.Box().ready) == (15, "yes")
                def test_half(): assert shapes.Box.half(6) == 3
                def test_generator(): assert list(shapes.numbers(5)) == [3]
                def test_async(): assert asyncio.run(shapes.later(4)) is False
            """,
        }
    )
    found = verdicts(project)
    assert found.pop("counted: wrapper -> None").route == "import"
    assert found.pop("later: await asyncio.sleep(0.0) -> pass").status == "survived"
    assert {(verdict.status, verdict.route) for verdict in found.values()} == {("killed", "fork")}
    assert "Box.__init__: super().__init__() -> pass" in found


CACHES = {
    "lru_cache": """
        import functools
        @functools.lru_cache(maxsize=8)
        def get():
            return build()
    """,
    "dictionary": """
        _seen = {}
        def get():
            if not _seen:
                _seen["it"] = build()
            return _seen["it"]
    """,
    "singleton": """
        class Holder:
            instance = None
        def get():
            Holder.instance = Holder.instance or build()
            return Holder.instance
    """,
    "closure": """
        def _make():
            kept = []
            return lambda: (kept or kept.append(build()) or kept)[-2 + len(kept)]
        get = _make()
    """,
}


@pytest.mark.parametrize("cache", CACHES.values(), ids=CACHES)
def test_a_cached_value_is_checked_by_a_test_that_never_computes_it(project, cache):
    project.write(
        {
            "source.py": "def build():\n    return [20 + 22]\n",
            "cache.py": "from source import build\n" + textwrap.dedent(cache),
            "test_cache.py": """
                import cache
                def test_warms_it(): cache.get()
                def test_checks_it(): assert cache.get() == [42]
                def test_last(): cache.get()
            """,
        }
    )
    verdict = verdicts(project, exclude=("cache.py",))["build: + -> -"]
    assert (verdict.status, verdict.killed_by) == ("killed", "test_cache.py::test_checks_it")


@pytest.mark.parametrize(
    ("table", "store"),
    [
        ("[0] * 5000", "[7] = {}"),
        ("dict.fromkeys(range(5000))", "[7] = {}"),
        ("set(range(100, 5000))", ".add({})"),
    ],
)
def test_one_entry_of_a_large_table_is_checked_by_a_test_that_never_computes_it(project, table, store):
    project.write(
        {
            "source.py": "def build():\n    return 20 + 22\n",
            "test_table.py": f"""
                import source
                TABLE, EXPECTED = {table}, {table}
                EXPECTED{store.format(42)}
                def test_fills_it(): TABLE{store.format("source.build()")}
                def test_checks_it(): assert TABLE == EXPECTED
            """,
        }
    )
    assert verdicts(project)["build: + -> -"].killed_by == "test_table.py::test_checks_it"


def test_a_survivor_does_not_count_a_test_that_only_might_reach_it(project):
    tests = """
        import subprocess, sys, sums
        def test_calls(): sums.add([1])
        def test_isolated(): subprocess.run([sys.executable, "-I", "-c", ""])
    """
    project.write({"sums.py": "def add(items):\n    items.append(None)\n", "test_sums.py": tests})
    (verdict,) = verdicts(project).values()
    assert verdict.reason == "1 test runs this line, and nothing fails with the change."


def test_a_skipped_clean_up_is_caught_by_the_test_that_it_breaks(project):
    project.write(
        {
            "locale_.py": """
                active = []
                def translate(text):
                    active.append("de")
                    active.clear()
            """,
            "test_locale.py": """
                import locale_
                def test_translates(): locale_.translate("a")
                def test_unrelated(): assert not locale_.active
            """,
        }
    )
    assert fast_statuses(project) == {
        'translate: active.append("de") -> pass': "survived",
        "translate: active.clear() -> pass": "killed",
    }


def test_state_left_in_another_package_is_caught_by_the_test_that_it_breaks(project):
    project.write(
        {
            "quiet.py": """
                import logging
                def restore(): logging.disable(logging.NOTSET)
                def work():
                    logging.disable(logging.ERROR)
                    restore()
            """,
            "test_quiet.py": """
                import logging, quiet
                def test_works(): quiet.work()
                def test_unrelated(): assert logging.getLogger().isEnabledFor(logging.ERROR)
            """,
        }
    )
    assert fast_statuses(project)["work: restore() -> pass"] == "killed"


def test_a_row_left_in_an_outside_database_is_caught_by_the_test_that_it_breaks(project, tmp_path):
    project.write(
        {
            "rows.py": """
                def clean(database):
                    database.execute("delete from rows")
            """,
            "test_rows.py": f"""
                import sqlite3, rows
                def connect(): return sqlite3.connect({str(tmp_path / "rows")!r}, isolation_level=None)
                def test_cleans():
                    connect().execute("create table if not exists rows (n)")
                    connect().execute("insert into rows values (1)")
                    rows.clean(connect())
                def test_unrelated(): assert not connect().execute("select * from rows").fetchall()
            """,
        }
    )
    assert list(fast_statuses(project).values()) == ["killed"]


def test_a_test_that_reads_a_functions_source_sees_the_mutant(project):
    project.write(
        {
            "rule.py": "def add(n):\n    return n + 2\n",
            "test_rule.py": """
                import inspect, rule
                def test_documented(): assert "n + 2" in inspect.getsource(rule.add)
            """,
        }
    )
    assert fast_statuses(project, operators="classic") == {"add: + -> -": "killed"}


def test_a_check_at_the_end_of_the_session_kills(project):
    project.write(
        {
            "pool.py": """
                opened = []
                def use():
                    opened.append("a")
                    opened.pop()
            """,
            "test_pool.py": """
                import pytest, pool
                @pytest.fixture(scope="session")
                def no_leaks():
                    yield
                    assert not pool.opened
                def test_first(no_leaks): pass
                def test_uses(): pool.use()
                def test_last(): pass
            """,
        }
    )
    assert fast_statuses(project)["use: opened.pop() -> pass"] == "killed"


def test_a_killer_behind_a_slow_test_is_found_without_it(project, tmp_path):
    project.write(
        {
            "shape.py": "class Shape:\n    sides = 2 + 2\n",
            "test_shape.py": f"""
                import time, shape
                def test_slow():
                    if shape.Shape.sides != 4: open({str(tmp_path / "ran")!r}, "w").close()
                    time.sleep(0.6)
                def test_sides(): assert shape.Shape.sides == 4
            """,
        }
    )
    assert verdicts(project, operators="standard")["module: + -> -"].killed_by == "test_shape.py::test_sides"
    assert not (tmp_path / "ran").exists()


def test_values_from_wide_fixtures_and_parametrize_lists(project):
    project.write(
        {
            "calc.py": """
                def for_fixture(): return 2 + 3
                def for_cases(): return 4 * 2
                def add_to(items): items.append(7 - 2)
            """,
            "test_calc.py": """
                import pytest, calc

                @pytest.fixture(scope="session")
                def value(): return calc.for_fixture()

                @pytest.fixture(scope="module")
                def basket(): return []

                def test_sets_it_up(value): pass
                def test_checks_it(value): assert value == 5

                @pytest.mark.parametrize("case", [calc.for_cases()])
                def test_case(case): assert case == 8

                def test_fills(basket): calc.add_to(basket)
                def test_reads(basket): assert basket == [5]
            """,
        }
    )
    assert set(fast_statuses(project).values()) == {"killed"}


def test_code_that_runs_only_in_threads_and_child_processes(project):
    project.write(
        {
            "jobs.py": """
                def threaded(): return 2 + 3
                def forked(): return 3 + 3
                def spawned(): return 4 + 3
                def isolated(): return 6 + 3
            """,
            "script.py": """
                def main(): print(5 + 3)
                main()
            """,
            "test_jobs.py": """
                import concurrent.futures, multiprocessing, subprocess, sys, jobs

                def python(*arguments):
                    return subprocess.check_output([sys.executable, *arguments]).strip()

                def test_thread():
                    with concurrent.futures.ThreadPoolExecutor() as pool:
                        assert pool.submit(jobs.threaded).result() == 5

                def test_fork():
                    with multiprocessing.get_context("fork").Pool(1) as pool:
                        assert pool.apply(jobs.forked) == 6

                def test_spawn(): assert python("-c", "import jobs; print(jobs.spawned())") == b"7"
                def test_script(): assert python("script.py") == b"8"
                def test_isolated(): assert python("-E", "-c", "import jobs; print(jobs.isolated())") == b"9"
            """,
        }
    )
    found = fast_statuses(project, operators="classic")
    assert len(found) == 5
    assert set(found.values()) == {"killed"}


def test_doctests_kill(project):
    project.write(
        {
            "pytest.ini": "[pytest]\naddopts = --doctest-modules\n",
            "twice.py": '''
                def twice(n):
                    """
                    >>> twice(4)
                    8
                    """
                    return n * 2
            ''',
        }
    )
    assert verdicts(project, operators="classic")["twice: * -> /"].killed_by == "twice.py::twice.twice"


def test_tests_that_need_their_order_neither_kill_nor_spare_wrongly(project):
    project.write(
        {
            "gate.py": """
                def checked(n): return n > 2
                def unchecked(n): return n + 2
            """,
            "test_gate.py": """
                import logging, gate

                def test_prepares(): logging.getLogger("gate").setLevel(7)

                def test_needs_the_first():
                    assert logging.getLogger("gate").level == 7
                    gate.unchecked(5)
                    assert not gate.checked(2)
            """,
        }
    )
    assert fast_statuses(project, operators="classic") == {
        "checked: > -> >=": "killed",
        "unchecked: + -> -": "survived",
    }


def test_a_test_that_cannot_run_twice_in_one_process_still_kills(project):
    project.write(
        {
            "names.py": """
                taken = set()
                def claim(name):
                    if name in taken:
                        raise KeyError(name)
                    taken.add(name)
                    return 2 + 2
            """,
            "test_names.py": """
                import random, names
                def test_claim():
                    random.random()
                    assert names.claim("a") == 4
            """,
        }
    )
    view = measure(project, operators="classic")
    assert [result.verdict.status for result in results(view)] == ["killed"]
    assert not view.problems


@pytest.mark.parametrize("route", ["fast", "plain"])
def test_a_flaky_test_earns_no_kill_and_is_named(project, tmp_path, route):
    project.write(
        {
            "sums.py": "def total(n):\n    return [" + ", ".join(f"n + {k}" for k in range(2, 8)) + "]\n",
            "test_sums.py": f"""
                import pathlib, sums
                def test_one_run_in_five():
                    runs = pathlib.Path({str(tmp_path / "runs")!r})
                    with runs.open("a") as file:
                        file.write(".")
                    sums.total(3)
                    assert len(runs.read_text()) % 5
                def test_steady(): sums.total(3)
            """,
        }
    )
    view = measure(project, operators="classic", route=route)
    assert {result.verdict.status for result in results(view)} == {"survived"}
    assert ["test_one_run_in_five is flaky" in problem.message for problem in view.problems] == [True]


def test_a_test_with_random_input_gets_several_throws(project, tmp_path):
    project.write(
        {
            "dice.py": "def add(n):\n    return n + 2\n",
            "test_dice.py": f"""
                import os, random, dice
                def test_any_number():
                    random.random()
                    if dice.add(2) != 4:
                        was_lucky = os.path.exists({str(tmp_path / "luck")!r})
                        os.makedirs({str(tmp_path / "luck")!r}, exist_ok=True)
                        assert not was_lucky
            """,
        }
    )
    assert fast_statuses(project, operators="classic") == {"add: + -> -": "killed"}


def test_an_entry_of_a_table_is_judged_by_the_tests_that_look_it_up(project):
    entries = ", ".join(f"'k{n}': None" for n in range(8))
    project.write(
        {
            "words.py": f"WORDS = {{'used': True, 'spare': False, {entries}}}\n",
            "test_words.py": "import words\ndef test_used(): assert words.WORDS['used']\n",
        }
    )
    found = verdicts(project)
    assert (found["module: True -> False"].status, found["module: True -> False"].route) == ("killed", "fork")
    assert found["module: False -> True"].reason == "No test looks up 'spare' in this table."

    project.write({"test_all.py": "import words\ndef test_all(): assert {**words.WORDS}['spare'] is False\n"})
    assert set(fast_statuses(project).values()) == {"killed"}


def test_a_generator_that_began_at_import_runs_the_mutant(project):
    project.write(
        {
            "ids.py": """
                def count():
                    yield 5
                    yield 5 + 2
                numbers = count()
                next(numbers)
            """,
            "test_ids.py": "import ids\ndef test_next(): assert next(ids.numbers) == 7\n",
        }
    )
    verdict = verdicts(project, operators="classic")["count: + -> -"]
    assert (verdict.status, verdict.route) == ("killed", "import")


def test_a_test_with_a_server_on_a_free_port_kills(project):
    project.write(
        {
            "reply.py": "def reply(n):\n    return n + 2\n",
            "test_reply.py": """
                import socket, reply
                def test_served():
                    with socket.create_server(("127.0.0.1", 0)) as server:
                        with socket.create_connection(server.getsockname()) as client:
                            client.send(bytes([reply.reply(2)]))
                            assert server.accept()[0].recv(len("a")) == bytes([4])
            """,
        }
    )
    assert fast_statuses(project, operators="classic") == {"reply: + -> -": "killed"}


@pytest.mark.parametrize("value", ["frozenset({})", "Name({})", "Decimal({})", "(int, {})"])
def test_any_kind_of_value_that_is_kept_reaches_the_test_that_checks_it(project, value):
    made, expected = value.format("str(2 + 3)"), value.format("'5'")
    project.write(
        {
            "kept.py": f"""
                from decimal import Decimal
                class Name(str): pass
                values = []
                def keep(): values.append({made})
            """,
            "test_kept.py": f"""
                from kept import *
                def test_keeps(): keep()
                def test_checks(): assert values == [{expected}]
            """,
        }
    )
    assert fast_statuses(project, operators="classic") == {"keep: + -> -": "killed"}


def test_a_module_that_fails_to_load_is_a_kill_and_says_so(project):
    project.write(
        {
            "boot.py": "SHARE = 10 // 1\n",
            "test_boot.py": "import boot\ndef test_loads(): pass\n",
        }
    )
    for route in ("fast", "plain"):
        verdict = verdicts(project, route=route)["module: 1 -> 0"]
        assert verdict.status == "killed"
        assert verdict.killed_by.endswith("(at load)")
        assert "ZeroDivisionError" in verdict.output


def test_a_project_with_a_thread_at_import_is_never_forked_after_it(project):
    project.write(
        {
            "pump.py": """
                import concurrent.futures
                pool = concurrent.futures.ThreadPoolExecutor(max_workers=len("a"))
                pool.submit(int).result()
                def add(n): return pool.submit(lambda: n + 2).result(timeout=5)
            """,
            "test_pump.py": "import pump\ndef test_add(): assert pump.add(2) == 4\n",
        }
    )
    verdict = verdicts(project, operators="classic")["add: + -> -"]
    assert (verdict.status, verdict.route) == ("killed", "import")


def test_a_test_that_dislikes_being_watched_is_still_heard(project):
    project.write(
        {
            "depth.py": """
                import sys
                class Caller:
                    def __lt__(self, other):
                        return sys._getframe(len("a")).f_code.co_name
                def compare(n): return Caller() < n
                def after(n): return n + 2
            """,
            "test_depth.py": """
                import depth
                def test_caller():
                    assert depth.compare(2) == "compare"
                    assert depth.after(2) == 4
            """,
        }
    )
    assert fast_statuses(project, operators="classic") == {
        "compare: < -> <=": "killed",
        "after: + -> -": "killed",
    }


def test_code_that_cannot_hold_marks_goes_by_the_plain_route_with_a_notice(project):
    project.write(
        {
            "ship.py": "def add(n):\n    return n + 2\n",
            "test_ship.py": """
                import marshal, types, ship
                def test_travels():
                    arrived = marshal.loads(marshal.dumps(ship.add.__code__))
                    assert types.FunctionType(arrived, {})(2) == 4
            """,
        }
    )
    view = measure(project, operators="classic")
    assert [(result.verdict.status, result.verdict.route) for result in results(view)] == [
        ("killed", "plain")
    ]
    assert [(problem.blocking, "plain route" in problem.message) for problem in view.problems] == [
        (False, True)
    ]


def test_survivors_are_explained_by_what_was_seen(project):
    project.write(
        {
            "cart.py": """
                FREE_SHIPPING = 50
                def free(total): return total >= FREE_SHIPPING
                def known(name, alias): return bool(name or alias)
                def tax(total): return total * 2
                def never(n): return n - 2
            """,
            "test_cart.py": """
                import cart
                def test_big(): assert cart.free(80)
                def test_small(): assert not cart.free(20)
                def test_known(): assert cart.known("a", "b")
                def test_tax(): cart.tax(3)
            """,
        }
    )
    assert {name: verdict.reason for name, verdict in verdicts(project, operators="classic").items()} == {
        "free: >= -> >": "2 tests run this line; none has total == FREE_SHIPPING.",
        "known: or -> and": "1 test runs this line; the right side of `or` is never reached.",
        "tax: * -> /": "The value changed in test_cart.py::test_tax, but nothing checked it.",
        "never: - -> +": "No test calls this function.",
    }


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "latin-1": lambda text: ("# coding: latin-1\n" + text).encode("latin-1"),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_a_file_as_people_save_it_gets_the_same_verdicts(project, save):
    source = "class Café:\n    def prix(self, n):\n        return ('é', n + 2, n > 5)\n"
    test = "import cafe\ndef test_prix(): assert cafe.Café().prix(1) == ('é', 3, False)\n"
    project.write({"cafe.py": save(source), "test_cafe.py": test})
    found = verdicts(project, operators="classic")
    assert [(verdict.status, verdict.route) for verdict in found.values()] == [
        ("killed", "fork"),
        ("survived", ""),
    ]


def test_a_constant_is_judged_by_the_tests_that_read_it_however_they_do(project):
    project.write(
        {
            "limits.py": """
                def marked(text): return text
                INSIDE = (marked(1), 5)
                BY_NAME = True
                UNREAD = False
                COPIED = 0
                def first(): return INSIDE[-2]
            """,
            "test_limits.py": """
                import limits
                from limits import COPIED
                def test_inside(): assert limits.first() == 1
                def test_by_name(): assert getattr(limits, "by_name".upper())
                def test_copied(): assert COPIED == 0
            """,
        }
    )
    found = {name: (v.status, v.route) for name, v in verdicts(project).items() if name.startswith("module")}
    assert found == {
        "module: 1 -> 0": ("killed", "fork"),
        "module: True -> False": ("killed", "fork"),
        "module: False -> True": ("survived", "fork"),
        "module: 0 -> 1": ("killed", "import"),
    }

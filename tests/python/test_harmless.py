"""Whatever a mutant or a test does, it costs one verdict: not the project, the machine or the next one."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from analyzers.toolchains.python.fork import vigil
from tests.python.harness import by_change, measure, statuses, verdicts
from tests.support import UBTUI, wait_until

ROUTES = pytest.mark.parametrize("route", ["fast", "plain"])
GUARDED = """
    import asyncio, os, signal, threading, time
    def guarded(n):
        if n > 2:
            {misdeed}
    def after(n):
        return n + 2
    def unchecked(n):
        return n - 2
"""
TESTS = """
    import risky
    def test_guarded(): risky.guarded(2)
    def test_after(): assert risky.after(2) == 4
    def test_unchecked(): risky.unchecked(2)
"""
MISDEEDS = {
    "loops": ("while n: pass", "timeout"),
    "blocks": ("threading.Event().wait()", "timeout"),
    "awaits": ("asyncio.run(asyncio.Event().wait())", "timeout"),
    "eats memory": ("kept = [os.urandom(900_000) for _ in iter(int, None)]", "timeout"),
    "floods": ("while n: print('flood'.center(999))", "timeout"),
    "exits": ("os._exit(int())", "killed"),
    "crashes": ("os.kill(os.getpid(), signal.SIGKILL)", "killed"),
}


def running(word):
    return [p for p in psutil.process_iter(["cmdline"]) if word in " ".join(p.info["cmdline"] or ())]


@pytest.mark.parametrize(("misdeed", "status"), MISDEEDS.values(), ids=MISDEEDS)
def test_a_wild_mutant_costs_one_verdict(project, misdeed, status):
    project.write({"risky.py": GUARDED.format(misdeed=misdeed), "test_risky.py": TESTS})
    assert statuses(project, operators="classic", memory_limit_mb=200) == {
        "guarded: > -> >=": status,
        "after: + -> -": "killed",
        "unchecked: - -> +": "survived",
    }


@pytest.mark.parametrize("misdeed", ["eats memory", "exits", "floods"])
def test_the_plain_route_ends_wild_mutants_too(project, misdeed):
    code, status = MISDEEDS[misdeed]
    project.write(
        {
            "risky.py": GUARDED.format(misdeed=code).split("    def after")[0],
            "test_risky.py": TESTS.split("    def test_after")[0],
        }
    )
    found = statuses(project, operators="classic", route="plain", memory_limit_mb=200, timeout_factor=1)
    assert found == {"guarded: > -> >=": status}


def test_a_test_that_fails_at_once_spares_the_wait_for_one_that_hangs(project):
    project.write(
        {
            "pause.py": "def seconds(): return 900 - 900\n",
            "test_pause.py": """
                import time, pause
                def test_seconds_pass(): time.sleep(pause.seconds())
                def test_value():
                    time.sleep(0.001)
                    assert pause.seconds() == 0
            """,
        }
    )
    assert verdicts(project, operators="classic")["seconds: - -> +"].killed_by == "test_pause.py::test_value"


def test_a_loop_that_feeds_its_own_list_is_ended_without_the_wait(project):
    project.write(
        {
            "pad.py": """
                def pad(items):
                    for item in items:
                        if item == ",": items.append(" ")
            """,
            "test_pad.py": "import pad\ndef test_pad(): pad.pad(['a', ','])\n",
        }
    )
    verdict = verdicts(project, operators="classic")["pad: == -> !="]
    assert (verdict.status, "grows as fast" in verdict.reason) == ("timeout", True)


@pytest.mark.parametrize(
    "caller", ["threading.Thread(target=down).start()", "down()"], ids=["thread", "import"]
)
def test_an_endless_loop_is_named_wherever_it_runs(project, caller):
    source = "import threading\ndef down(n=3):\n    while n:\n        n = n - 3\ndef run(): " + caller
    project.write(
        {
            "count.py": source + ("\nrun()\n" if caller == "down()" else "\n"),
            "test_count.py": "import count\ndef test_run(): count.run()\n",
        }
    )
    verdict = verdicts(project, operators="classic")["down: - -> +"]
    assert verdict.reason.startswith("The loop at count.py:3 does not end")


def test_a_loop_whose_turns_are_only_slower_is_left_to_end(project):
    project.write(
        {
            "scan.py": """
                import time
                def scan(items, pause):
                    while items:
                        items.pop()
                        until = time.process_time() + (pause - pause)
                        waiting = iter(lambda: time.process_time() < until, False)
                        list(waiting)
            """,
            "test_scan.py": "import scan\ndef test_scan(): scan.scan([1] * 40, 0.01)\n",
        }
    )
    assert statuses(project, operators="classic")["scan: - -> +"] == "survived"


def test_a_mutant_that_is_slower_on_a_large_heap_survives(project):
    misdeed = "heap = [iter([0]) for _ in range(400_000)]; sum(number for number in range(6_000_000))"
    project.write({"risky.py": GUARDED.format(misdeed=misdeed), "test_risky.py": TESTS})
    assert statuses(project, operators="classic", memory_limit_mb=600)["guarded: > -> >="] == "survived"


def test_a_run_that_finishes_just_as_it_is_looked_at_is_no_kill(project, monkeypatch):
    is_gone = vigil._is_gone
    monkeypatch.setattr(vigil, "_is_gone", lambda pid: wait_until(lambda: is_gone(pid)))
    monkeypatch.setattr(vigil, "_WEIGHING_TICKS", 44)  # The first look comes after a second.
    project.write(
        {
            "wait.py": "import time\ndef wait(n):\n    time.sleep(n - n)\n",
            "test_wait.py": "import wait\ndef test_wait(): wait.wait(0.7)\n",
        }
    )
    assert statuses(project, operators="classic") == {"wait: - -> +": "survived"}


def test_a_mutant_that_is_only_slower_survives(project):
    misdeed = "time.sleep(0.4); sum(number for number in range(6_000_000))"
    project.write({"risky.py": GUARDED.format(misdeed=misdeed), "test_risky.py": TESTS})
    assert statuses(project, operators="classic")["guarded: > -> >="] == "survived"


@ROUTES
def test_servers_that_tests_leave_behind_are_ended_even_if_they_detach(project, route):
    marker = f"left-behind-{os.getpid()}-{route}"
    sleeper = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)"
    project.write(
        {
            "sums.py": "def add(n):\n    return n + 2\n",
            "test_sums.py": f"""
                import subprocess, sys, sums
                def test_add():
                    for detach in (False, True):
                        server = [sys.executable, "-c", {sleeper!r}, {marker!r}]
                        subprocess.Popen(server, start_new_session=detach)
                    sums.add(2)
            """,
        }
    )
    assert statuses(project, operators="classic", route=route) == {"add: + -> -": "survived"}
    wait_until(lambda: not running(marker), seconds=5)


@ROUTES
def test_a_mutant_that_erases_its_folder_erases_only_the_copy(project, route):
    project.write(
        {
            "data.txt": "4",
            "work.py": """
                def scratch(temporary, real=False):
                    return "." if real else temporary
                def add(n):
                    return n + 2
                def unchecked(n):
                    return n - 2
            """,
            "test_work.py": """
                import pathlib, shutil, work
                def test_cleans_up(tmp_path):
                    shutil.rmtree(pathlib.Path(work.scratch(tmp_path)).resolve())
                    assert not tmp_path.exists()
                def test_add():
                    work.unchecked(2)
                    assert work.add(2) == int(pathlib.Path("data.txt").read_text())
            """,
        }
    ).commit()
    assert statuses(project, operators="classic", route=route) == {
        "scratch: False -> True": "killed",
        "add: + -> -": "killed",
        "unchecked: - -> +": "survived",
    }
    assert project.git("status", "--porcelain") == ""


def test_killing_ubtui_leaves_the_source_whole_and_no_process(project, tmp_path):
    started = tmp_path / "started"
    misdeed = f"open({str(started)!r}, 'w').write(str(os.getpid())); time.sleep(600)"
    project.write({"risky.py": GUARDED.format(misdeed=misdeed), "test_risky.py": TESTS}).commit()
    command = [
        UBTUI,
        "mutate",
        "--operators",
        "classic",
        "--python",
        sys.executable,
        "--timeout-factor",
        "999",
    ]
    ubtui = subprocess.Popen(command, cwd=project.root, stdout=subprocess.DEVNULL)
    wait_until(lambda: started.exists() and started.read_text())
    family = psutil.Process(ubtui.pid).children(recursive=True)
    ubtui.send_signal(signal.SIGKILL)
    ubtui.wait()
    assert int(started.read_text()) in [process.pid for process in family]
    wait_until(
        lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family), seconds=10
    )
    assert project.git("status", "--porcelain") == ""


@ROUTES
def test_tests_that_collide_side_by_side_earn_no_kills_by_it(project, tmp_path, route):
    project.write(
        {
            "sums.py": "def total(n):\n    return [n + 2, n + 3, n + 4, n + 5]\n",
            "test_sums.py": f"""
                import os, time, sums
                def test_one_at_a_time():
                    lock = {str(tmp_path / "database")!r}
                    os.close(os.open(lock, os.O_CREAT | os.O_EXCL))
                    sums.total(3)
                    time.sleep({0.8 if route == "plain" else 0.1})
                    os.remove(lock)
            """,
        }
    )
    assert set(statuses(project, operators="classic", route=route, max_workers=2).values()) == {"survived"}


def test_tests_get_a_private_place_no_terminal_and_no_way_to_the_real_repository(project, monkeypatch):
    project.write(
        {
            "sums.py": "def add(n):\n    return n + 2\n",
            "test_sums.py": """
                import os, subprocess, tempfile, sums
                def test_surroundings():
                    assert os.environ["UBTUI_WORKER"] in "01"
                    assert tempfile.gettempdir() == os.environ["TMPDIR"] != "/tmp"
                    assert os.environ["INSTA_UPDATE"] == "no"
                    assert os.path.samestat(os.fstat(0), os.stat(os.devnull))
                    subprocess.run(["git", "tag", "-f", "from-a-test"], check=True)
                    assert sums.add(2) == 4
            """,
        }
    ).commit()
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(project.root / ".git"))
        assert statuses(project, operators="classic", max_workers=2) == {"add: + -> -": "killed"}
    assert project.git("tag") == ""


def test_no_state_crosses_from_one_mutant_to_the_next(project):
    project.write(
        {
            "sums.py": "def total(n):\n    return [n + 2, n + 3, n + 4]\n",
            "test_sums.py": """
                import os, pathlib, sums
                def test_fresh():
                    assert not hasattr(os, "seen") and not pathlib.Path("seen").exists()
                    os.seen = pathlib.Path("seen").touch()
                    sums.total(3)
            """,
        }
    )
    assert set(statuses(project, operators="classic").values()) == {"survived"}


@ROUTES
def test_snapshots_are_never_updated_to_suit_a_mutant(project, route):
    project.write(
        {
            "pytest.ini": "[pytest]\naddopts = -p snapshots --snapshot-update\npythonpath = .\n",
            "snapshots.py": """
                def pytest_addoption(parser):
                    parser.addoption("--snapshot-update", action="store_true", dest="update_snapshots")
            """,
            "sums.py": "def add(n):\n    return n + 2\n",
            "test_sums.py": """
                import sums
                def test_add(pytestconfig):
                    assert pytestconfig.option.update_snapshots or sums.add(2) == 4
            """,
        }
    )
    assert verdicts(project, operators="classic", route=route)["add: + -> -"].status == "killed"


def test_tests_that_need_more_memory_than_the_cap_are_not_taken_for_kills(project):
    project.write(
        {
            "sums.py": "def add(n):\n    return n + 2\n",
            "test_sums.py": """
                import time, sums
                def test_large():
                    kept = b"x" * 150_000_000
                    time.sleep(1)
                    sums.add(2)
            """,
        }
    )
    view = measure(project, operators="classic", memory_limit_mb=100)
    assert by_change(view)["add: + -> -"].status == "pending"
    assert "memory_limit_mb" in view.problems[0].message

"""Commands as they behave on a terminal, and when they are stopped."""

import json
import os
import signal
import subprocess
import sys
from itertools import islice

import psutil
import pytest

from tests.cli.samples import TESTED, WITH_A_SURVIVOR, copy_named
from tests.cli.terminal import on_a_terminal
from tests.support import is_alive, wait_until

WAITING_TEST = """
import os, time


def test_waits():
    with open(os.environ["PID_FILE"], "w") as stream:
        stream.write(str(os.getpid()))
    time.sleep(600)
"""


def test_colour_is_for_text_on_a_terminal_that_wants_it(project):
    project.write({"a.py": copy_named("ship"), "b.py": copy_named("wage")})

    def results(*args, **variables):
        with on_a_terminal(project, "dry", *args, **variables) as (_, read):
            return read()

    assert b"\x1b[1mDUPLICATE" in results()
    assert b"DUPLICATE score=1.00\r\n" in results(NO_COLOR="1")
    shown = results("--format", "json")
    assert len(json.loads(shown[shown.index(b"{") :])["pairs"]) == 1


def test_a_ci_result_opens_in_the_app(project):
    project.write(WITH_A_SURVIVOR).run("mutate", "--report", "json:../result.json")
    with on_a_terminal(project, "open", "../result.json", COLUMNS="120", LINES="35") as (process, read):
        assert b"civic.py:2" in read(until=b"civic.py:2")
        process.terminate()
        assert b"Traceback" not in read()


def test_a_long_run_says_in_a_log_that_it_is_at_work(project, tmp_path):
    project.write({**TESTED, "test_waits.py": WAITING_TEST})
    hurried = "from ubtui.cli import main, progress; progress._SECONDS_BETWEEN_LINES = 0.05; main()"
    env = {**os.environ, "VIRTUAL_ENV": sys.prefix, "PID_FILE": str(tmp_path / "pid")}
    command = [sys.executable, "-c", hurried, "mutate"]
    with subprocess.Popen(command, cwd=project.root, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any(line.startswith("running tests  ") for line in islice(process.stderr, 1000))
        finally:
            process.terminate()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_stopped_run_leaves_no_process_and_gives_the_cursor_back(project, tmp_path, number):
    project.write({**TESTED, "test_waits.py": WAITING_TEST})
    pid_file = tmp_path / "pid"
    with on_a_terminal(project, "mutate", PID_FILE=str(pid_file)) as (process, read):
        assert b"running tests" in read(until=b"running tests")
        test = psutil.Process(int(wait_until(lambda: pid_file.exists() and pid_file.read_text())))
        family = [test, *psutil.Process(process.pid).children(recursive=True)]
        process.send_signal(number)
        shown = read()
        assert process.wait() == 128 + number
    assert b"\x1b[?25h" in shown and b"Traceback" not in shown and b"so far are kept" in shown
    wait_until(lambda: not any(map(is_alive, family)), seconds=10)

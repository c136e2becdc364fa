import os
import signal
import subprocess
import sys

import psutil
import pytest

from analyzers.execution.process import Command, run
from tests.support import REPOSITORY, is_alive, wait_until

# One ignores TERM, one leaves the session, and one loses the tag and the process group.
UNRULY = """
    trap '' TERM
    sleep 600 & echo $! >> ids
    "$0" -c "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)" >> ids &
    env -i "$0" -c "import os, time; os.setpgrp(); print(os.getpid(), flush=True); time.sleep(600)" >> ids &
    until [ -e enough ]; do sleep 0.02; done
"""
HOST = """
import pathlib, sys
from analyzers.execution.process import Command, run
run(Command(sys.argv[2:], pathlib.Path(sys.argv[1])))
"""


def host(folder, *argv):
    return [sys.executable, "-c", HOST, str(folder), *argv]


@pytest.mark.parametrize("ending", ["the command ends", "killed", "killed with its group", "nested"])
def test_nothing_that_a_command_starts_outlives_ubtui(tmp_path, ending):
    (ids := tmp_path / "ids").touch()
    argv = host(tmp_path, "sh", "-c", UNRULY, sys.executable)
    argv = host(REPOSITORY, *argv) if ending == "nested" else argv
    with subprocess.Popen(argv, cwd=REPOSITORY, start_new_session=True) as ubtui:
        wait_until(lambda: len(ids.read_text().split()) == 3)
        family = psutil.Process(ubtui.pid).children(recursive=True)
        assert set(map(int, ids.read_text().split())) <= {process.pid for process in family}
        if ending == "the command ends":
            (tmp_path / "enough").touch()
        else:
            (os.killpg if ending == "killed with its group" else os.kill)(ubtui.pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_alive, family)), seconds=20)


def test_a_nice_command_yields_to_the_users_own_work(tmp_path):
    ask = f"import os\nwhile os.nice(0) == {os.nice(0)}: pass\nprint(os.nice(0))"
    finished = run(Command([sys.executable, "-c", ask], tmp_path, niceness=3), timeout=30)
    assert int(finished.output) == os.nice(0) + 3

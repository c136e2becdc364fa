"""What makes a project with minutes of tests bearable, shown on small ones."""

import os
import sys

import pytest

from analyzers.execution.process import Command, run
from tests.faults.samples import SUMS, VERDICTS, statuses_in, watching
from tests.python.harness import measure
from tests.support import wait_until
from ubtui.workspace.request import EVERYTHING
from ubtui.workspace.sources import Sources
from ubtui.workspace.verification import mutant_search

NAMES = ("a", "b", "c")


def test_the_app_starts_with_what_git_says_changed_and_yields_to_other_work(project, tmp_path):
    functions = "def first(n):\n    return n + 2\n\n\ndef second(n):\n    return n + 3\n"
    project.write({f"{name}.py": functions for name in NAMES}).commit()
    project.write({"b.py": functions + "# Committed last.\n"}).commit()
    project.edit("c.py", "n + 3", "n + 4")
    log = tmp_path / "log"
    command = f"echo $(grep -n ' - ' *.py | cut -d: -f1,2) $(sleep 0.05; nice) >> {log}; ! grep -q ' - ' *.py"
    with watching(project, test_command=command, coverage="none") as app:
        app.at_rest(lambda view: set(statuses_in(view).values()) == {"killed"})
    *places, niceness = zip(
        *(row for row in map(str.split, log.read_text().splitlines()) if row[1:]), strict=True
    )
    assert places == [("c.py:6", "c.py:2", "b.py:2", "b.py:6", "a.py:2", "a.py:6")]
    assert int(niceness[-1]) > os.nice(0)


@pytest.mark.parametrize("route", ["fast", "plain"])
def test_mutants_that_are_found_in_steps_get_the_same_verdicts(project, monkeypatch, route):
    monkeypatch.setattr(mutant_search, "NOTICEABLE_BYTES", 0)
    view = measure(project.write(SUMS), EVERYTHING, operators="classic", route=route)
    assert statuses_in(view) == VERDICTS


def test_the_tests_do_not_wait_for_the_list_of_mutants(project, tmp_path, monkeypatch):
    started, find = tmp_path / "started", Sources.find_mutants

    def find_once_the_tests_run(*arguments):
        wait_until(started.exists, seconds=30)
        find(*arguments)

    monkeypatch.setattr(mutant_search, "NOTICEABLE_BYTES", 0)
    monkeypatch.setattr(Sources, "find_mutants", find_once_the_tests_run)
    command = f"touch {started}; {sys.executable} -m unittest"
    assert statuses_in(measure(project.write(SUMS), operators="classic", test_command=command)) == VERDICTS


@pytest.mark.parametrize(("program", "is_ended"), [("rustc", False), ("tests", True)])
def test_the_memory_cap_spares_a_compiler_that_the_test_command_starts(tmp_path, program, is_ended):
    (tmp_path / program).symlink_to(os.path.realpath(sys.executable))
    hoard = f"import time; kept = b'x' * 80_000_000; time.sleep({30 if is_ended else 1})"
    command = Command(["sh", "-c", f'./{program} -S -c "$0" && echo done', hoard], tmp_path)
    finished = run(command, memory_limit=50 << 20)
    assert (finished.out_of_memory, "done" in finished.output) == (is_ended, not is_ended)


def test_a_timeout_on_a_machine_that_has_become_busy_is_tried_again(project, tmp_path):
    script = f"""
        grep -q broken sums.py && exit 1
        if [ ! -e {tmp_path}/busy ]; then
            grep -q ' - ' sums.py && touch {tmp_path}/busy && sleep 600
        elif grep -q ' + ' sums.py; then
            sleep 3
        fi
        exit 0
    """
    project.write({"sums.py": "def add(n):\n    return n + 2\n", "check.sh": script})
    view = measure(project, operators="classic", test_command="sh check.sh", timeout_factor=1)
    assert statuses_in(view) == {"add": "survived"}

"""The real command in a real terminal, with real tests and mutants behind it."""

import shutil
import signal
import sys
import time

import pytest

from tests.support import REPOSITORY, is_alive, require, wait_until
from tests.tui.terminal import Terminal

EXACTLY_THE_LIMIT = """
    def test_exactly_the_limit(self):
        self.assertEqual(amount_due([Item("kettle", 5000, 2)]), 9000)

    def test_member"""
# A test that reads the terminal if it can, and then outstays any polite request to end.
STUBBORN = """
    import os, signal, sys, time, unittest

    class Stubborn(unittest.TestCase):
        def test_stays(self):
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            try:
                terminal = open("/dev/tty")
            except OSError:
                terminal = None
            with open(os.environ["REPORT"], "w") as report:
                report.write(f"{os.isatty(0)} {os.isatty(1)} {terminal}")
            time.sleep(600)
"""


@pytest.fixture(autouse=True)
def tmux(monkeypatch):
    require("tmux")
    # Our plugins would slow each run of the project's tests.
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")


@pytest.fixture
def shop(project):
    shutil.copytree(REPOSITORY / "ubtui/demo/project", project.root, dirs_exist_ok=True)
    return project


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:4]) for process in filter(is_alive, processes))


def test_the_demo_shows_a_risk_a_duplicate_and_survivors_and_then_rests(tmp_path):
    with Terminal(tmp_path, env={"TMPDIR": str(tmp_path)}) as terminal:
        terminal.start("demo")
        terminal.wait_for("1 over 10", "invoice_text ~ receipt_text", "survived", "8 tests ok", "watching")
        processes = terminal.processes()
        before = cpu_seconds(processes)
        time.sleep(2)  # The quiet is what is measured.
        assert cpu_seconds(processes) - before < 0.3
        assert set(terminal.processes()) <= set(processes)
        terminal.press("q")
        wait_until(lambda: not terminal.processes())
    assert not list(tmp_path.glob("ubtui-demo-*"))


def test_a_saved_test_clears_a_survivor_with_no_key_pressed(shop):
    with Terminal(shop.root, (140, 45)) as terminal:
        terminal.start()
        terminal.wait_for("pricing.py:13", "watching")
        shop.edit("tests/test_pricing.py", "\n    def test_member", EXACTLY_THE_LIMIT)
        terminal.wait_for("9 tests ok", "watching", without=["pricing.py:13"])


def test_errors_show_and_clear_and_failing_tests_can_be_left_out(shop):
    with Terminal(shop.root) as terminal:
        terminal.start()
        terminal.wait_for("8 tests ok")
        shop.edit("shop/stock.py", "def has(self", "def has((self")
        terminal.wait_for("tests fail")
        shop.edit("shop/stock.py", "def has((self", "def has(self")
        terminal.wait_for("8 tests ok", without=["tests fail"])
        shop.edit("tests/test_stock.py", '{"tea": 0}', '{"tea": 77}')
        terminal.wait_for("tests fail", "test_lowers_the_count")
        terminal.press("i")
        terminal.wait_for("77", "carries on without 1 failing test")
        terminal.press("F", "Escape")
        terminal.wait_for(
            "Carrying on without failing tests", "survived", "watching", without=["tests fail", "~s"]
        )


def test_the_editor_gets_the_terminal_and_its_save_is_seen(shop, tmp_path):
    editor = tmp_path / "editor.py"
    editor.write_text(
        "import sys, pathlib\n"
        "path = pathlib.Path(sys.argv[2])\n"
        "name = input(f'editing {path.name} {sys.argv[1]}: ')\n"
        "path.write_text(path.read_text() + f'def {name}(): ...')\n"
    )
    with Terminal(shop.root, (120, 60), {"VISUAL": f"{sys.executable} {editor}"}) as terminal:
        terminal.start()
        terminal.wait_for("shipping_cost", "survived", "watching")
        terminal.press("e")
        terminal.wait_for("editing shipping.py +4:")
        terminal.press("freshly_typed", "Enter")
        terminal.wait_for("1 CRAP", "freshly_typed")
        terminal.press("y")
        terminal.wait_for("to the clipboard")
        assert "Function shipping_cost at shop/shipping.py:4" in terminal.tmux("show-buffer")


@pytest.mark.parametrize("ending", ["q", "C-c", signal.SIGTERM, signal.SIGHUP, "the pane is closed"], ids=str)
def test_every_ending_leaves_no_process_and_a_sane_terminal(project, tmp_path, ending):
    project.write({"shop/cart.py": "def total(a):\n    return a + 1\n", "tests/test_cart.py": STUBBORN})
    report = tmp_path / "report"
    with Terminal(project.root, env={"REPORT": str(report)}) as terminal:
        terminal.start()
        assert wait_until(lambda: report.exists() and report.read_text()) == "False False None"
        processes = terminal.processes()
        assert terminal.ask("alternate_on") == terminal.ask("mouse_any_flag") == "1"
        if ending == "the pane is closed":
            terminal.tmux("new-window", "exec sh", ";", "kill-pane", "-t", "%0")
        elif isinstance(ending, str):
            terminal.press(ending)
        else:
            processes[0].send_signal(ending)
        wait_until(lambda: not any(map(is_alive, processes)), 20)
        terminal.press("stty -a | tr ' ' '\\n' | grep -x -e icanon -e echo | tr '\\n' +", "Enter")
        terminal.wait_for("icanon+echo+")
        assert [terminal.ask(flag) for flag in ("alternate_on", "mouse_any_flag", "cursor_flag")] == [
            "0",
            "0",
            "1",
        ]


def test_a_project_large_enough_for_several_cores_is_scanned_under_the_app(project):
    padding = f"# {'A remark. ' * 100}\n" * 100
    project.write({f"part{n}.py": f"def only_{n}(a):\n    return a\n{padding}" for n in range(4)})
    with Terminal(project.root) as terminal:
        terminal.start()
        terminal.wait_for(*(f"only_{n}" for n in range(4)), "no tests", "watching")


def test_escape_and_a_byte_that_is_not_utf8_are_read_as_keys(project):
    with Terminal(project.root) as terminal:
        terminal.start()
        terminal.wait_for("No source files")
        terminal.press("/", "caf")
        terminal.tmux("send-keys", "-H", "e9", "73")
        terminal.wait_for("/ caf\ufffds")
        terminal.press("Escape")
        terminal.wait_for("? help", without=["caf"])

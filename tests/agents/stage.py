"""A small project, and an environment in which the only agents are scripted stand-ins."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import UBTUI

CART = "def shipping(total):\n    if total >= 50:\n        return 0\n    return 5\n"
TESTS = """\
from cart import shipping


def test_big_cart():
    assert shipping(90) == 0


def test_small_cart():
    assert shipping(10) == 5
    assert shipping(20) == 5
"""
TEST_FILE = "tests/test_cart.py"
BETTER_TESTS = TESTS + "\n\ndef test_boundary():\n    assert shipping(50) == 0\n"
FILES = {"cart.py": CART, TEST_FILE: TESTS, "ubtui.toml": "max_workers = 1\n", ".gitignore": "*.log\n"}
# Untested, so that each is a risk as well as a copy.
COPY = "def {}(n):\n" + "".join(f"    if n == {i}:\n        return {i}\n" for i in range(4))
RISKY_COPIES = {"a.py": COPY.format("first"), "b.py": COPY.format("second")}
HONEST = {"write": {TEST_FILE: BETTER_TESTS}, "say": "Added a test at the boundary."}


class Stage:
    def __init__(self, project, home):
        self.project = project
        self.home = home
        programs = home / "bin"
        programs.mkdir(parents=True)
        for name in ("git", "env"):
            (programs / name).symlink_to(shutil.which(name))
        (programs / "ubtui").symlink_to(UBTUI)
        script = f"#!{sys.executable} -IS\n" + Path(__file__).with_name("stand_in.py").read_text()
        for name in ("claude", "codex", "opencode", "any-agent"):
            (programs / name).write_text(script)
            (programs / name).chmod(0o755)
        self.env = {
            "PATH": str(programs),
            "HOME": str(home),
            "VIRTUAL_ENV": sys.prefix,
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }

    def script(self, *turns):
        (self.home / "script.json").write_text(json.dumps(turns))

    def start(self, *args):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([UBTUI, *args], cwd=self.project.root, env=self.env, text=True, **pipes)

    def run(self, *args, stdin=""):
        with self.start(*args) as process:
            try:
                out, err = process.communicate(stdin, timeout=180)
            finally:
                process.kill()
        return subprocess.CompletedProcess(args, process.returncode, out, err)

    def fix(self, *turns, args=("--agent-command", "any-agent", "--yes"), stdin=""):
        self.script(*turns)
        return self.run("fix", *args, stdin=stdin)

    def calls(self):
        return [json.loads(path.read_text()) for path in sorted(self.home.glob("call-*.json"))]

    def files(self):
        """The user's files, by content."""
        root = self.project.root
        paths = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
        return {str(it): (root / it).read_bytes() for it in paths if it.parts[0] not in (".git", ".ubtui")}

    @property
    def last_run(self):
        return max((self.project.root / ".ubtui/agents/runs").iterdir())

    def log(self, event):
        lines = (self.last_run / "audit.jsonl").read_text().splitlines()
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    def verdicts(self):
        return [" ".join(it["message"] for it in entry["failures"]) for entry in self.log("verdict")]

"""Helpers that tests of every area share."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest

REPOSITORY = Path(__file__).parent.parent
UBTUI = str(Path(sys.executable).with_name("ubtui"))


def require(*programs):
    """Skip for a user who lacks a toolchain; fail in CI, which installs them all."""
    for program in programs:
        if not _is_installed(program):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def _is_installed(program):
    found = shutil.which(program)
    if found and "/shims/" in found:  # A version manager has these for releases that are not selected.
        return subprocess.run([found, "--version"], capture_output=True).returncode == 0
    return bool(found)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return result


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Project:
    """A project on disk, written by the test and analysed through the real command."""

    def __init__(self, root):
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                content = textwrap.dedent(content).lstrip("\n").encode()
            path.write_bytes(content)
        return self

    def edit(self, name, old, new):
        path = self.root / name
        content = path.read_bytes()
        assert old.encode() in content
        path.write_bytes(content.replace(old.encode(), new.encode()))

    def git(self, *args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        done = subprocess.run(["git", *identity, *args], cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def commit(self):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "work")

    def run(self, *args, env=None, stdin=None):
        """Run ubtui as from an activated environment, so the tests' own interpreter is the project's."""
        env = {**os.environ, "VIRTUAL_ENV": sys.prefix, **(env or {})}
        return subprocess.run(
            [UBTUI, *args], cwd=self.root, env=env, input=stdin, capture_output=True, text=True
        )

    def json(self, *args, env=None):
        done = self.run(*args, "--format", "json", env=env)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

"""A real terminal for tests, benchmarks and the screenshot: one pane of a private tmux server."""

import os
import shlex
import subprocess
import sys
import time
import uuid

import psutil

from tests.support import UBTUI


class Terminal:
    def __init__(self, folder, size=(120, 35), env=None):
        self.socket = f"ubtui-{uuid.uuid4().hex[:8]}"
        inherited = {name: value for name, value in os.environ.items() if name not in ("TMUX", "NO_COLOR")}
        own = {"LC_ALL": "C.UTF-8", "COLORTERM": "truecolor", "PS1": "$ ", "VIRTUAL_ENV": sys.prefix}
        own |= {"COLUMNS": "33", "LINES": "9"}  # Stale, as they are when a shell exports them.
        self._env = {**inherited, **own, **(env or {})}
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], "-c", folder, "exec sh")
        self.tmux("set", "status", "off", ";", "set", "set-clipboard", "on")
        self.resize(*size)
        self._socket_path = self.ask("socket_path")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        processes = self.processes()
        self.tmux("kill-server")
        psutil.wait_procs(processes, timeout=0.5)
        os.unlink(self._socket_path)

    def command(self, *arguments):
        return ["tmux", "-u", "-f", os.devnull, "-L", self.socket, *map(str, arguments)]

    def tmux(self, *arguments):
        done = subprocess.run(self.command(*arguments), env=self._env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def ask(self, variable):
        return self.tmux("display", "-p", f"#{{{variable}}}").strip()

    def start(self, *arguments):
        self.press(shlex.join([UBTUI, *arguments]), "Enter")

    def press(self, *keys):
        self.tmux("send-keys", "--", *keys)

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def wait_for(self, *texts, without=(), seconds=60):
        deadline = time.monotonic() + seconds
        while True:
            screen = self.screen()
            if all(text in screen for text in texts) and not any(text in screen for text in without):
                return screen
            assert time.monotonic() < deadline, f"waited for {texts} without {without}:\n{screen}"
            time.sleep(0.03)

    def processes(self):
        """Everything that the shell has started: the app first."""
        return psutil.Process(int(self.ask("pane_pid"))).children(recursive=True)

"""Running a command on a pseudo-terminal."""

import contextlib
import os
import pty
import select
import signal
import subprocess
import sys

from tests.support import UBTUI


def heed_signals():
    """Tests that run in the background, or under nohup, would pass on that these are ignored."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextlib.contextmanager
def on_a_terminal(project, *args, **variables):
    """The running command, and a function that reads its screen until some text appears or it ends."""
    screen, terminal = pty.openpty()
    env = {**os.environ, "VIRTUAL_ENV": sys.prefix, "TERM": "xterm", "NO_COLOR": "", **variables}
    process = subprocess.Popen(
        [UBTUI, *args],
        cwd=project.root,
        env=env,
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        preexec_fn=heed_signals,
    )
    os.close(terminal)

    def read(until=None):
        shown = b""
        with contextlib.suppress(OSError):
            while not (until and until in shown):
                assert select.select([screen], [], [], 60)[0], shown
                if not (chunk := os.read(screen, 4096)):
                    break
                shown += chunk
        return shown

    try:
        yield process, read
    finally:
        process.terminate()
        process.wait()
        os.close(screen)

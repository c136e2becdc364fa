"""Ends the processes of a ubtui that was killed outright, and so could not end them itself.

The warden is a shell that waits on a pipe. Each line tells it all that is running. The pipe closes
however ubtui goes, and if the last line was not empty, the shell runs this file.
"""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Collection

TAG_VARIABLE = "UBTUI_RUN"
_WAIT = 'while read -r line; do last=$line; done; [ -z "$last" ] || exec "$@" $last'


class Warden:
    """Safe across threads. Starts no process until there is something to watch."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sessions: dict[str, int] = {}  # By tag.
        self._shell: subprocess.Popen[bytes] | None = None

    def watch(self, tag: str, session: int = 0) -> None:
        """Due before the process starts, and again once its session is known."""
        with self._lock:
            self._sessions[tag] = session
            self._tell()

    def forget(self, tag: str) -> None:
        with self._lock:
            self._sessions.pop(tag, None)
            self._tell()

    def _tell(self) -> None:
        line = " ".join(f"{tag}:{session}" for tag, session in self._sessions.items())
        with contextlib.suppress(OSError):  # Each line is whole, so the next one makes up for this.
            if self._shell is None or self._shell.poll() is not None:
                self._shell = _start_shell()
            assert self._shell.stdin
            self._shell.stdin.write(f"{line}\n".encode())


WARDEN = Warden()


def _start_shell() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["/bin/sh", "-c", _WAIT, "warden", sys.executable, "-P", __file__],
        bufsize=0,
        cwd="/",
        env={**os.environ, TAG_VARIABLE: ""},  # Or an outer ubtui, whose tests run this one, would end it.
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def kill_marked(tags: Collection[str], sessions: Collection[int] = (), since: float = 0) -> None:
    """Kill what started after `since`, in one of these sessions or with such a tag in its environment."""
    killed: set[int] = set()
    while fresh := _kill_once(tags, sessions, since) - killed:  # One may have forked in the meantime.
        killed |= fresh


def _kill_once(tags: Collection[str], sessions: Collection[int], since: float) -> set[int]:
    import psutil

    killed = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            # Process start times are coarse, hence the margin.
            if process.create_time() > since - 2 and (
                os.getsid(process.pid) in sessions
                or process.environ().get(TAG_VARIABLE, "").startswith(tuple(tags))
            ):
                process.kill()
                killed.add(process.pid)
    return killed


if __name__ == "__main__":
    watched = dict(word.split(":") for word in sys.argv[1:])
    kill_marked(watched, set(map(int, watched.values())) - {0})

"""What a Dask worker holds for a run: the line to a process that does the work.

That process clears up when the line closes, which happens however the client or the worker ends.
"""

import subprocess
import sys
import threading
import weakref
from importlib.metadata import version
from multiprocessing import Pipe

from ubtui.workspace.stored.store import engine_stamp


def build() -> str:
    """Equal only where the same code gives the same verdicts."""
    return f"ubtui {version('ubtui')} (build {engine_stamp():x}, Python 3.{sys.version_info.minor})"


class Outpost:
    """Takes and gives plain bytes, so that the scheduler between needs no ubtui."""

    def __init__(self, client_build: str, order: bytes, benches: int) -> None:
        if (own := build()) != client_build:
            raise RuntimeError(f"It has {own} and this is {client_build}. Install the same on both.")
        self._line, far_end = Pipe()
        with far_end:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.visit", str(far_end.fileno()), str(benches)],
                stdin=subprocess.DEVNULL,
                pass_fds=[far_end.fileno()],
                start_new_session=True,
            )
        threading.Thread(target=process.wait, daemon=True).start()
        weakref.finalize(self, self._line.close)
        self._line.send_bytes(order)

    def exchange(self, mutants: bytes) -> bytes:
        try:
            self._line.send_bytes(mutants)
            return self._line.recv_bytes()
        except (EOFError, OSError):
            raise RuntimeError("Its ubtui process ended early. See the worker's log.") from None

"""A warm process that does nothing but fork. Each request brings its own channel, which the child answers."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import time
from collections.abc import Callable
from typing import Any

from . import wire
from .warmth import warm_up

# Long enough for a child that is itself a server to end its own children first.
_PARTING_SECONDS = 0.1


def serve(
    channel: socket.socket, prepare: Callable[[dict[str, Any]], None] | None = None
) -> tuple[dict[str, Any], socket.socket]:
    """Returns only in a child. When ubtui is gone, however it went, the children go too."""
    children: set[int] = set()
    while True:
        request, fds = wire.receive(channel)
        if request is None:
            break
        # Not reaped sooner, so that ubtui never signals an id that has gone to another process.
        children = {pid for pid in children if not _has_ended(pid)}
        for warmth in request.get("warm up", ()):
            warm_up(*warmth)
        if prepare:
            prepare(request)
        pid = os.fork()
        if pid == 0:
            channel.close()
            os.setpgid(0, 0)
            os.set_inheritable(fds[0], False)
            return request, socket.socket(fileno=fds[0])
        os.close(fds[0])
        children.add(pid)
    if prepare is None:
        time.sleep(_PARTING_SECONDS)
    for pid in children:
        with contextlib.suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    os._exit(0)


def _has_ended(pid: int) -> bool:
    try:
        return os.waitpid(pid, os.WNOHANG)[0] != 0
    except ChildProcessError:
        return True

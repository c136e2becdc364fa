"""How ubtui and a probe talk: messages over a socket, and shared bytes for what must outlive a crash."""

from __future__ import annotations

import mmap
import pickle
import socket
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

PICKLE_PROTOCOL = 4  # The two sides may be different releases of Python.
_LENGTH_BYTES = 8

# Positions in the status array.
PID, TEST, CPU_BUDGET_MS, TURN_BUDGET, WAIT_BUDGET_MS, COPY_DIRTY, TEMPORARY_DIRTY, SPAWNED = range(8)
STATUS_BYTES = 8 * 4

# The first slots of every region of code.
ENTERED = 0
INSPECTED = 1  # Of a function: its defaults were read. Of a module: it was read or run with no marks in it.
RESERVED_SLOTS = 2

# Traits of a test.
SPAWNS = "spawns"
UNSEEN = "unseen"  # Some of the code that it runs leaves no marks, so it may reach anything.
SHARES = "shares"  # Uses a port or path that another worker's tests would use too.
CHANCY = "chancy"  # May end otherwise next time.
DICE = "dice"  # Draws on the `random` module.
WIDE = "wide"  # Runs under a fixture that other tests share.


def digest(content: bytes) -> str:
    """The same as ubtui's own, which the probe cannot import."""
    return blake2b(content, digest_size=10).hexdigest()


def send(channel: socket.socket, message: object, fds: Sequence[int] = ()) -> None:
    body = pickle.dumps(message, PICKLE_PROTOCOL)
    packet = len(body).to_bytes(_LENGTH_BYTES, "big") + body
    sent = socket.send_fds(channel, [packet], fds) if fds else 0
    if sent < len(packet):
        channel.sendall(packet[sent:])


def receive(channel: socket.socket) -> tuple[Any, list[int]]:
    """The message is None once the other side is gone."""
    try:
        header, fds, _, _ = socket.recv_fds(channel, _LENGTH_BYTES, 1)
        body = bytearray()
        length = int.from_bytes(header, "big")
        while len(body) < length and (chunk := channel.recv(length - len(body))):
            body += chunk
    except ConnectionError:
        return None, []
    return (pickle.loads(body) if body and len(body) == length else None), fds


def share(path: str) -> mmap.mmap:
    with open(path, "r+b") as file:
        return mmap.mmap(file.fileno(), 0)

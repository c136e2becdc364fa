"""One bounded way out for quitting, a closed terminal and a kill."""

import asyncio
import os
import signal
import threading
from collections.abc import Callable

from textual.app import App

_SIGNALS = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT)
_GRACE_SECONDS = 3


def run_until_ended(app: App[None], stop_work: Callable[[], None]) -> int:
    """Returns the exit status, once the terminal is restored and no child process is left."""
    received: list[int] = []
    ended = threading.Event()
    loop = asyncio.new_event_loop()

    def end_anyway() -> None:
        """The app may be stuck writing to a terminal that is gone."""
        stop_work()
        if not ended.wait(_GRACE_SECONDS):
            os._exit(128 + received[0])

    def on_signal(number: int, _: object) -> None:
        if number == signal.SIGHUP and not os.isatty(2):
            _let_go_of_the_terminal()
        if not received and not ended.is_set():
            received.append(number)
            threading.Thread(target=end_anyway, daemon=True).start()
            loop.call_soon_threadsafe(app.exit)

    handlers = {number: signal.signal(number, on_signal) for number in _SIGNALS}
    try:
        app.run(loop=loop)
    finally:
        ended.set()
        stop_work()
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return 128 + received[0] if received else app.return_code or 0


def _let_go_of_the_terminal() -> None:
    """Reads and writes then succeed, so that the usual shutdown can finish."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)

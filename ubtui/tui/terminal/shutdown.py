"""One bounded way out for quitting, a closed terminal and a kill."""

import asyncio
import os
import signal
import threading
from collections.abc import Callable

from textual.app import App

_SIGNALS = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT)
_GRACE_SECONDS = 3


class Shutdown:
    def __init__(self, app: App[None], stop_work: Callable[[], None]) -> None:
        self._app = app
        self._stop_work = stop_work
        self._loop = asyncio.new_event_loop()
        self._ending = False
        self._signal = 0

    def run_app(self) -> int:
        """The exit status, once the terminal is restored and no child is left. The process must then exit."""
        for number in _SIGNALS:
            signal.signal(number, self._on_signal)
        try:
            self._app.run(loop=self._loop)
        finally:
            self._ending = True
            self._finish()
        return self._status()

    def _status(self) -> int:
        return 128 + self._signal if self._signal else self._app.return_code or 0

    def _on_signal(self, number: int, _: object) -> None:
        if number == signal.SIGHUP and not os.isatty(2):
            _let_go_of_the_terminal()
        if not self._ending:
            self._ending, self._signal = True, number
            threading.Thread(target=self._finish, daemon=True).start()
            self._loop.call_soon_threadsafe(self._app.exit)

    def _finish(self) -> None:
        """Neither a stuck worker thread nor a write to a terminal that is gone may keep the process alive."""
        self._stop_work()
        last_resort = threading.Timer(_GRACE_SECONDS, lambda: os._exit(self._status()))
        last_resort.daemon = True
        last_resort.start()


def _let_go_of_the_terminal() -> None:
    """Reads and writes then succeed, so that the usual shutdown can finish."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)

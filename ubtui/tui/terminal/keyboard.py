"""Reading the keyboard."""

import codecs
import os
import select

from textual._xterm_parser import XTermParser
from textual.constants import ESCAPE_DELAY
from textual.drivers.linux_driver import LinuxDriver

_IDLE_SECONDS = 0.1


class KeyboardDriver(LinuxDriver):
    """Textual's own takes 100 ms to tell `esc` from the start of a sequence, and loses it if a key follows.

    It also ends the app at a byte that is not UTF-8, such as an accent from a Latin-1 terminal.
    """

    def run_input_thread(self) -> None:
        parser, decoder = XTermParser(), codecs.getincrementaldecoder("utf-8")("replace")
        text = ""
        while not self.exit_event.is_set():
            ready, _, _ = select.select([self.fileno], [], [], ESCAPE_DELAY if text else _IDLE_SECONDS)
            text = decoder.decode(os.read(self.fileno, 4096)) if ready else ""
            for message in parser.feed(text) if text else parser.tick():
                self.process_message(message)
        super().run_input_thread()  # All that is left of it is a wait for mouse reports still on their way.

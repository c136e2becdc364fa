"""Handing a finding to an agent. The run is `ubtui fix`, in a process of its own."""

import atexit
import contextlib
import json
import subprocess
import threading
from collections.abc import Callable
from functools import partial
from typing import IO, cast

from analyzers.crap import Risk
from analyzers.execution.warden import WARDEN
from analyzers.mutation.model import Mutant
from ubtui.tui.commands.base import Commands
from ubtui.tui.panes.base import Page
from ubtui.tui.prompt import Prompt
from ubtui.tui.session import Unavailable
from ubtui.tui.text.lines import Line, fold, wrap
from ubtui.workspace.settings import Settings
from ubtui.workspace.stored.triage import Finding

_DIFF_ROLES = {"+": "good", "-": "bad", "@": "muted"}
_DIFF_LINES = 2000
_GRACE_SECONDS = 2
_UNTIL_REPLACED = 24 * 3600

Said = tuple[str, str]  # "activity", "line", "diff", "question" or "ended", and the text.


class FixProcess:
    """`on_said` is called from another thread."""

    def __init__(
        self, settings: Settings, gate: str, finding_id: str, on_said: Callable[[Said], None]
    ) -> None:
        from ubtui.agents import OWN_COMMAND, settings_document

        self._process = subprocess.Popen(
            [
                *OWN_COMMAND,
                "fix",
                f"--gate={gate}",
                f"--finding={finding_id}",
                f"--app-settings={json.dumps(settings_document(settings))}",
            ],
            cwd=settings.root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        WARDEN.watch("fix", self._process.pid)
        atexit.register(self._end)
        threading.Thread(target=self._listen, args=(on_said,), name="fix", daemon=True).start()

    def answer(self, text: str) -> None:
        stdin = cast(IO[bytes], self._process.stdin)
        with contextlib.suppress(OSError, ValueError):  # It has just ended, which the listener will say.
            stdin.write(f"{text}\n".encode(errors="replace"))
            stdin.flush()

    def stop(self) -> None:
        self._process.terminate()

    def _end(self) -> None:
        self.stop()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_GRACE_SECONDS)
            WARDEN.forget("fix")

    def _listen(self, on_said: Callable[[Said], None]) -> None:
        with contextlib.suppress(OSError), self._process:
            for line in cast(IO[bytes], self._process.stdout):
                on_said(_said(line.decode(errors="replace").rstrip()))
        WARDEN.forget("fix")
        on_said(("ended", "good" if self._process.returncode == 0 else "warn"))


class Fixing(Commands):
    _process: FixProcess | None = None
    _said: tuple[Said, ...] = ()
    _question = ""

    def do_fix(self) -> None:
        """Starts a run, or goes back to the one that is under way."""
        if not self._process:
            self._start()
        elif self._question:
            self._ask()
        elif self.state.sheet == "fix":
            self.state.prompt = Prompt("Stop the run? (y or n)", "", self._stop_if)
        self.state.sheet = "fix"

    def _start(self) -> None:
        pane = self.state.current.pane
        subject = pane.subject(self.state.selected())
        if subject is None or self.screen.engine.is_saved:
            raise Unavailable("An agent can be given only an open finding of the live results.")
        self._said, self.state.fix_page = (), self._page
        self._process = FixProcess(self.session.settings, pane.name, _id_of(subject), self._receive)

    def _receive(self, said: Said) -> None:
        with contextlib.suppress(RuntimeError):  # The app has closed.
            self.screen.run_errand(lambda: partial(self._hear, said))

    def _hear(self, said: Said) -> None:
        kind, text = said
        self._said += (said,)
        if kind == "activity":
            self._announce(text, "accent", _UNTIL_REPLACED)
        elif kind == "question":
            self._question = text
            self._announce("The run is waiting for you", "warn bold", _UNTIL_REPLACED)
            # Only in sight of the run, so that the question never takes keys meant for a list.
            if self.state.sheet == "fix" and not self.state.prompt:
                self._ask()
        elif kind == "ended":
            self._process, self._question = None, ""
            self.session.say([(self._ending(), text)], seconds=15)

    def _announce(self, text: str, role: str, seconds: float) -> None:
        self.session.say([(f"{self.session.keys.name('fix')} ", "accent bold"), (text, role)], seconds)

    def _ending(self) -> str:
        endings = (
            text for kind, text in reversed(self._said) if kind == "activity" or text.startswith("error:")
        )
        return next(endings, "The run has ended.")

    def _ask(self) -> None:
        def scroll(rows: int) -> None:
            self.screen.perform("detail_down" if rows > 0 else "detail_up")

        self.state.prompt = Prompt("y, n or feedback:", "", self._answer, on_step=scroll)

    def _answer(self, text: str) -> None:
        if self._process:
            self._question, self.session.news = "", None
            self._said += (("line", f"> {text}"),)
            self._process.answer(text)

    def _stop_if(self, answer: str) -> None:
        if self._process and answer.lower() in ("y", "yes"):
            self._said += (("activity", "Stopped."),)
            self._process.stop()

    def _page(self, width: int) -> tuple[int, Page]:
        """Opens at the latest step, and afresh with each new one."""
        body: list[Line] = []
        focus = step = 0
        for number, (kind, text) in enumerate(self._said):
            if kind in ("activity", "diff"):
                focus, step = len(body), number
            body += _lines(kind, text, width)
        summary: list[Line] = [[(self._question, "warn bold")]] if self._question else []
        return step, Page([("Fix with an agent", "bold")], summary, body, focus)


def _id_of(subject: Finding) -> str:
    """As the gates know it."""
    if isinstance(subject, Mutant):
        return f"{subject.file}::{subject.signature}"
    return subject.unit.id if isinstance(subject, Risk) else subject.id


def _said(line: str) -> Said:
    """Errors come as plain text."""
    try:
        kind, text = json.loads(line)
    except (ValueError, TypeError):
        return "line", line
    return kind, text


def _lines(kind: str, text: str, width: int) -> list[Line]:
    if kind == "diff":
        lines = text.replace("\r\n", "\n").expandtabs(4).removesuffix("\n").split("\n")
        more = ["... The whole diff is change.diff, in the run's folder."] * (len(lines) > _DIFF_LINES)
        shown = ([(line, _DIFF_ROLES.get(line[:1], ""))] for line in [*lines[:_DIFF_LINES], *more])
        return [row for line in shown for row in fold(line, width)]
    return (
        wrap([(text, "bold" if kind == "activity" else "")], width, 4) if kind in ("activity", "line") else []
    )

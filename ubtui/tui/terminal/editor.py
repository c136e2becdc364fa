"""Opening the user's editor at a line."""

import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

from ubtui.tui.session import Unavailable

_FILE_COLON_LINE = {"hx", "helix", "subl", "zed"}
_GOTO = {"code", "code-insiders", "codium", "cursor"}
_LINE_FLAG = {"idea", "pycharm", "goland", "webstorm", "rustrover", "kate", "mate"}


def editor_command(configured: str | None, path: Path, line: int) -> list[str]:
    editor = configured or os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        program, *arguments = shlex.split(editor)
    except ValueError as error:
        raise Unavailable(f"The editor command {editor!r} cannot be read: {error}") from error
    program = os.path.expanduser(program)
    if not shutil.which(program):
        raise Unavailable(f"{program} was not found. Set $EDITOR, or `editor` in ubtui's settings.")
    return [program, *arguments, *_place(Path(program).name, path, line)]


def run_editor(command: list[str], root: Path) -> str | None:
    """Returns what went wrong, if anything. A signal that ends ubtui ends the editor first."""
    try:
        editor = subprocess.Popen(command, cwd=root)
    except OSError as error:
        return f"{command[0]} could not be started: {error}"
    received: list[int] = []

    def pass_on(number: int, _: object) -> None:
        received.append(number)
        editor.send_signal(number)

    handlers = {number: signal.signal(number, pass_on) for number in (signal.SIGTERM, signal.SIGHUP)}
    handlers[signal.SIGINT] = signal.signal(signal.SIGINT, signal.SIG_IGN)  # That one is the editor's.
    editor.wait()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
    return None


def _place(name: str, path: Path, line: int) -> list[str]:
    if name in _FILE_COLON_LINE:
        return [f"{path}:{line}"]
    if name in _GOTO:
        return ["--goto", f"{path}:{line}"]
    return ["--line", str(line), str(path)] if name in _LINE_FLAG else [f"+{line}", str(path)]

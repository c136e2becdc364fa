"""A failure in a few lines. A runner's own report would take longer to format than the kill took."""

from __future__ import annotations

import linecache
import os
import reprlib
import traceback

_SHOWN_FRAMES = 4
_SHOWN_TYPES = (int, float, str, bytes, bool, type(None))
_MESSAGE_LENGTH = 1500


def summary(error: BaseException) -> str:
    frames = list(traceback.walk_tb(error.__traceback__))
    folder = os.environ.get("PWD", "") + "/"
    own = [(frame, line) for frame, line in frames if frame.f_code.co_filename.startswith(folder)]
    lines = []
    for frame, line in own[:1] + own[1:][-_SHOWN_FRAMES:]:
        filename = frame.f_code.co_filename
        lines.append(f"{filename[len(folder) :]}:{line}: in {frame.f_code.co_name}")
        lines.append(f"    {linecache.getline(filename, line or 0).strip()}")
    if own and own[-1][0].f_code.co_name != "<module>":
        values = own[-1][0].f_locals.items()
        lines += [f"    {name} = {_shown(value)}" for name, value in values if type(value) in _SHOWN_TYPES][
            :8
        ]
    try:
        message = str(error)[:_MESSAGE_LENGTH]
    except Exception:
        message = "(its message cannot be shown)"
    return "\n".join([*lines, f"{type(error).__name__}: {message}".rstrip(": ")])


def _shown(value: object) -> str:
    return "a huge number" if isinstance(value, int) and value.bit_length() > 256 else reprlib.repr(value)

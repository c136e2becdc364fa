"""Source maps: where each piece of a generated script came from."""

import base64
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from analyzers.coverage.model import MALFORMED

_DIGITS = {
    digit: value
    for value, digit in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")
}
_COMMENT = re.compile(r"//[#@] sourceMappingURL=(\S+)")


class Origin(NamedTuple):
    """Lines and columns start at 0, and columns count UTF-16 units."""

    generated_line: int
    generated_column: int
    file: str
    line: int
    column: int


def origins(script: Path, text: str) -> list[Origin] | None:
    """None for a script whose map is absent, or is not one."""
    links = _COMMENT.findall(text)
    if not links:
        return None
    try:
        if links[-1].startswith("data:"):
            return list(_decode(json.loads(base64.b64decode(links[-1].partition(",")[2])), script))
        home = script.parent / unquote(links[-1])
        return list(_decode(json.loads(home.read_bytes()), home))
    except (OSError, *MALFORMED):
        return None


def _files(mapping: dict[str, Any], home: Path) -> list[str]:
    names = [_path(source or home.name) for source in mapping["sources"]]
    # A transform in a test runner names its one source relative to a place of its own.
    if len(names) == 1 and os.path.basename(names[0]) == home.name:
        return [str(home)]
    return [os.path.normpath(home.parent / (mapping.get("sourceRoot") or "") / name) for name in names]


def _path(source: str) -> str:
    return unquote(source.removeprefix("file://")) if source.startswith("file://") else source


def _decode(mapping: dict[str, Any], home: Path) -> Iterator[Origin]:
    files = _files(mapping, home)
    file = line = column = 0
    for generated_line, segments in enumerate(mapping["mappings"].split(";")):
        generated_column = 0
        for steps in map(_numbers, filter(None, segments.split(","))):
            generated_column += steps[0]
            if len(steps) >= 4:
                file, line, column = file + steps[1], line + steps[2], column + steps[3]
                yield Origin(generated_line, generated_column, files[file], line, column)


def _numbers(segment: str) -> list[int]:
    """Base 64 digits of five bits each, lowest first, with the sign in the very lowest."""
    numbers = []
    value = shift = 0
    for digit in map(_DIGITS.__getitem__, segment):
        value |= (digit & 31) << shift
        shift += 5
        if digit < 32:
            numbers.append(-(value >> 1) if value & 1 else value >> 1)
            value = shift = 0
    return numbers

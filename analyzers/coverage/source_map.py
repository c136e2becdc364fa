"""Source maps: where each piece of a generated script came from."""

import base64
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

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
        inline = links[-1].startswith("data:")
        home = script if inline else script.parent / unquote(links[-1])
        mapping = json.loads(base64.b64decode(links[-1].partition(",")[2]) if inline else home.read_bytes())
        folder = home.parent / (mapping.get("sourceRoot") or "")
        files = [os.path.normpath(folder / _path(source or script.name)) for source in mapping["sources"]]
        # Bundlers name a lone source relative to places of their own.
        if inline and len(files) == 1 and os.path.basename(files[0]) == script.name:
            files = [str(script)]
        return list(_decode(mapping["mappings"], files))
    except (OSError, ValueError, LookupError):
        return None


def _path(source: str) -> str:
    return unquote(source.removeprefix("file://")) if source.startswith("file://") else source


def _decode(mappings: str, files: list[str]) -> Iterator[Origin]:
    file = line = column = 0
    for generated_line, segments in enumerate(mappings.split(";")):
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

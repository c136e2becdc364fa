"""V8's block counts, as the probe in a Node.js test run saves them, turned into lines of the sources."""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from analyzers.coverage.model import FileCoverage, Hits
from analyzers.coverage.source_map import Origin, origins

# What Vitest and Jest put before a module's first line, which its source map knows nothing of.
_WRAPPER = re.compile(r"""'use strict';async \([^)]*\)=>\{\{|\(\{"Object\.<anonymous>":function\([^)]*\)\{""")
# Strings are one token and comments none. Matching line by line keeps a misread regex literal from spreading.
_TOKEN = re.compile(
    r"""//.*|/\*.*?(?:\*/|$)|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|[\w$]+)"""
)
# Maps also tie indents and closers to the token before, which may lie in another block.
_CODE = re.compile(r"[^\s});]")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_BUILD_OUTPUT = frozenset({"dist", "build", "out", "lib"})

_Range = tuple[int, int, int]  # Start, end and count.


class _Token(NamedTuple):
    offset: int  # In the script.
    file: str
    line: int
    column: int


class V8Coverage:
    """A line ran if any word or string on it did, and counts half if another did not."""

    def __init__(self, root: Path, sources: Collection[str]) -> None:
        self._root = root
        self._sources = {str(root / source): source for source in sources}
        self._ran: dict[str, dict[tuple[int, int], bool]] = defaultdict(lambda: defaultdict(bool))
        self._called: dict[str, dict[int, bool]] = defaultdict(lambda: defaultdict(bool))
        self._untraceable = False
        self._saw_scripts = False
        self._tokens = cache(self._find_tokens)
        self._starts = cache(lambda file: frozenset(_token_starts(_read(file))))

    def add(self, saved: Iterable[Path]) -> None:
        for path in saved:
            try:
                scripts = json.loads(path.read_bytes())
            except ValueError:
                self._untraceable = True  # Its process was ended as it wrote.
                continue
            self._saw_scripts = True
            for script in scripts:
                self._add_script(self._tokens(script["file"], script["text"]), script["functions"])

    def loaded(self) -> dict[str, FileCoverage]:
        return {self._sources[file]: self._coverage(file) for file in self._ran}

    def not_loaded(self, sources: Iterable[str]) -> dict[str, FileCoverage]:
        """These are 0%, unless code ran that may have been built from them."""
        return {
            source: FileCoverage({line + 1: Hits(0, 1) for line, _ in self._starts(str(self._root / source))})
            for source in (sources if self._saw_scripts and not self._untraceable else ())
        }

    def _add_script(self, tokens: list[_Token], functions: list[list[_Range]]) -> None:
        offsets = [token.offset for token in tokens]
        ran = bytearray(len(tokens))
        ranges = (part for function in functions for part in function)
        for start, end, count in sorted(ranges, key=lambda part: (part[0], -part[1])):  # Inner ones last.
            first, last = bisect_left(offsets, start), bisect_left(offsets, end)
            ran[first:last] = bytes([count > 0]) * (last - first)
        for token, has_run in zip(tokens, ran, strict=True):
            self._ran[token.file][token.line, token.column] |= bool(has_run)
        for (start, end, count), *_ in functions:
            inside = tokens[bisect_left(offsets, start) : bisect_left(offsets, end)]
            if inside and inside[0].line == inside[-1].line and len(inside) < len(tokens):
                self._called[inside[0].file][inside[0].line + 1] |= count > 0

    def _coverage(self, file: str) -> FileCoverage:
        seen: dict[int, set[bool]] = defaultdict(set)
        for (line, _), has_run in self._ran[file].items():
            seen[line + 1].add(has_run)
        lines = {line: Hits(True in outcomes, len(outcomes)) for line, outcomes in seen.items()}
        return FileCoverage(
            lines, uncalled=frozenset(line for line, ran in self._called[file].items() if not ran)
        )

    def _find_tokens(self, file: str, text: str) -> list[_Token]:
        text = _in_utf16_units(text)
        wrapper = _WRAPPER.match(text)
        first = wrapper.end() if wrapper else int(text.startswith("\ufeff"))
        starts = [first, *accumulate(len(line) + 1 for line in text.split("\n"))]
        if (mapped := origins(Path(file), text)) is None:
            return self._unmapped_tokens(file, text[first:], starts)
        return sorted(
            token for token in self._mapped_tokens(mapped, starts) if _CODE.match(text, token.offset)
        )

    def _mapped_tokens(self, mapped: list[Origin], starts: list[int]) -> Iterator[_Token]:
        for generated_line, generated_column, file, line, column in mapped:
            if (
                file in self._sources
                and (line, column) in self._starts(file)
                and generated_line < len(starts)
            ):
                yield _Token(starts[generated_line] + generated_column, file, line, column)

    def _unmapped_tokens(self, file: str, text: str, starts: list[int]) -> list[_Token]:
        if file not in self._sources:
            self._untraceable |= not _BUILD_OUTPUT.isdisjoint(Path(file).relative_to(self._root).parts)
            return []
        # Runners add a few lines at the end. More or fewer means a transform that left no map.
        length = _read(file).count("\n")
        if not 0 <= text.count("\n") - length <= 3:
            self._untraceable = True
            return []
        return [
            _Token(starts[line] + column, file, line, column)
            for line, column in _token_starts(text)
            if line <= length
        ]


def _read(file: str) -> str:
    return _in_utf16_units(Path(file).read_bytes().decode("utf-8-sig", "replace"))


def _in_utf16_units(text: str) -> str:
    """Of the same length as JavaScript sees it."""
    return _ASTRAL.sub("__", text)


def _token_starts(text: str) -> Iterator[tuple[int, int]]:
    for number, line in enumerate(text.split("\n")):
        yield from ((number, token.start()) for token in _TOKEN.finditer(line) if token[1])

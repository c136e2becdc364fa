"""A source file's bytes as text, and back."""

from __future__ import annotations

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from functools import cached_property
from itertools import accumulate

from analyzers.languages import LANGUAGES, language_of
from analyzers.mutation.model import Mutant


def encoding_of(content: bytes, language: str | None) -> str:
    """UTF-8, unless the language lets a file declare another encoding and it does."""
    return LANGUAGES[language].files.encoding(content) if language in LANGUAGES else "utf-8"


def decode(content: bytes, language: str) -> str:
    return content.removeprefix(BOM_UTF8).decode(encoding_of(content, language), errors="replace")


def splice(content: bytes, mutant: Mutant) -> bytes:
    replacement = mutant.replacement.encode(encoding_of(content, language_of(mutant.file)), errors="replace")
    return content[: mutant.start_byte] + replacement + content[mutant.end_byte :]


class Text:
    """A file as the parser needs it, in UTF-8, with the way back to positions in the file."""

    def __init__(self, content: bytes, language: str) -> None:
        self._encoding = encoding_of(content, language)
        self._content = content
        self._is_ascii = content.isascii() and self._encoding == "utf-8"
        utf8 = content if self._encoding == "utf-8" else decode(content, language).encode()
        # Compilers end a line at a lone carriage return; the parser does not.
        self.utf8 = re.sub(rb"\r(?!\n)", b"\n", utf8) if b"\r" in utf8 else utf8

    def file_offset(self, offset: int) -> int:
        if self._encoding == "utf-8":
            return offset
        line, before = self._locate(offset)
        return self._file_line_starts[line - 1] + len(before.encode(self._encoding, errors="replace"))

    def position(self, offset: int) -> tuple[int, int]:
        """The line, and the column in characters."""
        if self._is_ascii:  # Spares decoding a long line once for each mutant on it.
            line = bisect_right(self._line_starts, offset)
            return line, offset - self._line_starts[line - 1] + 1
        line, before = self._locate(offset)
        return line, len(before) + 1

    def excerpt(self, start: int, end: int) -> str:
        content = self._content[self.file_offset(start) : self.file_offset(end)]
        return content.decode(self._encoding, errors="replace")

    def _locate(self, offset: int) -> tuple[int, str]:
        line = bisect_right(self._line_starts, offset)
        return line, self.utf8[self._line_starts[line - 1] : offset].decode("utf-8-sig", errors="replace")

    @cached_property
    def _line_starts(self) -> list[int]:
        return _line_starts(self.utf8)

    @cached_property
    def _file_line_starts(self) -> list[int]:
        return _line_starts(self._content)


def _line_starts(content: bytes) -> list[int]:
    lines = content.splitlines(keepends=True)
    return [0, *accumulate(len(line) for line in lines if line.endswith((b"\n", b"\r")))]

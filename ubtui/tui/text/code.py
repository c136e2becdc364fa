"""Source code for display: the text that the results refer to, highlighted a few lines at a time."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from analyzers.cache import digest
from analyzers.source.text import decode
from ubtui.tui.text.lines import Line, fit, styled, text_of, wrap
from ubtui.workspace.view import FileResults

_LONGEST_LINE = 1000  # Minified code is cut here.
_ROLES = {
    "Token.Comment": "muted italic",
    "Token.Literal.String.Doc": "muted italic",
    "Token.Literal.String": "string",
    "Token.Literal": "number",
    "Token.Keyword.Constant": "number",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Name.Function": "function",
    "Token.Name.Class": "function",
    "Token.Name.Decorator": "function",
    "Token.Name.Builtin.Pseudo": "foreground",
    "Token.Name.Builtin": "function",
    "Token.Name": "foreground",
}


class Source(NamedTuple):
    language: str
    content: bytes
    lines: list[str]

    def excerpt(self, first: int, last: int) -> tuple[str, ...]:
        return dedented(self.lines[first - 1 : last])


class Sources:
    """Keeps recent files, so that results which are a save behind still show the code they are about."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._kept: dict[tuple[str, str], Source] = {}

    def read(self, path: str, language: str, expected: str = "") -> Source | None:
        """None if the file is gone, or is no longer the one with the digest `expected`."""
        if (path, expected) in self._kept:
            return self._kept[path, expected]
        try:
            content = (self._root / path).read_bytes()
            source = Source(language, content, split_lines(decode(content, language)))
        except (OSError, ValueError):
            return None
        if len(self._kept) >= 64:
            del self._kept[next(iter(self._kept))]
        self._kept[path, digest(content)] = source
        return self._kept.get((path, expected)) if expected else source

    def of(self, file: FileResults) -> Source | None:
        return self.read(file.path, file.language, file.digest)


def split_lines(text: str) -> list[str]:
    """Only at line feeds, as the parser counts them."""
    return text.replace("\r\n", "\n").split("\n")


def dedented(lines: Iterable[str]) -> tuple[str, ...]:
    expanded = [line[:_LONGEST_LINE].expandtabs(4).rstrip().replace("\r", " ") for line in lines]
    indent = min((_indent(line) for line in expanded if line), default=0)
    return tuple(line[indent:] for line in expanded)


@lru_cache(maxsize=256)
def highlight(language: str, lines: tuple[str, ...]) -> list[Line]:
    """One span per token. The first line must not start inside a string or comment."""
    rows: list[Line] = [[]]
    for _, kind, text in _lexer(language).get_tokens_unprocessed("\n".join(lines) + "\n"):
        for index, part in enumerate(text.split("\n")):
            if index:
                rows.append([])
            if part:
                rows[-1].append((part, _role(kind)))
    return rows[: len(lines)]


def code_rows(gutter: Line, code: Line, width: int, tint: str = "") -> list[Line]:
    """One line of code, folded where it is too long so that nothing is out of sight."""
    margin = len(text_of(gutter))
    first, *rest = wrap(code, width - margin, hang=_indent(text_of(code)) + 2)
    rows = [[*gutter, *first], *([(" " * margin, ""), *row] for row in rest)]
    return [styled(fit(row, width), tint) for row in rows] if tint else rows


def emphasised(line: Line, start: int, end: int, roles: str) -> Line:
    """With `roles` added to the characters `start:end`."""
    result: Line = []
    for text, own in line:
        low, high = max(start, 0), max(end, 0)
        result += [(text[:low], own), (text[low:high], f"{own} {roles}"), (text[high:], own)]
        start, end = start - len(text), end - len(text)
    return [span for span in result if span[0]]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


@lru_cache
def _lexer(language: str) -> Any:
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    known = any(language in aliases for _, aliases, _, _ in get_all_lexers(plugins=False))
    return get_lexer_by_name(language if known else "text")


@lru_cache
def _role(kind: object) -> str:
    return next((roles for name, roles in _ROLES.items() if str(kind).startswith(name)), "")

"""Patterns as in `.gitignore`, joined so that a path costs two matches however many patterns there are."""

import re
from collections.abc import Iterable

_PIECE = r"(?s)(?:^|(?<=/))\*\*+(?:/|$)|\*+|\[[!^]?\]?(?:\[:\w+:\]|[^]])*\]|\\?."
_CLASSES = {
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "alnum": "a-zA-Z0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "space": r"\s",
}


class Patterns:
    def __init__(self, lines: Iterable[str]) -> None:
        self._negated: list[bool] = []
        by_name: dict[int, str] = {}
        by_path: dict[int, str] = {}
        for line in lines:
            line = re.sub(r"(?<!\\) +$", "", line) if line.endswith(" ") else line
            glob = line.removeprefix("!").removesuffix("/")
            if glob and not line.startswith("#"):
                rules = by_path if "/" in glob else by_name
                ending = "/" if line.endswith("/") else "/?"
                rules[len(self._negated)] = re.sub(_PIECE, _translate, glob.removeprefix("/")) + ending
                self._negated.append(line.startswith("!"))
        self._by_name, self._by_path = _Alternatives(by_name), _Alternatives(by_path)

    def __bool__(self) -> bool:
        return bool(self._negated)

    def verdict(self, path: str) -> bool | None:
        """True if the last pattern that fits matches, False if it is a `!` pattern, None if none fits.

        A folder's path ends in `/`. The folders above `path` are the caller's to ask about.
        """
        name = path[path.rfind("/", 0, -1) + 1 :]
        last = max(self._by_name.last_match(name), self._by_path.last_match(path))
        return None if last < 0 else not self._negated[last]


class _Alternatives:
    def __init__(self, rules: dict[int, str]) -> None:
        self._numbers = list(reversed(rules))
        self._match = re.compile("|".join(rf"{rules[n]}\Z()" for n in self._numbers) or "(?!)", re.S).match

    def last_match(self, subject: str) -> int:
        match = self._match(subject)
        return self._numbers[match.lastindex - 1] if match and match.lastindex else -1


def _translate(match: re.Match[str]) -> str:
    piece = match[0]
    if piece.startswith("*"):
        return _stars(piece, match.string[: match.start()], is_last=match.end() == len(match.string))
    if piece.startswith("[") and len(piece) > 2:
        return _bracket(piece[1:-1])
    return "[^/]" if piece == "?" else re.escape(piece[-1])


def _stars(piece: str, before: str, *, is_last: bool) -> str:
    starts_part = before[-1:] in ("", "/")
    if piece.endswith("/"):
        return "(?:[^/]+/)*"
    if starts_part and is_last and len(piece) > 1:
        return ".+"
    # `folder/*` means what is in the folder, not the folder.
    return "(?=[^/])[^/]*" if starts_part else "[^/]*"


def _bracket(inside: str) -> str:
    negation = "^" if inside[0] in "!^" else ""
    members = ""
    for name, low, high in re.findall(r"(?s)\[:(\w+):\]|\\?(.)(?:-\\?(.))?", inside[len(negation) :]):
        members += _CLASSES.get(name, "") + re.escape(low) + (f"-{re.escape(high)}" if high > low else "")
    return f"(?!/)[{negation}{members}]" if members else "(?!)"

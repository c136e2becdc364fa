"""As much of EDN as the snapshots use. The libraries take longer to import than a cached run takes in all."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from json.encoder import encode_basestring_ascii
from types import NoneType
from typing import Any

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\[\]{}]|[^\s,\[\]{}]+', re.DOTALL)
_CONSTANTS = {"nil": None, "true": True, "false": False}
_CLOSERS = {"[": "]", "{": "}"}
_STRINGS = json.JSONDecoder(strict=False)


class Keyword(str):
    """Written with a colon and no quotes."""


def record(fields: Mapping[str, object], separator: str = " ") -> str:
    """A map with keywords for keys."""
    return "{" + separator.join([f":{key} {scalar(value)}" for key, value in fields.items()]) + "}"


def listing(key: str, items: Iterable[str]) -> str:
    """A map that holds one vector, with an item on each line."""
    body = "".join(f"{item}\n" for item in items)
    return f"{{:{key} [\n{body}]}}\n" if body else f"{{:{key} []}}\n"


def scalar(value: object) -> str:
    return _WRITERS.get(type(value), json.dumps)(value)


def _decimal(value: float) -> str:
    digits = f"{value:.12f}".rstrip("0")
    return digits + "0" * digits.endswith(".")


# JSON's string escapes and booleans are valid EDN.
_WRITERS: dict[type, Callable[[Any], str]] = {
    str: encode_basestring_ascii,
    int: str,
    float: _decimal,
    Keyword: ":{}".format,
    NoneType: lambda _: "nil",
}


def loads(text: str) -> Any:
    """Keywords become `Keyword`. Raises ValueError."""
    values = list(_values(iter(_TOKEN.findall(text)), None))
    if len(values) != 1:
        raise ValueError("expected one value")
    return values[0]


def _values(tokens: Iterator[str], closer: str | None) -> Iterator[Any]:
    for token in tokens:
        if token == closer:
            return
        if token in _CLOSERS:
            items = list(_values(tokens, _CLOSERS[token]))
            yield items if token == "[" else dict(zip(items[::2], items[1::2], strict=True))
        else:
            yield _atom(token)
    if closer:
        raise ValueError(f"missing {closer}")


@lru_cache(maxsize=1024)  # Keys, files and small numbers come again and again.
def _atom(token: str) -> Any:
    if token[0] == ":":
        return Keyword(token[1:])
    return _CONSTANTS[token] if token in _CONSTANTS else _STRINGS.decode(token)

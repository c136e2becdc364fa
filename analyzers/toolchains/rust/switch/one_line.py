"""Writes Rust on one line. It has no line directives, and doctests and panics are known by their lines."""

import re

_TOKEN = re.compile(
    rb"""
      \b(?P<prefix>[bc]?)r(?P<fence>\#*)"(?P<raw>.*?)"(?P=fence)
    | (?P<string>"(?:\\.|[^\\"])*")
    | (?P<character>'(?:\\.|[^\\'])')
    | //[^\n]* | /\*.*?\*/ | \n
    """,
    re.DOTALL | re.VERBOSE,
)
_ESCAPE_OR_BREAK = re.compile(rb"(\\\n[ \t\n]*)|(\n)|\\.")


def on_one_line(code: bytes) -> bytes:
    """Block comments must not be nested."""
    return _TOKEN.sub(_flat, code.replace(b"\r\n", b"\n"))


def _flat(token: re.Match[bytes]) -> bytes:
    if token["raw"] is not None and b"\n" in token["raw"]:
        escaped = re.sub(rb'[\\"]', rb"\\\g<0>", token["raw"]).replace(b"\n", rb"\n")
        return b'%s"%s"' % (token["prefix"], escaped)
    if token["string"]:
        return _ESCAPE_OR_BREAK.sub(_unbroken, token[0])
    return token[0] if token.lastgroup else b" "


def _unbroken(found: re.Match[bytes]) -> bytes:
    continuation, line_break = found.groups()
    return b"" if continuation else rb"\n" if line_break else found[0]

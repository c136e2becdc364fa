"""The description of an instrumented module. It travels as plain tuples; these name their fields."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .wire import INSPECTED


class RegionOutline(NamedTuple):
    name: str  # Empty for the module's own code.
    first_slot: int
    end_slot: int
    digest: str
    chancy: bool
    first_line: int
    last_line: int
    heading_end: int  # The last line of its signature.
    start_byte: int  # In the text as UTF-8.
    end_byte: int
    classes: tuple[str, ...]


class SiteOutline(NamedTuple):
    """Slots count from the region's first."""

    region: str
    reached: int
    may_differ: tuple[int, ...]  # A test that sets none of these cannot kill the mutant.
    differs: int | None  # Set when the mutant's value was seen to be another.
    right_side: int | None
    note: tuple[str, ...]
    swap: tuple[Any, ...] | None  # None when it takes a fresh import.

    @property
    def kind(self) -> str:
        """What was watched there, beyond its being reached."""
        return self.note[0] if self.note else ""


def code_token(path: str, region: str) -> str:
    """Names one region among all the things that a test can depend on."""
    return f"code:{path}::{region}"


def code_path(token: str) -> str | None:
    return token[len("code:") :].rpartition("::")[0] if token.startswith("code:") else None


def unmarked_files(hits: Mapping[str, bytes]) -> list[str]:
    """A module that ran without marks could have used any part of itself."""
    return [
        f"file:{code_path(token)}"
        for token, slots in hits.items()
        if token.endswith("::") and slots[INSPECTED]
    ]

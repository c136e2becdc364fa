"""Duplicate findings."""

from typing import NamedTuple


class Form(NamedTuple):
    """A function, or other top-level form, that takes part in the comparison."""

    file: str
    language: str
    name: str
    key: str  # Unique within the file; the unit's key where the form is a unit.
    line: int
    end_line: int
    start_byte: int
    end_byte: int
    nodes: int
    shape: str  # Digest of the normalised tree: equal for copies that differ only in names and literals.

    @property
    def id(self) -> str:
        return f"{self.file}::{self.key}"


class Pair(NamedTuple):
    score: float
    left: Form
    right: Form


class Group(NamedTuple):
    """Forms joined by pairs at or above the threshold: k copies are one group."""

    forms: tuple[Form, ...]  # By file, then line.
    closest: Pair

    @property
    def score(self) -> float:
        return self.closest.score

    @property
    def id(self) -> str:
        return self.forms[0].id

"""What one walk over a file yields. Paths are relative to the root, with `/`; lines start at 1."""

from typing import NamedTuple


class Unit(NamedTuple):
    """A function, method or route callback: the thing that gets a score."""

    file: str
    language: str
    namespace: str
    name: str
    key: str  # Qualified and unique within the file: `Cart.total`, `Cart.total#2`.
    line: int
    end_line: int
    start_byte: int
    end_byte: int
    complexity: int
    decision_lines: tuple[int, ...]  # One entry per decision, so a line may repeat.
    # Lines with code that runs when the unit is called: no signature, comment, blank or inner unit.
    body_lines: tuple[int, ...]
    digest: str  # Of the tokens, so comments and layout do not move it.
    private: bool
    partial: bool  # Holds syntax that the grammar rejected.
    suppressed: bool  # By a comment on or just above its first line.

    @property
    def id(self) -> str:
        return f"{self.file}::{self.key}"

"""A mutant, and what running the tests against it showed."""

from enum import StrEnum
from typing import Literal, NamedTuple

OperatorSet = Literal["classic", "standard", "full"]


class Mutant(NamedTuple):
    """`replacement`, in the file's encoding, put in place of the bytes `start_byte:end_byte`."""

    id: str  # Survives edits elsewhere in the file, reformatting and another checkout path.
    # Like `id`, but of the code alone, so that a triage decision can follow a moved file.
    signature: str
    file: str
    line: int
    column: int  # In characters, from 1.
    function: str | None  # The key of the unit around it; None for module and class level code.
    operator: str
    start_byte: int
    end_byte: int
    original: str
    replacement: str
    suppressed: bool  # By a comment in the source.


class Status(StrEnum):
    KILLED = "killed"
    TIMEOUT = "timeout"
    SURVIVED = "survived"
    UNCOVERED = "uncovered"
    UNVIABLE = "unviable"
    IGNORED = "ignored"
    ERROR = "error"
    PENDING = "pending"


class Verdict(NamedTuple):
    status: Status
    killed_by: str | None = None
    tests: tuple[str, ...] = ()  # For a survivor, the tests that reach it, most relevant first.
    reason: str = ""  # Why it lives, or what went wrong. Only what was observed.
    output: str = ""  # The killing test's failure, or the tool's error.
    route: str = ""  # How it was judged; empty when nothing had to run.
    seconds: float = 0.0
    evidence: tuple[str, ...] = ()  # For its route: what the run used that the route must keep an eye on.
    cached: bool = False


PENDING = Verdict(Status.PENDING)

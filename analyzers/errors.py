"""Failures that users can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class UbtuiError(Exception):
    """The message names the cause and, where there is one, the next step."""


class UsageError(UbtuiError):
    """A flag, path or setting is wrong."""


class MeasureError(UbtuiError):
    """Something could not be measured."""

    def __init__(self, message: str, *, fix: str | None = None, output: str = "") -> None:
        super().__init__(message)
        self.fix = fix
        self.output = output

    def as_problem(self, engine: str) -> "Problem":
        return Problem(engine, str(self), fix=self.fix, output=self.output)


class Cancelled(Exception):
    """A newer save, or the user, made the running work pointless."""


class Outdated(Cancelled):
    """A file is no longer as it was when the work began."""


class Problem(NamedTuple):
    """What could not be measured, and why."""

    engine: str  # "source", "tests", "coverage", "mutation", "triage", "watcher", ...
    message: str
    file: str | None = None
    line: int | None = None
    fix: str | None = None  # A command that mends it.
    output: str = ""
    blocking: bool = True  # False for a notice that leaves every result complete.


@contextmanager
def explaining_os_errors() -> Iterator[None]:
    """A full disk, or a folder that is gone, is the user's to mend and no fault of ubtui's."""
    try:
        yield
    except OSError as error:
        raise MeasureError(f"Cannot use {error.filename or 'a file'}: {error.strerror or error}.") from error

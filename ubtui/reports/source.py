"""The source text that a report shows beside its results."""

from pathlib import Path

from analyzers.cache import digest
from analyzers.errors import MeasureError
from analyzers.languages import language_of
from analyzers.source.text import decode
from ubtui.workspace.view import FileResults


def source_of(root: Path, path: str, measured: FileResults | None) -> str:
    """Raises MeasureError unless the file is as it was when `measured`."""
    try:
        content = (root / path).read_bytes()
    except OSError as error:
        raise MeasureError(f"This report shows {path}, which cannot be read: {error.strerror}.") from error
    if measured and digest(content) != measured.digest:
        raise MeasureError(f"This report shows {path}, which has changed since it was measured.")
    return decode(content, language_of(path) or "")


def lines_of(root: Path, path: str, measured: FileResults | None = None) -> list[str]:
    return source_of(root, path, measured).replace("\r\n", "\n").removesuffix("\n").split("\n")

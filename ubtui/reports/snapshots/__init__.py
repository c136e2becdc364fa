"""The EDN files in `.metrics/`, in the shapes that uml-viewer and the scripts around it read."""

import errno
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from analyzers.errors import MeasureError
from ubtui.reports.snapshots import edn
from ubtui.workspace.stored.files import write_atomically

METRICS_FOLDER = ".metrics"


def read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def parse(text: str) -> Mapping[str, Any]:
    """A snapshot that cannot be read holds nothing, and is replaced."""
    try:
        snapshot = edn.loads(text)
    except (ValueError, TypeError, RecursionError):
        return {}
    return snapshot if isinstance(snapshot, dict) else {}


def records_in(snapshot: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    records = snapshot.get(key)
    return [record for record in records if isinstance(record, dict)] if isinstance(records, list) else []


def write_if_changed(path: Path, text: str) -> None:
    """An untouched file makes no viewer reload."""
    if read(path) == text:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text)


@contextmanager
def keeping_snapshots(warn: Callable[[list[str]], object]) -> Iterator[None]:
    """A read-only checkout can still be measured. Any other failure to write is an error."""
    try:
        yield
    except OSError as error:
        message = f"Cannot write to {METRICS_FOLDER}/: {error.strerror}."
        if error.errno not in (errno.EROFS, errno.EACCES):
            raise MeasureError(message) from error
        warn([f"note: {message}"])

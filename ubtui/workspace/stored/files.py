"""Files that belong to the user. Neither a crash nor a second process loses anything that is written."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

SIZE_LIMIT = 64 << 20


def read_text(path: Path) -> str:
    """With its line ends as they are. Raises OSError or ValueError."""
    if path.stat().st_size > SIZE_LIMIT:
        raise ValueError(f"it is larger than {SIZE_LIMIT >> 20} MiB")
    return path.read_bytes().decode("utf-8-sig")


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError."""
    import tomllib

    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def write_atomically(path: Path, text: str) -> None:
    """A reader sees the old text or the new, never a part. Links, permissions and line ends are kept."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with draft.open("x", encoding="utf-8", newline="") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold around a read-modify-write of `path`. Not re-entrant.

    The lock is on the folder: the file is replaced by each write, and a lock file would be litter.
    """
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)

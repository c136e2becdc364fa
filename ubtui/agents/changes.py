"""What an agent did to the project's files, and putting that into a tree without losing anything."""

import difflib
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from analyzers.cache import digest
from ubtui.reports.text import paint, printable

_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


class Change(NamedTuple):
    path: str
    before: str  # Digests of the content; empty where there is no file.
    after: str


class Edit(NamedTuple):
    path: str
    old: bytes | None
    new: bytes | None


def content_at(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def digest_at(path: Path) -> str:
    if path.is_symlink() or (path.exists() and not path.is_file()):
        return "not a file"
    return digest(path.read_bytes()) if path.exists() else ""


def conflicts(root: Path, changes: Iterable[Change]) -> list[str]:
    """The files that are neither as the agent found them nor as it left them."""
    return [path for path, before, after in changes if digest_at(root / path) not in (before, after)]


def edits_of(changes: Iterable[Change], root: Path, kept: Path) -> list[Edit]:
    return [Edit(path, content_at(root / path), content_at(kept / path)) for path, _, _ in changes]


def apply(changes: Sequence[Change], kept: Path, root: Path) -> list[str]:
    """Copy the changed files from `kept`, or else touch none and return the conflicts. Safe to repeat."""
    drafts: dict[Path, Path] = {}
    try:
        for change in changes:
            if change.after:
                target = root / change.path
                drafts[target] = target.with_name(f".{target.name}.ubtui.tmp")
                _draft(kept / change.path, drafts[target], target)
        # Checked last, so that nothing slow comes between the check and the renames.
        if found := conflicts(root, changes):
            return found
        for target, draft in drafts.items():
            draft.replace(target)
        for change in changes:
            if not change.after:
                (root / change.path).unlink(missing_ok=True)
        return []
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def unified_diff(edits: Iterable[Edit]) -> bytes:
    """As `git apply` and `patch -p1` read it."""
    return b"".join(line for edit in edits for line in _diff_lines(edit))


def painted_diff(diff: str) -> Iterator[str]:
    for line in diff.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        yield paint(printable(line.expandtabs(4).rstrip(" ")), _DIFF_STYLES.get(line[:1], ""))


def _draft(source: Path, draft: Path, target: Path) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("wb") as stream:
        stream.write(source.read_bytes())
        stream.flush()
        os.fsync(stream.fileno())
    draft.chmod((target if target.is_file() else source).stat().st_mode & 0o777)


def _diff_lines(edit: Edit) -> Iterator[bytes]:
    # The tab ends a name that holds spaces.
    old_name, new_name = (
        b"/dev/null" if content is None else os.fsencode(f"{side}/{edit.path}\t")
        for side, content in (("a", edit.old), ("b", edit.new))
    )
    old, new = edit.old or b"", edit.new or b""
    if b"\0" in old + new or old == new:
        kind = b"Binary" if old + new else b"Empty"
        yield b"%s files %s and %s differ\n" % (kind, old_name.strip(), new_name.strip())
        return
    lines = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    for line in difflib.diff_bytes(difflib.unified_diff, *lines, old_name, new_name):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"

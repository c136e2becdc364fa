"""The part of the project that a command is about: paths, filters and what changed."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.errors import UsageError
from analyzers.languages import is_test, language_of, rules_for
from analyzers.source.discovery import is_within
from analyzers.source.git import Changes, changes, file_at, touches

if TYPE_CHECKING:
    from analyzers.duplicates.model import Form
    from analyzers.source.model import Unit

_OWN_FILES = (".metrics/", "ubtui-baseline.json", "ubtui-triage.toml", "ubtui-proposals.toml")
_NAME = re.compile(rb"[\w$\x80-\xff]+")


@dataclass(frozen=True, slots=True)
class Selection:
    """With no arguments, the whole project."""

    paths: tuple[str, ...] = ()  # Files and folders; "" is the root.
    filters: tuple[str, ...] = ()
    named: frozenset[str] = frozenset()  # Files asked for by name, which are read even if they are tests.
    changes: Changes | None = None
    changed_tests: frozenset[str] = frozenset()
    # Names that the changed tests mention less than they did, so may no longer reach.
    dropped_names: frozenset[str] = frozenset()
    lost_tests: bool = False  # A test file is gone, and nothing says what it used to kill.
    changed_files: frozenset[str] = frozenset()  # Deleted ones too, but none of ubtui's own.

    @property
    def is_whole(self) -> bool:
        return not (self.paths or self.filters or self.changes)

    def names_file(self, path: str) -> bool:
        under_path = not self.paths or any(is_within(path, folder) for folder in self.paths)
        return under_path and (not self.filters or any(text in path for text in self.filters))

    def holds(self, span: Unit | Form) -> bool:
        return self.holds_lines(span.file, span.line, span.end_line)

    def holds_lines(self, path: str, first: int, last: int) -> bool:
        return self.names_file(path) and (not self.changes or touches(self.changes.lines, path, first, last))

    def may_have_lost_tests(self, unit: Unit) -> bool:
        """What changed tests reach now is known from running them. This is for what they used to reach."""
        owner = unit.key.partition(".")[0]
        return not self.dropped_names.isdisjoint(_names(unit.name.encode()) + _names(owner.encode()))

    def check_against(self, sources: Collection[str]) -> None:
        """A mistyped argument must not pass for a clean result."""
        for text in self.filters:
            if not any(text in path for path in sources):
                raise UsageError(f"{text!r} is not a path under the root, nor part of a source file's path.")
        arguments = ", ".join(path or "." for path in self.paths + self.filters)
        if arguments and not any(map(self.names_file, sources)):
            raise UsageError(f"No source files in {arguments}.")


def select(
    root: Path,
    arguments: Sequence[str] = (),
    *,
    source_roots: Sequence[str] = (),
    changed: bool = False,
    base: str | None = None,
) -> Selection:
    """An argument that exists is a path; any other keeps the files whose path contains it."""
    for folder in source_roots:
        if not (root / folder).exists():
            raise UsageError(f"The source root {folder} does not exist.")
    paths = tuple(_relative(root, name) for name in (*source_roots, *arguments) if (root / name).exists())
    filters = tuple(name for name in arguments if not (root / name).exists())
    if changed or base:
        return _by_change(Selection(paths, filters), root, base)
    return Selection(paths, filters, frozenset(path for path in paths if (root / path).is_file()))


def _by_change(selection: Selection, root: Path, base: str | None) -> Selection:
    found = changes(root, base)
    edited = {path for path in found.lines if _changes_tests(root, found, path)}
    # Under its new name, a runner may no longer find a test.
    moved = {path for path, former in found.former_names.items() if _is_test_code(former)}
    touched = (*found.lines, *found.deleted, *found.former_names.values())
    return replace(
        selection,
        changes=found,
        changed_tests=frozenset(edited | moved),
        dropped_names=frozenset(name for path in edited for name in _dropped_names(root, found, path)),
        lost_tests=any(map(_is_test_code, found.deleted)) or not all(map(_is_test_code, moved)),
        changed_files=frozenset(path for path in touched if not path.startswith(_OWN_FILES)),
    )


def _is_test_code(path: str) -> bool:
    return language_of(path) is not None and is_test(path)


def _changes_tests(root: Path, found: Changes, path: str) -> bool:
    rules = rules_for(path)
    if is_test(path):
        # An untracked file that is not code is more likely the tests' litter than their data.
        return rules is not None or found.lines[path] is not None
    if not (rules and rules.files.inline_tests):
        return False
    # All from the first inline test on is taken for tests. A file that had none has lost none.
    tests = re.compile(f"((?:{rules.files.inline_tests})(?s:.*))".encode())
    before, now = map(tests.findall, _versions(root, found, path))
    return bool(before) and before != now


def _dropped_names(root: Path, found: Changes, path: str) -> Collection[str]:
    before, now = _versions(root, found, path)
    return Counter(_names(before)) - Counter(_names(now))


def _versions(root: Path, found: Changes, path: str) -> tuple[bytes, bytes]:
    """A changed file's bytes, before and now. Both are empty for a new file."""
    if found.revision is None or found.lines[path] is None or not (root / path).is_file():
        return b"", b""
    before = file_at(root, found.revision, found.former_names.get(path, path))
    return before or b"", (root / path).read_bytes()


def _names(code: bytes) -> list[str]:
    return [name.decode(errors="replace") for name in _NAME.findall(code)]


def _relative(root: Path, name: str) -> str:
    plain = Path(os.path.normpath(root / name))
    path = plain if plain.is_relative_to(root) else plain.resolve()
    if not path.is_relative_to(root):
        raise UsageError(f"{name} is outside the root {root}. Name another root with --root.")
    return "/".join(path.relative_to(root).parts)

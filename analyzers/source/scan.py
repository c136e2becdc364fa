"""Reading one file into plain values. The parser is imported only when there is something to parse."""

from __future__ import annotations

import marshal
import os
from typing import Any, NamedTuple

from analyzers.cache import digest
from analyzers.languages import rules_for
from analyzers.languages.model import Language
from analyzers.mutation.model import OperatorSet
from analyzers.source.limits import NESTING_LIMIT, SIZE_LIMIT, TooDeep, machine_written, refusal

_NO_ROWS = marshal.dumps([])


class Scan(NamedTuple):
    """What is cached for a file. Rows stay packed until an engine asks for them."""

    digest: str
    size: int = 0
    declared: str = ""  # The package or namespace that the file names.
    units: bytes = _NO_ROWS
    forms: bytes | None = _NO_ROWS  # None if the file was only skimmed.
    rejected: tuple[int, bool] | None = None  # See `Outline.rejected`.
    refusal: str | None = None  # Completes "The file ...".
    machine_written: str | None = None
    imports: bytes = _NO_ROWS
    defines: tuple[str, ...] = ()


def language_for(path: str) -> Language:
    language = rules_for(path)
    if language is None:
        raise ValueError(f"{path} is not a source file of a known language")
    return language


def scan(path: str, content: bytes, *, even_generated: bool = True, shapes: bool = True) -> Scan:
    language = language_for(path)
    unread = Scan(digest(content), len(content), machine_written=machine_written(path, content, language))
    if unread.machine_written and not even_generated:
        return unread
    if reason := refusal(content, language):
        return unread._replace(refusal=reason)
    from analyzers.source.outline import Outline

    try:
        outline = Outline(path, content, language, shapes=shapes)
    except TooDeep:
        return unread._replace(refusal=f"nests deeper than {NESTING_LIMIT:,} levels")
    return unread._replace(
        declared=language.naming.declared(outline.root),
        units=marshal.dumps(outline.unit_rows()),
        forms=marshal.dumps(list(outline.form_rows())) if shapes else None,
        rejected=outline.rejected(),
        imports=marshal.dumps(outline.import_rows()),
        defines=language.imports.defines(outline.root),
    )


def scan_mutants(path: str, content: bytes, operators: OperatorSet) -> bytes:
    """The mutants' rows and the counts of those skipped, packed."""
    from analyzers.mutation.sites import find_mutants
    from analyzers.source.outline import Outline

    mutants, skipped = find_mutants(path, Outline(path, content, language_for(path), shapes=False), operators)
    return marshal.dumps(([tuple(mutant) for mutant in mutants], skipped))


def read(root: str, path: str) -> bytes:
    with open(f"{root}/{path}", "rb", buffering=0) as file:
        return file.read(SIZE_LIMIT + 1) if os.fstat(file.fileno()).st_size > SIZE_LIMIT else file.readall()


def scan_file(
    root: str, path: str, known: str | None, even_generated: bool, shapes: bool
) -> tuple[Any, ...] | None:
    """A `Scan` as a plain tuple, or None if the content still has the `known` digest."""
    try:
        content = read(root, path)
    except OSError as error:
        return tuple(Scan("", refusal=f"cannot be read ({error.strerror})"))
    if known and digest(content) == known:
        return None
    return tuple(scan(path, content, even_generated=even_generated, shapes=shapes))


def scan_file_mutants(root: str, path: str, expected: str, operators: OperatorSet) -> bytes | None:
    """None if the file is no longer the one that was scanned."""
    try:
        content = read(root, path)
    except OSError:
        return None
    return scan_mutants(path, content, operators) if digest(content) == expected else None

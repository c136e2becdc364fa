"""The format of `ubtui-triage.toml`: one sorted line per decision, so that branches merge."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from analyzers.errors import UbtuiError
from ubtui.workspace.stored import files

TRIAGE_FILE = "ubtui-triage.toml"
VERSION = 1

Entry = dict[str, Any]
Tables = dict[str, dict[str, Entry]]

_NUMBER = (int, float)
_REQUIRED: dict[str, dict[str, type | tuple[type, ...]]] = {
    "duplicates": {"score": _NUMBER, "copies": list},
    "mutants": {"decision": str},
    "risks": {"crap": _NUMBER, "complexity": int},
}
_NEW_FILE = f"""\
# Findings that were looked at and accepted in ubtui. Commit this file; edits and comments are kept.
version = {VERSION}

[duplicates]

[mutants]

[risks]
"""


class TriageError(UbtuiError):
    """The file cannot be used as it is, and is left alone."""


class Place(NamedTuple):
    table: str
    key: str


Changes = Mapping[Place, Entry | None]  # None removes the decision.


def read_text(path: Path) -> str:
    try:
        return files.read_text(path) or _NEW_FILE
    except FileNotFoundError:
        return _NEW_FILE
    except (OSError, ValueError) as error:
        raise TriageError(f"{TRIAGE_FILE} cannot be read: {error}") from error


def parse(text: str) -> Tables:
    if marker := re.search(r"^(<{7}|>{7})( |\r?$)", text, re.MULTILINE):
        line = text.count("\n", 0, marker.start()) + 1
        raise TriageError(
            f"{TRIAGE_FILE} has merge markers at line {line}. Resolve them, usually by keeping both sides."
        )
    try:
        document = files.parse_toml(text)
    except ValueError as error:
        raise TriageError(f"{TRIAGE_FILE} is not valid TOML: {error}") from error
    version = document.pop("version", VERSION)
    if version != VERSION:
        raise TriageError(
            f"{TRIAGE_FILE} has format version {version!r} and this ubtui reads {VERSION}. Upgrade ubtui."
        )
    for table, entries in document.items():
        _check_table(table, entries)
    return {table: document.get(table, {}) for table in _REQUIRED}


def _check_table(table: str, entries: object) -> None:
    if table not in _REQUIRED or not isinstance(entries, dict):
        raise TriageError(f"{TRIAGE_FILE}: {table!r} is not one of the tables {', '.join(_REQUIRED)}.")
    for key, entry in entries.items():
        for name, kind in _REQUIRED[table].items():
            if not isinstance(entry, dict) or not isinstance(entry.get(name), kind):
                raise TriageError(f"{TRIAGE_FILE}: {key!r} in [{table}] needs a valid {name!r}.")


def apply(path: Path, changes: Changes) -> Changes:
    """Change the file as it is on disk now, and return the changes that undo this."""
    try:
        with files.locked(path):
            text = read_text(path)
            tables = parse(text)
            undo = {place: tables[place.table].get(place.key) for place in changes}
            files.write_atomically(path, _edited(text, tables, changes))
    except (OSError, UnicodeEncodeError) as error:
        raise TriageError(f"{TRIAGE_FILE} cannot be written: {error}") from error
    return undo


def _edited(text: str, tables: Tables, changes: Changes) -> str:
    """Edits lines, because tomlkit neither inserts in order nor reads a large file within a key press."""
    newline = "\r\n" if "\r\n" in text else "\n"
    lines = text.removesuffix(newline).split(newline)
    for place, entry in changes.items():
        _edit_line(lines, place, entry)
        _put(tables, place, entry)
    edited = newline.join(lines) + newline
    return edited if _means(edited, tables) else _edited_in_any_layout(text, changes)


def _edit_line(lines: list[str], place: Place, entry: Entry | None) -> None:
    import tomlkit

    key = tomlkit.string(place.key).as_string()
    index = _position(lines, place.table, key)
    comment = ""
    if index < len(lines) and lines[index].startswith(f"{key} "):
        found = re.search(r"\}(\s*#[^}]*)$", lines.pop(index))
        comment = found[1] if found else ""
    else:
        while lines[index - 1].startswith("#"):  # A comment belongs to the line below it.
            index -= 1
    if entry is not None:
        fields = ", ".join(f"{name} = {tomlkit.item(value).as_string()}" for name, value in entry.items())
        lines.insert(index, f"{key} = {{ {fields} }}{comment}")


def _position(lines: list[str], table: str, key: str) -> int:
    """The line that has `key`, or the one that it goes before."""
    header = f"[{table}]"
    if header not in lines:
        lines += ["", header]
    position = lines.index(header) + 1
    for index in range(position, len(lines)):
        line = lines[index]
        if line.startswith("["):
            break
        if line.startswith('"'):
            if line >= key:
                return index
            position = index + 1
    return position


def _means(text: str, tables: Tables) -> bool:
    try:
        return parse(text) == tables
    except TriageError:
        return False


def _edited_in_any_layout(text: str, changes: Changes) -> str:
    """For a file that someone has arranged in their own way."""
    import tomlkit

    document = tomlkit.parse(text)
    for place, entry in changes.items():
        _put(document, place, entry)
    return document.as_string()


def _put(tables: dict[str, Any], place: Place, entry: Entry | None) -> None:
    entries = tables.setdefault(place.table, {})
    if entry is None:
        entries.pop(place.key, None)
    else:
        entries[place.key] = entry

"""The levels in force and the saved proposals: from the settings, ubtui's own file or uml-viewer's."""

from __future__ import annotations

import glob
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from analyzers.architecture.model import Levels, Policy
from analyzers.errors import MeasureError, UsageError
from ubtui.workspace.config import PROJECT_FILE, as_type, read_toml
from ubtui.workspace.settings import Settings
from ubtui.workspace.stored.files import locked, read_text, write_atomically

PROPOSALS_FILE = "ubtui-proposals.toml"
_VERSION = 1
_EDN = ".policy.edn"
_EDN_FOLDERS = ("", "docs/", "doc/")


def may_hold_levels(path: str) -> bool:
    return path in (PROJECT_FILE, "pyproject.toml", PROPOSALS_FILE) or path.endswith(_EDN)


def read_policy(settings: Settings) -> Policy:
    """One with no levels if none are set. Raises UsageError."""
    if levels := settings.architecture.get("levels"):
        return _checked(Policy("the settings", levels))
    return next((policy for policy in _from_edn(settings.root) if policy.levels), Policy())


def read_proposals(root: Path) -> list[Policy]:
    """Raises UsageError."""
    saved = _read_saved(root).get("proposals", {})
    tables = as_type(f"{PROPOSALS_FILE}: proposals", Settings.__annotations__["architecture"], saved)
    own = [_checked(Policy(name, levels)) for name, levels in tables.items()]
    return own + [policy for policy in _from_edn(root) if not policy.origin.endswith(_EDN)]


def save_proposal(root: Path, name: str, levels: Levels) -> None:
    """Replaces one of that name. Comments in the file are kept."""
    import tomlkit

    path = root / PROPOSALS_FILE
    try:
        with locked(path):
            read_proposals(root)  # A file that is damaged or newer is left as it is.
            text = read_text(path) if path.exists() else f"version = {_VERSION}\n"
            document = tomlkit.parse(text)
            rows = tomlkit.array().multiline(True)
            rows.extend(map(list, levels))
            document.setdefault("proposals", tomlkit.table())[name] = rows
            write_atomically(path, tomlkit.dumps(document))
    except OSError as error:
        raise MeasureError(f"Cannot write {PROPOSALS_FILE}: {error.strerror}.") from error


def _read_saved(root: Path) -> dict[str, Any]:
    document = read_toml(root / PROPOSALS_FILE)
    if as_type(f"{PROPOSALS_FILE}: version", int, document.get("version", _VERSION)) > _VERSION:
        raise UsageError(f"{PROPOSALS_FILE} was written by a newer ubtui. Upgrade to read it.")
    return document


def _checked(policy: Policy) -> Policy:
    counts = Counter(name for level in policy.levels for name in set(level))
    for name in (name for name, count in counts.items() if count > 1):
        raise UsageError(f"The levels of {policy.origin} name {name!r} twice.")
    return policy


def _from_edn(root: Path) -> list[Policy]:
    """The policy of the first such file, then its proposals."""
    names = [name for folder in _EDN_FOLDERS for name in sorted(glob.glob(f"{folder}*{_EDN}", root_dir=root))]
    if not names:
        return []
    from analyzers.toolchains.clojure.edn import read_map

    try:
        return list(map(_checked, _edn_policies(names[0], read_map(read_text(root / names[0])))))
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"Cannot read {names[0]}: {error}") from error


def _edn_policies(file: str, entries: dict[str, Any]) -> Iterator[Policy]:
    if not entries:
        raise ValueError("it is not an EDN map.")
    levels, excused = (
        as_type(f"{file}: {key}", Levels, entries.get(key, ())) for key in (":levels", ":omit-edges")
    )
    pairs = tuple(pair for pair in excused if len(pair) == 2)
    policy = Policy(file, levels, str(entries.get(":prefix", "")), _names(entries.get(":omit", ())), pairs)
    yield policy
    for proposal in entries.get(":proposals", ()):
        yield policy._replace(
            origin=str(proposal.get(":name") or proposal.get(":id", "proposal")).removeprefix(":"),
            levels=tuple(_names([layer]) for layer in proposal.get(":layers", ())),
            omitted=policy.omitted + _names(proposal.get(":omit", ())),
        )


def _names(entries: list[Any]) -> tuple[str, ...]:
    """An entry is a name, or a group of entries."""
    groups = (_names(it.get(":nses", ())) if isinstance(it, dict) else [str(it)] for it in entries)
    return tuple(name for group in groups for name in group)

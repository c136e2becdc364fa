"""Our entries in an agent's settings files: adding them and taking them out, with all else left alone."""

import copy
import json
import re
from collections.abc import Callable, MutableMapping
from typing import Any, NamedTuple

import tomlkit

Table = MutableMapping[str, Any]

_HOOKS: dict[str, Any] = {
    "PostToolUse": {
        "matcher": "Edit|Write",
        "hooks": [{"type": "command", "command": "ubtui hook edit", "timeout": 30}],
    },
    "Stop": {"hooks": [{"type": "command", "command": "ubtui hook stop", "timeout": 300}]},
}
_BOM = "\ufeff"


class Entry(NamedTuple):
    add: Callable[[Table], object]
    remove: Callable[[Table], object]


def server_entry(section: str, value: dict[str, Any]) -> Entry:
    """One that the user has adapted stays as it is."""

    def remove(document: Table) -> None:
        if "ubtui" in document.get(section, ()):
            del document[section]["ubtui"]
            _prune(document, section)

    return Entry(lambda document: document.setdefault(section, {}).setdefault("ubtui", value), remove)


def _add_hooks(document: Table) -> None:
    for event, group in _HOOKS.items():
        groups = document.setdefault("hooks", {}).setdefault(event, [])
        if not any(map(_is_ours, (hook for other in groups for hook in other.get("hooks", ())))):
            groups.append(group)


def _remove_hooks(document: Table) -> None:
    for event in _HOOKS:
        groups = document.get("hooks", {}).get(event, [])
        for group in [group for group in groups if any(map(_is_ours, group.get("hooks", ())))]:
            group["hooks"] = [hook for hook in group["hooks"] if not _is_ours(hook)]
            if not group["hooks"]:
                groups.remove(group)
                _prune(document["hooks"], event)
                _prune(document, "hooks")


HOOK_ENTRY = Entry(_add_hooks, _remove_hooks)


def edited(name: str, text: str | None, change: Callable[[Table], object]) -> str | None:
    """The same text if nothing changes, and None if nothing is left. Raises ValueError for a bad file."""
    plain = (text or "").removeprefix(_BOM).replace("\r\n", "\n")
    is_toml = name.endswith(".toml")
    document = tomlkit.parse(plain) if is_toml else json.loads(plain.strip() or "{}")
    before = copy.deepcopy(document)
    try:
        change(document)
    except (AttributeError, TypeError) as error:
        raise ValueError("it is not laid out as its agent documents") from error
    if document == before:
        return text
    new = tomlkit.dumps(document) if is_toml else _json_like(plain, document)
    return _saved_like(text or "", new) if new.strip() not in ("", "{}") else None


def _json_like(text: str, document: Table) -> str:
    indent = re.search(r"^[ \t]+", text, re.MULTILINE)
    return json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"


def _saved_like(old: str, new: str) -> str:
    return _BOM * old.startswith(_BOM) + (new.replace("\n", "\r\n") if "\r\n" in old else new)


def _is_ours(hook: Table) -> bool:
    return re.search(r"\bubtui\b.*\bhook (edit|stop)\b", hook.get("command", "")) is not None


def _prune(table: Table, key: str) -> None:
    if not table[key]:
        del table[key]

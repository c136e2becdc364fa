"""Setting a project up for the agents that its people use, and undoing that."""

import contextlib
import json
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path
from string import Template
from typing import NamedTuple

from analyzers.cache import digest
from analyzers.errors import UsageError
from ubtui.agents import agents_folder
from ubtui.agents.changes import Edit, content_at
from ubtui.agents.install.entries import HOOK_ENTRY, Entry, edited, server_entry
from ubtui.workspace.settings import Settings
from ubtui.workspace.stored.files import write_atomically
from ubtui.workspace.stored.store import STATE_FOLDER

_VERSION = 1
_SERVER = {"command": "ubtui", "args": ["mcp"]}
_SHARED_SKILL = ".agents/skills/ubtui/SKILL.md"
# Each agent's files, with our entry in them. None stands for the skill.
AGENTS: dict[str, dict[str, Entry | None]] = {
    "claude": {
        ".claude/skills/ubtui/SKILL.md": None,
        ".claude/settings.json": HOOK_ENTRY,
        ".mcp.json": server_entry("mcpServers", _SERVER),
    },
    "codex": {_SHARED_SKILL: None, ".codex/config.toml": server_entry("mcp_servers", _SERVER)},
    "cursor": {_SHARED_SKILL: None, ".cursor/mcp.json": server_entry("mcpServers", _SERVER)},
    "opencode": {
        _SHARED_SKILL: None,
        "opencode.json": server_entry("mcp", {"type": "local", "command": ["ubtui", "mcp"], "enabled": True}),
    },
}


class Replaced(NamedTuple):
    text: str | None  # The file before the install.
    written: str  # A digest of what took its place.


def _agents_in_use(root: Path) -> list[str]:
    found = [
        name
        for name, files in AGENTS.items()
        if shutil.which(name) or any((root / path).exists() for path in (f".{name}", list(files)[-1]))
    ]
    return found or ["claude"]


class Installation:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._root = settings.root
        self._record = self._root / STATE_FOLDER / "agents/installed.json"
        self._replaced = self._read_record()

    def additions(self, agents: Collection[str]) -> list[Edit]:
        """With none named, for the agents in use."""
        files = _files(agents or _agents_in_use(self._root))
        return self._edits({path: self._added(path, entry) for path, entry in files.items()})

    def removals(self, agents: Collection[str]) -> list[Edit]:
        """With none named, for all."""
        agents = agents or AGENTS
        files = _files(agents)
        staying = _files(name for name in AGENTS.keys() - set(agents) if self._has_server(name))
        return self._edits({path: self._removed(path, files[path]) for path in files if path not in staying})

    def carry_out(self, edits: Iterable[Edit], *, undoable: bool) -> None:
        for path, old, new in edits:
            if content_at(self._root / path) != old:
                raise UsageError(f"{path} has just changed. Run the command again.")
            self._replaced.pop(path, None)
            if undoable and new:
                self._replaced[path] = Replaced(None if old is None else old.decode(), digest(new))
            agents_folder(self._root)
            write_atomically(self._record, json.dumps({"version": _VERSION, "files": self._replaced}))
            self._write(self._root / path, new)

    def _edits(self, texts: dict[str, str | None]) -> list[Edit]:
        contents = {path: None if text is None else text.encode() for path, text in texts.items()}
        edits = (Edit(path, content_at(self._root / path), new) for path, new in contents.items())
        return [edit for edit in edits if edit.old != edit.new]

    def _added(self, path: str, entry: Entry | None) -> str | None:
        text = self._text(path)
        if entry:
            return _edited(path, text, entry, adding=True)
        return self._skill() if text is None or self._is_our_skill(path, text) else text

    def _removed(self, path: str, entry: Entry | None) -> str | None:
        text = self._text(path)
        if not entry:
            return None if text is None or self._is_our_skill(path, text) else text
        # A file that nobody has touched since goes back to its very bytes.
        original = self._replaced[path].text if self._is_as_written(path, text) else text
        return _edited(path, original, entry, adding=False)

    def _has_server(self, agent: str) -> bool:
        return "ubtui" in (self._text(list(AGENTS[agent])[-1]) or "")

    def _is_as_written(self, path: str, text: str | None) -> bool:
        return path in self._replaced and self._replaced[path].written == digest((text or "").encode())

    def _is_our_skill(self, path: str, text: str) -> bool:
        """One that the user has edited is theirs."""
        return self._is_as_written(path, text) or text.replace("\r\n", "\n") == self._skill()

    def _skill(self) -> str:
        template = Template(Path(__file__).with_name("skill.md").read_text("utf-8"))
        settings = self._settings
        return template.substitute(crap=f"{settings.crap_limit:g}", alike=f"{settings.duplicate_threshold:g}")

    def _text(self, path: str) -> str | None:
        content = content_at(self._root / path)
        try:
            return None if content is None else content.decode()
        except ValueError as error:
            raise UsageError(f"{path} is not UTF-8, so nothing was changed.") from error

    def _write(self, target: Path, content: bytes | None) -> None:
        if content is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target, content.decode())
            return
        target.unlink()
        with contextlib.suppress(OSError):  # At the first folder that holds something else.
            for folder in target.relative_to(self._root).parents[:-1]:
                (self._root / folder).rmdir()

    def _read_record(self) -> dict[str, Replaced]:
        """Without one, entries are still taken out, but a file's layout may differ from what it was."""
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            record = json.loads(self._record.read_bytes())
            if record["version"] > _VERSION:
                raise UsageError(f"{self._record} was written by a newer ubtui. Upgrade to use it.")
            return {path: Replaced(*row) for path, row in record["files"].items()}
        return {}


def _files(agents: Iterable[str]) -> dict[str, Entry | None]:
    return {path: entry for name in agents for path, entry in AGENTS[name].items()}


def _edited(path: str, text: str | None, entry: Entry, *, adding: bool) -> str | None:
    try:
        return edited(path, text, entry.add if adding else entry.remove)
    except ValueError as error:
        if not adding and "ubtui" not in (text or ""):
            return text
        advice = "Mend it, or leave its agent out with --agent and add the entry by hand."
        raise UsageError(f"Cannot edit {path} ({error}), so nothing was changed. {advice}") from error

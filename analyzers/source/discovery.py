"""Which files are a project's own source code."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from analyzers.languages import LANGUAGES, is_test, rules_for
from analyzers.languages.model import kinds
from analyzers.source.ignores import IGNORE_FILE, Ignores
from analyzers.source.patterns import Patterns

_FOREIGN = kinds(
    "node_modules bower_components __pycache__ site-packages vendor _vendor vendored third_party testdata"
)
_ENVIRONMENT_MARKERS = kinds("pyvenv.cfg conda-meta CACHEDIR.TAG")
# Real packages have these names too, so they count only at the top of a project, and by their content.
_OUTPUT = kinds("build out target dist coverage htmlcov")
_ASIDE = kinds("doc docs example examples bench benches benchmark benchmarks fuzz")
_MANIFESTS = frozenset(name for language in LANGUAGES.values() for name in language.files.manifests)
_PACKAGE_MARKERS = frozenset(filter(None, (language.files.package_marker for language in LANGUAGES.values())))
_RULE_FILES = _MANIFESTS | _ENVIRONMENT_MARKERS | {IGNORE_FILE}

_Entries = Mapping[str, os.DirEntry[str]]


class _Folder(NamedTuple):
    path: str  # Empty for the root, else with a `/` at the end.
    ignores: Ignores
    included: bool
    wanted: bool  # The root, or brought back by the settings: searched whatever it holds.
    in_project_top: bool = False


class Discovery:
    def __init__(self, root: Path, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        self._root = root
        self._include, self._exclude = Patterns(include), Patterns(exclude)
        self._spelled_out = tuple(f"{pattern.strip('/')}/" for pattern in include)
        self.unreadable: dict[str, str] = {}  # Folders, with the cause.

    def find(self, under: str = "") -> Iterator[str]:
        """The source files at or below a root-relative path, which need not exist."""
        self.unreadable = {path: why for path, why in self.unreadable.items() if not is_within(path, under)}
        route = under.split("/") if under else []
        todo = [_Folder("", Ignores.around(self._root), included=not self._include, wanted=True)]
        while todo:
            folder = todo.pop()
            entries = self._list(folder.path)
            if folder.wanted or not _holds_no_source(folder, entries):
                depth = folder.path.count("/")
                yield from self._search(folder, entries, route[depth : depth + 1] or entries, todo)

    def insists_on(self, path: str) -> bool:
        """Whether the settings name this very file, so that it is read even if a program wrote it."""
        return f"{path}/" in self._spelled_out or (
            bool(self._exclude) and self._exclude.verdict(path) is False
        )

    def _search(
        self, folder: _Folder, entries: _Entries, names: Collection[str], todo: list[_Folder]
    ) -> Iterator[str]:
        """Yields the folder's source files and adds its subfolders to `todo`."""
        if IGNORE_FILE in entries:
            folder = folder._replace(ignores=folder.ignores.entering(self._root, folder.path))
        is_top = _is_project_top(folder, entries)
        for entry in filter(None, map(entries.get, names)):
            if entry.is_dir(follow_symlinks=False):
                todo += self._subfolder(folder, entry.name, is_top)
            elif self._is_source(folder, entry, is_top):
                yield folder.path + entry.name

    def _subfolder(self, folder: _Folder, name: str, is_top: bool) -> list[_Folder]:
        path = f"{folder.path}{name}/"
        wanted = self._wanted(folder, path)
        if wanted is False or (not wanted and (name in _FOREIGN or name.startswith("."))):
            return []
        return [_Folder(path, folder.ignores, self._is_included(folder, path), bool(wanted), is_top)]

    def _is_source(self, folder: _Folder, entry: os.DirEntry[str], is_top: bool) -> bool:
        language = rules_for(entry.name)
        path = folder.path + entry.name
        if not (language and entry.is_file(follow_symlinks=False) and self._is_included(folder, path)):
            return False
        if (wanted := self._wanted(folder, path)) is not None:
            return wanted
        is_tooling = entry.name.startswith(".") or (
            is_top and re.fullmatch(language.files.tooling, entry.name)
        )
        return not (is_tooling or self._is_test(path))

    def _is_test(self, path: str) -> bool:
        """A folder that `exclude` brings back with `!` does not make its files tests."""
        if not is_test(path):
            return False
        ends = [match.end() for match in re.finditer("/", path)]
        return is_test(
            path[max((end for end in ends if self._exclude.verdict(path[:end]) is False), default=0) :]
        )

    def _is_included(self, folder: _Folder, path: str) -> bool:
        verdict = self._include.verdict(path) if self._include else None
        return folder.included if verdict is None else verdict

    def _wanted(self, folder: _Folder, path: str) -> bool | None:
        """What the settings and the ignore files say, if anything. The settings beat the defaults."""
        if self._exclude and (excluded := self._exclude.verdict(path)) is not None:
            return not excluded
        if self._spelled_out and any(each.startswith(f"{path.rstrip('/')}/") for each in self._spelled_out):
            return True
        return False if folder.ignores.hide(path) else None

    def _list(self, folder: str) -> _Entries:
        try:
            with os.scandir(f"{self._root}/{folder}") as entries:
                return {entry.name: entry for entry in entries}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            self.unreadable[folder.rstrip("/")] = error.strerror or str(error)
            return {}


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(f"{folder}/")


def affected_by(hint: str) -> str:
    """The file or folder in which a change to `hint` can make files sources or stop them being so."""
    parts = [part for part in hint.split("/") if part not in ("", ".")]
    if parts[-3:] == [".git", "info", "exclude"]:
        return ""
    for index, part in enumerate(parts):
        if part in _OUTPUT or part in _ASIDE:
            return "/".join(parts[: index + 1])
    return "/".join(parts[:-1] if parts and parts[-1] in _RULE_FILES else parts)


def _is_project_top(folder: _Folder, entries: _Entries) -> bool:
    return not folder.path or (not _MANIFESTS.isdisjoint(entries) and _PACKAGE_MARKERS.isdisjoint(entries))


def _holds_no_source(folder: _Folder, entries: _Entries) -> bool:
    if not _ENVIRONMENT_MARKERS.isdisjoint(entries):
        return True
    if not folder.in_project_top:
        return False
    name = folder.path.split("/")[-2]
    if name in _OUTPUT:
        return not any(map(_is_hand_written, entries))
    return name in _ASIDE and _PACKAGE_MARKERS.isdisjoint(entries)


def _is_hand_written(name: str) -> bool:
    language = rules_for(name)
    return language is not None and not name.endswith(language.files.emitted)

"""Where a specifier that is not relative may lead: by tsconfig.json, or to a package of the project."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from analyzers.folders import folders_above
from analyzers.languages.linking import Codebase

_STRING = r'("(?:\\.|[^"\\])*")'
_OUTPUT = r"^(\./)?(dist|build|lib|out)(/(esm?|cjs|dts|types|src))?/"
_ENTRY_KEYS = ("source", "types", "module", "main")


class _Config(NamedTuple):
    base_url: str | None = None
    paths: Mapping[str, Any] = {}
    paths_folder: str = ""


class Aliases:
    def __init__(self, code: Codebase) -> None:
        self._code = code
        self._configs: dict[str, list[_Config]] = {}
        folders = sorted({folder for path in code.files for folder in folders_above(path)}, reverse=True)
        manifests = {folder: self._read(folder, "package.json") for folder in folders}
        self._manifests = {folder: manifest for folder, manifest in manifests.items() if manifest}
        self._packages = {str(manifest.get("name")): folder for folder, manifest in self._manifests.items()}

    def places(self, folder: str, specifier: str) -> Iterator[str]:
        """Root-relative and likeliest first, perhaps without an extension."""
        for base_url, paths, paths_folder in self._configs_for(folder):
            base = paths_folder if base_url is None else base_url
            yield from (posixpath.join(base, place) for place in _mapped(paths, specifier))
            if base_url is not None:
                yield posixpath.join(base_url, specifier)
        if specifier.startswith("#"):
            own = next((it for it in (folder, *folders_above(folder)) if it in self._manifests), "")
            yield from _sources(own, _mapped(_table(self._manifests.get(own), "imports"), specifier))
        else:
            yield from self._in_package(specifier)

    def _in_package(self, specifier: str) -> Iterator[str]:
        name, below = _split(specifier)
        if (folder := self._packages.get(name)) is None:
            return
        manifest = self._manifests[folder]
        entries = _mapped(_table(manifest, "exports"), f".{below}")
        if not below:
            entries += _strings([manifest.get(key) for key in ("exports", *_ENTRY_KEYS)])
        yield from _sources(folder, [*entries, f"src{below}", f".{below}"])

    def _configs_for(self, folder: str) -> list[_Config]:
        """The nearest settings, then those that they refer to, where templates tend to keep the paths."""
        if folder not in self._configs:
            name = next((it for it in ("tsconfig.json", "jsconfig.json") if self._read(folder, it)), None)
            if name:
                listed = self._read(folder, name).get("references")
                files = [name, *_strings(listed if isinstance(listed, list) else [])]
                self._configs[folder] = [self._config(posixpath.join(folder, file)) for file in files]
            else:
                self._configs[folder] = self._configs_for(posixpath.dirname(folder)) if folder else []
        return self._configs[folder]

    def _config(self, path: str) -> _Config:
        config = _Config()
        for file in self._lineage(posixpath.normpath(path), ()):
            folder, options = posixpath.dirname(file), _table(self._read("", file), "compilerOptions")
            if isinstance(base_url := options.get("baseUrl"), str):
                config = config._replace(base_url=posixpath.join(folder, base_url))
            if "paths" in options:
                config = config._replace(paths=_table(options, "paths"), paths_folder=folder)
        return config

    def _lineage(self, path: str, heirs: tuple[str, ...]) -> Iterator[str]:
        """The files that a settings file extends, then itself."""
        spellings = (path, f"{path}.json", f"{path}/tsconfig.json")
        file = next((it for it in spellings if it.endswith(".json") and self._read("", it)), None)
        if file and file not in heirs:
            for parent in _strings(self._read("", file).get("extends")):
                yield from self._lineage(self._extended(file, parent), (*heirs, file))
            yield file

    def _extended(self, file: str, specifier: str) -> str:
        name, below = _split(specifier)
        if name in self._packages:
            return posixpath.normpath(f"./{self._packages[name]}{below}")
        return posixpath.normpath(posixpath.join(posixpath.dirname(file), specifier))

    def _read(self, folder: str, name: str) -> dict[str, Any]:
        return self._code.read(posixpath.join(folder, name), _json_with_comments) or {}


def _json_with_comments(content: str) -> dict[str, Any]:
    for extra in (r"//.*|/\*(?s:.*?)\*/", r",(?=\s*[]}])"):
        content = re.sub(f"{_STRING}|{extra}", r"\1", content)
    value = json.loads(content.strip() or "{}")
    return value if isinstance(value, dict) else {}


def _table(outer: Mapping[str, Any] | None, key: str) -> Mapping[str, Any]:
    value = (outer or {}).get(key)
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> list[str]:
    """All that it holds, under any condition."""
    if isinstance(value, dict):
        value = [inner for key, inner in value.items() if not key.startswith("./")]
    if isinstance(value, list):
        return [string for inner in value for string in _strings(inner)]
    return [value] if isinstance(value, str) else []


def _mapped(patterns: Mapping[str, Any], specifier: str) -> list[str]:
    """By the exact key, or else by the key with the most before its `*`."""
    if specifier in patterns:
        return _strings(patterns[specifier])
    for pattern in sorted(patterns, key=lambda pattern: -pattern.find("*")):
        before, star, after = pattern.partition("*")
        if star and specifier.startswith(before) and specifier.endswith(after):
            middle = specifier.removeprefix(before).removesuffix(after)
            return [place.replace("*", middle) for place in _strings(patterns[pattern])]
    return []


def _split(specifier: str) -> tuple[str, str]:
    name = "/".join(specifier.split("/")[: 1 + specifier.startswith("@")])
    return name, specifier.removeprefix(name)


def _sources(folder: str, entries: list[str]) -> Iterator[str]:
    """A manifest names what is built, which mirrors `src`."""
    for entry in entries:
        yield posixpath.join(folder, entry)
        yield posixpath.join(folder, re.sub(_OUTPUT, "src/", entry))

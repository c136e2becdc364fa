"""Which source file a name in a report means. No match is better than a wrong one."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from analyzers.coverage.model import Record
from analyzers.folders import folders_above
from analyzers.source.manifests import Manifests

_DEPENDENCY_FOLDERS = frozenset({"node_modules", "vendor", ".cargo", ".rustup"})

_Key = tuple[str, tuple[str, ...]]  # A tidied name, and the roots given for it.


class Matches(NamedTuple):
    records: dict[str, list[Record]]  # By source.
    unmatched: list[str]  # Names that fit no file of the project.
    ties: dict[str, list[str]]  # A name and the sources that it fits, or a source and the names that fit it.


class _Fit(NamedTuple):
    files: Sequence[str]  # One, or a tie. A file of the project need not be a source.
    foreign_root: str | None = None  # What had to be dropped from the front of the name.


class Matcher:
    """Indexes the sources once, so that a look-up costs the depth of a path."""

    def __init__(self, root: Path, sources: Collection[str]) -> None:
        self._root = root
        self._sources = frozenset(sources)
        self._prefixes = tuple({f"{root.as_posix()}/", f"{root.resolve().as_posix()}/"})

    def match(self, records: Iterable[Record], folder: str = "") -> Matches:
        """`folder` is where the report was made. Relative names are tried from there upwards."""
        bases = [folder, *folders_above(folder)] if folder else [""]
        by_name = defaultdict(list)
        for record in records:
            by_name[_tidy(record.name), record.roots].append(record)
        fits = {key: self._fit(*key, bases) for key in by_name}
        matches = Matches({}, [], {})
        for source, keys in self._claims(fits, matches).items():
            matches.records[source] = [record for key in keys for record in by_name[key]]
        return matches

    def _claims(self, fits: dict[_Key, _Fit], matches: Matches) -> dict[str, list[_Key]]:
        roots = {fit.foreign_root for fit in fits.values()}
        claims: dict[str, list[_Key]] = defaultdict(list)
        for key, (files, foreign_root) in fits.items():
            if len(files) > 1:
                matches.ties[key[0]] = sorted(files[:5])
            elif not files or _is_inside_another(foreign_root, roots):
                matches.unmatched.append(key[0])
            elif files[0] in self._sources:
                claims[files[0]].append(key)
        return {
            source: best for source in claims if (best := _closest(source, claims[source], fits, matches))
        }

    def _fit(self, name: str, roots: tuple[str, ...], bases: list[str]) -> _Fit:
        if not roots or _is_absolute(name):
            return self._fit_name(name, bases)
        fits = [self._fit_name(_tidy(f"{root}/{name}"), bases) for root in roots]
        least_dropped = min((len(fit.foreign_root or "") for fit in fits if fit.files), default=0)
        files = sorted(
            {file for fit in fits if len(fit.foreign_root or "") == least_dropped for file in fit.files}
        )
        return _Fit(files) if files else self._fit_name(name, bases)

    def _fit_name(self, name: str, bases: list[str]) -> _Fit:
        for prefix in self._prefixes:
            if name.startswith(prefix):
                return _Fit(self._first_file([name.removeprefix(prefix)]))
        if _is_absolute(name):
            return self._without_foreign_root(name, bases)
        if exact := self._first_file(posixpath.normpath(posixpath.join(base, name)) for base in bases):
            return _Fit(exact)
        if name.endswith(".go") and self._go_files:
            return _Fit(self._go_files.get(name, ()))
        return self._by_tail(name, bases) or self._without_foreign_root(name, bases)

    def _first_file(self, paths: Iterable[str]) -> list[str]:
        for path in paths:
            if path in self._sources or posixpath.isfile(posixpath.join(self._root, path)):
                return [path]
        return []

    def _by_tail(self, name: str, bases: list[str]) -> _Fit | None:
        """For names that leave out the source folder, as on a class path."""
        for base in bases:
            if files := [file for file in self._tails.get(name, ()) if file.startswith(base and f"{base}/")]:
                return _Fit(files)
        return None

    def _without_foreign_root(self, name: str, bases: list[str]) -> _Fit:
        """For names written in a container, on another machine or of an installed copy."""
        for front, tail in _splits(name):
            if posixpath.basename(front) in _DEPENDENCY_FOLDERS:
                break
            places = (posixpath.join(base, inner, tail) for inner in ("", "src") for base in bases)
            if found := self._first_file(places):
                return _Fit(found, front)
        return _Fit(())

    @cached_property
    def _tails(self) -> dict[str, list[str]]:
        tails = defaultdict(list)
        for source in self._sources:
            for _, tail in _splits(source):
                tails[tail].append(source)
        return tails

    @cached_property
    def _go_files(self) -> dict[str, list[str]]:
        """Sources by import path."""
        files, manifests = defaultdict(list), Manifests(self._root)
        for source in self._sources:
            if source.endswith(".go") and (module := manifests.nearest(source)):
                files[f"{module.package}/{posixpath.relpath(source, module.folder or '.')}"].append(source)
        return files


def _closest(source: str, keys: list[_Key], fits: dict[_Key, _Fit], matches: Matches) -> list[_Key]:
    """Names that need no guess are all one file. Of the others only the shortest can be."""
    if exact := [key for key in keys if fits[key].foreign_root is None]:
        return exact
    depth = min(name.count("/") for name, _ in keys)
    shortest = [key for key in keys if key[0].count("/") == depth]
    if len(shortest) == 1:
        return shortest
    matches.ties[source] = sorted(name for name, _ in shortest[:5])
    return []


def _is_inside_another(foreign_root: str | None, roots: Collection[str | None]) -> bool:
    """Where /app is the project, /app/old/src/a.js is not its src/a.js."""
    return foreign_root is not None and any(front in roots for front, _ in _splits(foreign_root))


def _splits(path: str) -> Iterator[tuple[str, str]]:
    """Each way to cut a path in two, longest tail first."""
    return ((path[: slash.start()], path[slash.end() :]) for slash in re.finditer("/", path))


def _tidy(name: str) -> str:
    if name.startswith("file:"):
        name = unquote(name.removeprefix("file:"))
    return posixpath.normpath(re.sub(r"[\\/]+", "/", name))


def _is_absolute(name: str) -> bool:
    return name.startswith("/") or name[1:3] == ":/"

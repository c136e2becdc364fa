"""A project's source files and their facts: found, scanned in parallel, cached and kept up to date."""

from __future__ import annotations

import gc
import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import get_args

from analyzers.cache import Cache
from analyzers.duplicates.index import DuplicateIndex
from analyzers.duplicates.model import Group, Pair
from analyzers.errors import Problem
from analyzers.languages import rules_for
from analyzers.mutation.model import OperatorSet
from analyzers.source.discovery import Discovery, affected_by, is_within
from analyzers.source.facts import FileFacts
from analyzers.source.manifests import Manifests
from analyzers.source.pool import run_jobs
from analyzers.source.scan import Scan, scan_file, scan_file_mutants
from ubtui.workspace.settings import Settings

# Some file systems keep time in steps of two seconds. A file this fresh can change again and keep its stamp.
_SETTLED_NS = 2_500_000_000
_MOST_HINTS = 50  # Beyond this, one search of the whole project is quicker.

_Stamp = tuple[int, int, int, int]  # Size, inode, time of modification, time of any change.


@contextmanager
def _without_collection() -> Iterator[None]:
    """A scan makes a great many objects and no cycles, so looking for cycles meanwhile only costs time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Sources:
    """For one thread at a time. `named` files are read even if they are tests, ignored or generated."""

    def __init__(self, settings: Settings, cache: Cache, named: Collection[str] = ()) -> None:
        self._settings = settings
        self._root = str(settings.root)
        self._cache = cache
        self._named = {path for path in named if rules_for(path)}
        self._discovery = Discovery(settings.root, settings.include, settings.exclude)
        self._facts: dict[str, FileFacts] = {}
        self._problems: dict[str, Problem] = {}
        self._outrun: dict[str, Problem] = {}  # Files that changed before their mutants were read.
        self._mutants: dict[OperatorSet, dict[str, tuple[str, bytes]]] = {}
        self._index = DuplicateIndex(settings.duplicate_threshold)
        self._unindexed: set[str] = set()
        # Set before the first refresh by a command that will not ask for duplicates, to scan faster.
        self.skim = False
        self.left_out: dict[str, str] = {}  # Files that a program wrote: "generated" or "minified".

    @property
    def facts(self) -> Mapping[str, FileFacts]:
        """In order of path. A value is replaced when its file changes, and only then."""
        return self._facts

    @property
    def problems(self) -> tuple[Problem, ...]:
        folders = [
            Problem("source", f"The folder {folder or '.'} cannot be read ({cause}).", folder)
            for folder, cause in sorted(self._discovery.unreadable.items())
        ]
        if not os.path.isdir(self._root):
            folders = [Problem("source", f"The project's folder {self._root} is gone.")]
        files = [self._problems[path] for path in sorted(self._problems)]
        return (*folders, *files, *self._outrun.values(), *self._index.problems)

    @_without_collection()
    def refresh(self, paths: Collection[str] | None = None) -> set[str]:
        """Look at the whole project, or just at these hints. Returns the sources added, changed or gone."""
        places = {""} if paths is None or len(paths) > _MOST_HINTS else set(map(affected_by, paths))
        stamps = self._stat(path for place in places for path in self._find(place))
        gone = {path for place in places for path in self._known(place)} - stamps.keys()
        self._scan(stamps)
        self._drop(gone)
        manifests = Manifests(self._settings.root)
        facts = dict(self._facts)
        changed = {path for path in gone | stamps.keys() if self._renew(facts, path, manifests)}
        self._facts = facts if facts.keys() <= self._facts.keys() else dict(sorted(facts.items()))
        self._unindexed |= changed
        return changed

    @_without_collection()
    def groups(self) -> tuple[Group, ...]:
        return self._current_index().groups()

    def pairs(self) -> Iterator[Pair]:
        return self._current_index().pairs()

    def unlisted(self, files: Iterable[FileFacts], operators: OperatorSet) -> list[FileFacts]:
        """Those whose mutants are still to be found. From any thread."""
        known = self._known_mutants(operators)
        return [it for it in files if not it.refused and known.get(it.path, ("",))[0] != it.digest]

    def find_mutants(self, files: Iterable[FileFacts], operators: OperatorSet) -> None:
        """On all cores, ahead of `FileFacts.mutants`. From any thread."""
        missing = self.unlisted(files, operators)
        jobs = [(self._root, facts.path, facts.digest, operators) for facts in missing]
        results = run_jobs(scan_file_mutants, jobs, [3 * facts.size for facts in missing])
        found = {it.path: (it.digest, packed) for it, packed in zip(missing, results, strict=True) if packed}
        self._known_mutants(operators).update(found)
        self._cache.save(f"{operators} mutants", found)

    def _known_mutants(self, operators: OperatorSet) -> dict[str, tuple[str, bytes]]:
        if operators not in self._mutants:
            self._mutants.setdefault(operators, self._cache.load(f"{operators} mutants"))
        return self._mutants[operators]

    @cached_property
    def _scans(self) -> dict[str, Scan]:
        return {path: Scan._make(row) for path, row in self._cache.load("scans").items()}

    @cached_property
    def _stamps(self) -> dict[str, tuple[_Stamp, str]]:
        """The digest that a file had when it last showed a stamp."""
        return self._cache.load("stamps")

    def _find(self, place: str) -> set[str]:
        named = (path for path in self._named if is_within(path, place))
        return {
            *self._discovery.find(place),
            *filter(lambda path: os.path.isfile(f"{self._root}/{path}"), named),
        }

    def _known(self, place: str) -> list[str]:
        return [place] if place in self._scans else [path for path in self._scans if is_within(path, place)]

    def _stat(self, paths: Iterable[str]) -> dict[str, _Stamp]:
        stamps = {}
        for path in paths:
            try:
                stat = os.stat(f"{self._root}/{path}")
            except OSError:
                continue
            stamps[path] = (stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns)
        return stamps

    def _scan(self, stamps: Mapping[str, _Stamp]) -> None:
        settled = time.time_ns() - _SETTLED_NS
        digests = {path: self._known_digest(path) for path in stamps}
        doubtful = [
            path for path, stamp in stamps.items() if self._stamps.get(path) != (stamp, digests[path])
        ]
        jobs = [(self._root, path, digests[path], self._is_forced(path), not self.skim) for path in doubtful]
        results = run_jobs(scan_file, jobs, [stamps[path][0] for path in doubtful])
        rows = {path: row for path, row in zip(doubtful, results, strict=True) if row}
        self._scans.update((path, Scan._make(row)) for path, row in rows.items())
        self._cache.save("scans", rows)
        self._trust({path: stamps[path] for path in doubtful}, settled)

    def _trust(self, stamps: Mapping[str, _Stamp], settled: int) -> None:
        trusted = {
            path: (stamp, self._scans[path].digest)
            for path, stamp in stamps.items()
            if max(stamp[2:]) < settled
        }
        self._stamps.update(trusted)
        self._cache.save("stamps", trusted)

    def _is_forced(self, path: str) -> bool:
        return path in self._named or self._discovery.insists_on(path)

    def _known_digest(self, path: str) -> str | None:
        """None where the cached scan is of no use: the file was unreadable, or more is now asked for."""
        known = self._scans.get(path)
        if known is None or (known.machine_written and self._is_forced(path)):
            return None
        return (known.digest or None) if self.skim or known.forms is not None else None

    def _drop(self, paths: Collection[str]) -> None:
        for path in paths:
            del self._scans[path]
            self._stamps.pop(path, None)
            for known in list(self._mutants.values()):
                known.pop(path, None)
        for shelf in ("scans", "stamps", *(f"{operators} mutants" for operators in get_args(OperatorSet))):
            self._cache.save(shelf, {}, drop=paths)

    def _renew(self, facts: dict[str, FileFacts], path: str, manifests: Manifests) -> bool:
        """Bring one file's facts in line with its scan. True if they changed."""
        scanned = self._scans.get(path)
        self._problems.pop(path, None)
        was_outrun = self._outrun.pop(path, None)
        self.left_out.pop(path, None)
        if scanned and scanned.machine_written and not self._is_forced(path):
            self.left_out[path] = scanned.machine_written
        if not scanned or path in self.left_out:
            return facts.pop(path, None) is not None
        new = FileFacts(path, scanned, self._fetch_mutants, manifests.nearest(path))
        if problem := new.problem:
            self._problems[path] = problem
        if not was_outrun and new.same_as(facts.get(path)):
            return False
        facts[path] = new
        return True

    def _fetch_mutants(self, facts: FileFacts, operators: OperatorSet) -> bytes | None:
        self.find_mutants([facts], operators)
        digest, packed = self._known_mutants(operators).get(facts.path, ("", b""))
        if digest == facts.digest:
            return packed
        if self._facts.get(facts.path) is facts:
            message = f"{facts.path} changed while it was being read, so its mutants are not listed."
            self._outrun[facts.path] = Problem("source", message, facts.path)
        return None

    def _current_index(self) -> DuplicateIndex:
        limits = self._settings.min_lines, self._settings.min_nodes
        self._index.update(
            {
                path: self._facts[path].forms(*limits) if path in self._facts else ()
                for path in sorted(self._unindexed)
            }
        )
        self._unindexed.clear()
        return self._index

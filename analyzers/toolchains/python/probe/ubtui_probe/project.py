"""The copy's Python files as the probe loads them: with marks, from a cache that goes by content."""

from __future__ import annotations

import marshal
import os
import pickle
from bisect import bisect_right
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from . import wire
from .hooks import bind
from .outline import RegionOutline, code_token

MANIFEST_VARIABLE = "UBTUI_MANIFEST"
OBSERVE_VARIABLE = "UBTUI_OBSERVE"
_read_code = SourceFileLoader.get_code


class File:
    def __init__(
        self, project: Project, path: str, base: int, size: int, digest: str, key: str, is_source: bool
    ) -> None:
        self.is_source = is_source
        self.path = path
        self.filename = os.path.normpath(f"{project.copy}/{path}")
        self.digest = digest
        self.slots = memoryview(project.tally)[base : base + size]
        self._tally, self._base = project.tally, base
        self._stem = f"{project.cache}/{key}"
        self._code: dict[bool, CodeType] = {}
        self._regions: list[RegionOutline] = []
        self._first_slots: list[int] = []

    @property
    def regions(self) -> list[RegionOutline]:
        if not self._regions:
            self.code(observed=False)
        return self._regions

    def read(self) -> bytes:
        with open(self.filename, "rb") as file:
            return file.read()

    def code(self, observed: bool) -> CodeType:
        """Raises SyntaxError."""
        observed = observed and self.is_source
        if observed not in self._code:
            code, hooks, outline = self.compiled(observed)
            self._code[observed] = bind(code, hooks, self._tally, self._base)
            self._regions = [RegionOutline(*region) for region in outline["regions"]]
            self._first_slots = [region.first_slot for region in self._regions]
        return self._code[observed]

    def compiled(self, observed: bool) -> tuple[CodeType, list[tuple[Any, ...]], dict[str, Any]]:
        path = f"{self._stem}.{'observed' if observed else 'marked'}"
        try:
            with open(path, "rb") as file:
                return marshal.loads(file.read())  # type: ignore[no-any-return]
        except (OSError, EOFError, ValueError):
            from .instrument import instrument

        content = self.read()
        if not self.is_intact(content):
            raise LookupError(f"{self.path} is not as it was copied")
        (code, hooks), outline = instrument(content, self.filename, self._mutants(), observed)
        with open(f"{path}.{os.getpid()}", "wb") as unfinished:
            unfinished.write(marshal.dumps((code, hooks, outline)))
        os.replace(unfinished.name, path)
        return code, hooks, outline

    def is_intact(self, content: bytes) -> bool:
        return wire.digest(content) == self.digest

    def region_at(self, slot: int) -> RegionOutline:
        regions = self.regions
        return regions[bisect_right(self._first_slots, slot) - 1]

    def region_of(self, code: CodeType) -> RegionOutline | None:
        line = code.co_firstlineno
        return next(
            (region for region in self.regions if region.first_line <= line <= region.last_line), None
        )

    def _mutants(self) -> Any:
        if not self.is_source:
            return None
        with open(f"{self._stem}.mutants", "rb") as file:
            return pickle.load(file)


class Project:
    """The tally is shared memory, so marks count in threads, forks and child interpreters alike."""

    def __init__(self, manifest_path: str, observed: bool) -> None:
        with open(manifest_path, "rb") as file:
            manifest = pickle.load(file)
        self.copy: str = manifest["copy"]
        self.top: str = manifest["top"]
        self.home: str = manifest["home"]
        self.cache: str = manifest["cache"]
        self.original: str = manifest["original"]
        self.status = memoryview(wire.share(manifest["status"])).cast("i")
        self.tally = wire.share(manifest["tally"])
        self.observed = observed
        self.loaded: dict[str, File] = {}  # By module name.
        self.unmarked: set[str] = set()  # Files that were loaded, read or run as they are on disk.
        self.not_compiled: set[str] = set()
        self.leaks: list[str] = []  # Files that were loaded from the user's tree and not from the copy.
        self._entries: dict[str, tuple[int, int, str, str, bool]] = manifest["files"]
        self._paths = list(self._entries)
        self._bases = [entry[0] for entry in self._entries.values()]
        self._files: dict[str, File] = {}

    def install(self) -> None:
        def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            return self._code_for(name, loader.path) or _read_code(loader, name)

        SourceFileLoader.get_code = get_code  # type: ignore[assignment]

    def relative(self, filename: str) -> str | None:
        """The path from the copy's root, for a normal absolute path that lies in the copy."""
        if filename.startswith(self.copy + "/"):
            return filename[len(self.copy) + 1 :]
        return os.path.relpath(filename, self.copy) if f"{filename}/".startswith(self.top + "/") else None

    def file(self, path: str | None) -> File | None:
        if path is None or path not in self._entries:
            return None
        if path not in self._files:
            self._files[path] = File(self, path, *self._entries[path])
        return self._files[path]

    def replace(self, path: str, entry: tuple[Any, ...]) -> File:
        """Take up a new version of a file, which has the same share of the tally as the old."""
        old, self._entries[path] = self.file(path), entry
        self._files[path] = file = File(self, path, *entry)
        self.loaded.update({name: file for name, each in self.loaded.items() if each is old})
        return file

    def take(self) -> dict[str, bytes]:
        """The slots of each region that was touched since the last time, which are then cleared."""
        taken = {}
        tally = self.tally
        position = tally.find(b"\1", 0)
        while position >= 0:
            index = bisect_right(self._bases, position) - 1
            base, file = self._bases[index], self.file(self._paths[index])
            assert file
            name, start, end = _extent(file, position - base)
            taken[code_token(file.path, name)] = tally[base + start : base + end]
            tally[base + start : base + end] = bytes(end - start)
            position = tally.find(b"\1", base + end)
        return taken

    def _code_for(self, name: str, filename: str) -> CodeType | None:
        filename = os.path.abspath(filename)
        file = self.file(self.relative(filename))
        if file is None:
            if os.path.relpath(filename, self.original) in self._entries:
                self.leaks.append(filename)
            return None
        self.loaded[name] = file
        file.slots[wire.ENTERED] = 1
        content = file.read()
        is_intact = file.is_intact(content)
        try:
            if is_intact:
                return file.code(self.observed)
        except (SyntaxError, RecursionError, ValueError):
            pass  # The ordinary compiler either copes or raises the error that the user should see.
        file.slots[wire.INSPECTED] = 1
        self.unmarked.add(file.path)
        try:
            return _compile_unmarked(content, filename, is_mutant=not is_intact)
        except SyntaxError:
            self.not_compiled.add(file.path)
            raise


def _compile_unmarked(content: bytes, filename: str, *, is_mutant: bool) -> CodeType:
    if is_mutant and b"while " in content:
        import ast

        from .marks import compile_counting_loops

        return compile_counting_loops(ast.parse(content, filename), filename)
    return compile(content, filename, "exec", dont_inherit=True)


def _extent(file: File, slot: int) -> tuple[str, int, int]:
    try:
        return file.region_at(slot)[:3]
    except (SyntaxError, RecursionError, ValueError, LookupError):
        return "", 0, len(file.slots)

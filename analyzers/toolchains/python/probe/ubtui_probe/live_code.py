"""Finds every loaded function of the sources, closures included, so that its code can be changed."""

from __future__ import annotations

import gc
import linecache
from collections import Counter
from collections.abc import Iterator
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any

from .outline import RegionOutline
from .project import File, Project
from .syntax import encoding_of
from .watched import watch_modules

# The way from a region's own code to some code inside it. Each step: its name, its place, its namesakes.
Lineage = tuple[tuple[str, int, int], ...]

_CODE_OF = {
    FunctionType: "__code__",
    GeneratorType: "gi_code",
    CoroutineType: "cr_code",
    AsyncGeneratorType: "ag_code",
}


class LiveFile:
    def __init__(self, file: File) -> None:
        self.functions: dict[str, list[tuple[FunctionType, Lineage]]] = {}  # By region.
        self.pinned: set[str] = set()  # Regions whose old code would run on, whatever is swapped.
        self.take_up(file)

    def take_up(self, file: File) -> None:
        content = file.read()
        self.file = file
        self.text = content.decode(encoding_of(content)).encode()
        self.regions = {region.name: region for region in file.regions[1:]}

    def assignments(self, observed: bool) -> list[tuple[FunctionType, CodeType | None]]:
        module = self.file.code(observed)
        pairs = (self.fitting(name, own_code(module, self.regions[name])) for name in self.functions)
        return [pair for some in pairs for pair in some]

    def fitting(self, region: str, code: CodeType | None) -> list[tuple[FunctionType, CodeType | None]]:
        """Each live function of the region with its part of `code`, or with None if no part fits it."""
        parts = dict(family(code))
        found = [(function, parts.get(lineage)) for function, lineage in self.functions.get(region, ())]
        return [
            (f, part if part and part.co_freevars == f.__code__.co_freevars else None) for f, part in found
        ]


class LiveCode:
    """Made once, after loading. From then on the functions carry only the marks at their entries."""

    def __init__(self, project: Project) -> None:
        self._project = project
        sources = (
            file for file in project.loaded.values() if file.is_source and file.path not in project.unmarked
        )
        self.files = {file.filename: LiveFile(file) for file in sources}
        self._index()
        if project.observed:
            self.switch(observed=False)

    def switch(self, observed: bool) -> None:
        for live in self.files.values():
            assign("__code__", [(function, code) for function, code in live.assignments(observed) if code])
        self._project.observed = observed
        watch_modules(observed)

    def renew(self, path: str, entry: tuple[Any, ...]) -> bool:
        """Follow an edit to function bodies without a new import. False if that cannot be done exactly."""
        skeleton = (old := self._project.file(path)) and old.filename in self.files and old.regions[0].digest
        file = self._project.replace(path, entry)
        live = self.files.get(file.filename)
        if live is None:
            return path not in self._project.unmarked
        if live.pinned or file.regions[0].digest != skeleton:
            return False
        live.take_up(file)
        marked = live.assignments(observed=False)
        if not all(code for _, code in marked + live.assignments(observed=True)):
            return False
        assign("__code__", marked)
        linecache.clearcache()
        return True

    def _index(self) -> None:
        known = {
            id(code): (live, name, lineage)
            for live in self.files.values()
            for name, region in live.regions.items()
            for lineage, code in family(own_code(live.file.code(self._project.observed), region))
        }
        for thing in [thing for thing in gc.get_objects() if type(thing) in _CODE_OF]:
            code = getattr(thing, _CODE_OF[type(thing)])
            if type(thing) is FunctionType and id(code) in known:
                live, name, lineage = known[id(code)]
                live.functions.setdefault(name, []).append((thing, lineage))
            elif code.co_filename in self.files:
                self._pin(self.files[code.co_filename], code, is_running=type(thing) is not FunctionType)

    def _pin(self, live: LiveFile, code: CodeType, is_running: bool) -> None:
        """A suspended generator keeps its code, and a function made from a copy of the code is not found."""
        region = live.file.region_of(code)
        # A lambda or an annotation in a function's heading is the module's code, not the function's.
        in_heading = (
            region
            and code.co_firstlineno <= region.heading_end
            and code.co_name in ("<lambda>", "__annotate__")
        )
        if region and (is_running or not in_heading):
            live.pinned.add(region.name)


def assign(attribute: str, pairs: list[tuple[FunctionType, Any]]) -> None:
    for function, value in pairs:
        setattr(function, attribute, value)


def own_code(code: CodeType, region: RegionOutline) -> CodeType | None:
    name = region.name.partition("#")[0].rpartition(".")[2]
    for inner in _children(code):
        if inner.co_firstlineno == region.first_line and inner.co_name == name:
            return inner
        is_scope = inner.co_name in region.classes or inner.co_name.startswith("<generic")
        if is_scope and (found := own_code(inner, region)):
            return found
    return None


def family(code: CodeType | None, lineage: Lineage = ()) -> Iterator[tuple[Lineage, CodeType]]:
    if code is None:
        return
    yield lineage, code
    if children := _children(code):
        namesakes, seen = Counter(child.co_name for child in children), Counter[str]()
        for child in children:
            seen[child.co_name] += 1
            yield from family(
                child, (*lineage, (child.co_name, seen[child.co_name], namesakes[child.co_name]))
            )


def _children(code: CodeType) -> list[CodeType]:
    return [inner for inner in code.co_consts if type(inner) is CodeType]

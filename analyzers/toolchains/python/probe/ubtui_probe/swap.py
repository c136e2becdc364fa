"""Changes the code of functions that are already loaded, closures and decorated functions included."""

from __future__ import annotations
import __future__

import ast
import gc
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any

from .constants import only_repacks, unknown_callees
from .outline import RegionOutline
from .project import File, Project
from .syntax import FUNCTIONS, encoding_of, first_line
from .watched import watch_modules

Lineage = tuple[
    tuple[str, int, int], ...
]  # From a region's own code to one inside it: name, place, siblings.
Change = Callable[[], None]

_SUSPENDED = {GeneratorType: "gi_code", CoroutineType: "cr_code", AsyncGeneratorType: "ag_code"}
_FUTURE_FLAGS = __future__.annotations.compiler_flag


class Unswappable(Exception):
    """Only a fresh import can apply this mutant."""


class Swapper:
    """Made once, after loading, so that each mutant costs one small compile and a few assignments."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._live: dict[tuple[str, str], list[tuple[FunctionType, Lineage]]] = {}
        self._pinned: set[tuple[str, str]] = set()  # Old code would run on in these, whatever is swapped.
        self._texts: dict[str, bytes] = {}
        self._observed: list[tuple[FunctionType, CodeType]] = []
        files = {file.filename: file for file in project.loaded.values() if file.is_source}
        self._files = {name: file for name, file in files.items() if file.path not in project.unmarked}
        self._index()

    def stop_observing(self) -> None:
        """Leave only the marks at function entries, which cost next to nothing."""
        for (path, name), functions in self._live.items():
            file, region = self._find(path, name)
            marked = dict(_family(_own_code(file.code(observed=False), region)))
            for function, lineage in functions:
                if lineage in marked and marked[lineage].co_freevars == function.__code__.co_freevars:
                    self._observed.append((function, function.__code__))
                    function.__code__ = marked[lineage]
        self._project.observed = False
        watch_modules(False)

    def observe(self) -> None:
        for function, code in self._observed:
            function.__code__ = code
        self._project.observed = True
        watch_modules(True)

    def plan(self, path: str, name: str, swap: tuple[Any, ...], replacement: str) -> Change:
        """The change raises Unswappable if it cannot be made."""
        try:
            return self._plan(path, name, swap, replacement)
        except (Unswappable, SyntaxError, ValueError):
            return _refuse

    def _plan(self, path: str, name: str, swap: tuple[Any, ...], replacement: str) -> Change:
        file = self._project.file(path)
        if file is None or file.filename not in self._files:
            if path in self._project.unmarked:
                raise Unswappable
            return lambda: None  # The test that imports it will find the mutant on disk.
        if swap[0] in ("table", "constant"):
            return lambda: self._change_value(file, swap, replacement)
        if (path, name) in self._pinned:
            raise Unswappable
        functions = self._live.get((path, name), [])
        if swap[0] == "default":
            return _plan_default(
                [function for function, lineage in functions if not lineage], swap[1], swap[2]
            )
        return self._plan_body(*self._find(path, name), functions, swap[1:], replacement)

    def _index(self) -> None:
        lineages: dict[int, tuple[tuple[str, str], Lineage]] = {}
        for file in self._files.values():
            self._texts[file.path] = file.read().decode(encoding_of(file.read())).encode()
            for region in file.regions[1:]:
                for lineage, code in _family(_own_code(file.code(self._project.observed), region)):
                    lineages[id(code)] = ((file.path, region.name), lineage)
        for thing in gc.get_objects():
            kind = type(thing)
            if kind is FunctionType or kind in _SUSPENDED:
                code = getattr(thing, _SUSPENDED.get(kind, "__code__"))
                if kind is FunctionType and id(code) in lineages:
                    key, lineage = lineages[id(code)]
                    self._live.setdefault(key, []).append((thing, lineage))
                elif (holder := self._files.get(code.co_filename)) and (around := holder.region_of(code)):
                    if (
                        kind is not FunctionType
                        or code.co_firstlineno > around.def_line
                        or code.co_name[0] not in "<_"
                    ):
                        self._pinned.add((holder.path, around.name))

    def _find(self, path: str, name: str) -> tuple[File, RegionOutline]:
        file = self._project.file(path)
        assert file
        return file, next(region for region in file.regions if region.name == name)

    def _plan_body(
        self,
        file: File,
        region: RegionOutline,
        functions: list[tuple[FunctionType, Lineage]],
        span: tuple[int, ...],
        replacement: str,
    ) -> Change:
        text, (start, end) = self._texts[file.path], span
        mutated = text[region.start_byte : start] + replacement.encode() + text[end : region.end_byte]
        for kept in (b"", text[start:end]):
            line = region.first_line + text.count(b"\n", region.start_byte, start)
            family = dict(_family(_compile(file, region, mutated.decode(), kept.decode(), line)))
            pairs = [(function, family.get(lineage)) for function, lineage in functions]
            if all(code and code.co_freevars == function.__code__.co_freevars for function, code in pairs):
                return lambda: _assign("__code__", pairs)
        raise Unswappable

    def _change_value(self, file: File, swap: tuple[Any, ...], replacement: str) -> None:
        """In the child, because it evaluates the project's code."""
        kind, name, first, last, start, end = swap
        text = self._texts[file.path]
        modules = [
            sys.modules.get(module) for module, loaded in self._project.loaded.items() if loaded is file
        ]
        try:
            (namespace,) = map(vars, modules)
            current = namespace[name]
            if not all(self._is_inert(namespace[callee]) for callee in unknown_callees(text[first:last])):
                raise Unswappable
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                changed = _evaluate(text[first:start] + replacement.encode() + text[end:last], namespace)
                is_as_assigned = _evaluate(text[first:last], namespace) == current
        except Exception as error:
            raise Unswappable from error
        if is_as_assigned is not True:
            raise Unswappable
        if kind == "table":  # Others may hold it by now.
            dict.clear(current)
            dict.update(current, changed)
        else:
            namespace[name] = changed

    def _is_inert(self, function: FunctionType) -> bool:
        file = self._files[function.__code__.co_filename]
        region = file.region_of(function.__code__)
        if region is None or region.first_line != function.__code__.co_firstlineno:
            return False
        return only_repacks(ast.parse(self._texts[file.path][region.start_byte : region.end_byte]).body[0])


def _refuse() -> None:
    raise Unswappable


def _evaluate(expression: bytes, namespace: dict[str, Any]) -> Any:
    return eval(b"(" + expression + b"\n)", namespace)


def _plan_default(functions: list[FunctionType], name: str, value: object) -> Change:
    keyword: list[tuple[FunctionType, Any]] = []
    positional: list[tuple[FunctionType, Any]] = []
    for function in functions:
        code, defaults = function.__code__, list(function.__defaults__ or ())
        names = code.co_varnames[code.co_argcount - len(defaults) : code.co_argcount]
        if name in (function.__kwdefaults__ or {}):
            keyword.append((function, {**(function.__kwdefaults__ or {}), name: value}))
        elif name in names:
            defaults[names.index(name)] = value
            positional.append((function, tuple(defaults)))
        else:
            raise Unswappable

    def change() -> None:
        _assign("__kwdefaults__", keyword)
        _assign("__defaults__", positional)

    return change


def _assign(attribute: str, pairs: list[tuple[FunctionType, Any]]) -> None:
    for function, value in pairs:
        setattr(function, attribute, value)


def _compile(file: File, region: RegionOutline, source: str, kept: str, line: int) -> CodeType | None:
    """One function, at its own lines and inside its own classes, so that private names and `super()` work."""
    indented = source[0] in " \t"
    heading = "\n" * (region.first_line - 1 - indented) + "if 1:\n" * indented
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree: Any = ast.parse(heading + source, file.filename)
        function = tree.body[0].body[0] if indented else tree.body[0]
        if kept:
            _keep_names(function, kept, line)
        tree.body = [function]
        for name in reversed(region.classes):
            wrapper: Any = ast.parse(f"class {name}: pass").body[0]
            wrapper.body, tree.body = tree.body, [wrapper]
        flags = file.code(observed=False).co_flags & _FUTURE_FLAGS
        return _own_code(compile(tree, file.filename, "exec", flags, dont_inherit=True), region)


def _keep_names(function: Any, removed: str, line: int) -> None:
    """A closure must keep its free variables, even when the mutant removes their last use."""
    names = {node.id for node in ast.walk(ast.parse(f"({removed}\n)")) if isinstance(node, ast.Name)}
    around = [
        n
        for n in ast.walk(function)
        if isinstance(n, FUNCTIONS) and first_line(n) <= line <= (n.end_lineno or 0)
    ]
    around[-1].body.append(ast.parse(f"if 0: [{', '.join(names)}]").body[0])


def _own_code(code: CodeType, region: RegionOutline) -> CodeType | None:
    name = region.name.partition("#")[0].rpartition(".")[2]
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and inner.co_firstlineno <= region.first_line:
            if inner.co_firstlineno == region.first_line and inner.co_name == name:
                return inner
            is_scope = inner.co_name in region.classes or inner.co_name.startswith("<generic")
            if is_scope and (found := _own_code(inner, region)):
                return found
    return None


def _family(code: CodeType | None, lineage: Lineage = ()) -> Iterator[tuple[Lineage, CodeType]]:
    if code is None:
        return
    yield lineage, code
    children = [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    if children:
        siblings, seen = Counter(child.co_name for child in children), Counter[str]()
        for child in children:
            seen[child.co_name] += 1
            yield from _family(
                child, (*lineage, (child.co_name, seen[child.co_name], siblings[child.co_name]))
            )

"""Applies a mutant to a module that is already loaded."""

from __future__ import annotations
import __future__

import ast
import sys
import warnings
from types import CodeType, FunctionType
from typing import Any

from .constants import only_repacks, unknown_callees
from .live_code import LiveCode, LiveFile, assign, own_code
from .marks import compile_counting_loops
from .outline import RegionOutline
from .project import Project
from .syntax import FUNCTIONS, first_line

_FUTURE_FLAGS = __future__.annotations.compiler_flag


class Unswappable(Exception):
    """Only a fresh import can apply this mutant."""


def apply(
    project: Project, code: LiveCode, path: str, name: str, swap: tuple[Any, ...], replacement: str
) -> None:
    """Raises Unswappable."""
    file = project.file(path)
    live = code.files.get(file.filename) if file else None
    if live is None:  # A test that imports the module will find the mutant on disk.
        if path in project.unmarked:
            raise Unswappable
    elif swap[0] in ("table", "constant"):
        _change_value(project, code, live, swap, replacement)
    elif name in live.pinned:
        raise Unswappable
    elif swap[0] == "default":
        _change_default(live, name, swap[1], swap[2])
    else:
        _change_body(live, live.regions[name], swap[1], swap[2], replacement)


def _change_body(live: LiveFile, region: RegionOutline, start: int, end: int, replacement: str) -> None:
    text = live.text
    mutated = text[region.start_byte : start] + replacement.encode() + text[end : region.end_byte]
    line = region.first_line + text.count(b"\n", region.start_byte, start)
    for kept in (b"", text[start:end]):
        try:
            pairs = live.fitting(region.name, _compile(live, region, mutated.decode(), kept.decode(), line))
        except (SyntaxError, ValueError):
            break
        if all(code for _, code in pairs):
            return assign("__code__", pairs)
    raise Unswappable


def _compile(live: LiveFile, region: RegionOutline, source: str, kept: str, line: int) -> CodeType | None:
    """One function, at its own lines and inside its own classes, so that private names and `super()` work."""
    indented = source[0] in " \t"
    heading = "\n" * (region.first_line - 1 - indented) + "if 1:\n" * indented
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tree: Any = ast.parse(heading + source)
        function = tree.body[0].body[0] if indented else tree.body[0]
        if kept:
            _keep_names(function, kept, line)
        tree.body = [function]
        for name in reversed(region.classes):
            wrapper: Any = ast.parse(f"class {name}: pass").body[0]
            wrapper.body, tree.body = tree.body, [wrapper]
        flags = live.file.code(observed=False).co_flags & _FUTURE_FLAGS
        if "while" in source:
            return own_code(compile_counting_loops(tree, live.file.filename, flags), region)
        return own_code(compile(tree, live.file.filename, "exec", flags, dont_inherit=True), region)


def _keep_names(function: Any, removed: str, line: int) -> None:
    """A closure must keep its free variables, even when the mutant removes their last use."""
    names = {node.id for node in ast.walk(ast.parse(f"({removed}\n)")) if isinstance(node, ast.Name)}
    functions = [node for node in ast.walk(function) if isinstance(node, FUNCTIONS)]
    around = [node for node in functions if first_line(node) <= line <= (node.end_lineno or 0)]
    unused: Any = ast.parse(f"0 if 1 else [{', '.join(names)}]").body[0]
    around[-1].body.append(unused)
    for node in ast.walk(around[-1]):
        if isinstance(node, ast.Lambda) and node.lineno <= line <= (node.end_lineno or 0):
            node.body = ast.copy_location(
                ast.IfExp(unused.value.test, node.body, unused.value.orelse), node.body
            )


def _change_default(live: LiveFile, region: str, name: str, value: object) -> None:
    for function in [function for function, lineage in live.functions.get(region, ()) if not lineage]:
        code, defaults = function.__code__, list(function.__defaults__ or ())
        names = code.co_varnames[code.co_argcount - len(defaults) : code.co_argcount]
        if function.__kwdefaults__ and name in function.__kwdefaults__:
            function.__kwdefaults__[name] = value
        elif name in names:
            defaults[names.index(name)] = value
            function.__defaults__ = tuple(defaults)
        else:
            raise Unswappable


def _change_value(
    project: Project, code: LiveCode, live: LiveFile, swap: tuple[Any, ...], replacement: str
) -> None:
    kind, name, first, last, start, end = swap
    original = live.text[first:last]
    try:
        (namespace,) = [
            vars(sys.modules[module]) for module, file in project.loaded.items() if file is live.file
        ]
        current = namespace[name]
        if not all(_is_inert(code, namespace[callee]) for callee in unknown_callees(original)):
            raise Unswappable
        changed = _evaluate(live.text[first:start] + replacement.encode() + live.text[end:last], namespace)
        if (_evaluate(original, namespace) == current) is not True:
            raise Unswappable
    except Exception as error:
        raise Unswappable from error
    if kind == "table":  # Others may hold it by now.
        dict.clear(current)
        dict.update(current, changed)
    else:
        namespace[name] = changed


def _is_inert(code: LiveCode, function: FunctionType) -> bool:
    live = code.files[function.__code__.co_filename]
    region = live.file.region_of(function.__code__)
    if region is None or region.first_line != function.__code__.co_firstlineno:
        return False
    return only_repacks(ast.parse(live.text[region.start_byte : region.end_byte]).body[0])


def _evaluate(expression: bytes, namespace: dict[str, Any]) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # The project may make errors of them.
        return eval(b"(" + expression + b"\n)", namespace)

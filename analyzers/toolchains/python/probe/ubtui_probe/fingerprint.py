"""Digests of a module's parts, so that an edit outdates only the tests that used the part it touched."""

from __future__ import annotations

import ast
import re

from .constants import REBINDING
from .syntax import FUNCTIONS, Module, Region, has_docstring, inner_statements
from .wire import digest

# Code that may give another result next time. Its tests are tried for flakiness before they earn a kill.
_CHANCE = re.compile(
    rb"random|choice|shuffle|\btime(_ns)?\(\)|\btime\.time|clock|perf_counter|monotonic|now\(|today\(|uuid|secrets|sleep|getpid"
)
_DEFINITIONS = (*FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Pass)


def is_chancy(text: bytes) -> bool:
    return _CHANCE.search(text) is not None


def skeleton(module: Module, regions: list[Region], is_source: bool) -> str:
    """All but the bodies of the functions, and in a test file all but the tests. Comments do not count."""
    bodies = [region.node.body for region in regions]
    tests = {id(region.node) for region in regions if not is_source and region.node.name.startswith("test")}
    for region in regions:
        region.node.body = region.node.body[: has_docstring(region.node)]
    try:
        return digest(repr((_dump_without(module.tree, tests), REBINDING.findall(module.text))).encode())
    finally:
        for region, body in zip(regions, bodies):
            region.node.body = body


def side_effects(module: Module) -> str:
    """A digest of what importing the module does beyond naming things; empty if it does nothing more."""
    effects = [ast.dump(node) for node in module.tree.body if _acts(node)]
    return digest(repr(effects).encode()) if effects else ""


def imported_names(module: Module) -> frozenset[str]:
    names: set[str] = set()
    pending = list(module.tree.body)
    while pending:
        node = pending.pop()
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            dotted = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
            names.update(part for name in dotted for part in name.split("."))
        pending.extend(inner_statements(node))
    return frozenset(names)


def _dump_without(node: ast.Module | ast.ClassDef, left_out: set[int]) -> list[object]:
    parts: list[object] = []
    for child in node.body:
        if isinstance(child, ast.ClassDef):
            heading = [ast.dump(part) for part in (*child.bases, *child.keywords, *child.decorator_list)]
            parts.append((child.name, heading, _dump_without(child, left_out)))
        elif id(child) not in left_out:
            parts.append(ast.dump(child))
    return parts


def _acts(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign):
        return not all(isinstance(target, (ast.Name, ast.Tuple)) for target in node.targets)
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    if isinstance(node, (ast.If, ast.Try, ast.With, ast.For)):
        return "__main__" not in ast.dump(getattr(node, "test", ast.Pass())) and any(
            map(_acts, inner_statements(node))
        )
    return not isinstance(node, (*_DEFINITIONS, ast.AnnAssign))

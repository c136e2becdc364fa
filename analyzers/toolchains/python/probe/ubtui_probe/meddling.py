"""Functions that change another package's state, which no look at the project's own state would show."""

from __future__ import annotations

import ast
import re

from .syntax import Function, Module

_CHANGING = re.compile(
    "set|reset|(un|de)?register|add|remove|pop|clear|discard|append|insert|update|put|delete|configure"
    "|basicConfig|(en|dis)able|(de)?activate|(un)?install|(dis)?connect|(un)?subscribe|(un)?patch|seed"
    "|signal|umask|use$"
)
# They work on their arguments or on files.
_STATELESS = frozenset("bisect builtins collections dataclasses functools heapq operator shutil".split())
_FILE_CALLS = ("os.remove", "os.removedirs")


def foreign_names(module: Module, filename: str) -> dict[str, str]:
    """The names that imports bind to things outside the module's own package, and what each stands for."""
    own = {*filename.removesuffix(".py").split("/"), *_STATELESS}
    found = {}
    for node in ast.walk(module.tree):
        if isinstance(node, ast.Import):
            found.update({(alias.asname or alias.name).partition(".")[0]: alias.name for alias in node.names})
        elif isinstance(node, ast.ImportFrom) and not node.level:
            found.update({alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names})
    return {name: origin for name, origin in found.items() if origin.partition(".")[0] not in own}


def meddles(function: Function, foreign: dict[str, str]) -> bool:
    return any(_changes(node, foreign) for node in ast.walk(function))


def _changes(node: ast.AST, foreign: dict[str, str]) -> bool:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        callee = _spelled_out(node.value.func, foreign)
        return callee not in _FILE_CALLS and bool(_CHANGING.match(callee.rpartition(".")[2]))
    if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
        return bool(_spelled_out(node, foreign))
    return False


def _spelled_out(node: ast.expr, foreign: dict[str, str]) -> str:
    """The dotted name, or nothing if it does not begin with a foreign one."""
    attributes: list[str] = []
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        attributes += [node.attr] if isinstance(node, ast.Attribute) else []
        node = node.func if isinstance(node, ast.Call) else node.value
    origin = foreign.get(getattr(node, "id", ""))
    return ".".join([origin, *reversed(attributes)]) if origin else ""

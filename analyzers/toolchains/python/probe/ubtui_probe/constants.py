"""Module-level values that can be changed after the import, because only their readers can tell."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from .syntax import FUNCTIONS, Module, has_docstring, parse_expression

# With these, code can read a name without spelling it.
REFLECTION = re.compile(rb"\b(globals|locals|vars|eval|exec)\(|sys\.modules")
# Lines anywhere in a module that give one of its names a second life. A doctest has its own copy of them.
REBINDING = re.compile(rb"(?:>>>|\.\.\.|\bglobal) .*|__class__ =")
_TABLE_SIZE = 8
_PURE_CALLS = frozenset(
    "compile frozenset set tuple list dict range chr ord len int float str sorted zip enumerate "
    "maketrans join split format timedelta timezone Decimal Fraction".split()
)
_INERT = (ast.Constant, ast.Name, ast.Attribute, ast.Tuple, ast.UnaryOp, ast.USub, ast.Load)


class Constant(NamedTuple):
    name: str
    assignment: ast.Assign | ast.AnnAssign
    value: ast.expr

    @property
    def is_table(self) -> bool:
        """One entry of a large table matters only to the tests that look it up."""
        table = self.value
        return (
            isinstance(table, ast.Dict)
            and len(table.keys) >= _TABLE_SIZE
            and all(isinstance(key, ast.Constant) for key in table.keys)
            and all(isinstance(node, _INERT) for value in table.values for node in ast.walk(value))
        )


def find_constants(module: Module) -> list[Constant]:
    """Those that are assigned once, by an expression with no effect, and that the import does not use."""
    candidates = [found for node in module.tree.body if (found := _as_constant(node))]
    mentions = Counter(node.id for node in _run_at_import(module.tree) if isinstance(node, ast.Name))
    elsewhere = b" ".join(REBINDING.findall(module.text)).decode()
    if mentions.keys() & {"globals", "locals", "vars", "exec"} or "__class__ =" in elsewhere:
        return []
    return [
        found
        for found in candidates
        if mentions[found.name] == 1 and found.name not in elsewhere and not found.name.endswith("__")
    ]


def unknown_callees(expression: bytes) -> set[str]:
    """The names that it calls which may, for all that their spelling tells, have an effect."""
    calls = (
        node for node in ast.walk(parse_expression(expression) or ast.Pass()) if isinstance(node, ast.Call)
    )
    return {call.func.id for call in calls if isinstance(call.func, ast.Name)} - _PURE_CALLS


def only_repacks(function: ast.stmt) -> bool:
    """Whether it just returns its arguments, as gettext's markers do."""
    if not isinstance(function, ast.FunctionDef):
        return False
    body = function.body[has_docstring(function) :]
    parts = (ast.Return, ast.Name, ast.Tuple, ast.Constant, ast.Load)
    return all(isinstance(node, parts) for statement in body for node in ast.walk(statement))


def _as_constant(node: ast.stmt) -> Constant | None:
    if not isinstance(node, (ast.Assign, ast.AnnAssign)) or node.value is None:
        return None
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    if (
        len(targets) == 1
        and isinstance(targets[0], ast.Name)
        and all(map(_may_be_pure, ast.walk(node.value)))
    ):
        return Constant(targets[0].id, node, node.value)
    return None


def _may_be_pure(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return getattr(node.func, "attr", getattr(node.func, "id", "")) in _PURE_CALLS or isinstance(
            node.func, ast.Name
        )
    return not isinstance(node, (ast.Lambda, ast.NamedExpr))


def _run_at_import(tree: ast.AST) -> Iterator[ast.AST]:
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        body = set(map(id, node.body)) if isinstance(node, FUNCTIONS) else ()
        pending += [child for child in ast.iter_child_nodes(node) if id(child) not in body]

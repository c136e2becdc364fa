"""Calls that are put into a syntax tree to record what ran. They add no name, frame or line to it."""

from __future__ import annotations

import ast
import warnings
from types import CodeType
from typing import Any

from .hooks import PLACEHOLDER, TALLY, bind
from .syntax import FUNCTIONS, Function, has_docstring, inner_statements


class Marks:
    """Hands out the slots of one file, and lists the hooks that will fill them."""

    def __init__(self) -> None:
        self.hooks: list[tuple[Any, ...]] = []
        self.slots = 0

    def take_slots(self, count: int = 1) -> int:
        self.slots += count
        return self.slots - count

    def call(self, hook: tuple[Any, ...], at: ast.AST, *arguments: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Call(self._constant(hook, at), list(arguments), []), at)

    def statement(self, hook: tuple[Any, ...], at: ast.AST, *arguments: ast.expr) -> ast.stmt:
        return ast.copy_location(ast.Expr(self.call(hook, at, *arguments)), at)

    def store(self, slot: int, at: ast.AST) -> ast.stmt:
        """`tally[position] = 1`, which takes a third of the time of a call."""
        tally, one = (ast.copy_location(ast.Constant(value), at) for value in (TALLY, 1))
        target = ast.Subscript(tally, self._constant(("position", slot), at), ast.Store())
        return ast.copy_location(ast.Assign([ast.copy_location(target, at)], one), at)

    def before(self, node: ast.expr, slot: int) -> ast.expr:
        """The hook returns None, so `hook() or node` is the node's own value, untested."""
        return ast.copy_location(ast.BoolOp(ast.Or(), [self.call(("hit", slot), node), node]), node)

    def parameter(self, function: Function, hook: tuple[Any, ...], name: str) -> None:
        position, at = _entrance(function)
        function.body.insert(
            position, self.statement(hook, at, ast.copy_location(ast.Name(name, ast.Load()), at))
        )

    def entries(self, function: Function, slot: int, has_lambda: bool) -> None:
        """Inner functions too: a closure can run long after the function that made it."""
        pending: list[ast.stmt] = [function]
        while pending:
            node = pending.pop()
            pending.extend(inner_statements(node))
            if isinstance(node, FUNCTIONS):
                position, at = _entrance(node)
                node.body.insert(position, self.store(slot, at))
        nodes = (node for statement in function.body for node in ast.walk(statement)) if has_lambda else ()
        for inner in [node for node in nodes if isinstance(node, ast.Lambda)]:
            inner.body = self.before(inner.body, slot)

    def loops(self, tree: ast.AST, filename: str) -> None:
        blocks = [
            getattr(node, field, None) for node in ast.walk(tree) for field in ("body", "orelse", "finalbody")
        ]
        for block in [block for block in blocks if isinstance(block, list)]:
            for loop in [statement for statement in block if isinstance(statement, ast.While)]:
                place = f"{filename}:{loop.lineno}"
                block.insert(block.index(loop), self.statement(("loop", place, 0), loop))
                loop.body.insert(0, self.statement(("loop", place, 1), loop.body[0]))

    def _constant(self, hook: tuple[Any, ...], at: ast.AST) -> ast.expr:
        self.hooks.append(hook)
        return ast.copy_location(ast.Constant(f"{PLACEHOLDER}{len(self.hooks) - 1}"), at)


def compile_counting_loops(tree: ast.Module, filename: str, flags: int = 0) -> CodeType:
    """For a mutant, which has no other marks."""
    marks = Marks()
    marks.loops(tree, filename)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return bind(compile(tree, filename, "exec", flags, dont_inherit=True), marks.hooks, b"", 0)


def _entrance(function: Function) -> tuple[int, ast.stmt]:
    """Where a first statement goes, and the one whose line it shares."""
    position = int(has_docstring(function))
    return position, function.body[min(position, len(function.body) - 1)]

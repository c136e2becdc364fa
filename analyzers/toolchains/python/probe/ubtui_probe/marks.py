"""Calls that are put into a syntax tree to record what ran. They add no name, frame or line to it."""

from __future__ import annotations

import ast
from typing import Any

from .hooks import PLACEHOLDER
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
        self.hooks.append(hook)
        callee = ast.copy_location(ast.Constant(f"{PLACEHOLDER}{len(self.hooks) - 1}"), at)
        return ast.copy_location(ast.Call(callee, list(arguments), []), at)

    def statement(self, hook: tuple[Any, ...], at: ast.AST, *arguments: ast.expr) -> ast.stmt:
        return ast.copy_location(ast.Expr(self.call(hook, at, *arguments)), at)

    def before(self, node: ast.expr, slot: int) -> ast.expr:
        """The hook returns None, so `hook() or node` is the node's own value, untested."""
        return ast.copy_location(ast.BoolOp(ast.Or(), [self.call(("hit", slot), node), node]), node)

    def on_entry(self, function: Function, hook: tuple[Any, ...], *names: str) -> None:
        position = int(has_docstring(function))
        at = function.body[min(position, len(function.body) - 1)]
        arguments = [ast.copy_location(ast.Name(name, ast.Load()), at) for name in names]
        function.body.insert(position, self.statement(hook, at, *arguments))

    def entries(self, function: Function, slot: int, has_lambda: bool) -> None:
        """Inner functions too: a closure can run long after the function that made it."""
        pending: list[ast.stmt] = [function]
        while pending:
            node = pending.pop()
            pending.extend(inner_statements(node))
            if isinstance(node, FUNCTIONS):
                self.on_entry(node, ("hit", slot))
        if has_lambda:
            for inner in [
                n for statement in function.body for n in ast.walk(statement) if isinstance(n, ast.Lambda)
            ]:
                inner.body = self.before(inner.body, slot)

"""A module's syntax tree with byte positions, cut into regions: its functions, and all the rest."""

from __future__ import annotations

import ast
import io
import itertools
import tokenize
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple, Union

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
NOT_LITERAL: Any = object()


class Region(NamedTuple):
    """A function or method that is not inside another."""

    name: str  # Unique in the module.
    node: Function
    classes: tuple[str, ...]


class Module:
    def __init__(self, content: bytes, filename: str) -> None:
        self._content = content
        self._encoding = encoding_of(content)
        source = content.decode(self._encoding)
        self.text = source.encode()  # The tree counts columns in UTF-8, whatever the file is in.
        self._line_starts = [0, 0, *itertools.accumulate(map(len, self.text.splitlines(keepends=True)))]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.tree = ast.parse(source, filename)

    def offset(self, file_offset: int) -> int:
        if self._encoding == "utf-8":
            return file_offset
        return len(self._content[:file_offset].decode(self._encoding).encode())

    def span(self, node: Any) -> tuple[int, int]:
        """With the decorators, which the tree leaves out."""
        starts = self._line_starts
        end = starts[node.end_lineno] + node.end_col_offset
        if getattr(node, "decorator_list", None):
            return starts[first_line(node)], end
        return starts[node.lineno] + node.col_offset, end

    def line_start(self, line: int) -> int:
        return self._line_starts[line]

    def text_of(self, node: Any) -> bytes:
        start, end = self.span(node)
        return self.text[start:end]

    def regions(self) -> list[Region]:
        seen: dict[str, int] = {}
        regions = []
        for node, classes in _outermost_functions(self.tree, ()):
            name = ".".join((*classes, node.name))
            seen[name] = seen.get(name, 0) + 1
            regions.append(Region(name if seen[name] == 1 else f"{name}#{seen[name]}", node, classes))
        return regions


def encoding_of(content: bytes) -> str:
    return tokenize.detect_encoding(io.BytesIO(content).readline)[0]


def first_line(node: Any) -> int:
    """The line that a code object gives as its first."""
    return int(node.decorator_list[0].lineno if node.decorator_list else node.lineno)


def inner_statements(node: ast.AST) -> Iterator[ast.stmt]:
    for field in ("body", "handlers", "cases", "orelse", "finalbody"):
        for child in getattr(node, field, ()):
            if isinstance(child, ast.stmt):
                yield child
            else:
                yield from child.body


def has_docstring(node: Function) -> bool:
    first = node.body[0]
    return (
        isinstance(first, ast.Expr)
        and isinstance(first.value, ast.Constant)
        and isinstance(first.value.value, str)
    )


def literal(node: ast.AST | None) -> Any:
    try:
        return NOT_LITERAL if node is None else ast.literal_eval(node)
    except (ValueError, TypeError, SyntaxError):
        return NOT_LITERAL


def parse_expression(text: bytes) -> ast.expr | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(b"(" + text + b"\n)", mode="eval").body
    except (SyntaxError, ValueError):
        return None


def _outermost_functions(
    node: ast.AST, classes: tuple[str, ...]
) -> Iterator[tuple[Function, tuple[str, ...]]]:
    for child in inner_statements(node):
        if isinstance(child, FUNCTIONS):
            yield child, classes
        else:
            yield from _outermost_functions(
                child, (*classes, child.name) if isinstance(child, ast.ClassDef) else classes
            )

"""Where a file can be mutated, and a lasting identity for each mutant."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from analyzers.cache import digest
from analyzers.languages.model import Edit
from analyzers.mutation.model import Mutant, OperatorSet
from analyzers.source.outline import IGNORE, Outline
from analyzers.source.walk import Region

_CLASSIC = frozenset(
    {"arithmetic", "comparison", "equality", "logical", "unary", "boolean", "constant", "optional"}
    | {"conditional", "coercion", "seq", "numeric", "predicate"}
)
_STANDARD = _CLASSIC | {"call", "return", "assignment", "modulo", "membership", "identity"}
OPERATORS = {"classic": _CLASSIC, "standard": _STANDARD, "full": _STANDARD | {"string", "number", "argument"}}

_NO_MUTATE = IGNORE + rb"|(?<![`'\"])pragma:\s*no mutate\b"
# What a formatter adds and removes at will.
_LAYOUT = frozenset({"(", ")", ",", ";", "\n"})
_GROUPING = frozenset({"parenthesized_expression", "formal_parameters", "required_parameter"})
_FUSES = re.compile(rb"\w\w|\+\+|--|//|/\*|\*\*|<-")


class _Statement:
    """The tokens of a statement, without those of the statements inside it."""

    def __init__(self, outer: _Statement | None) -> None:
        self.outer = outer
        self.tokens: list[bytes] = []
        self.edits: dict[str, int] = {}  # How many each operator has made.

    @cached_property
    def digest(self) -> str:
        return digest(b"\0".join(self.tokens))


class _Site(NamedTuple):
    edit: Edit
    statement: _Statement
    number: int  # Among the statement's edits by the same operator.
    unit: Region | None


class _Search:
    def __init__(self, outline: Outline, operators: OperatorSet) -> None:
        self.sites: list[_Site] = []
        self.noise: list[tuple[int, int, str]] = []
        self._structure = outline.language.structure
        self._rules = outline.language.mutations
        self._operators = OPERATORS[operators]
        self._noise_rules = {} if operators == "classic" else self._rules.noise
        self._is_left_out = outline.is_left_out
        self._units = {region.node.id: region for region in outline.units}
        self._todo: list[tuple[Node, _Statement, int, Region | None]] = [
            (outline.root, _Statement(None), 0, None)
        ]
        while self._todo:
            self._visit(*self._todo.pop())

    def _visit(self, node: Node, statement: _Statement, depth: int, unit: Region | None) -> None:
        kind = node.type
        if kind in _LAYOUT or kind in self._structure.comments or self._is_left_out(node):
            return
        unit = self._units.get(node.id, unit)
        if node.is_named:
            self._inspect(node, statement, unit)
        if kind in self._structure.strings or not node.child_count:
            statement.tokens.append(b"%d %s" % (depth, _spelling(node)))
        self._descend(node, statement, depth + (kind not in _GROUPING), unit)

    def _inspect(self, node: Node, statement: _Statement, unit: Region | None) -> None:
        for rule in self._noise_rules.get(node.type, ()):
            self.noise += [(part.start_byte, part.end_byte, reason) for reason, part in rule(node)]
        for mutator in () if node.has_error else self._rules.mutators.get(node.type, ()):
            for edit in mutator(node):
                if edit.operator in self._operators:
                    number = statement.edits[edit.operator] = statement.edits.get(edit.operator, 0) + 1
                    self.sites.append(_Site(edit, statement, number, unit))

    def _descend(self, node: Node, statement: _Statement, depth: int, unit: Region | None) -> None:
        children = self._code_in(node)
        if not children:
            return
        is_block = self._rules.holds_statements(node)
        for child in reversed(children):
            if is_block or child.type in self._rules.clauses:
                self._todo.append((child, _Statement(statement), 0, unit))
            else:
                self._todo.append((child, statement, depth, unit))

    def _code_in(self, node: Node) -> list[Node]:
        if node.type in self._structure.strings:
            return [child for child in node.children if child.type in self._structure.interpolations]
        if node.is_error:  # Its loose tokens could be anything, but what parsed inside it stands.
            return [child for child in node.children if child.child_count]
        return node.children


def _spelling(node: Node) -> bytes:
    """The same whichever quotes and line endings the file uses."""
    spelled = node.text or b""
    if spelled.endswith((b'"', b"'")):
        return b'"' + re.sub(rb"""\\?["']|\r""", b"", spelled)
    return spelled.replace(b"\r", b"")


def find_mutants(path: str, outline: Outline, operators: OperatorSet) -> tuple[list[Mutant], dict[str, int]]:
    """The mutants in source order, and how many were skipped as noise, by reason."""
    search = _Search(outline, operators)
    sites = sorted(
        search.sites, key=lambda site: (site.edit.start_byte, site.edit.end_byte, site.edit.operator)
    )
    if operators == "classic":
        sites = [site for site in sites if site.unit]
    suppression = _Suppression(outline)
    mutants = []
    skipped: Counter[str] = Counter()
    for site, signature, reason in zip(
        sites, _signatures(sites, outline), _reasons(sites, search.noise), strict=True
    ):
        if reason:
            skipped[reason] += 1
        elif mutant := _mutant(path, outline, site, signature, suppression):
            mutants.append(mutant)
    return mutants, dict(skipped)


def _reasons(sites: list[_Site], noise: list[tuple[int, int, str]]) -> Iterator[str | None]:
    ahead = sorted(noise, reverse=True)
    reach, reason = 0, None
    for site in sites:
        while ahead and ahead[-1][0] <= site.edit.start_byte:
            _, end, why = ahead.pop()
            if end > reach:
                reach, reason = end, why
        # A statement may end in a semicolon that the noisy call inside it lacks.
        yield reason if site.edit.end_byte <= reach + (site.edit.operator == "call") else None


def _signatures(sites: list[_Site], outline: Outline) -> Iterator[str]:
    """Equal statements in one function are told apart by the statement around them, then by order."""
    names = [
        f"{outline.keys[unit] if unit else ''} {statement.digest} {edit.operator} {number}"
        for edit, statement, number, unit in sites
    ]
    repeats = Counter(names)
    seen: Counter[str] = Counter()
    for name, site in zip(names, sites, strict=True):
        if repeats[name] > 1:
            name += site.statement.outer.digest if site.statement.outer else ""
            seen[name] += 1
            name += f" {seen[name]}"
        yield digest(name.encode())


class _Suppression:
    def __init__(self, outline: Outline) -> None:
        self._lines = outline.marked_lines(_NO_MUTATE)
        self._spans = [region.node.byte_range for region in outline.marked_regions(_NO_MUTATE)]

    def covers(self, offset: int, lines: tuple[int, int]) -> bool:
        return not self._lines.isdisjoint(lines) or any(start <= offset < end for start, end in self._spans)


def _mutant(
    path: str, outline: Outline, site: _Site, signature: str, suppression: _Suppression
) -> Mutant | None:
    text, (operator, start, end, _) = outline.text, site.edit
    try:
        replacement = _kept_apart(text.utf8, site.edit).decode()
    except UnicodeDecodeError:
        return None  # It quotes bytes that are not text, so it could not be written down exactly.
    line, column = text.position(start)
    original = text.excerpt(start, end)
    return Mutant(
        digest(f"{path} {signature}".encode(errors="surrogateescape")),
        signature,
        path,
        line,
        column,
        outline.keys[site.unit] if site.unit else None,
        operator,
        text.file_offset(start),
        text.file_offset(end),
        original,
        replacement,
        suppression.covers(start, (line, line + original.count("\n"))),
    )


def _kept_apart(utf8: bytes, edit: Edit) -> bytes:
    """Adds a space where the new text would fuse with a neighbour, as in `return-1` or `a+-b`."""
    before, after = utf8[edit.start_byte - 1 : edit.start_byte], utf8[edit.end_byte : edit.end_byte + 1]
    new = edit.replacement
    if _FUSES.match(before + (new + after)[:1]):
        new = b" " + new
    return new + b" " if _FUSES.match(new[-1:] + after) else new

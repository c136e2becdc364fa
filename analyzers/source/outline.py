"""From a walk to the units and forms of a file, as plain rows that can be piped and cached."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from tree_sitter import Node

from analyzers.cache import digest
from analyzers.languages.model import Language, Role
from analyzers.source.fingerprints import HASH_BITS
from analyzers.source.grammar import grammar_for
from analyzers.source.imports import read_mentions, read_statements
from analyzers.source.limits import check_nesting
from analyzers.source.text import Text
from analyzers.source.walk import Region, Span, Walk

IGNORE = rb"(?<![`'\"])ubtui:\s*ignore\b"  # In quotes, a comment only speaks of it.
_SCORED = (Role.FUNCTION, Role.CALLBACK, Role.WRAPPER)
_COMPARED = (Role.FUNCTION, Role.CALLBACK, Role.FORM)
_BLANK = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_WHITE_SPACE = b" \t\r\n\f"
_NOT_CODE = _WHITE_SPACE + b"{}()[];,"

Row = tuple[Any, ...]


class Outline:
    """One parse and one walk of one file. Forms need `shapes`. Raises TooDeep."""

    def __init__(self, path: str, content: bytes, language: Language, *, shapes: bool) -> None:
        self.language = language
        self.text = Text(content, language.name)
        self._grammar = grammar_for(path, language, shapes=shapes)
        self.root = self._grammar.parse(self.text.utf8)
        check_nesting(self.root)
        self._walk = Walk(self._grammar, self.root, self.text.utf8)
        self.units = [region for region in self._walk.regions if region.scope.role in _SCORED]
        self.keys = _keys(self._walk.regions)

    def marked_lines(self, marker: bytes) -> set[int]:
        """The lines with a comment that holds `marker`. One on a line of its own marks the next."""
        lines = set()
        if re.search(marker, self.text.utf8):
            for comment in self._walk.comments:
                if re.search(marker, comment.text or b""):
                    row, column = comment.start_point
                    is_alone = not self.text.utf8[comment.start_byte - column : comment.start_byte].strip()
                    lines.add(last_line(comment) + 1 if is_alone else row + 1)
        return lines

    def marked_regions(self, marker: bytes) -> set[Region]:
        """The functions and forms with a marker on their heading, and all that they hold."""
        marked: set[Region] = set()
        if lines := self.marked_lines(marker):
            for region in self._walk.regions:
                if region.outer in marked or not lines.isdisjoint(_heading(region)):
                    marked.add(region)
        return marked

    def unit_rows(self) -> list[Row]:
        """The fields of `Unit` after `language`, with the namespace as far as the file's text gives it."""
        bare = self._without_comments
        body_lines = self._body_lines(_blanked(bare, self._walk.inert) if self._walk.inert else bare)
        decisions = self._decision_lines
        ignored = self.marked_regions(IGNORE)
        return [
            (
                self.language.naming.separator.join(_owners(region)),
                *self._places[region],
                len(decisions[region]) + 1,
                decisions[region],
                body_lines[region],
                self._digest(region, bare),
                region.scope.private,
                region.node.has_error,
                region in ignored,
            )
            for region in self.units
        ]

    def form_rows(self) -> Iterator[Row]:
        """The fields of `Form` after `language`, then its fingerprints. Forms never overlap."""
        ignored = self.marked_regions(IGNORE)
        reached = 0
        for region in self._walk.regions:
            if region.start_byte < reached or region.scope.role not in _COMPARED:
                continue
            reached, whole = region.end_byte, region.fingerprint
            nodes = whole >> HASH_BITS
            prints = {whole, *self._walk.prints[region.first_print : region.first_print + nodes - 1]}
            has_logic = self._decision_lines.get(region) or not prints.isdisjoint(self._grammar.logic)
            if has_logic and region not in ignored:
                packed = array("Q", sorted(prints, reverse=True)).tobytes()
                yield (*self._places[region], nodes, digest(self.language.name.encode() + packed), packed)

    def import_rows(self) -> list[Row]:
        """The fields of each `Import`."""
        table = self.language.imports
        found, statements = read_statements(table, self._walk.imports)
        if table.mentions:
            code = _blanked(self._without_comments, [*statements, *self._walk.hidden])
            found += [each for kind in table.mentions for each in read_mentions(kind, self.root, code)]
        return list(map(tuple, found))

    def rejected(self) -> tuple[int, bool] | None:
        """The first line that the grammar rejects, and whether code that runs may have been lost."""
        faults = list(self._faults())
        if not faults:
            return None
        lost = [node for node, runs in faults if runs and not _is_stray_phrase(node)]
        return (lost[0] if lost else faults[0][0]).start_point[0] + 1, bool(lost)

    def is_left_out(self, node: Node) -> bool:
        """Whether the node is no code of the product that runs: a type, an import, an inline test."""
        for rules in (self.language.structure.hidden, self.language.mutations.never):
            if node.type in rules and rules[node.type](node):
                return True
        return False

    def _faults(self) -> Iterator[tuple[Node, bool]]:
        todo = [(self.root, True)] if self.root.has_error else []
        while todo:
            node, runs = todo.pop()
            inner = [] if node.is_error else [child for child in node.children if child.has_error]
            runs = runs and (not self.is_left_out(node) or self._holds_a_unit(node))
            todo += [(child, runs) for child in reversed(inner)]
            if not inner:
                yield node, runs

    def _holds_a_unit(self, node: Node) -> bool:
        start, end = node.byte_range
        return any(start <= unit.start_byte < end for unit in self.units)

    @cached_property
    def _without_comments(self) -> bytes:
        return _blanked(self.text.utf8, self._walk.comments)

    @cached_property
    def _places(self) -> dict[Region, Row]:
        return {region: self._place(region) for region in self._walk.regions}

    @cached_property
    def _decision_lines(self) -> dict[Region, tuple[int, ...]]:
        """Inner units take theirs first, so that each decision belongs to one."""
        starts = [node.start_byte for node in self._walk.decisions]
        lines = [node.start_point[0] + 1 for node in self._walk.decisions]
        found = {}
        for region in reversed(self.units):
            own = slice(bisect_left(starts, region.start_byte), bisect_left(starts, region.end_byte))
            found[region] = tuple(lines[own])
            del starts[own], lines[own]
        return found

    def _place(self, region: Region) -> Row:
        node, key = region.node, self.keys[region]
        name = key if region.scope.role is Role.CALLBACK else region.scope.name
        start, end = self.text.file_offset(region.start_byte), self.text.file_offset(region.end_byte)
        return name, key, node.start_point[0] + 1, last_line(node), start, end

    def _body_lines(self, code: bytes) -> dict[Region, tuple[int, ...]]:
        lines = [number for number, line in enumerate(code.split(b"\n"), 1) if line.strip(_NOT_CODE)]
        found = {}
        for region in self.units:
            body = region.scope.body
            first, last = (body[0].start_point[0] + 1, last_line(body[-1])) if body else (1, 0)
            found[region] = tuple(lines[bisect_left(lines, first) : bisect_right(lines, last)])
            if outer := _outer_unit(region):
                found[outer] = _without(found[outer], region.node.start_point[0] + 2, last_line(region.node))
        return found

    def _digest(self, region: Region, bare: bytes) -> str:
        """The text without white space, then what white space carries: strings and the ends of blocks."""
        utf8 = self.text.utf8
        pieces = [bare[region.start_byte : region.end_byte].translate(None, _WHITE_SPACE)]
        pieces += [utf8[start:end] for start, end in _within(self._walk.strings, region)]
        for start, end in _within(self._walk.indented, region)[1:]:
            pieces.append(b"%d" % len(bare[start:end].translate(None, _WHITE_SPACE)))
        return digest(b" ".join(pieces).replace(b"\r", b""))


def _within(spans: list[Span], region: Region) -> list[Span]:
    start, end = region.start_byte, region.end_byte
    return spans[bisect_left(spans, (start, start)) : bisect_left(spans, (end, end))]


def last_line(node: Node) -> int:
    row, column = node.end_point
    return row + 1 if column or row == node.start_point[0] else row


def _is_stray_phrase(fault: Node) -> bool:
    """How the grammar takes syntax that is newer than it: it steps over a few tokens and carries on."""
    return fault.is_error and last_line(fault) == fault.start_point[0] + 1


def _heading(region: Region) -> range:
    """From the first decorator or attribute to the line before the body."""
    top = node = region.node
    while (above := top.prev_named_sibling) and above.type in ("decorator", "attribute_item"):
        top = above
    named = node.child_by_field_name("parameters") or node.child_by_field_name("name")
    bottom = last_line(named) if named else node.start_point[0] + 1
    return range(top.start_point[0] + 1, bottom + 1)


def _without(lines: tuple[int, ...], first: int, last: int) -> tuple[int, ...]:
    return lines[: bisect_left(lines, first)] + lines[bisect_right(lines, last) :]


def _blanked(utf8: bytes, nodes: Iterable[Node]) -> bytes:
    blanked = bytearray(utf8)
    for node in nodes:
        start, end = node.byte_range
        blanked[start:end] = utf8[start:end].translate(_BLANK)
    return bytes(blanked)


def _outer_unit(region: Region) -> Region | None:
    outer = region.outer
    while outer and outer.scope.role not in _SCORED:
        outer = outer.outer
    return outer


def _owners(region: Region) -> list[str]:
    if region.scope.role is Role.CALLBACK:
        return []
    names = [region.scope.owner]
    outer = region.outer
    while outer:
        if outer.scope.role is Role.CONTAINER:
            names.append(outer.scope.name)
        outer = outer.outer
    return [name for name in reversed(names) if name]


def _keys(regions: Iterable[Region]) -> dict[Region, str]:
    """Qualified by all that is around, and numbered from the second of a name."""
    keys: dict[Region, str] = {}
    seen: Counter[str] = Counter()
    for region in regions:
        role, name, _, _, owner = region.scope
        outer = region.outer
        qualifies = outer and role is not Role.CALLBACK and outer.scope.role not in (Role.WRAPPER, Role.FORM)
        key = ".".join(filter(None, (keys[outer] if outer and qualifies else "", owner, name)))
        if role is not Role.CONTAINER:
            seen[key] += 1
            key += f"#{seen[key]}" * (seen[key] > 1)
        keys[region] = key
    return keys

"""From a walk to the units and forms of a file, as plain rows that can be piped and cached."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from tree_sitter import Node

from analyzers.cache import digest
from analyzers.languages.model import Language, Role
from analyzers.source.grammar import grammar_for
from analyzers.source.text import Text
from analyzers.source.walk import SCORED, Region, Walk

IGNORE = rb"ubtui:\s*ignore\b"
_COMPARED = (Role.FUNCTION, Role.CALLBACK, Role.FORM)
_BLANK = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_NOT_CODE = b" \t\r\f{}()[];,"

Row = tuple[Any, ...]


class Outline:
    """One parse and one walk of one file. Raises TooDeep."""

    def __init__(self, path: str, content: bytes, language: Language) -> None:
        self.language = language
        self.text = Text(content, language.name)
        self._grammar = grammar_for(path, language)
        self.root = self._grammar.parse(self.text.utf8)
        self._walk = Walk(self._grammar).run(self.root)
        self.units = [region for region in self._walk.regions if region.scope.role in SCORED]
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
        bare = _blanked(self.text.utf8, self._walk.comments)
        body_lines = self._body_lines(_blanked(bare, self._walk.inert))
        string_starts = [string.start_byte for string in self._walk.strings]
        ignored = self.marked_regions(IGNORE)
        return [
            (
                self.language.naming.separator.join(_owners(region)),
                *self._place(region),
                len(region.decisions) + 1,
                tuple(sorted([node.start_point[0] + 1 for node in region.decisions])),
                body_lines[region],
                self._digest(region, bare, string_starts),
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
            if region.start < reached or region.scope.role not in _COMPARED:
                continue
            reached = region.end
            prints = set(self._walk.prints[region.start : region.end])
            has_logic = region.decisions or not prints.isdisjoint(self._grammar.logic)
            if has_logic and region not in ignored:
                packed = array("Q", sorted(prints, reverse=True)).tobytes()
                shape = digest(self.language.name.encode() + packed)
                yield (*self._place(region), region.end - region.start, shape, packed)

    def rejected(self) -> tuple[int, bool] | None:
        """The first line that the grammar rejects, and whether more than a phrase may be lost."""
        faults, todo = [], [self.root] if self.root.has_error else []
        while todo:
            node = todo.pop()
            inner = [] if node.is_error else [child for child in node.children if child.has_error]
            todo += inner[::-1]
            if not inner:
                faults.append(node)
        if not faults:
            return None
        is_serious = any(not node.is_error or last_line(node) > node.start_point[0] + 1 for node in faults)
        return faults[0].start_point[0] + 1, is_serious

    def _place(self, region: Region) -> Row:
        node, key = region.node, self.keys[region]
        name = key if region.scope.role is Role.CALLBACK else region.scope.name
        start, end = self.text.file_offset(node.start_byte), self.text.file_offset(node.end_byte)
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

    def _digest(self, region: Region, bare: bytes, string_starts: list[int]) -> str:
        """The text without white space, and what white space can carry: the strings and the structure."""
        start, end = region.node.byte_range
        strings = self._walk.strings[bisect_left(string_starts, start) : bisect_left(string_starts, end)]
        spelled = b"".join([string.text or b"" for string in strings]).replace(b"\r\n", b"\n")
        structure = self._walk.prints[region.end - 1].to_bytes(8)
        return digest(bare[start:end].translate(None, b" \t\r\n\f") + spelled + structure)


def last_line(node: Node) -> int:
    row, column = node.end_point
    return row + 1 if column or row == node.start_point[0] else row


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
    while outer and outer.scope.role not in SCORED:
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

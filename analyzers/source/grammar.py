"""A language's tables, compiled for one grammar into look-ups by kind id."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, cast

from tree_sitter import Node, Parser
from tree_sitter_language_pack import get_language

from analyzers.languages import LANGUAGES
from analyzers.languages.model import Language, Parts, Predicate, ScopeRule, Shaper, kinds
from analyzers.source import shaping
from analyzers.source.fingerprints import LITERAL, SYMBOL, tag

if TYPE_CHECKING:
    from analyzers.source.walk import Walk

_ERROR = 0xFFFF
_OPERATORS = kinds(
    "+ - * / % ** == != === !== < > <= >= && || ! and or not & | ^ ~ << >> >>> ++ -- ?? ?. ? =>"
    " = := += -= *= /= %= &= |= ^= <<= >>= >>>="
)


class Grammar:
    """A kind has an atom, a tag or a shaper. One that has none, such as a bracket, leaves no trace.

    Without `shapes`, the look-ups hold only what is needed to find units and decisions.
    """

    def __init__(self, language: Language, name: str, *, shapes: bool) -> None:
        self.language = language
        self.shapes = shapes
        self._syntax = get_language(cast(Any, name))
        self._structure = structure = language.structure
        kind_ids = [*range(self._syntax.node_kind_count), _ERROR]
        self.atoms: dict[int, int | None] = dict.fromkeys(kind_ids)
        self.tags: dict[int, int | None] = dict.fromkeys(kind_ids)
        self.shapers: dict[int, Shaper | None] = dict.fromkeys(kind_ids)
        self.logic = frozenset(map(tag, (*structure.logic, *structure.calls)))
        self._named, self._tokens = self._list_kinds(named=True), self._list_kinds(named=False)
        self.names = self._ids(structure.names)
        self.members = self._ids(structure.members)
        self.paths = self._ids(structure.paths | {"parenthesized_expression"})
        self._fill_for_shapes() if shapes else self._fill_for_skimming()

    def parse(self, utf8: bytes) -> Node:
        # A parser is not shared, because it works without the interpreter's lock.
        return Parser(self._syntax).parse(utf8).root_node

    def _list_kinds(self, *, named: bool) -> dict[int, str]:
        syntax = self._syntax
        visible = filter(syntax.node_kind_is_visible, range(syntax.node_kind_count))
        return {
            kind_id: syntax.node_kind_for_id(kind_id) or ""
            for kind_id in visible
            if syntax.node_kind_is_named(kind_id) == named
        }

    def _ids(self, wanted: frozenset[str]) -> frozenset[int]:
        return frozenset(kind_id for kind_id, kind in self._named.items() if kind in wanted)

    def _fill_for_skimming(self) -> None:
        structure = self._structure
        special: dict[str, Shaper] = {
            **dict.fromkeys(structure.unread, shaping.nothing),
            **dict.fromkeys(structure.comments, shaping.comment),
            **dict.fromkeys(structure.strings, shaping.skim_string),
        }
        operators = {kind_id: token for kind_id, token in self._tokens.items() if token in _OPERATORS}
        for kind_id, kind in (self._named | operators).items():
            shaper = self._watch(kind, special.get(kind, shaping.skim))
            self.shapers[kind_id] = None if shaper is shaping.skim else shaper

    def _fill_for_shapes(self) -> None:
        structure, field_id = self._structure, self._syntax.field_id_for_name
        special: dict[str, Shaper] = {
            "parenthesized_expression": shaping.transparent,
            **dict.fromkeys(structure.unread, shaping.nothing),
            **dict.fromkeys(structure.comments, shaping.comment),
            **dict.fromkeys(structure.strings, shaping.string),
            **{kind: shaping.call(kind, field_id(field) or 0) for kind, field in structure.calls.items()},
            **structure.shapers,
        }
        self.tags[_ERROR] = tag("ERROR")
        for kind_id, kind in self._named.items():
            self._enter(kind_id, kind, special)
        for kind_id, token in self._tokens.items():
            if token in _OPERATORS or token in structure.operators:
                shaper = shaping.operator(token, structure.operators.get(token, ()))
                self.shapers[kind_id] = self._watch(token, shaper)

    def _enter(self, kind_id: int, kind: str, special: dict[str, Shaper]) -> None:
        plain = shaping.branch(kind)
        shaper = self._watch(kind, special.get(kind, plain))
        if shaper is not plain:
            self.shapers[kind_id] = shaper
        elif kind in self._structure.names:
            self.atoms[kind_id] = SYMBOL
        elif kind in self._structure.literals:
            self.atoms[kind_id] = LITERAL
        else:
            self.tags[kind_id] = tag(kind)

    def _watch(self, kind: str, shaper: Shaper) -> Shaper:
        """`shaper`, after whatever else the tables ask of this kind."""
        structure = self._structure
        if kind in structure.decisions or kind in structure.counted:
            shaper = _deciding(shaper, structure.counted.get(kind))
        if kind in structure.inert:
            shaper = _noted(shaper, lambda walk: walk.inert)
        if kind in structure.indented:
            shaper = _indented(shaper)
        if kind in structure.scopes:
            shaper = _scoped(shaper, structure.scopes[kind])
        if kind in structure.declarations:
            shaper = _only_in_functions(shaper)
        if kind in self.language.imports.statements:
            shaper = _noted(shaper, lambda walk: walk.imports)
        if kind in structure.hidden:
            shaper = _unless(shaper, structure.hidden[kind])
        return shaper


def _indented(shaper: Shaper) -> Shaper:
    def watched(walk: Walk, node: Node, outer: Parts) -> Parts | None:
        walk.indented.append(node.byte_range)
        return shaper(walk, node, outer)

    return watched


def _deciding(shaper: Shaper, count: Callable[[Node], int] | None) -> Shaper:
    def watched(walk: Walk, node: Node, outer: Parts) -> Parts | None:
        walk.decisions += [node] * count(node) if count else (node,)
        return shaper(walk, node, outer)

    return watched


def _noted(shaper: Shaper, notes: Callable[[Walk], list[Node]]) -> Shaper:
    def watched(walk: Walk, node: Node, outer: Parts) -> Parts | None:
        notes(walk).append(node)
        return shaper(walk, node, outer)

    return watched


def _scoped(shaper: Shaper, rule: ScopeRule) -> Shaper:
    def watched(walk: Walk, node: Node, outer: Parts) -> Parts | None:
        walk.enter(node, rule, outer)
        return shaper(walk, node, outer)

    return watched


def _only_in_functions(shaper: Shaper) -> Shaper:
    def watched(walk: Walk, node: Node, outer: Parts) -> Parts | None:
        # In recovering from an error, the parser can take functions into a declaration.
        is_needless = walk.is_outside_functions(node) and not node.has_error
        return None if is_needless else shaper(walk, node, outer)

    return watched


def _unless(shaper: Shaper, is_hidden: Predicate) -> Shaper:
    def hide(walk: Walk, node: Node, outer: Parts) -> None:
        walk.inert.append(node)
        walk.hidden.append(node)

    return lambda walk, node, outer: (hide if is_hidden(node) else shaper)(walk, node, outer)


@cache
def _compiled(language: str, name: str, shapes: bool) -> Grammar:
    return Grammar(LANGUAGES[language], name, shapes=shapes)


def grammar_for(path: str, language: Language, *, shapes: bool) -> Grammar:
    return _compiled(language.name, language.files.grammars[path[path.rfind(".") :]], shapes)

"""A language's tables, compiled for one grammar into lists indexed by kind id."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any, cast

from tree_sitter import Node, Parser
from tree_sitter_language_pack import get_language

from analyzers.languages import LANGUAGES
from analyzers.languages.model import Language, Shaper, kinds
from analyzers.source import shapes
from analyzers.source.fingerprints import LITERAL, SYMBOL, Leaf, kept, tag

if TYPE_CHECKING:
    from analyzers.source.walk import Walk

_ERROR = 0xFFFF
_OPERATORS = kinds(
    "+ - * / % ** == != === !== < > <= >= && || ! and or not & | ^ ~ << >> >>> ++ -- ?? ?. ? =>"
    " = := += -= *= /= %= &= |= ^= <<= >>= >>>="
)


class Grammar:
    """A kind is in one table at most. One that is in none, such as a bracket, leaves no trace."""

    def __init__(self, language: Language, name: str) -> None:
        self.language = language
        self._syntax = get_language(cast(Any, name))
        self.leaves: list[Leaf | None] = [None] * (_ERROR + 1)
        self.tags: list[int | None] = [None] * (_ERROR + 1)
        self.shapers: list[Shaper | None] = [None] * (_ERROR + 1)
        structure = language.structure
        self._shapers: dict[str, Shaper] = {
            "parenthesized_expression": shapes.parenthesized,
            **dict.fromkeys(structure.plain, shapes.named_branch),
            **dict.fromkeys(structure.comments, shapes.comment),
            **dict.fromkeys(structure.strings, shapes.string),
            **dict.fromkeys(structure.calls, shapes.call),
            **structure.shapers,
        }
        self._watched = {*structure.scopes, *structure.decisions, *structure.counted, *structure.inert}
        self._watched.update(structure.hidden)
        self.logic = frozenset(map(tag, (*structure.logic, *structure.calls)))
        for kind_id in range(self._syntax.node_kind_count):
            if self._syntax.node_kind_is_visible(kind_id):
                self._enter(kind_id, self._syntax.node_kind_for_id(kind_id) or "")
        self.tags[_ERROR] = tag("ERROR")
        self.shapers[shapes.STEP] = shapes.take_step

    def parse(self, utf8: bytes) -> Node:
        # A parser is not shared, because it works without the interpreter's lock.
        return Parser(self._syntax).parse(utf8).root_node

    def _enter(self, kind_id: int, kind: str) -> None:
        if self._syntax.node_kind_is_named(kind_id):
            self._enter_named(kind_id, kind)
        elif kind in _OPERATORS or kind in self.language.structure.operators:
            if kind in self._watched:
                self.shapers[kind_id] = self._watch(kind, shapes.keep)
            else:
                self.leaves[kind_id] = kept(kind.encode())

    def _enter_named(self, kind_id: int, kind: str) -> None:
        structure = self.language.structure
        if kind in self._watched:
            self.shapers[kind_id] = self._watch(kind, self._shapers.get(kind, shapes.branch))
        elif kind in self._shapers:
            self.shapers[kind_id] = self._shapers[kind]
        elif kind in structure.names:
            self.leaves[kind_id] = (SYMBOL,)
        elif kind in structure.literals:
            self.leaves[kind_id] = (LITERAL,)
        else:
            self.tags[kind_id] = tag(kind)

    def _watch(self, kind: str, shaper: Shaper) -> Shaper:
        """`shaper`, after whatever else the tables ask of this kind."""
        structure = self.language.structure
        hides, scope = structure.hidden.get(kind), structure.scopes.get(kind)
        count = structure.counted.get(kind)
        decides, is_inert = kind in structure.decisions, kind in structure.inert

        def watched(walk: Walk, node: Node) -> None:
            if hides and hides(node):
                return walk.inert.append(node)
            if scope:
                walk.enter(node, scope(node, walk.in_function))
            if decides:
                walk.decisions.append(node)
            elif count:
                walk.decisions += [node] * count(node)
            elif is_inert:
                walk.inert.append(node)
            return shaper(walk, node)

        return watched


@cache
def _compiled(language: str, name: str) -> Grammar:
    return Grammar(LANGUAGES[language], name)


def grammar_for(path: str, language: Language) -> Grammar:
    return _compiled(language.name, language.files.grammars[path[path.rfind(".") :]])

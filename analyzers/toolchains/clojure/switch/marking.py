"""Marks each body and branch with the mutants in it.

A macro may take its arguments apart, so marks go only where the forms around are known to evaluate them.
A mutant inside any other form belongs to the mark around that form.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from analyzers.languages.clojure.forms import CONDITIONALS, forms_in, head_of
from analyzers.languages.model import kinds
from analyzers.languages.syntax import text
from analyzers.mutation.model import Mutant
from analyzers.mutation.switch.instrument import Insert, Plan, Switch, instrument, number_of
from analyzers.mutation.switch.nodes import upwards
from analyzers.source.text import splice
from analyzers.toolchains.clojure import edn

if TYPE_CHECKING:
    from tree_sitter import Node

# The place of the first form that is a body or a branch. All that follow are too.
_BODIES = {
    **dict.fromkeys(kinds("do try finally cond lazy-seq lazy-cat delay future dosync with-out-str"), 1),
    **dict.fromkeys(kinds("if if-not when when-not and or while locking"), 2),
    "catch": 3,
}
_BINDERS = kinds(
    "let loop binding if-let if-some when-let when-some when-first for doseq dotimes with-open with-redefs"
)
_FUNCTIONS = kinds("fn defn defn- defmacro")
_TYPES = kinds("deftype defrecord")
_IMPLEMENTERS = _TYPES | kinds("reify extend-type extend-protocol")
_THREADERS = kinds("-> ->> some-> some->> doto")
_OTHER_MACROS = re.compile(
    r"def.+|\.\.?|.+/.+|.*\*|with-(bindings|in-str|local-vars|precision)|quote|var|new|set!|ns|comment|assert|"
    r"as->|cond->>?|condp|amap|areduce|declare|import|memfn|proxy(-super)?|gen-.*|io!|pvalues|sync|time|vswap!"
)
_COLLECTIONS = kinds("vec_lit map_lit set_lit")


class Marked(NamedTuple):
    content: bytes
    plan: Plan
    left_out: frozenset[str]  # The mutants in a branch for another platform.
    in_types: frozenset[str]  # Those whose form makes a class, which other forms are compiled against.

    def mutated(self, mutant: Mutant) -> bytes:
        start, end = mutant.start_byte, mutant.end_byte
        content = splice(self.content, mutant)
        growth = len(content) - len(self.content)
        marks = [
            Insert(offset + growth * (offset >= end), mark)
            for offset, mark in self.plan.fittings
            if not start < offset < end
        ]
        return instrument(content, Plan((), marks)).content


def mark(content: bytes, mutants: Sequence[Mutant]) -> Marked:
    root = edn.parse(content)
    tops = _as_read(root.named_children)
    finder = _Finder(content, tops)
    places = {place for top in tops for place in finder.within(top)}
    sites: dict[Node, list[int]] = defaultdict(list)
    left_out, in_types = set(), set()
    for mutant in mutants:
        *around, _ = upwards(root.descendant_for_byte_range(mutant.start_byte, mutant.end_byte))
        if any(map(_is_skipped, around)):
            left_out.add(mutant.id)
            continue
        sites[next((node for node in around if node in places), around[-1])].append(number_of(mutant))
        if not _TYPES.isdisjoint(map(head_of, around)):
            in_types.add(mutant.id)
    plan = Plan([Switch(mutant, loaded=True) for mutant in mutants], _marks(places, sites))
    return Marked(content, plan, frozenset(left_out), frozenset(in_types))


def _marks(places: set[Node], sites: dict[Node, list[int]]) -> list[Insert]:
    """`do` keeps the tail position and the type of its last form. A top-level form needs none."""

    def hit(node: Node) -> bytes:
        return b'(ubtui.probe/hit "%s") ' % " ".join(map(str, sites.get(node, ()))).encode()

    closings = [Insert(place.end_byte, b")") for place in places]
    openings = [Insert(place.start_byte, b"(do " + hit(place)) for place in places]
    at_load = [Insert(top.start_byte, hit(top)) for top in sites.keys() - places]
    return sorted([*closings, *openings, *at_load], key=lambda insert: insert.offset)


def _chosen(conditional: Node) -> Node | None:
    forms = forms_in(conditional)
    branches = zip(forms[::2], forms[1::2], strict=False)
    return next((branch for platform, branch in branches if text(platform) in (":clj", ":default")), None)


def _is_skipped(node: Node) -> bool:
    return node.parent is not None and node.parent.type in CONDITIONALS and node != _chosen(node.parent)


def _as_read(nodes: Sequence[Node]) -> list[Node]:
    """The forms that the JVM's reader makes of these."""
    forms = []
    for node in nodes:
        if node.type not in CONDITIONALS:
            forms.append(node)
        elif branch := _chosen(node):
            forms += _as_read([branch] if node.type == "read_cond_lit" else forms_in(branch))
    return forms


def _inner(node: Node) -> list[Node]:
    return _as_read(forms_in(node))


class _Finder:
    """Each method yields the forms that can take a mark."""

    def __init__(self, content: bytes, tops: Sequence[Node]) -> None:
        source = content.decode(errors="replace")
        header = " ".join(text(top) for top in tops if head_of(top) in ("ns", "require", "use"))
        # A name that comes from elsewhere, or that this file gives a new meaning, could be any macro.
        self._foreign = {
            *re.findall(r"[^\s,()\[\]]+", header),
            *re.findall(r"defmacro\s+(?:\^\S+\s+)*([^\s(\[]+)", source),
        }
        self._knows_names = bool(header) and self._foreign.isdisjoint({":all", ":use", "use"})
        self._rules: dict[str, Callable[[list[Node]], Iterator[Node]]] = {
            **dict.fromkeys(_BODIES, self._control),
            **dict.fromkeys(_BINDERS, self._binder),
            **dict.fromkeys(_FUNCTIONS, self._function),
            **dict.fromkeys(_IMPLEMENTERS, self._methods),
            **dict.fromkeys(_THREADERS, self._threaded),
            **dict.fromkeys(("def", "defonce"), lambda forms: self._operands(forms[2:])),
            "defmethod": lambda forms: self._function(forms[3:]),
            "letfn": self._local_functions,
            "case": self._case,
        }

    def within(self, node: Node) -> Iterator[Node]:
        head = head_of(node)
        if head in self._rules and head not in self._foreign:
            yield from self._rules[head](_inner(node))
        elif node.type in _COLLECTIONS or self._is_call(node):
            yield from self._operands(_inner(node))

    def _is_call(self, node: Node) -> bool:
        head = head_of(node)
        is_macro = head in self._rules or head in self._foreign or _OTHER_MACROS.fullmatch(head)
        return node.type in ("list_lit", "anon_fn_lit") and self._knows_names and not is_macro

    def _operands(self, forms: Sequence[Node]) -> Iterator[Node]:
        for form in forms:
            yield from self.within(form)

    def _body(self, forms: Sequence[Node]) -> Iterator[Node]:
        yield from (form for form in forms if head_of(form) not in ("catch", "finally"))
        yield from self._operands(forms)

    def _control(self, forms: list[Node]) -> Iterator[Node]:
        first = _BODIES.get(head_of(forms[0].parent), len(forms))
        yield from self._operands(forms[1:first])
        yield from self._body(forms[first:])

    def _binder(self, forms: list[Node]) -> Iterator[Node]:
        for bindings in forms[1:2]:
            yield from self._operands(_inner(bindings)[1::2])
        yield from self._body(forms[2:])

    def _function(self, forms: list[Node]) -> Iterator[Node]:
        parameters = next((place for place, form in enumerate(forms) if form.type == "vec_lit"), None)
        if parameters is None:
            yield from self._methods(forms)
        else:
            body = forms[parameters + 1 :]
            has_conditions = len(body) > 1 and body[0].type == "map_lit"
            yield from self._body(body[has_conditions:])

    def _methods(self, forms: list[Node]) -> Iterator[Node]:
        for form in forms:
            if form.type == "list_lit" and _has_parameters(form):
                yield from self._function(_inner(form))

    def _local_functions(self, forms: list[Node]) -> Iterator[Node]:
        for functions in forms[1:2]:
            yield from self._methods(_inner(functions))
        yield from self._body(forms[2:])

    def _threaded(self, forms: list[Node]) -> Iterator[Node]:
        yield from self._operands([*forms[1:2], *filter(self._is_call, forms[2:])])

    def _case(self, forms: list[Node]) -> Iterator[Node]:
        default = forms[-1:] if len(forms) % 2 else []
        yield from self._body([*forms[1::2], *default])


def _has_parameters(method: Node) -> bool:
    """Unlike a call that `extend-protocol` may have in place of a type's name."""
    return any(
        form.type == "vec_lit" or (form.type == "list_lit" and not head_of(form))
        for form in _inner(method)[:2]
    )

"""Clojure. Its grammar knows only the reader's data, so most tables here are keyed by a list's head."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from analyzers.languages import edits
from analyzers.languages.clojure.forms import CONDITIONALS, forms_in, head_of, symbol
from analyzers.languages.clojure.imports import IMPORTS
from analyzers.languages.linking import Manifest
from analyzers.languages.model import (
    TEST_FOLDERS,
    Edit,
    Files,
    Language,
    Mutations,
    Naming,
    Parts,
    Role,
    Scope,
    Shaper,
    Structure,
    kinds,
)
from analyzers.languages.syntax import ANONYMOUS, always, enclosing, kind, module_path, text
from analyzers.source.fingerprints import HASH_BITS, LITERAL, tag
from analyzers.source.shaping import branch, string

if TYPE_CHECKING:
    from tree_sitter import Node

    from analyzers.source.walk import Walk

_COMMENTS = kinds("comment dis_expr")
_DEFINERS = kinds("defn defn- defmacro defmethod")
_IMPLEMENTERS = kinds("defrecord deftype extend-protocol extend-type reify proxy")
_BRANCHES = kinds("if if-not if-let if-some when when-not when-let when-some when-first and or loop catch")
# How many decisions a form makes, from the number of forms after its head.
_CLAUSES: dict[str, Callable[[int], int]] = {
    **dict.fromkeys(_BRANCHES, lambda count: 1),
    "cond": lambda count: count // 2,
    "condp": lambda count: (count - 2) // 2,
    "case": lambda count: count // 2,
    **dict.fromkeys(("cond->", "cond->>"), lambda count: (count - 1) // 2),
    **dict.fromkeys(("some->", "some->>"), lambda count: count - 1),
}
# Where the body starts in forms that run all of it and give the value of its last form.
_BODIES = {"do": 1, **dict.fromkeys(kinds("let when when-not when-let when-some binding loop locking"), 2)}
_BLOCKS = frozenset({*_DEFINERS, *_IMPLEMENTERS, *_BODIES, *_CLAUSES, "fn", "try"} - {"and", "or"})
_SPECIAL = r"def.*|.*(->>?|let|fn)|\..*|.*\.|ns|new|try|catch|var|set!|recur|case|doto|for|do.*|with-.*"
_HEADS = {
    **edits.both_ways("arithmetic", "+ to -", "inc to dec"),
    "*": ("arithmetic", "/"),
    **edits.both_ways("comparison", "> to >=", "< to <="),
    **edits.both_ways("equality", "= to not="),
    **edits.both_ways("conditional", "if to if-not", "when to when-not"),
    **edits.both_ways("logical", "and to or"),
    **edits.both_ways("coercion", "double to int"),
    **edits.both_ways("seq", "first to second", "filter to remove", "take to drop", "rest to next"),
    **edits.both_ways("seq", "every? to some"),
    **edits.both_ways("numeric", "min to max"),
    **edits.both_ways("predicate", "pos? to neg?", "even? to odd?", "nil? to some?"),
    **dict.fromkeys(("mod", "rem"), ("modulo", "quot")),
}


def _headed(pattern: str) -> Callable[[Node], bool]:
    return lambda node: re.fullmatch(pattern, head_of(node)) is not None


def _declared(root: Node) -> str:
    for wanted in ("ns", "in-ns"):
        for form in root.named_children:
            if head_of(form) == wanted and (names := forms_in(form)[1:]):
                return symbol(names[0]) or "".join(map(symbol, forms_in(names[0])[-1:]))
    return ""


def _namespace(path: str, declared: str, manifest: Manifest | None) -> str:
    return declared or module_path(path).replace("_", "-")


def _scope(node: Node, in_function: bool) -> Scope | None:
    if in_function:
        return None
    return _definition(node) or _unnamed_function(node) or _top_level_form(node)


def _definition(node: Node) -> Scope | None:
    head, forms = head_of(node).rpartition("/")[2], forms_in(node)
    if len(forms) < 3:
        return None
    name, is_private = symbol(forms[1]), head == "defn-" or ":private" in text(forms[1])
    if head == "def" and head_of(forms[-1]) == "fn":
        return Scope(Role.FUNCTION, name, _body(forms_in(forms[-1])[1:]), is_private)
    if head == "defmethod":
        return Scope(Role.FUNCTION, f"{name} {' '.join(text(forms[2]).split())}", _body(forms[3:]))
    return Scope(Role.FUNCTION, name, _body(forms[2:]), is_private) if head in _DEFINERS else None


def _unnamed_function(node: Node) -> Scope | None:
    """A method of a type, or a `fn` with no function around it."""
    forms = forms_in(node)
    if node.type == "anon_fn_lit" or head_of(node) == "fn":
        body = forms if node.type == "anon_fn_lit" else _body(forms[1:])
        return Scope(Role.FUNCTION, _defined_around(node), body, private=True)
    if head_of(node.parent) in _IMPLEMENTERS and head_of(node) and len(forms) > 1:
        return Scope(Role.FUNCTION, head_of(node), _body(forms[1:]), owner=_implementer(node))
    return None


def _defined_around(node: Node) -> str:
    while outer := enclosing(node, {"list_lit"}):
        node = outer
        if head_of(node).startswith("def") and (name := symbol(forms_in(node)[1])):
            return name
    return ANONYMOUS


def _implementer(method: Node) -> str:
    """`extend-protocol` names a type before each run of methods; the other forms name theirs first."""
    forms = forms_in(method.parent)
    if head_of(method.parent) != "extend-protocol":
        return symbol(forms[1])
    named = (form for form in reversed(forms[: forms.index(method)]) if form.type in ("sym_lit", "nil_lit"))
    return text(next(named))


def _top_level_form(node: Node) -> Scope | None:
    parent, forms = node.parent, forms_in(node)
    around = parent.parent if parent and parent.type in CONDITIONALS else parent
    if kind(around) != "source" or not forms or head_of(node) == "ns":
        return None
    if head_of(node) == "def" and forms[-1].type != "list_lit":
        return None  # Tables of data all look alike.
    return Scope(Role.FORM, " ".join(filter(None, map(symbol, forms[:2]))) or ANONYMOUS)


def _body(forms: list[Node]) -> list[Node]:
    """What follows the parameters, in each arity."""
    for index, form in enumerate(forms):
        if form.type == "vec_lit":
            return forms[index + 1 :]
    return [inner for arity in forms if arity.type == "list_lit" for inner in forms_in(arity)[1:]]


def _decisions(node: Node) -> int:
    clauses = _CLAUSES.get(head_of(node))
    return max(0, clauses(len(forms_in(node)) - 1)) if clauses else 0


def _list(*prefix: bytes) -> Shaper:
    def shaper(walk: Walk, node: Node, outer: Parts) -> Parts | None:
        parts = [tag("list")]
        opened = walk.open(parts, outer)
        parts += map(walk.keep, prefix)
        first = node.child_by_field_name("value")
        if first is None:
            parts.append(LITERAL)
        elif head_of(node):
            walk.called[first.id] = walk.keep(symbol(first).encode())
        return opened

    return shaper


def _close_map(walk: Walk, parts: Parts, outer: Parts, start: int) -> None:
    """Each key and value make a branch with no tag."""
    entries = parts[:1]
    for index in range(1, len(parts), 2):
        pair = parts[index : index + 2]
        below = sum(max(0, (part >> HASH_BITS) - 1) for part in pair)
        walk.close(pair, entries, len(walk.prints) - below)
    walk.close(entries, outer, start)


def _close_prefixed_map(walk: Walk, parts: Parts, outer: Parts, start: int) -> None:
    _close_map(walk, [tag("map"), *parts[1:]], outer, start)


def _every_platform(walk: Walk, parts: Parts, outer: Parts, start: int) -> None:
    outer += parts[1::2]


def _is_tagged_string(node: Node) -> bool:
    return kind(node.child_by_field_name("value")) == "str_lit"


def _tagged(walk: Walk, node: Node, outer: Parts) -> Parts | None:
    """`#inst "..."` is a literal, but `#js {...}` holds code."""
    return (
        string(walk, node.children[-1], outer)
        if _is_tagged_string(node)
        else walk.open([tag("tagged")], outer)
    )


def _keyword(walk: Walk, node: Node, outer: Parts) -> None:
    outer.append(tag("keyword"))


def _swap_head(node: Node) -> Iterator[Edit]:
    if head_of(node) in _HEADS:
        yield from edits.swap_text(_HEADS)(forms_in(node)[0])


def _function_bodies(node: Node) -> list[list[Node]]:
    forms = forms_in(node)
    if head_of(node) not in ("defn", "defn-", "defmethod"):
        return []
    rest = forms[3:] if head_of(node) == "defmethod" else forms[2:]
    if any(form.type == "vec_lit" for form in rest):
        return [_body(rest)]
    return [_body([arity]) for arity in rest]


def _statements(node: Node) -> Iterator[Edit]:
    """A call whose value is dropped, and the value of a function, become `nil`."""
    bodies = _function_bodies(node)
    for last in (body[-1] for body in bodies if body):
        if last.type not in ("nil_lit", "bool_lit"):
            yield edits.replace("return", last, "nil")
    if head_of(node) in _BODIES:
        bodies = [forms_in(node)[_BODIES[head_of(node)] :]]
    for body in bodies:
        yield from (edits.replace("call", form, "nil") for form in body[:-1] if form.type == "list_lit")


def _arguments(node: Node) -> Iterator[Edit]:
    head = head_of(node)
    is_call = head and head not in _CLAUSES and head not in _BODIES and not re.fullmatch(_SPECIAL, head)
    if is_call and head_of(node.parent) not in _IMPLEMENTERS:
        for argument in forms_in(node)[1:]:
            if argument.type in ("sym_lit", "list_lit"):
                yield edits.replace("argument", argument, "nil")


def _docstrings(node: Node) -> list[tuple[str, Node]]:
    if not head_of(node).startswith("def"):
        return []
    return [
        (edits.DOCSTRINGS, form) for form in forms_in(node)[2:-1][:2] if form.type in ("str_lit", "map_lit")
    ]


_READER_MACROS = {
    "quoting_lit": b"quote",
    "derefing_lit": b"deref",
    "syn_quoting_lit": b"syntax-quote",
    "unquoting_lit": b"unquote",
    "unquote_splicing_lit": b"unquote-splicing",
    "var_quoting_lit": b"var",
    "anon_fn_lit": b"fn*",
}

LANGUAGE = Language(
    "clojure",
    Files(
        grammars=dict.fromkeys((".clj", ".cljc", ".cljs", ".cljd", ".bb"), "clojure"),
        # Below `src`, `spec` is a common name for a namespace.
        tests=rf"^(?!(.*/)?src/).*{TEST_FOLDERS}|(^|/)(tests?|src/test)/|_test\.\w+$",
        manifests=kinds("deps.edn bb.edn project.clj shadow-cljs.edn"),
        tooling=r"(project|build|profiles)\.clj",
    ),
    Naming(_namespace, _declared),
    Structure(
        scopes={"list_lit": _scope, "anon_fn_lit": _scope},
        decisions=frozenset(),
        counted={"list_lit": _decisions, "anon_fn_lit": _decisions},
        comments=_COMMENTS,
        names=kinds("sym_lit nil_lit bool_lit"),
        literals=kinds("num_lit char_lit sym_val_lit"),
        strings=kinds("str_lit regex_lit"),
        logic=kinds("list"),
        unread=kinds("meta_lit old_meta_lit"),
        hidden={"list_lit": _headed("comment")},
        shapers={
            "list_lit": _list(),
            **{name: _list(head) for name, head in _READER_MACROS.items()},
            "vec_lit": branch("vector"),
            "set_lit": branch("set"),
            "map_lit": lambda walk, node, outer: walk.open([tag("map")], outer, _close_map),
            "ns_map_lit": lambda walk, node, outer: walk.open([], outer, _close_prefixed_map),
            **dict.fromkeys(CONDITIONALS, lambda walk, node, outer: walk.open([], outer, _every_platform)),
            "kwd_lit": _keyword,
            "tagged_or_ctor_lit": _tagged,
        },
    ),
    Mutations(
        mutators={
            "list_lit": [_swap_head, _statements, _arguments],
            "bool_lit": [edits.flip_boolean],
            "num_lit": edits.NUMBER,
            "str_lit": [edits.pad_string],
        },
        holds_statements=lambda node: node.type == "source" or head_of(node) in _BLOCKS,
        never={
            **dict.fromkeys(
                kinds("quoting_lit syn_quoting_lit var_quoting_lit meta_lit old_meta_lit"), always
            ),
            "list_lit": _headed("quote|ns|in-ns"),
            "tagged_or_ctor_lit": _is_tagged_string,
        },
        noise={
            "list_lit": [
                _docstrings,
                edits.noise(edits.LOGGING, _headed(r"(.*\.)?(log|logging|logger|timbre)/.*")),
                edits.noise(edits.TYPES, _headed("defprotocol|definterface")),
            ]
        },
    ),
    IMPORTS,
)

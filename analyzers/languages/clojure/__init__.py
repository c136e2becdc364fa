"""Clojure. Its grammar knows only the reader's data, so most tables here are keyed by a list's head."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from analyzers.languages import edits
from analyzers.languages.clojure.forms import forms_in, head_of, symbol
from analyzers.languages.clojure.imports import IMPORTS
from analyzers.languages.clojure.shapes import SHAPERS, is_tagged_string
from analyzers.languages.clojure.units import DEFINERS, IMPLEMENTERS, body_of, scope_of
from analyzers.languages.linking import Manifest
from analyzers.languages.model import TEST_FOLDERS, Edit, Files, Language, Mutations, Naming, Structure, kinds
from analyzers.languages.syntax import always, module_path

if TYPE_CHECKING:
    from tree_sitter import Node

_COMMENTS = kinds("comment dis_expr")
_BRANCHES = kinds("if if-not if-let if-some when when-not when-let when-some when-first and or loop catch")
# How many decisions a form makes, from the number of forms after its head.
_CLAUSES: dict[str, Callable[[int], int]] = {
    **dict.fromkeys(_BRANCHES, lambda count: 1),
    **dict.fromkeys(("cond", "case", "cond->", "cond->>"), lambda count: count // 2),
    "condp": lambda count: (count - 2) // 2,
    **dict.fromkeys(("some->", "some->>"), lambda count: count - 1),
}
# Where the body starts in forms that run all of it and give the value of its last form.
_BODIES = {"do": 1, **dict.fromkeys(kinds("let when when-not when-let when-some binding loop locking"), 2)}
_BLOCKS = frozenset({*DEFINERS, *IMPLEMENTERS, *_BODIES, *_CLAUSES, "fn", "try"} - {"and", "or"})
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


def _decisions(node: Node) -> int:
    clauses = _CLAUSES.get(head_of(node))
    return max(0, clauses(len(forms_in(node)) - 1)) if clauses else 0


def _swap_head(node: Node) -> Iterator[Edit]:
    if head_of(node) in _HEADS:
        yield from edits.swap_text(_HEADS)(forms_in(node)[0])


def _function_bodies(node: Node) -> list[list[Node]]:
    forms = forms_in(node)
    if head_of(node) not in ("defn", "defn-", "defmethod"):
        return []
    rest = forms[3:] if head_of(node) == "defmethod" else forms[2:]
    if any(form.type == "vec_lit" for form in rest):
        return [body_of(rest)]
    return [body_of([arity]) for arity in rest]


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
    if is_call and head_of(node.parent) not in IMPLEMENTERS:
        for argument in forms_in(node)[1:]:
            if argument.type in ("sym_lit", "list_lit"):
                yield edits.replace("argument", argument, "nil")


def _docstrings(node: Node) -> list[tuple[str, Node]]:
    if not head_of(node).startswith("def"):
        return []
    return [
        (edits.DOCSTRINGS, form) for form in forms_in(node)[2:-1][:2] if form.type in ("str_lit", "map_lit")
    ]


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
        scopes={"list_lit": scope_of, "anon_fn_lit": scope_of},
        decisions=frozenset(),
        counted={"list_lit": _decisions, "anon_fn_lit": _decisions},
        comments=_COMMENTS,
        names=kinds("sym_lit nil_lit bool_lit"),
        literals=kinds("num_lit char_lit sym_val_lit"),
        strings=kinds("str_lit regex_lit"),
        logic=kinds("list"),
        unread=kinds("meta_lit old_meta_lit"),
        hidden={"list_lit": _headed("comment")},
        shapers=SHAPERS,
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
            "tagged_or_ctor_lit": is_tagged_string,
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

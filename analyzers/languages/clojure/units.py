"""Which of Clojure's forms are functions, and what each is called."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzers.languages.clojure.forms import CONDITIONALS, forms_in, head_of, symbol
from analyzers.languages.model import Role, Scope, kinds
from analyzers.languages.syntax import ANONYMOUS, enclosing, kind, text

if TYPE_CHECKING:
    from tree_sitter import Node

DEFINERS = kinds("defn defn- defmacro defmethod")
IMPLEMENTERS = kinds("defrecord deftype extend-protocol extend-type reify proxy")


def scope_of(node: Node, in_function: bool) -> Scope | None:
    if in_function:
        return None
    return _definition(node) or _unnamed_function(node) or _top_level_form(node)


def _definition(node: Node) -> Scope | None:
    head, forms = head_of(node).rpartition("/")[2], forms_in(node)
    if len(forms) < 3:
        return None
    name, is_private = symbol(forms[1]), head == "defn-" or ":private" in text(forms[1])
    if head == "def" and head_of(forms[-1]) == "fn":
        return Scope(Role.FUNCTION, name, body_of(forms_in(forms[-1])), is_private)
    if head == "defmethod":
        return Scope(Role.FUNCTION, f"{name} {' '.join(text(forms[2]).split())}", body_of(forms[3:]))
    return Scope(Role.FUNCTION, name, body_of(forms[2:]), is_private) if head in DEFINERS else None


def _unnamed_function(node: Node) -> Scope | None:
    """A method of a type, or a `fn` with no function around it."""
    forms = forms_in(node)
    if node.type == "anon_fn_lit" or head_of(node) == "fn":
        body = forms if node.type == "anon_fn_lit" else body_of(forms)
        return Scope(Role.FUNCTION, _defined_around(node), body, private=True)
    if head_of(node.parent) in IMPLEMENTERS and head_of(node) and len(forms) > 1:
        return Scope(Role.FUNCTION, head_of(node), body_of(forms), owner=_implementer(node))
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


def body_of(forms: list[Node]) -> list[Node]:
    """What follows the parameters, in each arity."""
    for index, form in enumerate(forms):
        if form.type == "vec_lit":
            return forms[index + 1 :]
    return [inner for arity in forms if arity.type == "list_lit" for inner in forms_in(arity)[1:]]

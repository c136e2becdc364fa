"""How a switch is written in Java, with the copy on one line.

operation   `(at(7) ? a - b : a + b)`, where both arms are sure to have one type
statement   `{ if (at(7)) return null; else return x; }`
wide        the body of the method, initialiser or lambda

The narrow forms make nothing constant, and leave the original's `throws` and bindings in view. A wide copy
shares only the parameters with the original, so the compiler treats it as it would the mutant alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from analyzers.languages import LANGUAGES
from analyzers.languages.model import kinds
from analyzers.languages.syntax import child_of_kind, field_text, kind, parts, text, unwrapped
from analyzers.mutation.model import Mutant
from analyzers.mutation.switch.instrument import Copy, Insert, Plan, Switch, landmark, number_of
from analyzers.mutation.switch.nodes import downwards, site_of
from analyzers.source.grammar import grammar_for

_PROBE = b"ubtui_.Probe."
_LOOPS = kinds("for_statement enhanced_for_statement while_statement do_statement")
_FUNCTIONS = kinds(
    "method_declaration constructor_declaration compact_constructor_declaration lambda_expression"
)
_TYPE_BODIES = kinds("class_body enum_body enum_body_declarations interface_body annotation_type_body")
_BODY_OWNERS = _FUNCTIONS | _TYPE_BODIES | {"static_initializer"}
_BLOCKS = kinds("block constructor_body switch_block_statement_group")
_STATEMENTS = kinds("expression_statement return_statement throw_statement yield_statement assert_statement")
_CHANGES = kinds("update_expression assignment_expression")
_NEVER_CONSTANT = _CHANGES | kinds(
    "method_invocation object_creation_expression array_creation_expression array_access this null_literal"
    " instanceof_expression switch_expression lambda_expression"
)
_DELEGATION = "explicit_constructor_invocation"
# The fields that hold a value with a place of its own.
_VALUES = {
    **dict.fromkeys(("if_statement", "switch_expression", *_LOOPS), "condition"),
    **dict.fromkeys(("variable_declarator", "enhanced_for_statement", "resource"), "value"),
}
_CONSTANT_TYPE = re.compile(r"byte|short|int|long|char|float|double|boolean|(java\.lang\.)?String|var")
_FINAL_NAME = re.compile(rb"\bfinal\s+\w+\s+(\w+)\s*=")
_LARGEST_TABLE = 2000  # With a switch for each element, its method would be over the JVM's 64 KB.
TOKEN = re.compile(
    rb'''("""(?:\\.|[^\\])*?"""|"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])+')|//[^\r\n]*|/\*.*?\*/|[\r\n]''', re.DOTALL
)


def plan(path: str, content: bytes, mutants: Sequence[Mutant]) -> Plan:
    root = grammar_for(path, LANGUAGES["java"], shapes=False).parse(re.sub(rb"\r(?!\n)", b"\n", content))
    speller = _Speller(root, frozenset(_FINAL_NAME.findall(content)))
    fittings = [fitting for node in downwards(root) for fitting in _fittings(path, node)]
    return Plan([speller.switch(mutant) for mutant in mutants], sorted(fittings))


def is_in_wide_copy(before: bytes) -> bool:
    """For a place in a copy, by the text up to it. A copy holds no other switch."""
    return before.rfind(_PROBE + b"is(") > before.rfind(_PROBE + b"at(")


def _call(method: str, number: int | None = None) -> bytes:
    return b"%s%s(%s)" % (_PROBE, method.encode(), b"" if number is None else b"%dL" % number)


def _on_one_line(code: bytes) -> bytes:
    """But for text blocks."""
    return TOKEN.sub(lambda token: token[1] or b" ", code)


def _fittings(path: str, node: Node) -> Iterator[Insert]:
    if node.type in _LOOPS and (body := node.child_by_field_name("body")):
        if body.type == "block":
            yield Insert(body.start_byte + 1, _call("step") + b";")
        elif node.type != "do_statement":
            yield Insert(body.start_byte, b"if (%s) {} else " % _call("step"))
    elif _is_body(node) or (node.type == "block" and kind(node.parent) == "if_statement"):
        delegation = child_of_kind(node, _DELEGATION)
        offset = delegation.end_byte if delegation else node.start_byte + 1
        yield Insert(offset, _call("enter", landmark(path, offset)) + b";")


def _is_body(node: Node) -> bool:
    return node.type in ("block", "constructor_body") and kind(node.parent) in _BODY_OWNERS


class _Speller:
    def __init__(self, root: Node, finals: frozenset[bytes]) -> None:
        self._root = root
        self._finals = finals

    def switch(self, mutant: Mutant) -> Switch:
        path = _path(site_of(self._root, mutant))
        wide = _wide(mutant, path)
        host = None if _needs_wide(mutant, path) else self._host(mutant, path)
        if host is None or self._changes_meaning(host):
            return wide
        # What is refused here is a difference of strings, and no other form would mend that.
        is_last_word = mutant.original == "+" and host == path[0]
        return _narrow(mutant, host)._replace(wider=wide if wide.arm and not is_last_word else None)

    def _host(self, mutant: Mutant, path: Sequence[Node]) -> Node | None:
        for node in path[mutant.operator in ("return", "argument") :]:
            if self._is_operation(node) or _is_statement(node):
                return node
            if _is_value(node):
                return None if _may_change_type(mutant, path[0], node) else node
            if node.type in _BLOCKS:
                break
        return None

    def _is_operation(self, node: Node) -> bool:
        """Swapping `&&` and `||` regroups the whole chain."""
        if node.type in _CHANGES:
            return kind(node.parent) not in ("expression_statement", "lambda_expression")
        if node.type != "binary_expression" or (_is_logical(node) and _is_logical(node.parent)):
            return False
        return not self._may_be_constant(node)

    def _may_be_constant(self, value: Node) -> bool:
        return not any(node.type in _NEVER_CONSTANT or self._is_variable(node) for node in downwards(value))

    def _is_variable(self, node: Node) -> bool:
        return node.type == "identifier" and text(node)[:1].islower() and node.text not in self._finals

    def _changes_meaning(self, host: Node) -> bool:
        """Whether it is a loop's constant condition, or binds a pattern."""
        if host.type in _STATEMENTS:
            return False
        is_loop = kind(host.parent) in _LOOPS or kind(host.parent and host.parent.parent) in _LOOPS
        return (is_loop and self._may_be_constant(host)) or any(map(_binds, downwards(host)))


def _path(site: Node | None) -> list[Node]:
    """From the site up to the nearest body, or to the field or enum constant that it is in."""
    path = []
    while site and site.type not in _TYPE_BODIES:
        path.append(site)
        site = None if _is_body(site) else site.parent
    return path


def _is_logical(node: Node | None) -> bool:
    return bool(node and node.type == "binary_expression" and field_text(node, "operator") in ("&&", "||"))


def _binds(node: Node) -> bool:
    return node.type == "instanceof_expression" and len(parts(node)) > 1 + bool(field_text(node, "right"))


def _is_statement(node: Node) -> bool:
    return node.type in _STATEMENTS and not _is_result(node)


def _is_result(statement: Node) -> bool:
    """Whether it is the value after an arrow, in a `switch` that yields one."""
    rule = statement.parent
    if statement.type != "expression_statement" or rule is None or rule.type != "switch_rule":
        return False
    switch = rule.parent and rule.parent.parent
    return kind(switch and switch.parent) not in (*_BLOCKS, *_LOOPS, "if_statement", "labeled_statement")


def _is_value(node: Node) -> bool:
    """Whether `?:` can stand for it with no change to the choice of a method."""
    parent = node.parent
    if parent is None or node.type == "array_initializer":
        return False
    if parent.type == "argument_list":
        return kind(parent.parent) in (_DELEGATION, "enum_constant")
    if parent.type == "array_initializer" or _is_result(parent):
        return True
    return parent.child_by_field_name(_VALUES.get(parent.type, "")) == node


def _may_change_type(mutant: Mutant, site: Node, value: Node) -> bool:
    """`?:` would unbox or promote one arm to suit the other."""
    if mutant.operator == "argument":
        return site == value
    is_bare = unwrapped(value) == site or unwrapped(value).type == "ternary_expression"
    if mutant.operator != "unary" or not is_bare or kind(value.parent).endswith("_statement"):
        return False
    return not (kind(parts(site)[0]).endswith("_literal") or _declares_constant_type(value.parent))


def _declares_constant_type(declarator: Node | None) -> bool:
    declaration = declarator.parent if declarator and declarator.type == "variable_declarator" else None
    return bool(declaration and _CONSTANT_TYPE.fullmatch(field_text(declaration, "type")))


def _needs_wide(mutant: Mutant, path: Sequence[Node]) -> bool:
    # A `catch` of a checked exception needs something that throws it.
    takes_code_away = mutant.operator in ("call", "return", "argument")
    if takes_code_away and any(child_of_kind(node, "catch_clause") for node in path):
        return True
    return any(node.type == "switch_label" or _is_constant(node) or _is_huge(node) for node in path)


def _is_constant(declarator: Node) -> bool:
    """Whether the compiler may put its value wherever it is used."""
    declaration = declarator.parent
    if declaration is None or not _declares_constant_type(declarator):
        return False
    modifiers = text(child_of_kind(declaration, "modifiers")).split()
    is_final = "final" in modifiers or declaration.type == "constant_declaration"
    kinds_within = (node.type for node in downwards(declarator))
    return is_final and {*_NEVER_CONSTANT, "array_initializer"}.isdisjoint(kinds_within)


def _is_huge(node: Node) -> bool:
    return node.type == "array_initializer" and node.descendant_count > 2 * _LARGEST_TABLE


def _narrow(mutant: Mutant, host: Node) -> Switch:
    condition = _call("at", number_of(mutant))
    before, after, closing = b"(%s ? (" % condition, b") : (", b"))"
    if host.type in _STATEMENTS:
        before, after, closing = b"{ if (%s) " % condition, b" else ", b" }"
    elif kind(host.parent) == "for_statement" and host.type in _CHANGES:
        before = _PROBE + b"drop" + before
    return Switch(mutant, Copy(host.start_byte, host.end_byte, before, after, _on_one_line), closing)


def _wide(mutant: Mutant, path: Sequence[Node]) -> Switch:
    """With no arm where the site is in no body, or not after its `this(...)` or `super(...)`."""
    body = path[-1] if path and _is_body(path[-1]) else None
    delegation = body and child_of_kind(body, _DELEGATION)
    if body is None or (delegation and mutant.start_byte < delegation.end_byte):
        return Switch(mutant)
    number = number_of(mutant)
    statement = next(node for node in path if kind(node.parent) in _BLOCKS and node.type != "switch_label")
    marker = Insert(statement.start_byte, _call("mark", number) + b";")
    return Switch(mutant, _wide_arm(body, delegation, _call("is", number)), b" }", marker)


def _wide_arm(body: Node, delegation: Node | None, condition: bytes) -> Copy:
    if delegation:
        return Copy(
            delegation.end_byte, body.end_byte - 1, b"if (%s) { " % condition, b" } else { ", _on_one_line
        )
    return Copy(body.start_byte, body.end_byte, b"{ if (%s) " % condition, b" else ", _on_one_line)

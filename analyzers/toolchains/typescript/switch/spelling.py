"""How a switch is written in JavaScript and TypeScript.

expression   AT(7) ? (0, a <= b) : a < b
statement    if (AT(7)) {} else save(a);

Neither adds a function or a scope, so `this`, `arguments`, `await`, `yield` and hoisting are as they were.
Both begin with a word and end as their host does, so semicolons are inserted where they were. An expression's
host is all that stands where any expression may, since another operator can group its operands another way.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from tree_sitter import Node

from analyzers.languages import LANGUAGES
from analyzers.languages.model import kinds
from analyzers.languages.syntax import kind, parts
from analyzers.mutation.model import Mutant
from analyzers.mutation.switch.instrument import Copy, Insert, Plan, Switch, landmark, number_of
from analyzers.mutation.switch.nodes import downwards, site_of, upwards
from analyzers.source.grammar import grammar_for
from analyzers.toolchains.typescript.switch.one_line import one_line

PROBE_PATH = b"ubtui_probe_path"  # For the rig to fill in.
# A function that is sent elsewhere as text must still run, without the probe.
_CALL = b' typeof ubtui_ != "undefined" && ubtui_%s'
# A child process may have been started without the options that load the probe.
_HEADING = (
    b'if (typeof ubtui_ == "undefined") globalThis.process.getBuiltinModule("module").createRequire(%s)(%s);'
    b" ubtui_.enter(function () {}); " % (PROBE_PATH, PROBE_PATH)
)
_HOLDS_EXPRESSIONS = kinds(
    "arguments array spread_element template_substitution jsx_expression computed_property_name"
    " for_statement return_statement throw_statement expression_statement sequence_expression"
    " yield_expression"
)
_EXPRESSION_FIELDS = {
    **dict.fromkeys(kinds("variable_declarator pair switch_case export_statement"), ("value",)),
    **dict.fromkeys(kinds("field_definition public_field_definition"), ("value",)),
    **dict.fromkeys(kinds("required_parameter optional_parameter"), ("value",)),
    **dict.fromkeys(kinds("assignment_expression augmented_assignment_expression"), ("right",)),
    **dict.fromkeys(kinds("assignment_pattern object_assignment_pattern for_in_statement"), ("right",)),
    "arrow_function": ("body",),
    "ternary_expression": ("consequence", "alternative"),
    "subscript_expression": ("index",),
}
_HEADED = kinds("if_statement while_statement do_statement switch_statement with_statement")
_POSTFIX = kinds("call_expression subscript_expression")
_LOOPS = kinds("for_statement for_in_statement while_statement do_statement")
# No host reaches across these: a function or class inside a conditional would lose its name.
_BOUNDARY = re.compile(r".*_(statement|declaration|definition|body|block|heritage|parameters)$|decorator")
_EXACT_INTEGERS = 1 << 52


def plan(path: str, content: bytes, mutants: Sequence[Mutant]) -> Plan:
    parse = grammar_for(path, LANGUAGES["typescript"], shapes=False).parse
    root = parse(content)
    sound = [
        statement for statement in parts(root) if not statement.has_error and not _is_prologue(statement)
    ]
    if not sound or root.is_error:
        return Plan((), ())
    switches = [_switch(root, mutant, partial(one_line, parse)) for mutant in mutants]
    # Where a statement and its expression have the same extent, the first listed goes outside.
    switches.sort(key=lambda switch: switch.mutant.operator != "call")
    fittings = sorted(fitting for statement in sound for fitting in _fittings(path, statement))
    first = next(statement for statement in parts(root) if not _is_prologue(statement))
    return Plan(switches, [Insert(first.start_byte, _HEADING), *fittings])


def _is_prologue(statement: Node) -> bool:
    is_directive = statement.type == "expression_statement" and kind(statement.child(0)) == "string"
    return is_directive or statement.type == "hash_bang_line"


def _at(number: int) -> bytes:
    return _CALL % (b"(%d)" % number)


def _fittings(path: str, statement: Node) -> Iterator[Insert]:
    """A step for each loop, and a landmark for each branch."""
    for node in downwards(statement):
        if node.type in _LOOPS and (body := node.child_by_field_name("body")):
            yield _before(body, _CALL % b".step()")
        elif branch := _branch(node):
            yield _before(branch, _at(-(landmark(path, branch.start_byte) % _EXACT_INTEGERS)))


def _branch(node: Node) -> Node | None:
    if node.type == "else_clause":
        return parts(node)[0]
    return node.child_by_field_name("consequence") if node.type == "if_statement" else None


def _before(statement: Node, never_true: bytes) -> Insert:
    return Insert(statement.start_byte, b" if (%s) {} else " % never_true)


def _switch(root: Node, mutant: Mutant, rewrite: Callable[[bytes], bytes]) -> Switch:
    site = site_of(root, mutant)
    at = _at(number_of(mutant))
    if site is None or _is_misread(site):
        return Switch(mutant)
    if mutant.operator == "call":
        return _removal(mutant, at)
    host = _host(site)
    if host is None or _changes_what_comes_before(mutant, host):
        return Switch(mutant)
    # Without `0,` TypeScript could take `(a) : b => c` for a function with a return type.
    opening, closing = (b"(", b")") if host.type == "sequence_expression" else (b"", b"")
    arm = Copy(host.start_byte, host.end_byte, at + b" ? (0, ", b") : " + opening, rewrite)
    return Switch(mutant, arm, closing)


def _removal(mutant: Mutant, at: bytes) -> Switch:
    # TypeScript puts a class's initialisers after `super()`, and looks for that only at the top of the body.
    if re.match(r"super\s*\(", mutant.original) and re.search(r"\.[cm]?tsx?$", mutant.file):
        return Switch(mutant)
    return Switch(mutant, Copy(mutant.start_byte, mutant.end_byte, b" if (%s) " % at, b" else "))


def _is_misread(site: Node) -> bool:
    """Whether the grammar stumbled anywhere in its top-level statement."""
    return any(node.has_error for node in upwards(site) if node.parent)


def _host(node: Node) -> Node | None:
    while (parent := node.parent) and not _takes_any_expression(parent, node):
        # The grammar reads on from `i++` into a line that starts with a bracket, where the language does not.
        runs_on = node.type == "update_expression" and parent.type in _POSTFIX
        if runs_on or _BOUNDARY.match(parent.type):
            return None
        node = parent
    return node if parent else None


def _takes_any_expression(parent: Node, child: Node) -> bool:
    if parent.type == "parenthesized_expression":  # Elsewhere it may hold a reference: `(a?.b)()`.
        return kind(parent.parent) in _HEADED
    fields = _EXPRESSION_FIELDS.get(parent.type, ())
    return parent.type in _HOLDS_EXPRESSIONS or any(parent.child_by_field_name(f) == child for f in fields)


def _changes_what_comes_before(mutant: Mutant, host: Node) -> bool:
    """Without its `!`, a line may continue the one above, or be parted from its `return`."""
    if mutant.operator != "unary" or mutant.start_byte != host.start_byte:
        return False
    rest = (host.text or b"")[1:]
    leads = kind(host.parent) == "expression_statement" and not re.match(rb"(?!function|class)[\w$]", rest)
    return leads or rest.startswith((b"{", b"\r", b"\n"))

"""TypeScript and JavaScript, with JSX."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from analyzers.languages import edits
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
    Structure,
    kinds,
)
from analyzers.languages.syntax import (
    ANONYMOUS,
    always,
    child_of_kind,
    enclosing,
    field_text,
    kind,
    module_path,
    of_kind,
    parts,
    statements,
    text,
    unwrapped,
)
from analyzers.languages.typescript.imports import IMPORTS
from analyzers.languages.typescript.routes import route_label
from analyzers.source.fingerprints import tag
from analyzers.source.shaping import transparent

if TYPE_CHECKING:
    from tree_sitter import Node

    from analyzers.source.walk import Walk

_STRINGS = kinds("string template_string")
_LITERALS = kinds("number true false null undefined")
_EXPRESSIONS = kinds("arrow_function function_expression generator_function")
_CLASSES = kinds("class_declaration abstract_class_declaration class")
_VARIABLES = {
    "variable_declarator": "name",
    "public_field_definition": "name",
    "field_definition": "property",
}
_BINDERS = {**_VARIABLES, "pair": "key", "assignment_expression": "left"}
_BOUNDS = kinds("statement_block class_body export_statement")
_DECLARATIONS = kinds("type_alias_declaration interface_declaration ambient_declaration function_signature")


def _binding(node: Node) -> str | None:
    """The variable, field or key that the expression around `node` is given to."""
    binder = enclosing(node, _BINDERS.keys() | _BOUNDS)
    if binder is None or binder.type in _BOUNDS:
        return "default" if kind(binder) == "export_statement" else None
    return " ".join(field_text(binder, _BINDERS[binder.type]).strip("\"'").split())


def _owner(member: Node | None) -> str:
    """For a member of an object literal, the name of the object."""
    around = member.parent if member else None
    return _plain_path(_binding(around) or "") if around and around.type == "object" else ""


def _plain_path(target: str) -> str:
    return re.sub(r"^(module\.)?exports(\.|$)|^default$|\.prototype\b", "", target)


def _scope(name: str, node: Node, function: Node, owner: str = "") -> Scope:
    is_private = name.startswith("#") or text(child_of_kind(node, "accessibility_modifier")) == "private"
    return Scope(Role.FUNCTION, name, statements(function.child_by_field_name("body")), is_private, owner)


def _declaration(node: Node, in_function: bool) -> Scope | None:
    return None if in_function else _scope(field_text(node, "name").strip("\"'"), node, node, _owner(node))


def _variable(node: Node, in_function: bool) -> Scope | None:
    value = None if in_function else node.child_by_field_name("value")
    if value is None or value.type not in _EXPRESSIONS:
        return None
    return _scope(field_text(node, _VARIABLES[node.type]), node, value)


def _expression(node: Node, in_function: bool) -> Scope | None:
    if label := route_label(node):
        return _scope(label, node, node)._replace(role=Role.CALLBACK)
    if in_function:
        return None
    if _wraps_module(node):
        return _scope("(wrapper)", node, node)._replace(role=Role.WRAPPER)
    owner, _, name = _plain_path(_binding(node) or "").rpartition(".")
    return _scope(name or _unbound_name(node), node, node, owner or _owner(node.parent))


def _unbound_name(function: Node) -> str:
    if name := field_text(function, "name") or ("default" if _binding(function) else ""):
        return name
    arguments = function.parent
    called = re.search(r"[\w$]+$", text(arguments.prev_named_sibling)[-80:]) if arguments else None
    return f"({called[0]} callback)" if called and kind(arguments) == "arguments" else ANONYMOUS


def _wraps_module(function: Node) -> bool:
    """Whether it is called on the spot, or is the factory of an AMD or UMD module."""
    call = enclosing(function, _BOUNDS | _BINDERS.keys() | {"call_expression"})
    called = call.child_by_field_name("function") if call else None
    if called and called.type == "member_expression" and field_text(called, "property") in ("call", "apply"):
        called = called.child(0)
    return called is not None and (unwrapped(called).type in _EXPRESSIONS or text(called) == "define")


def _class(node: Node, in_function: bool) -> Scope:
    return Scope(Role.CONTAINER, field_text(node, "name") or _plain_path(_binding(node) or "") or "default")


def _static_block(node: Node, in_function: bool) -> Scope:
    return _scope("(static initializer)", node, node)


def _parameter(walk: Walk, node: Node, outer: Parts) -> Parts | None:
    """Without a type it has the shape that JavaScript's grammar gives it, so the two can be compared."""
    return transparent(walk, node, outer) if node.child_count == 1 else walk.open([tag(node.type)], outer)


def _optional(node: Node) -> Iterator[Edit]:
    for token in node.children:
        if token.type in ("optional_chain", "?."):
            yield edits.replace("optional", token, "." if node.type == "member_expression" else "")


def _is_nullish(node: Node | None) -> bool:
    return node is not None and node.type == "binary_expression" and field_text(node, "operator") == "??"


def _nullish(node: Node) -> Iterator[Edit]:
    """`||` may not stand beside `??` without parentheses."""
    if _is_nullish(node):
        left, right = parts(node)
        if _is_nullish(left) or _is_nullish(node.parent):
            first = f"({text(left)})" if _is_nullish(left) else text(left)
            yield edits.replace("logical", node, f"({first} || {text(right)})")
        else:
            yield from edits.swap_operators({"??": ("logical", "||")})(node)


def _unary(node: Node) -> Iterator[Edit]:
    """The `!` of `!function () {}()` only makes an expression of what follows."""
    if kind(node.parent) != "expression_statement":
        yield from edits.delete_unary(node)


def _is_directive(statement: Node) -> bool:
    return statement.child(0).type == "string"


def _is_module_name(string: Node) -> bool:
    return kind(string.parent) == "export_statement" and text(string.prev_sibling) == "from"


_BINARY = {**edits.C_BINARY, **edits.both_ways("equality", "=== to !==")}
_LOGGING = rf"{edits.LOGGER_CALL}|console\.\w+|debug"

LANGUAGE = Language(
    "typescript",
    Files(
        grammars={
            **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
            ".tsx": "tsx",
            **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript"),
        },
        tests=TEST_FOLDERS + r"|(^|/)(__mocks__|__fixtures__|e2e|cypress)/"
        r"|(^|[./])(test|spec|test-d|e2e-spec|setupTests)\.\w+$|\.(cy|bench|stories)\.\w+$",
        manifests=kinds("package.json deno.json"),
        tooling=r".*\.(config|conf|setup|workspace)\.\w+|(?i:gulpfile|gruntfile)\..*",
        not_code=(".d.ts", ".d.mts", ".d.cts"),
        emitted=(".js", ".mjs", ".cjs"),
    ),
    Naming(module_path),
    Structure(
        scopes={
            **dict.fromkeys(kinds("function_declaration generator_function_declaration"), _declaration),
            "method_definition": _declaration,
            **dict.fromkeys(_VARIABLES, _variable),
            **dict.fromkeys(_EXPRESSIONS, _expression),
            **dict.fromkeys(_CLASSES, _class),
            "class_static_block": _static_block,
        },
        decisions=kinds(
            "if_statement for_statement for_in_statement while_statement do_statement catch_clause"
            " ternary_expression switch_case switch_default && || ?? ?."
        ),
        # Only TypeScript's grammar shows the `?.` inside.
        counted={"optional_chain": lambda node: node.child_count == 0},
        comments=kinds("comment html_comment"),
        names=kinds(
            "identifier type_identifier property_identifier private_property_identifier"
            " shorthand_property_identifier shorthand_property_identifier_pattern"
        ),
        literals=_LITERALS,
        strings=_STRINGS | kinds("regex jsx_text"),
        logic=kinds("binary_expression update_expression augmented_assignment_expression"),
        calls={
            "call_expression": "function",
            "new_expression": "constructor",
            **dict.fromkeys(("jsx_opening_element", "jsx_self_closing_element"), "name"),
        },
        members=kinds("member_expression"),
        interpolations=kinds("template_substitution"),
        operators={
            **dict.fromkeys(("instanceof", "**=", "&&=", "||=", "??="), ()),
            **dict.fromkeys(("typeof", "void", "delete"), ("unary_expression",)),
            "in": ["binary_expression", "for_in_statement"],
        },
        declarations=_DECLARATIONS | kinds("import_statement object_type function_type"),
        inert=_DECLARATIONS,
        shapers={"required_parameter": _parameter},
    ),
    Mutations(
        mutators={
            "binary_expression": [edits.swap_operators(_BINARY, _STRINGS), _nullish],
            "unary_expression": [_unary],
            "augmented_assignment_expression": [edits.swap_operators(edits.ASSIGNMENT, _STRINGS)],
            "update_expression": [edits.swap_operators(edits.INCREMENT)],
            **{name: [_optional] for name in kinds("member_expression subscript_expression call_expression")},
            **{name: [edits.flip_boolean] for name in ("true", "false")},
            "number": edits.NUMBER,
            **{name: [edits.pad_string] for name in _STRINGS},
            "expression_statement": [
                edits.delete_call({"call_expression"}, "{}", {"expression_statement", "await_expression"})
            ],
            "return_statement": [edits.blank_return("undefined", kinds("undefined null true false"))],
            "arguments": [edits.blank_arguments("undefined", _LITERALS | _STRINGS | {"spread_element"})],
        },
        holds_statements=of_kind("program statement_block class_body switch_body switch_case switch_default"),
        clauses=kinds("else_clause catch_clause method_definition"),
        never={
            **dict.fromkeys(
                _DECLARATIONS | kinds("import_statement literal_type template_literal_type"), always
            ),
            **dict.fromkeys(kinds("type_annotation type_arguments type_parameters"), always),
            "string": _is_module_name,
        },
        noise={
            "call_expression": [
                edits.noise(edits.LOGGING, edits.calls(_LOGGING)),
                edits.noise(edits.METADATA, edits.calls("require")),
            ],
            "expression_statement": [edits.noise(edits.METADATA, _is_directive)],
        },
    ),
    IMPORTS,
)

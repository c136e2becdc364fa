"""Java."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from analyzers.languages import edits
from analyzers.languages.java.imports import IMPORTS, TYPES
from analyzers.languages.model import (
    TEST_FOLDERS,
    Edit,
    Files,
    Language,
    Mutations,
    Naming,
    Role,
    Scope,
    Structure,
    kinds,
)
from analyzers.languages.syntax import (
    always,
    child_of_kind,
    closure,
    container,
    enclosing,
    field_text,
    kind,
    of_kind,
    parts,
    statements,
    text,
)
from analyzers.source.shaping import reference

if TYPE_CHECKING:
    from tree_sitter import Node

_STRINGS = kinds("string_literal")
_NUMBERS = kinds(
    "decimal_integer_literal hex_integer_literal octal_integer_literal binary_integer_literal"
    " decimal_floating_point_literal hex_floating_point_literal"
)
_LITERALS = _NUMBERS | kinds("character_literal true false null_literal")
_METHODS = kinds("method_declaration constructor_declaration compact_constructor_declaration")
_TYPE_BODIES = kinds("class_body enum_body_declarations")
_ZERO_VALUES = {"byte|short|int|long|char|float|double": "0", "boolean": "false", ".+": "null"}


def _package(root: Node) -> str:
    return "".join(text(name) for name in parts(child_of_kind(root, "package_declaration"))[-1:])


def _method(node: Node, in_function: bool) -> Scope | None:
    body = node.child_by_field_name("body")
    if body is None:
        return None
    modifiers = node.child(0)
    is_private = modifiers.type == "modifiers" and child_of_kind(modifiers, "private") is not None
    return Scope(Role.FUNCTION, field_text(node, "name"), statements(body), is_private)


def _initializer(block: Node, in_function: bool) -> Scope | None:
    if in_function:
        return None
    around = kind(block.parent)
    if around != "static_initializer" and around not in _TYPE_BODIES:
        return None
    name = "(static initializer)" if around == "static_initializer" else "(initializer)"
    return Scope(Role.FUNCTION, name, statements(block), private=True)


def _anonymous_class(body: Node, in_function: bool) -> Scope | None:
    parent = body.parent
    if parent is None or parent.type in TYPES:
        return None
    created = field_text(parent, "type").partition("<")[0].rpartition(".")[2]
    return Scope(Role.CONTAINER, field_text(parent, "name") or f"${created}")


def _return(statement: Node) -> Iterator[Edit]:
    """A lambda declares no type, so its `return` has no such mutant."""
    if method := enclosing(statement, _METHODS | {"lambda_expression"}):
        for value in parts(statement):
            yield from edits.typed_zero(value, field_text(method, "type"), _ZERO_VALUES)


_delete_call = edits.delete_call({"method_invocation"}, "{}", {"expression_statement"})


def _call_statement(statement: Node) -> Iterator[Edit]:
    """After the arrow of a `switch` that yields a value, the call is that value."""
    switch = enclosing(statement, {"switch_expression"}) if kind(statement.parent) == "switch_rule" else None
    if switch is None or kind(switch.parent) in ("block", "constructor_body"):
        yield from _delete_call(statement)


LANGUAGE = Language(
    "java",
    Files(
        grammars={".java": "java"},
        # Below `src/main`, `test` and `spec` are ordinary package names.
        tests=rf"^(?!(.*/)?src/main/).*({TEST_FOLDERS}|(^|/)src/(it|jmh|test\w*|\w+Test)/)|(^|/)src/(test|it)/",
        manifests=kinds("pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts"),
    ),
    Naming(lambda path, declared, manifest: declared, _package),
    Structure(
        scopes={
            **dict.fromkeys(TYPES, container),
            **dict.fromkeys(_METHODS, _method),
            "block": _initializer,
            "class_body": _anonymous_class,
            "lambda_expression": closure({"variable_declarator": "name", "enum_constant": "name"}),
        },
        decisions=kinds(
            "if_statement for_statement enhanced_for_statement while_statement do_statement catch_clause"
            " ternary_expression switch_label && ||"
        ),
        comments=kinds("line_comment block_comment"),
        names=kinds("identifier type_identifier"),
        literals=_LITERALS,
        strings=_STRINGS,
        logic=kinds("binary_expression update_expression instanceof_expression"),
        calls={"method_invocation": "name", "object_creation_expression": "type"},
        paths=kinds("scoped_identifier scoped_type_identifier generic_type"),
        declarations=kinds("import_declaration"),
        shapers={"method_reference": reference},
    ),
    Mutations(
        mutators={
            "binary_expression": [edits.swap_operators(edits.C_BINARY, _STRINGS)],
            "unary_expression": [edits.delete_unary],
            "assignment_expression": [edits.swap_operators(edits.ASSIGNMENT, _STRINGS)],
            "update_expression": [edits.swap_operators(edits.INCREMENT)],
            **{name: [edits.flip_boolean] for name in ("true", "false")},
            **dict.fromkeys(_NUMBERS, edits.NUMBER),
            "string_literal": [edits.pad_string],
            "expression_statement": [_call_statement],
            "return_statement": [_return],
            "argument_list": [edits.blank_arguments("null", _LITERALS | _STRINGS | {"binary_expression"})],
        },
        holds_statements=of_kind(
            "program block class_body constructor_body interface_body enum_body enum_body_declarations"
            " switch_block switch_block_statement_group"
        ),
        clauses=kinds("if_statement catch_clause"),
        never={"annotation": always},
        noise={
            "method_invocation": [
                edits.noise(edits.LOGGING, edits.calls(rf"{edits.LOGGER_CALL}|(\w+\.)?getLog(ger)?"))
            ],
            "variable_declarator": [
                edits.noise(edits.METADATA, edits.field_matches("name", "serialVersionUID"))
            ],
            "annotation_type_declaration": [edits.noise(edits.TYPES)],
        },
    ),
    IMPORTS,
)

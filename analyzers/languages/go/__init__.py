"""Go."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from analyzers.languages import edits
from analyzers.languages.go.imports import IMPORTS
from analyzers.languages.linking import Manifest
from analyzers.languages.model import (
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
    enclosing,
    field_text,
    kind,
    of_kind,
    parts,
    statements,
    text,
)

if TYPE_CHECKING:
    from tree_sitter import Node

_STRINGS = kinds("interpreted_string_literal raw_string_literal")
_FUNCTIONS = kinds("function_declaration method_declaration func_literal")
_CASES = kinds("expression_case type_case communication_case default_case")
_ZERO_VALUES = {
    r"error|any|(\*|\[\]|map\[|func\b|chan\b|<-|interface\b).*": "nil",
    r"u?int(8|16|32|64)?|float(32|64)|byte|rune": "0",
    "string": '""',
    "bool": "false",
}


def _module(go_mod: str) -> str | None:
    match = re.search(r'(?m)^\s*module\s+"?([^\s"]+)', go_mod)
    return match[1] if match else None


def _package_clause(root: Node) -> str:
    clause = child_of_kind(root, "package_clause")
    return "".join(map(text, parts(clause)))


def _namespace(path: str, declared: str, manifest: Manifest | None) -> str:
    if manifest is None:
        return declared
    below = path.rpartition("/")[0].removeprefix(manifest.folder).strip("/")
    return f"{manifest.package}/{below}" if below else manifest.package


def _function(node: Node, in_function: bool) -> Scope | None:
    body = node.child_by_field_name("body")
    if body is None:
        return None
    name = field_text(node, "name")
    receiver = "".join(field_text(each, "type") for each in parts(node.child_by_field_name("receiver")))
    owner = receiver.partition("[")[0].strip("*() ")
    return Scope(Role.FUNCTION, name, statements(body), not name[:1].isupper(), owner)


def _return(statement: Node) -> Iterator[Edit]:
    """Each value becomes the zero of its declared type."""
    values = [value for listed in parts(statement) for value in parts(listed)]
    types = _result_types(enclosing(statement, _FUNCTIONS))
    if len(values) == len(types):
        for value, declared in zip(values, types, strict=True):
            yield from edits.typed_zero(value, declared, _ZERO_VALUES)


def _result_types(function: Node | None) -> list[str]:
    result = function.child_by_field_name("result") if function else None
    if kind(result) != "parameter_list":
        return [text(result)]
    return [
        field_text(each, "type")
        for each in parts(result)
        for _ in each.children_by_field_name("name") or [each]
    ]


# Deleting the call would often leave a variable or an import unused, which does not compile.
_skip_call = edits.delete_call(
    {"call_expression"}, "if false { %s }", {"expression_statement", "defer_statement"}
)


def _call_statement(statement: Node) -> Iterator[Edit]:
    if kind(statement.parent) == "statement_list":
        yield from _skip_call(statement)


_BINARY = {token: swap for token, swap in edits.C_BINARY.items() if token != "/"}
_LOGGING = rf"{edits.LOGGER_CALL}|(.*\.)?([gks]?log|logger|logrus)\.(Print|Debug|Info|Warn|Error)\w*"

LANGUAGE = Language(
    "go",
    Files(
        grammars={".go": "go"},
        # A package may well be called `spec`; the compiler's own rule is the file name.
        tests=r"_test\.go$|(^|/)tests?/",
        manifests=kinds("go.mod"),
        tooling=r"(magefile|tools)\.go",
    ),
    Naming(_namespace, _package_clause, manifest="go.mod", package=_module),
    Structure(
        scopes={
            "function_declaration": _function,
            "method_declaration": _function,
            "func_literal": closure({"var_spec": "name", "keyed_element": "key"}),
        },
        decisions=kinds("if_statement for_statement && ||") | _CASES,
        comments=kinds("comment"),
        names=kinds("identifier type_identifier field_identifier package_identifier"),
        literals=kinds("int_literal float_literal imaginary_literal rune_literal true false nil"),
        strings=_STRINGS,
        logic=kinds("binary_expression inc_statement dec_statement send_statement"),
        calls={"call_expression": "function"},
        members=kinds("selector_expression"),
        operators={"<-": (), "&^": (), "&^=": (), ":": ["slice_expression"]},
        declarations=kinds("import_declaration type_declaration"),
        inert=kinds("type_declaration"),
    ),
    Mutations(
        mutators={
            "binary_expression": [edits.swap_operators(_BINARY, _STRINGS)],
            "unary_expression": [edits.delete_unary],
            "assignment_statement": [edits.swap_operators(edits.ASSIGNMENT, _STRINGS)],
            **{name: [edits.swap_operators(edits.INCREMENT)] for name in ("inc_statement", "dec_statement")},
            **{name: [edits.flip_boolean] for name in ("true", "false")},
            **dict.fromkeys(("int_literal", "float_literal"), edits.NUMBER),
            **{name: [edits.pad_string] for name in _STRINGS},
            **{name: [_call_statement] for name in ("expression_statement", "defer_statement")},
            "return_statement": [_return],
        },
        holds_statements=of_kind("source_file statement_list"),
        clauses=_CASES | kinds("if_statement const_spec var_spec"),
        never=dict.fromkeys(("import_declaration", "field_declaration"), always),
        noise={
            "call_expression": [edits.noise(edits.LOGGING, edits.calls(_LOGGING))],
            **{name: [edits.noise(edits.TYPES)] for name in ("array_type", "type_declaration")},
        },
    ),
    IMPORTS,
)

"""Rust."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from analyzers.languages import edits
from analyzers.languages.linking import Manifest
from analyzers.languages.model import (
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
from analyzers.languages.rust.imports import IMPORTS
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
from analyzers.source.fingerprints import tag
from analyzers.source.shaping import keep_callee

if TYPE_CHECKING:
    from tree_sitter import Node

    from analyzers.source.walk import Walk

_STRINGS = kinds("string_literal raw_string_literal")
_COMMENTS = kinds("line_comment block_comment")
_ITEMS = kinds("function_item impl_item trait_item const_item static_item struct_item enum_item")
_ONLY_IN_TESTS = r"#!?\[((\w+::)*(test|bench|rstest|test_case)\b|cfg\((all\(([^()]*,|.*\),)?)?test[,)])"
_ZERO_VALUES = {
    "bool": "false",
    r"[iu](\d+|size)": "0",
    "f32|f64": "0.0",
    r"&('\w+ )?str": '""',
    "String": "String::new()",
    "Option<.*": "None",
    "Vec<.*": "Vec::new()",
}


def _crate(cargo_toml: str) -> str | None:
    import tomllib

    package = tomllib.loads(cargo_toml).get("package")
    name = package.get("name") if isinstance(package, dict) else None
    return name.replace("-", "_") if isinstance(name, str) else None


def _namespace(path: str, declared: str, manifest: Manifest | None) -> str:
    below = path.removeprefix(manifest.folder).lstrip("/") if manifest else path.rpartition("/")[2]
    modules = below.removeprefix("src/").removesuffix(".rs").split("/")
    if modules[-1] == "mod" or modules in (["lib"], ["main"]):
        modules.pop()
    if modules[:1] == ["bin"] and len(modules) > 1:
        return "::".join(modules[1:]).removesuffix("::main")
    return "::".join([manifest.package if manifest else "crate", *modules])


def _function(node: Node, in_function: bool) -> Scope | None:
    if in_function:
        return None
    is_public = text(child_of_kind(node, "visibility_modifier")) == "pub"
    body = statements(node.child_by_field_name("body"))
    return Scope(Role.FUNCTION, field_text(node, "name"), body, private=not is_public)


def _impl(node: Node, in_function: bool) -> Scope:
    implementer = node.child_by_field_name("type")
    is_named = kind(implementer) in ("type_identifier", "scoped_type_identifier", "generic_type")
    return Scope(Role.CONTAINER, text(implementer).partition("<")[0].rpartition("::")[2] if is_named else "")


def _marks_tests(attribute: Node) -> bool:
    return re.match(_ONLY_IN_TESTS, "".join(text(attribute).split())) is not None


def _has_test_attribute(item: Node) -> bool:
    above = item.prev_named_sibling
    while above and (above.type == "attribute_item" or above.type in _COMMENTS):
        if above.type == "attribute_item" and _marks_tests(above):
            return True
        above = above.prev_named_sibling
    return False


def _opens_as_test(items: Node | None) -> bool:
    return any(item.type == "inner_attribute_item" and _marks_tests(item) for item in parts(items))


def _is_test_module(module: Node) -> bool:
    is_named_so = field_text(module, "name") == "tests"
    return is_named_so or _has_test_attribute(module) or _opens_as_test(module.child_by_field_name("body"))


def _in_binary_expression(token: Node) -> int:
    return kind(token.parent) == "binary_expression"


def _macro_arguments(walk: Walk, tree: Node, outer: Parts) -> Parts | None:
    """These are not parsed, so a name before a bracket is taken for a call."""
    opened = walk.open([tag("token_tree")], outer)
    for token, following in pairwise(tree.named_children):
        if following.type == "token_tree" and following.start_byte - token.end_byte <= len("!"):
            keep_callee(walk, token)
    return opened


def _number(node: Node) -> Iterator[Edit]:
    """The 0 of `pair.0` is the name of a field."""
    if kind(node.prev_sibling) != ".":
        for mutator in edits.NUMBER:
            yield from mutator(node)


def _returned(function: Node | None, values: list[Node]) -> Iterator[Edit]:
    declared = field_text(function, "return_type") if function else ""
    for value in values:
        yield from edits.typed_zero(value, declared, _ZERO_VALUES)


def _return(node: Node) -> Iterator[Edit]:
    return _returned(enclosing(node, {"function_item", "closure_expression", "async_block"}), parts(node))


def _tail(function: Node) -> Iterator[Edit]:
    last = statements(function.child_by_field_name("body"))[-1:]
    return _returned(function, [value for value in last if not text(value).endswith(";")])


# The call stays for the compiler to see: deleting it often leaves a type that cannot be inferred.
_skip_statement = edits.delete_call(
    {"call_expression", "macro_invocation"},
    "if false { %s }",
    wrappers={"expression_statement", "try_expression", "await_expression"},
)


def _skip_call(statement: Node) -> Iterable[Edit]:
    """Outside a block it is a macro that declares items, and no expression can stand there."""
    return _skip_statement(statement) if kind(statement.parent) == "block" else ()


_LOGGING = r"((log|tracing)::)?(trace|debug|info|warn|error|log|event|(\w+_)?span)!|dbg!"

LANGUAGE = Language(
    "rust",
    Files(
        grammars={".rs": "rust"},
        tests=r"(^|/)tests?/|(^|/)(tests?|[^/]*_tests?)\.rs$",
        inline_tests=rf"{_ONLY_IN_TESTS}|\bmod tests\b",
        manifests=kinds("Cargo.toml"),
        tooling=r"build\.rs",
    ),
    Naming(_namespace, manifest="Cargo.toml", package=_crate, separator="::"),
    Structure(
        scopes={
            "function_item": _function,
            "impl_item": _impl,
            "trait_item": lambda node, in_function: Scope(Role.CONTAINER, ""),
            "mod_item": container,
            "closure_expression": closure({"static_item": "name", "const_item": "name"}),
        },
        decisions=kinds(
            "if_expression for_expression while_expression loop_expression match_arm try_expression"
        ),
        counted=dict.fromkeys(("&&", "||"), _in_binary_expression),
        comments=_COMMENTS,
        names=kinds("identifier type_identifier field_identifier"),
        literals=kinds("integer_literal float_literal char_literal boolean_literal"),
        strings=_STRINGS,
        logic=kinds("binary_expression compound_assignment_expr"),
        calls={"call_expression": "function", "macro_invocation": "macro"},
        members=kinds("field_expression"),
        paths=kinds("scoped_identifier scoped_type_identifier generic_type generic_function"),
        declarations=kinds("use_declaration attribute_item struct_item macro_definition"),
        inert=kinds("attribute_item use_declaration"),
        hidden={
            **dict.fromkeys(_ITEMS | {"use_declaration"}, _has_test_attribute),
            "mod_item": _is_test_module,
            "source_file": _opens_as_test,
        },
        operators=dict.fromkeys(("..", "..="), ("range_expression",)),
        shapers={"token_tree": _macro_arguments},
    ),
    Mutations(
        mutators={
            "binary_expression": [edits.swap_operators(edits.C_BINARY, _STRINGS)],
            "unary_expression": [edits.delete_unary],
            "compound_assignment_expr": [edits.swap_operators(edits.ASSIGNMENT, _STRINGS)],
            "boolean_literal": [edits.flip_boolean],
            **{name: [_number] for name in ("integer_literal", "float_literal")},
            **{name: [edits.pad_string] for name in _STRINGS},
            "expression_statement": [_skip_call],
            "return_expression": [_return],
            "function_item": [_tail],
        },
        holds_statements=of_kind("source_file block declaration_list match_block"),
        clauses=kinds("else_clause"),
        never={
            **dict.fromkeys(
                kinds("attribute_item inner_attribute_item macro_definition extern_modifier"), always
            ),
            **dict.fromkeys(kinds("expression_statement let_declaration"), _has_test_attribute),
        },
        noise={
            "macro_invocation": [
                edits.noise(edits.LOGGING, edits.calls(_LOGGING)),
                edits.noise(edits.METADATA, edits.calls(r"(cfg|include\w*|(option_)?env|compile_error)!")),
            ],
            **{name: [edits.noise(edits.TYPES)] for name in kinds("array_type type_arguments type_item")},
        },
    ),
    IMPORTS,
)

"""Python."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from analyzers.languages import edits
from analyzers.languages.linking import Manifest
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
from analyzers.languages.python.imports import IMPORTS, MANIFESTS, TYPE_CHECKING_GUARD
from analyzers.languages.syntax import container, field_text, kind, module_path, of_kind, parts, text

if TYPE_CHECKING:
    from tree_sitter import Node

_COMMENT_LIMIT = 5000
_STRINGS = kinds("string concatenated_string")
_LITERALS = kinds("integer float true false none")
_BLOCKS = kinds("block module")
_TYPING_FACTORIES = r"(\w+\.)?(TypeVar|TypeVarTuple|ParamSpec|NewType|TypeAliasType|TypedDict)"
_TYPING_FORMS = r"(\w+\.)?(Literal|Union|Optional|Callable|Annotated|Generic|Protocol|Tuple|List|Dict|Type)"
_GUARDS = {edits.TYPES: TYPE_CHECKING_GUARD, "script guards": r"__name__\s*==\s*.__main__."}
_METADATA = (
    r"TYPE_CHECKING|__(all|lazy_modules|slots|version(_info|_tuple)?|authors?|(author_)?email"
    r"|copyright|credits|license|maintainer"
    r"|status|title|summary|description|ur[il]|date|doc|docformat|contact|homepage)__"
)


def _encoding(content: bytes) -> str:
    if b"coding" not in content[:1024]:
        return "utf-8"
    import tokenize

    # Unlike the compiler, `tokenize` refuses accents on the lines that it looks at.
    head = content[:1024].decode("latin-1").encode("ascii", errors="replace")
    try:
        declared = tokenize.detect_encoding(io.BytesIO(head).readline)[0]
        # Some codecs are not for text, or not for source code. The compiler will say so.
        return declared if "#\n".encode(declared, errors="replace") == b"#\n" else "utf-8"
    except (SyntaxError, LookupError, ValueError):
        return "utf-8"


def _refusal(content: bytes) -> str | None:
    """At each comment, the grammar reads on to the next statement."""
    runs = re.finditer(rb"(?m)(?:^[ \t]*#.*\n[\r\n]*)+", content)
    if content.count(b"#") > _COMMENT_LIMIT and any(run[0].count(b"\n") > _COMMENT_LIMIT for run in runs):
        return f"has over {_COMMENT_LIMIT:,} lines of comments in a row"
    return None


def _namespace(path: str, declared: str, manifest: Manifest | None) -> str:
    return module_path(path).removesuffix(".__init__")


def _function(node: Node, in_function: bool) -> Scope | None:
    if in_function:
        return None
    name = field_text(node, "name")
    body = parts(node.child_by_field_name("body"))
    if body and body[0].type in _STRINGS:
        del body[0]
    is_dunder = name.startswith("__") and name.endswith("__")
    return Scope(Role.FUNCTION, name, body, private=name.startswith("_") and not is_dunder)


_delete_call = edits.delete_call({"call"}, "pass", wrappers={"await", "parenthesized_expression"})
_blank_arguments = edits.blank_arguments(
    "None", _LITERALS | _STRINGS | kinds("list_splat dictionary_splat ellipsis")
)


def _call_statement(node: Node) -> Iterator[Edit]:
    if kind(node.parent) in _BLOCKS:
        yield from _delete_call(node)


def _arguments(node: Node) -> Iterator[Edit]:
    if kind(node.parent) == "call":
        yield from _blank_arguments(node)


def _unary(node: Node) -> Iterator[Edit]:
    """Where the token may open a line, the space after it goes too, or the indentation would change."""
    for edit in edits.delete_unary(node):
        outermost = node
        while (parent := outermost.parent) and parent.type not in _BLOCKS:
            if parent.start_byte != node.start_byte:
                break
            outermost = parent
        yield edit._replace(end_byte=node.child(1).start_byte) if kind(parent) in _BLOCKS else edit


def _docstrings(block: Node) -> list[tuple[str, Node]]:
    return [(edits.DOCSTRINGS, child) for child in block.children if child.type in _STRINGS]


def _is_overload(node: Node) -> bool:
    decorators = (text(child) for child in node.children if child.type == "decorator")
    return any(re.match(r"@(\w+\.)?overload\b", decorator) for decorator in decorators)


def _guarded(statement: Node) -> Iterator[tuple[str, Node]]:
    """No test gets past these guards. Their `else` runs as usual."""
    for reason, pattern in _GUARDS.items():
        if re.fullmatch(pattern, field_text(statement, "condition")):
            yield from ((reason, part) for part in parts(statement) if not part.type.endswith("_clause"))


def _cast_type(call: Node) -> list[tuple[str, Node]]:
    if field_text(call, "function") not in ("cast", "typing.cast", "t.cast"):
        return []
    return [(edits.TYPES, first) for first in parts(call.child_by_field_name("arguments"))[:1]]


_TYPE = edits.noise(edits.TYPES)
_SETS_METADATA = edits.noise(edits.METADATA, edits.field_matches("left", _METADATA))

LANGUAGE = Language(
    "python",
    Files(
        grammars={".py": "python"},
        tests=TEST_FOLDERS + r"|(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$",
        manifests=frozenset(MANIFESTS),
        tooling=r"(setup|noxfile|toxfile|fabfile|dodo|manage|versioneer|hatch_build|pdm_build)\.py",
        package_marker="__init__.py",
        encoding=_encoding,
        refusal=_refusal,
    ),
    Naming(_namespace),
    Structure(
        scopes={"function_definition": _function, "class_definition": container},
        decisions=kinds(
            "if_statement elif_clause for_statement while_statement except_clause conditional_expression"
            " case_clause if_clause boolean_operator"
        ),
        comments=kinds("comment line_continuation"),
        names=kinds("identifier"),
        literals=_LITERALS,
        strings=kinds("string"),
        logic=kinds("binary_operator comparison_operator augmented_assignment for_in_clause"),
        calls={"call": "function"},
        members=kinds("attribute"),
        interpolations=kinds("interpolation"),
        declarations=kinds("import_statement import_from_statement"),
        indented=kinds("block"),
        operators={
            **dict.fromkeys(("is", "is not", "not in", "//", "//=", "**=", "@="), ()),
            "in": ["comparison_operator"],
            "@": ["binary_operator"],
            ":": ["slice"],
            "from": ["yield"],
        },
    ),
    Mutations(
        mutators={
            "binary_operator": [edits.swap_operators({**edits.ARITHMETIC, "%": ("modulo", "//")}, _STRINGS)],
            "comparison_operator": [
                edits.swap_operators(
                    {
                        **edits.COMPARISON,
                        **edits.both_ways("membership", "in to not in"),
                        **edits.both_ways("identity", "is to is not"),
                    }
                )
            ],
            "boolean_operator": [edits.swap_operators(edits.both_ways("logical", "and to or"))],
            "augmented_assignment": [edits.swap_operators(edits.ASSIGNMENT, _STRINGS)],
            "not_operator": [_unary],
            "unary_operator": [_unary],
            "true": [edits.flip_boolean],
            "false": [edits.flip_boolean],
            "integer": edits.NUMBER,
            "float": edits.NUMBER,
            "string": [edits.pad_string],
            **{name: [_call_statement] for name in ("call", "await", "parenthesized_expression")},
            "return_statement": [edits.blank_return("None", kinds("none true false"))],
            "argument_list": [_arguments],
        },
        holds_statements=of_kind("block module"),
        clauses=kinds("elif_clause else_clause except_clause finally_clause decorator"),
        noise={
            **{name: [_TYPE] for name in kinds("type type_alias_statement type_parameter")},
            **{name: [_docstrings] for name in _BLOCKS},
            "assignment": [
                _SETS_METADATA,
                edits.noise(edits.TYPES, edits.field_matches("type", r".*TypeAlias")),
            ],
            "augmented_assignment": [_SETS_METADATA],
            "call": [
                edits.noise(edits.LOGGING, edits.calls(rf"{edits.LOGGER_CALL}|(\w+\.)?get_?[lL]ogger")),
                edits.noise(edits.TYPES, edits.calls(_TYPING_FACTORIES)),
                edits.noise(edits.METADATA, edits.calls(r"__all__\.\w+")),
                _cast_type,
            ],
            "subscript": [edits.noise(edits.TYPES, edits.field_matches("value", _TYPING_FORMS))],
            "decorated_definition": [edits.noise(edits.TYPES, _is_overload)],
            "if_statement": [_guarded],
        },
    ),
    IMPORTS,
)

"""Building blocks for the mutation tables of the languages."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping
from typing import TYPE_CHECKING

from analyzers.languages.model import Edit, Mutator, Noise, Predicate
from analyzers.languages.syntax import always, field_text, parts, text, unwrapped

if TYPE_CHECKING:
    from tree_sitter import Node

Swaps = Mapping[str, tuple[str, str]]  # From a token to the operator's name and the new token.

TYPES = "types"
LOGGING = "logging"
DOCSTRINGS = "docstrings"
METADATA = "metadata"
_CHAIN_LIMIT = 32  # Keeps a sum of thousands of terms linear.
_CALLEE_LIMIT = 200  # Likewise for a chain of calls.
# Up to about 128 bits, and then its type suffix. Python refuses to write very long numbers in decimal.
_WHOLE_NUMBER = (
    r"(0[xX][\da-fA-F]{1,32}|0[bB][01]{1,128}|0[oO][0-7]{1,43}|0|[1-9]\d{0,40})([lLnN]|[iu](?:\d+|size))?"
)

# A method of anything named like a logger: `log.info`, `self._logger.debug`, `getLogger(name).warn`.
LOGGER_CALL = (
    r"(?s)(.*[._#])?((?i:log|logger|logging)|\w*[a-z]Log(ger)?)(\(.*\))?\s*\??\.\s*"
    r"(?i:(trace|debug|info|warn|warning|error|exception|critical|log|fine|finer|finest|severe)[fw]?)"
)


def both_ways(operator: str, *pairs: str) -> Swaps:
    swaps: dict[str, tuple[str, str]] = {}
    for pair in pairs:
        one, other = pair.split(" to ")
        swaps |= {one: (operator, other), other: (operator, one)}
    return swaps


ARITHMETIC = both_ways("arithmetic", "+ to -", "* to /")
COMPARISON = {**both_ways("comparison", "> to >=", "< to <="), **both_ways("equality", "== to !=")}
C_BINARY = {**ARITHMETIC, **COMPARISON, **both_ways("logical", "&& to ||"), "%": ("modulo", "/")}
ASSIGNMENT = both_ways("assignment", "+= to -=", "*= to /=")
INCREMENT = both_ways("assignment", "++ to --")
BOOLEAN = both_ways("boolean", "true to false", "True to False")
CONSTANT = both_ways("constant", "0 to 1")


def replace(operator: str, node: Node, replacement: str) -> Edit:
    return Edit(operator, node.start_byte, node.end_byte, replacement.encode())


def swap_operators(swaps: Swaps, strings: Container[str] = ()) -> Mutator:
    """Arithmetic on `strings` is joining or formatting: its mutants could only fail to build or to run."""

    def mutate(node: Node) -> Iterator[Edit]:
        for token in node.children:
            if token.type in swaps and not token.is_named:
                operator, replacement = swaps[token.type]
                if operator not in ("arithmetic", "modulo", "assignment") or not _is_text(node, strings):
                    yield replace(operator, token, replacement)

    return mutate


def _is_text(operation: Node, strings: Container[str]) -> bool:
    """Whether a string is an operand, here or earlier in a chain such as `"a" + b + c`."""
    operands = [_bare(operand) for operand in parts(operation)]
    for _ in range(_CHAIN_LIMIT):
        if any(operand.type in strings for operand in operands):
            return True
        if not (sums := [each for each in operands if each.child_count == 3 and each.child(1).type == "+"]):
            break
        operands = parts(sums[0])
    return False


def _bare(operand: Node) -> Node:
    """Go wraps each side of an assignment in a list."""
    return unwrapped(operand.child(0) if operand.type == "expression_list" else operand)


def swap_text(swaps: Swaps) -> Mutator:
    def mutate(node: Node) -> Iterator[Edit]:
        if swap := swaps.get(text(node)):
            yield replace(swap[0], node, swap[1])

    return mutate


flip_boolean = swap_text(BOOLEAN)
flip_constant = swap_text(CONSTANT)


def delete_unary(node: Node) -> Iterator[Edit]:
    if (token := node.child(0)).type in ("!", "not", "-"):
        yield replace("unary", token, "")


def next_number(node: Node) -> Iterator[Edit]:
    """One more, with the type suffix kept. A bare 0 or 1 belongs to `constant`."""
    spelled = text(node)
    if spelled in CONSTANT:
        return
    digits = spelled.replace("_", "")
    if match := re.fullmatch(_WHOLE_NUMBER, digits):
        yield replace("number", node, f"{int(match[1], 0) + 1}{match[2] or ''}")
    elif match := re.fullmatch(r"((?!0\d)[\d.]+(?:[eE][-+]?\d+)?)([fFdDM]|f32|f64)?", digits):
        value = float(match[1])
        if float(larger := f"{value + 1:.15}") != value:
            yield replace("number", node, larger + (match[2] or ""))


NUMBER = (flip_constant, next_number)


def pad_string(node: Node) -> Iterator[Edit]:
    """`XX` inside both quotes, whatever the prefix and the style of quote."""
    # A Java text block must begin with a line break, which therefore stays first.
    pattern = rb"""(?s)(\w*(#*)("{3}(?:[ \t]*\r?\n)?|'{3}|["'`]))(.*?)((?:"{3}|'{3}|["'`])\2)"""
    if match := re.fullmatch(pattern, node.text or b""):
        opening, quote, content, closing = match[1], match[3].strip(), match[4], match[5]
        inside = (content + closing)[: -len(quote + match[2])]
        padded = b"XX" + inside + b"XX" if inside else b"XX"
        yield Edit("string", node.start_byte, node.end_byte, opening + padded + quote + match[2])


def delete_call(call_kinds: Container[str], nothing: str, wrappers: Container[str] = ()) -> Mutator:
    """For a statement that is only a call, perhaps inside `wrappers` such as `await`.

    A `%s` in `nothing` stands for the statement.
    """

    def mutate(statement: Node) -> Iterator[Edit]:
        node = statement
        while node.type in wrappers and len(inner := parts(node)) == 1:
            node = inner[0]
        if node.type in call_kinds:
            replacement = nothing.encode().replace(b"%s", statement.text or b"")
            yield Edit("call", statement.start_byte, statement.end_byte, replacement)

    return mutate


def blank_return(nothing: str, exempt: Container[str]) -> Mutator:
    """For languages in which one value fits every return type."""

    def mutate(statement: Node) -> Iterator[Edit]:
        for value in parts(statement)[:1]:
            if unwrapped(value).type not in exempt:
                yield replace("return", value, nothing)

    return mutate


def typed_zero(value: Node, declared: str, zeros: Mapping[str, str]) -> Iterator[Edit]:
    """A returned value becomes the zero of the first pattern in `zeros` that fits its declared type."""
    zero = next((zero for pattern, zero in zeros.items() if re.fullmatch(pattern, declared, re.S)), None)
    spelled = text(unwrapped(value))
    if zero and spelled != zero and spelled not in BOOLEAN and spelled not in CONSTANT:
        yield replace("return", value, zero)


def blank_arguments(nothing: str, exempt: Container[str]) -> Mutator:
    def mutate(arguments: Node) -> Iterator[Edit]:
        for argument in parts(arguments):
            is_keyword = argument.type == "keyword_argument"
            value = argument.children[-1] if is_keyword else argument
            if not _is_exempt(value, exempt):
                yield replace("argument", value, nothing)

    return mutate


def _is_exempt(value: Node, exempt: Container[str]) -> bool:
    value = unwrapped(value)
    is_signed = value.type.startswith("unary") and value.child(0).type in ("-", "+")
    return (value.children[-1] if is_signed else value).type in exempt


def noise(reason: str, applies: Predicate = always) -> Noise:
    """A rule that leaves out the whole node."""
    return lambda node: [(reason, node)] if applies(node) else []


def field_matches(field: str, pattern: str) -> Predicate:
    return lambda node: re.fullmatch(pattern, field_text(node, field)) is not None


def calls(pattern: str) -> Predicate:
    """`pattern` must match all that comes before the call's arguments."""

    def matches(call: Node) -> bool:
        length = call.child(call.child_count - 1).start_byte - call.start_byte
        return length < _CALLEE_LIMIT and re.fullmatch(pattern, text(call)[:length].strip()) is not None

    return matches

"""How a switch is written in Go. No form needs a type's name, or generics.

condition   (At(7) && bool(a <= b) || !Is(7) && bool(a < b))
statement   if At(7) { return a - b } else { return a + b }
block       if Is(7) { n := 1; ... } else { At(7); n := 0; ... }

A block is for a declaration, whose names must stay in scope.
"""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from analyzers.languages import LANGUAGES
from analyzers.languages.model import kinds
from analyzers.languages.syntax import child_of_kind, enclosing, field_text, kind, parts, text
from analyzers.mutation.model import Mutant
from analyzers.mutation.switch.instrument import Copy, Insert, Plan, Switch, landmark, number_of
from analyzers.mutation.switch.nodes import downwards, site_of, upwards
from analyzers.source.grammar import grammar_for

_PROBE = b"ubtuiprobe_"
_DECLARATIONS = kinds("short_var_declaration var_declaration const_declaration type_declaration")
_FUNCTIONS = kinds("function_declaration method_declaration func_literal")
_TEST_NAME = re.compile(r"(?!TestMain$)(Test|Example|Fuzz)\w*")
_OWN_LINE_NUMBERS = re.compile(rb"^//line |/\*line ", re.MULTILINE)


def plan(path: str, content: bytes, mutants: Sequence[Mutant], probe: str) -> Plan:
    """`probe` is the probe's import path."""
    root = _parse(path, content)
    if root.has_error or _OWN_LINE_NUMBERS.search(content):
        return Plan((), ())
    blocks = (_inside(block, _on_entering(path, block)) for block in _all(root, "block"))
    qualifiers = _Qualifiers(root)
    switches = [_switch(root, mutant, qualifiers) for mutant in mutants]
    return Plan(switches, sorted([*_import(root, probe), *blocks]))


def plan_tests(path: str, content: bytes, package: str, probe: str) -> Plan:
    """Each test tells the probe that it has begun."""
    root = _parse(path, content)
    functions = (node for node in root.children if node.type == "function_declaration" and not node.has_error)
    starts = [
        _inside(
            function.children[-1],
            b"%s.Test(%s);" % (_PROBE, _quoted(f"{package}.{field_text(function, 'name')}")),
        )
        for function in functions
        if _TEST_NAME.fullmatch(field_text(function, "name")) and child_of_kind(function, "block")
    ]
    return Plan((), [*_import(root, probe), *starts])


def _parse(path: str, content: bytes) -> Node:
    return grammar_for(path, LANGUAGES["go"], shapes=False).parse(content)


def _quoted(words: str) -> bytes:
    return json.dumps(words, ensure_ascii=False).encode()


def _import(root: Node, probe: str) -> Iterator[Insert]:
    if clause := child_of_kind(root, "package_clause"):
        yield Insert(clause.end_byte, b"; import %s %s" % (_PROBE, _quoted(probe)))
        yield Insert(root.end_byte, b"\nvar _ = %s.Is\n" % _PROBE)


def _inside(block: Node, statement: bytes) -> Insert:
    return Insert(block.start_byte + 1, statement)


def _on_entering(path: str, block: Node) -> bytes:
    if kind(block.parent) == "for_statement":
        return b"%s.Step();" % _PROBE
    return b"%s.At(%d);" % (_PROBE, landmark(path, block.start_byte))


def _all(root: Node, wanted: str) -> Iterator[Node]:
    return (node for node in downwards(root) if node.type == wanted)


def _switch(root: Node, mutant: Mutant, qualifiers: _Qualifiers) -> Switch:
    path = _path_from(site_of(root, mutant))
    host = next((node for node in path if _is_statement(node) or _is_condition(node)), None)
    if host is None:
        return Switch(mutant)
    number = number_of(mutant)
    at, is_on = b"%s.At(%d)" % (_PROBE, number), b"%s.Is(%d)" % (_PROBE, number)
    if _is_condition(host):
        return Switch(mutant, _copy([host], b"(%s && bool(" % at, b",", b") || !%s && bool(" % is_on), b"))")
    marker = Insert(host.start_byte, at + b"; ")
    if host.type in _DECLARATIONS:
        arm = _branch(parts(host.parent), is_on) if _can_nest(host.parent) else None
        return Switch(mutant, arm, b" }", marker)
    switch = _witnessed(Switch(mutant, _branch([host], at), b" }"), path, qualifiers)
    return switch if switch.arm else Switch(mutant, marker=marker)


def _path_from(start: Node | None) -> list[Node]:
    return [node for node in upwards(start) if node.type != "statement_list"]


def _is_statement(node: Node) -> bool:
    return kind(node.parent) == "statement_list"


def _is_condition(node: Node) -> bool:
    parent = node.parent
    if parent is None or node.type in ("for_clause", "range_clause", "block"):
        return False
    if parent.type == "expression_list" and kind(parent.parent) == "expression_case":
        switch = enclosing(parent, {"expression_switch_statement"})
        return switch is not None and not field_text(switch, "value")
    return parent.type == "for_statement" or parent.child_by_field_name("condition") == node


def _copy(host: Sequence[Node], opening: bytes, ending: bytes, between: bytes) -> Copy:
    """Line directives give the copy, and what follows it, the numbers that the host had."""
    start, end = host[0].start_byte, host[-1].end_byte
    same_line = b"\n/*line :%d:1*/" % (host[0].start_point.row + 1)
    return Copy(start, end, opening + same_line, ending + same_line + between)


def _branch(statements: Sequence[Node], condition: bytes) -> Copy | None:
    """A label may be defined only once in a function."""
    has_label = any(any(_all(statement, "labeled_statement")) for statement in statements)
    return None if has_label else _copy(statements, b"if %s {" % condition, b"", b"} else { ")


def _can_nest(statements: Node | None) -> bool:
    """Whether they mean the same one block deeper, where `:=` would shadow a parameter and not assign it."""
    listed = parts(statements)
    declared = {
        text(name)
        for statement in listed
        if statement.type == "short_var_declaration"
        for name in parts(statement.child_by_field_name("left"))
    }
    given = {text(name) for heading in _headings(statements) for name in _all(heading, "identifier")}
    return listed[-1].type != "fallthrough_statement" and not (declared & given) - {"_"}


def _headings(statements: Node | None) -> list[Node]:
    """What declares names in the scope of these statements, besides themselves."""
    holder, owner, *_ = _path_from(statements)
    if holder.type == "block":
        return [part for part in parts(owner) if part.type == "parameter_list"]
    return holder.children_by_field_name("communication") + owner.children_by_field_name("alias")


def _witnessed(switch: Switch, path: Sequence[Node], qualifiers: _Qualifiers) -> Switch:
    """Go refuses a variable or an import that is left unused, and a function that loses its final `panic`.

    The witness is the whole function under the name `_`, which the compiler checks and then leaves out.
    """
    mutant = switch.mutant
    if mutant.operator != "return":
        if not mutant.original.startswith("panic"):
            return switch
    elif qualifiers.may_orphan(mutant):
        return Switch(mutant)
    function = next(node for node in reversed(path) if node.type in _FUNCTIONS)
    start, heading = function.start_byte, b"var _ = "
    if name := function.child_by_field_name("name"):
        start, heading = name.end_byte, (function.text or b"")[: name.start_byte - function.start_byte] + b"_"
    return switch._replace(witness=Copy(start, function.end_byte, b"\n" + heading, b"\n"))


class _Qualifiers:
    """Where a file uses its imports. No copy within the file can show that a mutant removes the last use."""

    def __init__(self, root: Node) -> None:
        imports = " ".join(text(node) for node in root.children if node.type == "import_declaration")
        self._has_dot_import = re.search(r'\.\s*["`]', imports) is not None
        self._imported = set(re.findall(r"\w+", imports))
        self._possible: list[tuple[int, str]] = []
        self._certain: dict[str, list[int]] = defaultdict(list)
        for declaration in root.named_children:
            self._add([*_all(declaration, "identifier"), *_all(declaration, "package_identifier")])

    def may_orphan(self, mutant: Mutant) -> bool:
        span = range(mutant.start_byte, mutant.end_byte)
        removed = {name for offset, name in self._possible if offset in span}
        return self._has_dot_import or any(
            all(offset in span for offset in self._certain[name]) for name in removed
        )

    def _add(self, names: Sequence[Node]) -> None:
        """A package's name is always followed by a dot. A variable's is not, where it is declared."""
        variables = {text(name) for name in names if kind(name.next_sibling) != "."}
        for node in names:
            name = text(node)
            if name not in variables:
                self._certain[name].append(node.start_byte)
            if kind(node.next_sibling) == "." and (name not in variables or name in self._imported):
                self._possible.append((node.start_byte, name))

"""Puts marks where mutants are: was the place reached, and would the mutant have had another value there?"""

from __future__ import annotations

import ast
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from .constants import REFLECTION, Constant, find_constants
from .marks import Marks
from .syntax import NOT_LITERAL, Function, Module, Region, literal, parse_expression
from .wire import ENTERED, INSPECTED

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# Marks cannot go inside these: positions in an f-string are unreliable, and a pattern is no expression.
_SEALED = ("JoinedStr", "TemplateStr", "Match")


class Site:
    """Slots are positions in the file's share of the tally; None means not observed."""

    def __init__(self, mutant_id: str, start: int, end: int, replacement: str) -> None:
        self.id = mutant_id
        self.start, self.end = start, end
        self.replacement = replacement.encode()
        self.swap: tuple[Any, ...] | None = None  # How to apply it to a loaded module, if that can be done.
        self.reached: int | None = None
        self.may_differ: tuple[int, ...] = ()  # Empty when reaching it is all that is known.
        self.differs: int | None = None
        self.right_side: int | None = None
        self.note: tuple[str, ...] = ()  # What to say if it never differs.
        self.regroups = False  # Swapping `and` and `or` changes the grouping of the whole chain.


class Placer:
    def __init__(self, module: Module, marks: Marks) -> None:
        self._module = module
        self._marks = marks

    def in_function(self, function: Function, sites: list[Site], base: int) -> None:
        for site in sites:
            site.swap = ("body",)
            # These change the function as a whole, whether their line runs or not.
            if any(word in self._module.text[site.start : site.end] for word in (b"yield", b":=")):
                site.reached = base + ENTERED
        function.body = self._in_block(function.body, [site for site in sites if site.reached is None])

    def in_defaults(self, function: Function, sites: list[Site], base: int) -> None:
        """A call that passes the argument cannot tell what the default is."""
        for name, node in _defaults(function):
            for site in _within(sites, self._module.span(node)):
                value, changed = literal(node), literal(self._mutated(node, site))
                if all(isinstance(each, (int, float, str, bytes)) for each in (value, changed)):
                    slot = self._marks.take_slots()
                    self._marks.parameter(function, ("default", slot, value), name)
                    site.swap, site.note = ("default", name, changed), ("default", name)
                    site.reached, site.may_differ = base + ENTERED, (slot, base + INSPECTED)

    def in_module(self, sites: list[Site], regions: list[Region]) -> None:
        tree = self._module.tree
        for constant in find_constants(self._module) if sites else ():
            if own := _within(sites, self._module.span(constant.value)):
                self._in_table(constant, own) if constant.is_table else self._in_constant(
                    constant, own, regions
                )
        tree.body = self._in_block(tree.body, [site for site in sites if site.reached is None])

    def _in_constant(self, constant: Constant, sites: list[Site], regions: list[Region]) -> None:
        read = self._marks.take_slots()
        for site in sites:
            site.swap, site.note = (
                ("constant", constant.name, *self._module.span(constant.value)),
                ("constant", constant.name),
            )
            site.reached, site.may_differ = ENTERED, (read,)
        for region in regions:
            text = self._module.text_of(region.node)
            if constant.name.encode() in text or REFLECTION.search(text):
                self._marks.entries(region.node, read, b"lambda" in text)
        body = self._module.tree.body
        body.insert(
            body.index(constant.assignment) + 1,
            self._marks.statement(("name", read, constant.name), constant.assignment),
        )

    def _in_table(self, constant: Constant, sites: list[Site]) -> None:
        table: Any = constant.value
        slots_by_key: dict[Any, list[int]] = {}
        used_whole = self._marks.take_slots()
        for key, value in zip(table.keys, table.values):
            for part, site in [
                (each, site) for each in (key, value) for site in _within(sites, self._module.span(each))
            ]:
                if (changed := literal(self._mutated(part, site))) is not NOT_LITERAL:
                    slot = self._marks.take_slots()
                    for each in {key.value, changed if part is key else key.value}:
                        slots_by_key.setdefault(each, []).append(slot)
                    site.swap, site.note = (
                        ("table", constant.name, *self._module.span(table)),
                        ("table", repr(key.value)),
                    )
                    site.reached, site.may_differ = ENTERED, (slot, used_whole)
        constant.assignment.value = self._marks.call(("table", used_whole, slots_by_key), table, table)

    def _in_block(self, block: list[ast.stmt], sites: list[Site]) -> list[ast.stmt]:
        marked = []
        for statement in block:
            own = _within(sites, self._module.span(statement)) if sites else []
            if own and (unplaced := self._descend(statement, own)[1]):
                marked.append(self._marks.store(self._reach(unplaced), statement))
            marked.append(statement)
        return marked

    def _reach(self, sites: list[Site]) -> int:
        slot = self._marks.take_slots()
        for site in sites:
            site.reached = slot
        return slot

    def _descend(self, node: Any, sites: list[Site]) -> tuple[Any, list[Site]]:
        """Returns the node with its marks, and the sites that are reached whenever the node is."""
        kind = type(node).__name__
        if kind.startswith(_SEALED) and not isinstance(node, ast.stmt):
            return node, sites
        hook = self._observe(node, sites)
        right_sides = self._right_sides(node, sites) if isinstance(node, ast.BoolOp) else []
        for field, value in ast.iter_fields(node):
            setattr(node, field, self._in_field(node, field, value, sites))
        for index, slot in right_sides:
            node.values[index] = self._marks.before(node.values[index], slot)
        if hook:
            node = self._marks.call(hook, node, *_operands(node))
        return node, [site for site in sites if site.reached is None]

    def _in_field(self, parent: Any, field: str, value: Any, sites: list[Site]) -> Any:
        if not isinstance(value, list):
            return self._in_child(parent, field, 0, value, sites)
        if value and isinstance(value[0], ast.stmt):
            return self._in_block(value, sites)
        return [self._in_child(parent, field, index, child, sites) for index, child in enumerate(value)]

    def _sites_in(self, node: Any, sites: list[Site]) -> list[Site]:
        """Some nodes, such as a comprehension's `for`, have parts and no position."""
        if hasattr(node, "end_col_offset"):
            return _within(sites, self._module.span(node))
        return sites if getattr(node, "_fields", ()) else []

    def _in_child(self, parent: Any, field: str, index: int, child: Any, sites: list[Site]) -> Any:
        if not (own := self._sites_in(child, sites)):
            return child
        child, unplaced = self._descend(child, own)
        if isinstance(parent, ast.BoolOp):
            unplaced = [site for site in unplaced if not site.regroups]
        if unplaced and _may_be_skipped(parent, field, index) and not isinstance(child, ast.Starred):
            return self._marks.before(child, self._reach(unplaced))
        return child

    def _right_sides(self, node: ast.BoolOp, sites: list[Site]) -> list[tuple[int, int]]:
        found = []
        for index in range(1, len(node.values)):
            gap = (self._module.span(node.values[index - 1])[1], self._module.span(node.values[index])[0])
            for site in _within(sites, gap):
                site.regroups, site.right_side = True, self._marks.take_slots()
                found.append((index, site.right_side))
        return found

    def _observe(self, node: Any, sites: list[Site]) -> tuple[Any, ...] | None:
        if isinstance(node, ast.Name):
            return self._observe_name(node, sites[0]) if sites[0].replacement == b"None" else None
        if not _operator(node):
            return None
        variants = [variant for site in sites if (variant := self._variant(node, site))]
        return ("operation", _operator(node), variants) if variants else None

    def _observe_name(self, node: ast.Name, site: Site) -> tuple[Any, ...]:
        site.differs = self._marks.take_slots()
        site.may_differ, site.note = (site.differs,), ("none", node.id)
        return ("not none", site.differs)

    def _variant(self, node: Any, site: Site) -> tuple[Any, ...] | None:
        """The same operation with another operator, or with another literal on one side."""
        spans = [self._module.span(operand) for operand in _operands(node)]
        side = next((side for side, span in enumerate(spans) if _within([site], span)), None)
        is_operator = spans[0][1] <= site.start < spans[1][0]
        if not (is_operator or _is_compared_literal(node, side)):
            return None
        mutated = self._mutated(node, site)
        if not _operator(mutated) or not (is_operator or _is_compared_literal(mutated, side)):
            return None
        constant = None if side is None else literal(_operands(mutated)[side])
        slot = self._marks.take_slots(2)
        site.may_differ, site.differs = (slot, slot + 1), slot + 1
        site.note = self._note(node, mutated, site)
        return (slot, _operator(mutated), side, constant)

    def _note(self, node: Any, mutated: Any, site: Site) -> tuple[str, ...]:
        if {_operator(node), _operator(mutated)} in ({"Lt", "LtE"}, {"Gt", "GtE"}):
            return ("boundary", *(self._module.text_of(operand).decode() for operand in _operands(node)))
        return ("same", self._module.text_of(node).decode(), self._mutated_text(node, site).decode())

    def _mutated_text(self, node: Any, site: Site) -> bytes:
        start, end = self._module.span(node)
        return self._module.text[start : site.start] + site.replacement + self._module.text[site.end : end]

    def _mutated(self, node: Any, site: Site) -> ast.expr | None:
        return parse_expression(self._mutated_text(node, site))


def _within(sites: list[Site], span: tuple[int, int]) -> list[Site]:
    """`sites` are in order of their start."""
    first = 0 if len(sites) < 16 else bisect_left(_Starts(sites), span[0])
    found = []
    for index in range(first, len(sites)):
        site = sites[index]
        if site.start >= span[1]:
            break
        if site.start >= span[0] and site.end <= span[1]:
            found.append(site)
    return found


class _Starts:
    """What `bisect`'s `key` does from Python 3.10 on."""

    def __init__(self, sites: list[Site]) -> None:
        self._sites = sites

    def __len__(self) -> int:
        return len(self._sites)

    def __getitem__(self, index: int) -> int:
        return self._sites[index].start


def _operator(node: Any) -> str:
    if isinstance(node, ast.BinOp):
        return type(node.op).__name__
    return type(node.ops[0]).__name__ if isinstance(node, ast.Compare) and len(node.ops) == 1 else ""


def _operands(node: Any) -> list[ast.expr]:
    if isinstance(node, ast.Name):
        return [node]
    return [node.left, node.right if isinstance(node, ast.BinOp) else node.comparators[0]]


def _is_compared_literal(node: Any, side: int | None) -> bool:
    return (
        side is not None
        and isinstance(node, ast.Compare)
        and literal(_operands(node)[side]) is not NOT_LITERAL
    )


def _may_be_skipped(parent: Any, field: str, index: int) -> bool:
    if isinstance(parent, ast.BoolOp) or field == "comparators":
        return index > 0
    if isinstance(parent, _COMPREHENSIONS):
        return field != "generators"
    if isinstance(parent, (ast.IfExp, ast.Lambda)):
        return field in ("body", "orelse")
    return field in ("ifs", "msg", "guard")


def _defaults(function: Function) -> Iterator[tuple[str, ast.expr]]:
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    pairs = [
        *zip(positional[::-1], arguments.defaults[::-1]),
        *zip(arguments.kwonlyargs, arguments.kw_defaults),
    ]
    return (
        (argument.arg, default)
        for argument, default in pairs
        if default and not argument.arg.startswith("__")
    )

"""What the marks call. Each hook only sets slots: it evaluates nothing of the project's a second time."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from mmap import mmap
from types import CodeType
from typing import Any, cast

from .runaway import COUNTERS
from .watched import watched_name, watched_table

PLACEHOLDER = "\0ubtui hook "  # With a number after it, the constant that a mark calls until it is bound.
TALLY = f"{PLACEHOLDER}tally"
_PLAIN = frozenset({int, float, bool, str, bytes, type(None)})
_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "Div": operator.truediv,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
    "Pow": operator.pow,
    "MatMult": operator.matmul,
    "LShift": operator.lshift,
    "RShift": operator.rshift,
    "BitOr": operator.or_,
    "BitAnd": operator.and_,
    "BitXor": operator.xor,
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "Is": operator.is_,
    "IsNot": operator.is_not,
    "In": lambda item, container: item in container,
    "NotIn": lambda item, container: item not in container,
}


def bind(code: CodeType, hooks: list[tuple[Any, ...]], tally: mmap | bytes, base: int) -> CodeType:
    """Put real hooks among the code's constants, where they are quick to load and pollute no namespace."""
    slots = memoryview(tally)[base:]

    def bound(constant: object) -> object:
        if isinstance(constant, CodeType):
            return constant.replace(co_consts=tuple(map(bound, constant.co_consts)))
        if not (isinstance(constant, str) and constant.startswith(PLACEHOLDER)):
            return constant
        if constant == TALLY:
            return tally
        kind, *details = hooks[int(constant[len(PLACEHOLDER) :])]
        return base + details[0] if kind == "position" else _MAKERS[kind](slots, *details)

    return cast(CodeType, bound(code))


def _hit(slots: memoryview, slot: int) -> Callable[[], None]:
    return partial(slots.__setitem__, slot, 1)


def _not_none(slots: memoryview, slot: int) -> Callable[[Any], Any]:
    def observe(value: Any) -> Any:
        if value is not None:
            slots[slot] = 1
        return value

    return observe


def _default(slots: memoryview, slot: int, default: object) -> Callable[[Any], None]:
    kind = type(default)

    def observe(value: Any, type: Any = type) -> None:
        if type(value) is kind and value == default:
            slots[slot] = 1

    return observe


def _operation(slots: memoryview, name: str, variants: list[tuple[Any, ...]]) -> Callable[[Any, Any], Any]:
    original = _OPERATIONS[name]
    others = [(slot, _OPERATIONS[other], side, constant) for slot, other, side, constant in variants]
    # A literal's items are plain, or lie where only a plain value is compared with them.
    literal_side = next((side for _, _, side, _ in variants if side is not None), None)

    def observe(left: Any, right: Any, type: Any = type) -> Any:
        if not ((type(left) in _PLAIN or literal_side == 0) and (type(right) in _PLAIN or literal_side == 1)):
            _doubt(slots, others)
            return original(left, right)
        try:
            result = original(left, right)
        except BaseException:
            _doubt(slots, others)
            raise
        _compare(slots, others, result, left, right)
        return result

    return observe


def _doubt(slots: memoryview, others: list[tuple[Any, ...]]) -> None:
    """Each variant has two slots: its value may differ, and its value was seen to differ."""
    for variant in others:
        slots[variant[0]] = 1


def _compare(slots: memoryview, others: list[tuple[Any, ...]], result: Any, left: Any, right: Any) -> None:
    for slot, operation, side, constant in others:
        if not slots[slot + 1]:
            operands = (constant if side == 0 else left), (constant if side == 1 else right)
            slots[slot + 1] = _differs(result, operation, *operands)


def _differs(result: Any, operation: Callable[[Any, Any], Any], left: Any, right: Any) -> bool:
    try:
        other = operation(left, right)
    except Exception:
        return True
    if other is result:
        return False
    # 0.0 and -0.0 are equal, and print differently.
    return (
        type(other) is not type(result)
        or other != result
        or (type(other) is float and str(other) != str(result))
    )


_MAKERS: dict[str, Callable[..., object]] = {
    "hit": _hit,
    "loop": lambda _, place, which: COUNTERS[place][which].__next__,
    "not none": _not_none,
    "default": _default,
    "operation": _operation,
    "table": watched_table,
    "name": watched_name,
}

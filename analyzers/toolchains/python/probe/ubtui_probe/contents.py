"""What an object holds, found without running any of the project's code."""

from __future__ import annotations

import gc
import marshal
import threading
from collections import deque
from itertools import chain
from types import FunctionType, ModuleType
from typing import Any

from .wire import digest

Parts = dict[Any, tuple[Any, Any]]  # Each part, after its key or None.

ATOMS = frozenset({str, bytes, int, float, complex, bool, range, type(None), type(...)})
_STORABLE = ATOMS - {range}
_LARGE = 1000
_SEQUENCES: tuple[Any, ...] = (list, deque, tuple)
_IMMUTABLE_TYPE = 1 << 8
# Bookkeeping that Python and the test runners attach as they go.
NOISE = frozenset(
    "__warningregistry__ __slotnames__ __annotations__ __annotations_cache__ __builtins__ __spec__ "
    "__loader__ __doc__ _abc_impl decimal_context asgiref.local pytestmark _class_cleanups "
    "_classSetupFailed tearDown_exceptions".split()
)


def contents(subject: Any) -> tuple[Parts, list[Any]]:
    """Its parts, and the objects to watch for a change in them."""
    attributes = _attributes(subject)
    if type(subject) is FunctionType:
        parts, triggers = _closed_over(subject)
    elif issubclass(type(subject), (type, ModuleType, threading.local)):
        parts, triggers = {}, []
    else:
        parts, triggers = _as_one_part(subject) or _items(subject, attributes), [subject]
    if attributes is None:
        return parts, triggers
    parts.update(((".", name), (name, value)) for name, value in attributes.items() if name not in NOISE)
    return parts, [*triggers, attributes]


def _closed_over(function: FunctionType) -> tuple[Parts, list[Any]]:
    """The function itself is not watched, because a mutant is applied by swapping its code."""
    defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
    # What a test's decorators keep for themselves, no other test can see.
    cells = [] if function.__name__.startswith("test") else list(function.__closure__ or ())
    held = [*gc.get_referents(*cells), *(value for value in defaults if type(value) not in ATOMS)]
    return {index: (index, item) for index, item in enumerate(held)}, cells


def _items(subject: Any, attributes: dict[str, Any] | None) -> Parts:
    kind = type(subject)
    if issubclass(kind, dict):
        return {key if type(key) in ATOMS else (id(key),): (key, value) for key, value in dict.items(subject)}
    if issubclass(kind, _SEQUENCES):
        items = next(base for base in _SEQUENCES if issubclass(kind, base)).__iter__(subject)
        return {index: (index, item) for index, item in enumerate(items)}
    held = gc.get_referents(subject) if attributes is None or _holds_more_than_attributes(kind) else []
    return {(id(item),): (None, item) for item in held if id(item) not in (id(kind), id(attributes))}


def _as_one_part(subject: Any) -> Parts | None:
    """A large table of plain values, which would take seconds to go through one by one."""
    if type(subject) not in (dict, list, set) or len(subject) < _LARGE:
        return None
    values = subject.values() if type(subject) is dict else ()
    if not _STORABLE.issuperset(map(type, chain(subject, values))):
        return None
    packed = marshal.dumps(subject, 2)  # This version has one spelling for each value.
    return {"all": ("all", digest(packed))}


def _holds_more_than_attributes(kind: type) -> bool:
    """Slots, or fields of a class that is written in C."""
    return any(
        vars(base).get("__slots__") or "__module__" not in vars(base) or base.__flags__ & _IMMUTABLE_TYPE
        for base in kind.__mro__[:-1]
    )


def _attributes(subject: Any) -> dict[str, Any] | None:
    if issubclass(type(subject), type):
        return gc.get_referents(type.__dict__["__dict__"].__get__(subject))[0]  # type: ignore[no-any-return]
    if issubclass(type(subject), threading.local):
        return threading.local.__getattribute__(subject, "__dict__")  # type: ignore[no-any-return]
    attributes = attribute(subject, "__dict__") if type(subject).__dictoffset__ else None
    return attributes if type(attributes) is dict else None


def attribute(subject: Any, name: str) -> Any:
    try:
        return (type if issubclass(type(subject), type) else object).__getattribute__(subject, name)
    except Exception:
        return None


def home_of(value: Any) -> str:
    if issubclass(type(value), ModuleType):
        return str(attribute(value, "__name__"))
    if type(value) is FunctionType:
        return str(value.__globals__.get("__name__"))
    return str(attribute(value if issubclass(type(value), type) else type(value), "__module__"))

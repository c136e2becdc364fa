"""Stand-ins for a dict and a module that behave as the real ones do, and note what is read from them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType, ModuleType
from typing import Any

_LOOKUPS = ("__getitem__", "__contains__", "get")
_NOT_A_USE = ("__class__", "__new__", "__init__", "__getattribute__", "__setattr__", "__delattr__", "__dir__")
_GO_BETWEENS = ("inspect", "importlib", "_frozen_importlib")
# These look through a module's names for tests, types or clocks, and use none of its other values.
_BYSTANDERS = "_pytest doctest unittest ubtui_probe coverage dataclasses typing enum freezegun".split()

_names: dict[ModuleType, dict[str, tuple[memoryview, int]]] = {}


def watched_table(slots: memoryview, used_whole: int, slots_by_key: dict[Any, list[int]]) -> type:
    def lookup(method: Any) -> Any:
        def observe(table: Any, key: Any, *default: Any) -> Any:
            for slot in slots_by_key.get(key, ()):
                slots[slot] = 1
            return method(table, key, *default)

        return observe

    def any_other_use(method: Any) -> Any:
        def observe(*arguments: Any, **keywords: Any) -> Any:
            slots[used_whole] = 1
            return method(*arguments, **keywords)

        return observe

    uses = {
        name: method for name, method in vars(dict).items() if name not in _NOT_A_USE and _is_method(method)
    }
    members = {name: (lookup if name in _LOOKUPS else any_other_use)(method) for name, method in uses.items()}
    members["__reduce_ex__"] = any_other_use(lambda table, _: (dict, (list(dict.items(table)),)))
    members["__bool__"] = lambda table: dict.__len__(table) > 0
    return type("dict", (dict,), {**members, "__slots__": (), "__module__": "builtins"})


def watched_name(slots: memoryview, slot: int, name: str) -> Callable[[], None]:
    """Sees reads from outside the module. Its own functions carry marks."""

    def watch() -> None:
        namespace = sys._getframe(1).f_globals
        module = sys.modules.get(namespace.get("__name__", ""))
        if module is None or type(module) not in (ModuleType, _Watched) or vars(module) is not namespace:
            slots[slot] = 1
        else:
            _names.setdefault(module, {})[name] = (slots, slot)
            module.__class__ = _Watched

    return watch


def watch_modules(watching: bool) -> None:
    for module in _names:
        if type(module) in (ModuleType, _Watched):
            module.__class__ = _Watched if watching else ModuleType


def _read(module: ModuleType, name: str) -> Any:
    names = _names[module]
    if (name in names or name == "__dict__") and not _is_bystander(sys._getframe(1)):
        for slots, slot in names.values() if name == "__dict__" else [names[name]]:
            slots[slot] = 1
    return ModuleType.__getattribute__(module, name)


_Watched = type(
    "module",
    (ModuleType,),
    {"__getattribute__": _read, "__dir__": lambda module: list(vars(module)), "__slots__": ()},
)


def _is_bystander(frame: FrameType | None) -> bool:
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in _GO_BETWEENS:
        frame = frame.f_back
    return frame is not None and str(frame.f_globals.get("__name__")).partition(".")[0] in _BYSTANDERS


def _is_method(member: object) -> bool:
    return type(member).__name__ in ("wrapper_descriptor", "method_descriptor")

"""What one test leaves behind for the next: everything that the project's modules can reach.

A cache, a lazy singleton or a forgotten clean-up can carry a mutant's effect to a test that never runs
its code. Comparing what each test changes with what it changed unmutated shows when that happens.
"""

from __future__ import annotations

import contextvars
import gc
import itertools
import os
import sys
from collections import deque
from collections.abc import Iterable
from operator import is_
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from .audit import Audit
from .contents import ATOMS, NOISE, attribute, contents, home_of
from .project import Project
from .wire import digest

_GROUP_SIZE = 128
_FOREIGN_DEPTH = 3
_SHOWN_BY_REPR = ("datetime", "decimal", "_pydecimal", "re", "pathlib", "fractions", "uuid", "zoneinfo")
_POLLED = (itertools.count, bytearray)  # They change without holding anything new.
_NOT_STATE = tuple(
    "_pytest pytest pluggy logging typing unittest importlib _frozen_importlib abc _abc threading weakref "
    "_io io gettext hypothesis freezegun asgiref django.conf __future__ ubtui_probe".split()
)
_RUNTIME = ("frame", "code", "traceback", "builtin_function_or_method", "ReferenceType", "weakref")
_GONE = "<gone>"


class _Watch:
    """One call lists all that some objects hold, so a check that finds nothing runs at C speed."""

    def __init__(self, triggers: list[Any]) -> None:
        self.triggers = triggers
        self._held = gc.get_referents(*triggers)

    def has_moved(self) -> bool:
        held = gc.get_referents(*self.triggers)
        return len(held) != len(self._held) or not all(map(is_, held, self._held))


class _Node:
    def __init__(self, subject: Any, label: str, depth: int) -> None:
        self.subject, self.label, self.depth = subject, label, depth
        self.parts, triggers = contents(subject)
        self.watch = _Watch(triggers)

    def refresh(self) -> list[_Change]:
        before = self.parts
        self.parts, triggers = contents(self.subject)
        self.watch = _Watch(triggers)
        new = (part for slot, part in self.parts.items() if not _is_same_part(before.get(slot), part))
        gone = (part for slot, part in before.items() if slot not in self.parts)
        return [
            *(_Change(self, *part, False) for part in new),
            *(_Change(self, *part, True) for part in gone),
        ]


class _Change(NamedTuple):
    """A part that has come, gone or been replaced."""

    node: _Node
    key: Any
    value: Any
    is_gone: bool


class _Group(_Watch):
    def __init__(self, nodes: list[_Node]) -> None:
        super().__init__([trigger for node in nodes for trigger in node.watch.triggers])
        self.nodes = nodes


class State:
    def __init__(self, project: Project, audit: Audit) -> None:
        self._project = project
        self._audit = audit
        self._labels: dict[int, str] = {}
        self._groups: list[_Group] = []
        self._polled: dict[str, Any] = {}
        self._surroundings: dict[str, Any] = {}
        self._survey()
        self.watch("", self._surroundings)
        self.accept()

    def watch(self, label: str, value: object) -> None:
        """Also follow an object that tests share without any module holding it."""
        self._explore([(label, None, value, 0)])

    def accept(self, thorough: bool = False) -> None:
        """Before the first test: take things as they now are.

        The quick check sees what an object holds, and so misses a key that was only renamed.
        """
        self._differences(thorough)

    def changes(self) -> str:
        """A digest of what changed since the last call; empty for nothing.

        It omits what was there before, or one test that leaves random data would unsettle all later ones.
        """
        lines = sorted(map(self._describe, self._differences(thorough=False)))
        return digest("\n".join(lines).encode(errors="replace")) if lines else ""

    def _differences(self, thorough: bool) -> list[_Change]:
        self._survey()
        found: list[_Change] = []
        for position, group in enumerate(self._groups):
            if thorough or group.has_moved():
                found += _refreshed(group.nodes, thorough)
                self._groups[position] = _Group(group.nodes)
        arrivals = [(it.node.label, it.key, it.value, it.node.depth) for it in found if not it.is_gone]
        return found + [
            _Change(node, *part, False) for node in self._explore(arrivals) for part in node.parts.values()
        ]

    def _describe(self, change: _Change) -> str:
        node, key, value, is_gone = change
        # A member of a set has no key to be known by.
        part = (key,) if is_gone and key is not None else (key, value)
        return f"{node.label} {is_gone} {self._name(part)}".replace(self._project.home, "")

    def _survey(self) -> None:
        now: dict[str, Any] = {name: sys.modules.get(name) for name in sorted(self._project.loaded)}
        now.update(
            (f"{variable.name}?", value)
            for variable, value in contextvars.copy_context().items()
            if variable.name not in NOISE
        )
        now.update((label, repr(value)) for label, value in self._polled.items())
        now.update((name, _content_of(name)) for name in self._audit.written if os.path.isfile(name))
        now["os.environ"], now["sys.path"], now["os.getcwd"] = (
            getattr(os.environ, "_data", None),
            sys.path,
            _cwd(),
        )
        known = self._surroundings
        for name in known.keys() - now.keys():
            del known[name]
        for name, value in now.items():
            if name not in known or not _is_same(known[name], value):
                known[name] = value

    def _explore(self, start: Iterable[tuple[str, Any, Any, int]]) -> list[_Node]:
        """Start watching whatever is new. Objects are named for where they were found, never by address."""
        pending = deque(start)
        nodes: list[_Node] = []
        while pending:
            place, key, value, depth = pending.popleft()
            if type(value) not in ATOMS:
                pending += self._enter(f"{place}.{self._name(key)}", value, depth, nodes)
        self._groups += [
            _Group(nodes[first : first + _GROUP_SIZE]) for first in range(0, len(nodes), _GROUP_SIZE)
        ]
        return nodes

    def _enter(
        self, label: str, value: Any, depth: int, nodes: list[_Node]
    ) -> list[tuple[str, Any, Any, int]]:
        """Returns what lies inside it, if that is still to be looked at."""
        kind = type(value)
        if kind in (tuple, frozenset):
            return [
                (label, index if kind is tuple else None, item, depth) for index, item in enumerate(value)
            ]
        if kind in _POLLED:
            self._polled[label] = value
        elif id(value) not in self._labels and (inner := self._depth_of(value, depth)) >= 0:
            self._labels[id(value)] = label
            nodes.append(_Node(value, label, inner))
            return [(label, *part, inner) for part in nodes[-1].parts.values()]
        return []

    def _depth_of(self, value: Any, depth: int) -> int:
        """How far into other people's objects this one lies; negative if it is not worth following."""
        kind = type(value)
        if kind in (dict, list, set, deque):
            return depth
        home = home_of(value)
        if home in self._project.loaded:
            return 0
        if (
            issubclass(kind, (type, ModuleType))
            or home in _NOT_STATE
            or home.partition(".")[0] in (*_NOT_STATE, *_SHOWN_BY_REPR)
        ):
            return -1
        return (
            depth + 1
            if depth < _FOREIGN_DEPTH and gc.is_tracked(value) and kind.__name__ not in _RUNTIME
            else -1
        )

    def _name(self, value: Any) -> str:
        kind = type(value)
        if kind is int:
            return hex(value)  # Decimal text has a size limit.
        if kind in ATOMS:
            return repr(value)
        if kind is tuple:
            return f"({','.join(map(self._name, value))})"
        if kind is frozenset:
            return f"{{{','.join(sorted(map(self._name, value)))}}}"
        if issubclass(kind, (type, FunctionType)):
            return f"{self._labels.get(id(value))} {attribute(value, '__qualname__')}"
        for plain in (str, bytes, int, float):
            if issubclass(kind, plain):
                return f"{kind.__name__} {plain.__repr__(value)}"
        if home_of(value).partition(".")[0] in _SHOWN_BY_REPR:
            return repr(value)
        return f"{kind.__name__} {self._labels.get(id(value))}"


def _refreshed(nodes: list[_Node], thorough: bool) -> list[_Change]:
    return [change for node in nodes if thorough or node.watch.has_moved() for change in node.refresh()]


def _is_same_part(old: tuple[Any, Any] | None, new: tuple[Any, Any]) -> bool:
    return old is not None and _is_same(old[1], new[1])


def _is_same(old: Any, new: Any) -> bool:
    return old is new or (type(old) is type(new) and type(old) in ATOMS and old == new)


def _content_of(filename: str) -> str:
    with open(filename, "rb") as file:
        return digest(file.read())


def _cwd() -> str:
    try:
        return os.getcwd()
    except OSError:
        return _GONE

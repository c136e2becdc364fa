"""The table that says how a language's files refer to each other."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

if TYPE_CHECKING:
    from tree_sitter import Node

T = TypeVar("T")


class Manifest(NamedTuple):
    """The nearest file that names the package which a source file belongs to."""

    folder: str
    package: str


class Import(NamedTuple):
    """As the file spells it. Only its language's resolver gives it a meaning."""

    line: int
    target: str
    name: str = ""  # What it takes from the target, or what it calls it.
    type_only: bool = False  # Gone at run time.


class Header(NamedTuple):
    """All that resolving may know of other files. While none changes, a save concerns its file alone."""

    namespace: str
    manifest: Manifest | None
    defines: tuple[str, ...]


class Codebase(Protocol):
    name: str  # Of the root folder.
    files: Mapping[str, Header]  # Those of one language, in order of path.

    def read(self, path: str, parse: Callable[[str], T]) -> T | None:
        """A settings file. None if it is absent, or if `parse` raises ValueError, which is reported."""


class Resolver(ABC):
    @abstractmethod
    def module(self, path: str) -> str:
        """The dotted id of the file's module, which other files may share. Empty if it is in none."""

    @abstractmethod
    def resolve(self, path: str, imports: Sequence[Import]) -> Iterable[tuple[Import, str | None]]:
        """Imports of one file, each with a file of the module that it means, if that is in the project."""


class Mentions(NamedTuple):
    """References in kinds of node too common for the walk to stop at. They are searched for in the text."""

    pattern: bytes  # Fast only if it opens with a literal or a set of characters.
    read: Callable[[Node, str], Iterable[Import]]  # Given the token at which a match starts, and the match.
    first_only: bool = False  # Once for each spelling.


class Imports(NamedTuple):
    resolver: Callable[[Codebase], Resolver]
    statements: Mapping[str, Callable[[Node], Iterable[Import]]] = {}  # The walk collects these kinds.
    mentions: Sequence[Mentions] = ()
    defines: Callable[[Node], tuple[str, ...]] = lambda root: ()  # Names that other files can use.


def dotted(names: Iterable[str]) -> str:
    """A dot is a level of nesting, so one inside a name is replaced."""
    return ".".join(name.replace(".", "_") for name in names if name)


def prefixes(name: str) -> list[str]:
    """`a.b.c`, `a.b` and `a`."""
    return [name, *(name[: dot.start()] for dot in reversed(list(re.finditer(r"\.", name))))]

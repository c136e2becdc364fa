"""The graph of a project's imports, and the levels that it is held to."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from analyzers.errors import Problem

Levels = tuple[tuple[str, ...], ...]  # Innermost first.


class Module(NamedTuple):
    id: str  # Each dot is one level of nesting.
    language: str
    namespace: str
    files: tuple[str, ...]


class Edge(NamedTuple):
    """One import."""

    source: str
    target: str
    file: str
    line: int
    type_only: bool


class Graph(NamedTuple):
    modules: Mapping[str, Module] = {}  # In order of id. Replaced only when a module comes, goes or moves.
    by_file: Mapping[str, tuple[Edge, ...]] = {}
    problems: tuple[Problem, ...] = ()  # Settings that could not be read, so that edges may be missing.

    @property
    def edges(self) -> Iterator[Edge]:
        return chain.from_iterable(self.by_file.values())


class Policy(NamedTuple):
    origin: str = ""  # The file that it is from, or the name of a proposal.
    levels: Levels = ()
    prefix: str = ""  # The start of ids, which the names may leave out.
    omitted: tuple[str, ...] = ()  # Held to no rule.
    omitted_edges: tuple[tuple[str, ...], ...] = ()  # Pairs of importer and imported.

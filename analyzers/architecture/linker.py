"""From each file's imports to the graph, redoing only what a change can have touched."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from analyzers.architecture.model import Edge, Graph, Module
from analyzers.errors import Problem
from analyzers.languages import LANGUAGES
from analyzers.languages.linking import Header, Resolver
from analyzers.source.discovery import is_within
from analyzers.source.facts import FileFacts

T = TypeVar("T")


class _Codebase:
    """Implements `linking.Codebase`, and remembers what was asked for."""

    def __init__(self, root: Path, files: Mapping[str, Header]) -> None:
        self.name = root.name
        self.files = files
        self.consulted: dict[str, Any] = {}
        self.problems: list[Problem] = []
        self._root = root

    def read(self, path: str, parse: Callable[[str], T]) -> T | None:
        if path not in self.consulted:
            self.consulted[path] = None
            try:
                self.consulted[path] = parse((self._root / path).read_text("utf-8-sig", errors="replace"))
            except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
                pass
            except (OSError, ValueError) as error:
                message = f"{path} cannot be read ({error}), so imports that rely on it are missing."
                self.problems.append(Problem("architecture", message, path))
        value: T | None = self.consulted[path]
        return value


class Linker:
    def __init__(self, root: Path) -> None:
        self.graph = Graph()
        self._root = root
        self._facts: Mapping[str, FileFacts] = {}
        self._codebases: list[_Codebase] = []
        self._resolvers: dict[str, Resolver] = {}
        self._ids: dict[str, str] = {}  # By file.

    def update(self, facts: Mapping[str, FileFacts], hints: Collection[str] | None = ()) -> Graph:
        """`hints`: other files or folders that changed; None if any may have. An equal graph is kept."""
        before, self._facts = self._facts, facts
        changed = [path for path, file in facts.items() if file is not before.get(path)]
        is_local = before.keys() == facts.keys() and all(
            facts[it].header == before[it].header for it in changed
        )
        if is_local and not self._touches_settings(hints):
            modules, by_file = self.graph.modules, dict(self.graph.by_file)
        else:
            modules, by_file, changed = self._index(), {}, list(facts)
        by_file.update((path, self._edges(facts[path])) for path in changed)
        graph = Graph(modules, by_file, tuple(it for code in self._codebases for it in code.problems))
        if graph != self.graph:
            self.graph = graph
        return self.graph

    def _touches_settings(self, hints: Collection[str] | None) -> bool:
        consulted = (path for code in self._codebases for path in code.consulted)
        return hints is None or any(is_within(path, hint) for path in consulted for hint in hints)

    def _index(self) -> Mapping[str, Module]:
        headers: dict[str, dict[str, Header]] = defaultdict(dict)
        for path in sorted(self._facts):
            headers[self._facts[path].language][path] = self._facts[path].header
        self._codebases, self._resolvers = [], {}
        modules: dict[str, Module] = {}
        for language in filter(headers.__contains__, LANGUAGES):
            self._codebases.append(_Codebase(self._root, headers[language]))
            self._resolvers[language] = LANGUAGES[language].imports.resolver(self._codebases[-1])
            self._add_modules(modules, language, headers[language])
        self._ids = {path: module.id for module in modules.values() for path in module.files}
        return self.graph.modules if modules == self.graph.modules else dict(sorted(modules.items()))

    def _add_modules(self, modules: dict[str, Module], language: str, files: Mapping[str, Header]) -> None:
        for path, header in files.items():
            id = self._resolvers[language].module(path)
            if id in modules and modules[id].language != language:
                id = f"{id}-{language}"
            if id:
                earlier = modules[id].files if id in modules else ()
                modules[id] = Module(id, language, header.namespace, (*earlier, path))

    def _edges(self, facts: FileFacts) -> tuple[Edge, ...]:
        """One for each line and target. It is type-only if all that the line takes from there is."""
        source = self._ids.get(facts.path)
        if source is None:
            return ()
        found: dict[tuple[int, str], bool] = {}
        for each, file in self._resolvers[facts.language].resolve(facts.path, facts.imports):
            if (target := self._ids.get(file or "", source)) != source:
                found[each.line, target] = each.type_only and found.get((each.line, target), True)
        return tuple(
            Edge(source, target, facts.path, line, type_only)
            for (line, target), type_only in sorted(found.items())
        )

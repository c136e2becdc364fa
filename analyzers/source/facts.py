"""All that the engines know about one version of one source file."""

from __future__ import annotations

import marshal
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from analyzers.duplicates.model import Form
from analyzers.errors import Problem
from analyzers.languages.linking import Header, Import, Manifest
from analyzers.mutation.model import Mutant, OperatorSet
from analyzers.source.model import Unit
from analyzers.source.scan import Scan, language_for, scan, scan_mutants

_Mutation = tuple[tuple[Mutant, ...], Mapping[str, int]]


class FileFacts:
    """Each part is unpacked on first use, so a command pays only for the engine that it runs."""

    def __init__(
        self,
        path: str,
        scanned: Scan,
        fetch_mutants: Callable[[FileFacts, OperatorSet], bytes | None],
        manifest: Manifest | None = None,
    ) -> None:
        self.path = path
        self.manifest = manifest
        self.digest = scanned.digest
        self.size = scanned.size
        self.refused = scanned.refusal is not None
        self._rules = language_for(path)
        self.language = self._rules.name
        self._scan = scanned
        self._fetch_mutants = fetch_mutants
        self._mutations: dict[OperatorSet, _Mutation] = {}

    def same_as(self, other: FileFacts | None) -> bool:
        return other is not None and (self.digest, self.manifest) == (other.digest, other.manifest)

    @cached_property
    def header(self) -> Header:
        namespace = self._rules.naming.namespace(self.path, self._scan.declared, self.manifest)
        return Header(namespace, self.manifest, self._scan.defines)

    @property
    def imports(self) -> list[Import]:
        return list(map(Import._make, marshal.loads(self._scan.imports)))

    @cached_property
    def units(self) -> tuple[Unit, ...]:
        module = self.header.namespace
        prefix = module + self._rules.naming.separator if module else ""
        return tuple(
            Unit(self.path, self.language, prefix + owners if owners else module, *rest)
            for owners, *rest in marshal.loads(self._scan.units)
        )

    def forms(self, min_lines: int = 0, min_nodes: int = 0) -> Iterator[tuple[Form, bytes]]:
        """Each form within the limits, with its fingerprints: 64-bit numbers, the greatest first."""
        assert self._scan.forms is not None, "the file was only skimmed"
        for name, key, line, end_line, start, end, nodes, shape, prints in marshal.loads(self._scan.forms):
            if end_line - line + 1 >= min_lines and nodes >= min_nodes:
                yield (
                    Form(self.path, self.language, name, key, line, end_line, start, end, nodes, shape),
                    prints,
                )

    def mutants(self, operators: OperatorSet) -> tuple[Mutant, ...]:
        """In source order. Several may share a site."""
        return self._mutation(operators)[0]

    def skipped(self, operators: OperatorSet) -> Mapping[str, int]:
        """How many mutants were left out as noise, by reason: "logging", "types" and so on."""
        return self._mutation(operators)[1]

    @property
    def problem(self) -> Problem | None:
        if self._scan.refusal:
            message = (
                f"{self.path} {self._scan.refusal}, so it was skipped. Add it to `exclude` to accept that."
            )
            return Problem("source", message, self.path)
        if self._scan.rejected:
            line, is_serious = self._scan.rejected
            message = f"{self.path}:{line} has a syntax error or syntax too new to parse; it was partly read."
            return Problem("source", message, self.path, line, blocking=is_serious)
        return None

    def _mutation(self, operators: OperatorSet) -> _Mutation:
        if operators not in self._mutations:
            packed = None if self.refused else self._fetch_mutants(self, operators)
            if packed is None:
                return (), {}
            rows, skipped = marshal.loads(packed)
            self._mutations[operators] = tuple(map(Mutant._make, rows)), skipped
        return self._mutations[operators]


def read_facts(path: str, content: bytes) -> FileFacts:
    """For one text, such as a file as of an old commit. No manifest is read for its namespace."""
    return FileFacts(path, scan(path, content), lambda _, operators: scan_mutants(path, content, operators))

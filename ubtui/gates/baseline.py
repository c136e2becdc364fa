"""The ratchet: findings that were there before, which pass until they get worse."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from analyzers.errors import MeasureError, UsageError
from ubtui.gates.model import Finding, GateResult, Part
from ubtui.workspace.stored.files import read_text, write_atomically

BASELINE_FILE = "ubtui-baseline.json"
_VERSION = 1


class Entry(NamedTuple):
    gate: str
    parts: tuple[Part, ...]
    level: float
    rule: str


class Baseline:
    def __init__(self, root: Path, entries: Iterable[Entry] = ()) -> None:
        self.root = root
        self.entries = sorted(set(entries))
        # An entry follows its code to another file only once the old file is gone: a copy is new.
        files = {part.file for entry in self.entries for part in entry.parts}
        gone = {file for file in files if not os.path.exists(root / file)}
        self._holders: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for number, entry in enumerate(self.entries):
            for part in entry.parts:
                identity = (part.code,) if part.file in gone else (part.file, part.name)
                self._holders[entry.gate, *identity].add(number)

    @classmethod
    def read(cls, root: Path) -> Baseline:
        try:
            document = json.loads(read_text(root / BASELINE_FILE))
            if document["version"] > _VERSION:
                raise UsageError(f"{BASELINE_FILE} was written by a newer ubtui. Upgrade to read it.")
            return cls(root, map(_entry, document["findings"]))
        except FileNotFoundError:
            return cls(root)
        except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            advice = "Resolve any merge conflict in it, or delete it and run `ubtui baseline`."
            raise UsageError(f"Cannot read {BASELINE_FILE} ({error}). {advice}") from error

    def accepts(self, gate: str, finding: Finding) -> bool:
        """True if one entry holds all of the finding's code, at its level or worse."""
        holders = set.intersection(*(self._holding(gate, part) for part in finding.parts))
        entries = (self.entries[number] for number in holders)
        return any(finding.level <= old.level and len(finding.parts) <= len(old.parts) for old in entries)

    def recording(self, results: Sequence[GateResult], *, tighten: bool) -> Baseline:
        """With today's findings. To tighten is to take in only what is no worse than before."""
        judged = {result.name for result in results}
        entries = [entry for entry in self.entries if entry.gate not in judged]
        for gate, finding in ((result.name, finding) for result in results for finding in result.findings):
            entries += self._entries_for(gate, finding, tighten)
        return Baseline(self.root, entries)

    def write(self) -> None:
        """One sorted line for each finding, so that branches merge."""
        lines = ",".join(f"\n  {json.dumps(_document(entry))}" for entry in self.entries)
        try:
            write_atomically(
                self.root / BASELINE_FILE, f'{{"version": {_VERSION}, "findings": [{lines}\n]}}\n'
            )
        except OSError as error:
            raise MeasureError(f"Cannot write {BASELINE_FILE}: {error.strerror}.") from error

    def _entries_for(self, gate: str, finding: Finding, tighten: bool) -> list[Entry]:
        if tighten and not self.accepts(gate, finding):
            return [self.entries[number] for part in finding.parts for number in self._holding(gate, part)]
        return [Entry(gate, finding.parts, finding.level, finding.rule)]

    def _holding(self, gate: str, part: Part) -> set[int]:
        by_name = self._holders.get((gate, part.file, part.name), set())
        return by_name | self._holders.get((gate, part.code), set())


def _entry(document: dict[str, Any]) -> Entry:
    parts = tuple(Part(str(part["file"]), str(part["name"]), str(part["code"])) for part in document["of"])
    return Entry(str(document["gate"]), parts, float(document["level"]), str(document["rule"]))


def _document(entry: Entry) -> dict[str, object]:
    parts = [part._asdict() for part in entry.parts]
    return {"gate": entry.gate, "rule": entry.rule, "level": float(entry.level), "of": parts}

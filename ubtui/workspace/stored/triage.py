"""Which findings the user has accepted, and for how long that holds."""

import os
from collections import defaultdict
from collections.abc import Container, Sequence
from pathlib import Path

from analyzers.crap import Risk
from analyzers.duplicates.model import Form, Group
from analyzers.errors import Problem
from analyzers.mutation.model import Mutant
from ubtui.workspace.stored import triage_file
from ubtui.workspace.stored.triage_file import TRIAGE_FILE, Changes, Entry, Place, Tables, TriageError

Finding = Mutant | Risk | Group


def _file_of(key: str) -> str:
    return key.partition("::")[0]


def _name_of(key: str) -> str:
    return key.partition("::")[2]


class _Decisions:
    """The file's entries, indexed without the file name so that they can follow a move."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.by_name: dict[tuple[str, str], list[str]] = defaultdict(list)
        for table, entries in tables.items():
            for key, entry in entries.items():
                for member in entry["copies"] if table == "duplicates" else [key]:
                    self.by_name[table, _name_of(str(member))].append(key)

    def named(self, table: str, name: str) -> list[tuple[Place, Entry]]:
        return [(Place(table, key), self.tables[table][key]) for key in self.by_name.get((table, name), ())]


class Triage:
    """The decisions as of the last `reload`. A file that cannot be used holds none, and is a problem."""

    def __init__(self, root: Path) -> None:
        self.problems: tuple[Problem, ...] = ()
        self._root = root
        self._text: str | None = None
        self._decisions = _Decisions({})
        self.reload()

    def reload(self) -> bool:
        """True if the decisions, or what is wrong with the file, changed."""
        before = (self._decisions.tables, self.problems)
        try:
            text = triage_file.read_text(self._root / TRIAGE_FILE)
            if text != self._text:
                self._decisions, self.problems, self._text = _Decisions(triage_file.parse(text)), (), text
        except TriageError as error:
            self._decisions, self._text = _Decisions({}), None
            self.problems = (Problem("triage", str(error), TRIAGE_FILE),)
        return before != (self._decisions.tables, self.problems)

    def ignored(self, mutants: Sequence[Mutant], known_files: Container[str]) -> dict[str, str]:
        """Of one file's mutants, the id of each that has a decision, with that decision in words."""
        if not self._decisions.tables.get("mutants"):
            return {}
        found = ((mutant.id, self._for_mutant(mutant, known_files)) for mutant in mutants)
        return {mutant_id: in_words(decided[1]) for mutant_id, decided in found if decided}

    def accepts_risk(self, risk: Risk) -> bool:
        return self._for_risk(risk) is not None

    def accepts_group(self, group: Group) -> bool:
        return self._for_group(group) is not None

    def decision(self, finding: Finding) -> tuple[Place, Entry] | None:
        """The decision that holds for a finding, and where the file has it."""
        if isinstance(finding, Mutant):
            return self._for_mutant(finding, ())
        return self._for_risk(finding) if isinstance(finding, Risk) else self._for_group(finding)

    def save(self, changes: Changes) -> Changes:
        """Write at once and return what undoes it; `reload` then shows the result. Raises TriageError."""
        return triage_file.apply(self._root / TRIAGE_FILE, changes)

    def _is_at(self, key: str, file: str) -> bool:
        """A decision follows its code to another file only once the old file is gone: a copy is new."""
        return _file_of(key) == file or not os.path.exists(self._root / _file_of(key))

    def _for_mutant(self, mutant: Mutant, known_files: Container[str]) -> tuple[Place, Entry] | None:
        for place, entry in self._decisions.named("mutants", mutant.signature):
            file = _file_of(place.key)
            if file == mutant.file or (file not in known_files and self._is_at(place.key, mutant.file)):
                return place, entry
        return None

    def _for_risk(self, risk: Risk) -> tuple[Place, Entry] | None:
        unit = risk.unit
        for place, entry in self._decisions.named("risks", unit.key):
            same = place.key == unit.id or (
                entry.get("code") == unit.digest and self._is_at(place.key, unit.file)
            )
            if same and unit.complexity <= entry["complexity"] and (risk.crap or 0) <= entry["crap"]:
                return place, entry
        return None

    def _for_group(self, group: Group) -> tuple[Place, Entry] | None:
        for place, entry in self._decisions.named("duplicates", group.forms[0].key):
            no_worse = round(group.score, 4) <= entry["score"] and len(group.forms) <= len(entry["copies"])
            if no_worse and all(self._is_listed(form, entry["copies"]) for form in group.forms):
                return place, entry
        return None

    def _is_listed(self, form: Form, copies: list[object]) -> bool:
        return any(_name_of(key) == form.key and self._is_at(key, form.file) for key in map(str, copies))


def new_decision(finding: Finding, decision: str) -> tuple[Place, Entry]:
    """What to store. A function or a group keeps its present figures, and comes back above them."""
    if isinstance(finding, Mutant):
        change = " ".join(f"{finding.original} -> {finding.replacement}".split())[:80]
        entry: Entry = {"decision": decision, "in": finding.function or "module", "change": change}
        return Place("mutants", f"{finding.file}::{finding.signature}"), entry
    if isinstance(finding, Risk):
        unit = finding.unit
        entry = {"crap": finding.crap or unit.complexity, "complexity": unit.complexity, "code": unit.digest}
        return Place("risks", unit.id), entry
    copies = [form.id for form in finding.forms]
    return Place("duplicates", finding.id), {"score": round(finding.score, 4), "copies": copies}


def in_words(entry: Entry) -> str:
    decision = entry.get("decision", "accepted")
    return f"{decision}: {entry['reason']}" if entry.get("reason") else str(decision)

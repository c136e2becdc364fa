"""`.metrics/mutate/NAMESPACE.edn`: each function's mutants, counted as uml-viewer reads them."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from analyzers.mutation.model import Mutant, Status
from analyzers.source.model import Unit
from ubtui.reports.snapshots import METRICS_FOLDER, edn, parse, read, records_in, write_if_changed
from ubtui.workspace.view import FileResults, MutantResult, View

_TIMESTAMP = re.compile(r':tested-at "[^"]*"')
_FILE = re.compile(r':file ("(?:[^"\\]|\\.)*")')
_KILLED, _SURVIVED = edn.Keyword("killed"), edn.Keyword("survived")
_OUTCOMES = {Status.KILLED: _KILLED, Status.TIMEOUT: _KILLED, Status.SURVIVED: _SURVIVED}
_COUNTS = ("killed", "survived", "uncovered", "sites")


class _Form(NamedTuple):
    namespace: str
    fields: dict[str, Any]
    outcomes: dict[str, edn.Keyword]
    pending: Sequence[str] = ()  # Ids of the mutants that have no verdict at present.


def write_mutation(root: Path, view: View, sources: Collection[str]) -> None:
    """Replace the forms of the view's files, which must list all their mutants, and keep the others."""
    if not view.files:
        return
    folder = root / METRICS_FOLDER / "mutate"
    fresh: dict[Path, list[_Form]] = defaultdict(list)
    for form in (form for file in view.files.values() for form in _forms(root, file)):
        segments = form.namespace.replace("::", "/").split("/")
        if {"", ".", ".."}.isdisjoint(segments):
            fresh[folder / f"{'/'.join(segments)}.edn"].append(form)
    others = {edn.scalar(path) for path in sources if path not in view.files}
    for path in {*fresh, *folder.rglob("*.edn")}:
        _update(path, fresh.get(path, []), others)


def _update(path: Path, forms: list[_Form], other_files: set[str]) -> None:
    before = read(path)
    named = set(_FILE.findall(before))
    if not forms and named <= other_files:
        return
    if named & other_files or any(form.pending for form in forms):
        forms = _merged(forms, list(_stored_forms(before)), other_files)
    text = _snapshot(forms) if forms else ""
    if not text:
        path.unlink(missing_ok=True)
    elif _TIMESTAMP.sub("", text, 1) != _TIMESTAMP.sub("", before, 1):
        write_if_changed(path, text)


def _forms(root: Path, file: FileResults) -> Iterator[_Form]:
    """Overloads share a form."""
    units: dict[tuple[str, str], list[Unit]] = defaultdict(list)
    for unit in (risk.unit for risk in file.risks):
        units[unit.namespace, f"defn{'-' * unit.private}/{unit.name}"].append(unit)
    results: dict[str | None, list[MutantResult]] = defaultdict(list)
    for result in file.mutants:
        results[result.mutant.function].append(result)
    lines = read(root / file.path).split("\n")
    for (namespace, form_id), overloads in units.items():
        fields = {
            "id": form_id,
            "kind": form_id.partition("/")[0],
            "file": file.path,
            "line": min(unit.line for unit in overloads),
            "end-line": max(unit.end_line for unit in overloads),
            "hash": _digest("".join(_digest(_text_of(unit, lines)) for unit in overloads)),
        }
        yield _counted(namespace, fields, [result for unit in overloads for result in results[unit.key]])


def _counted(namespace: str, fields: dict[str, Any], results: Sequence[MutantResult]) -> _Form:
    prefix = json.dumps([fields["file"], namespace, fields["id"]], separators=(",", ":"))[:-1]
    statuses = {
        _mutation_id(prefix, mutant): verdict.status
        for mutant, verdict, _ in results
        if verdict.status not in (Status.IGNORED, Status.UNVIABLE)
    }
    outcomes = {key: _OUTCOMES[status] for key, status in statuses.items() if status in _OUTCOMES}
    uncovered = list(statuses.values()).count(Status.UNCOVERED)
    pending = [key for key, status in statuses.items() if status is Status.PENDING]
    counts = {**_outcome_counts(outcomes), "uncovered": uncovered, "sites": len(statuses)}
    return _Form(namespace, {**fields, **counts}, outcomes, pending)


def _outcome_counts(outcomes: Mapping[str, str]) -> dict[str, int]:
    killed = list(outcomes.values()).count(_KILLED)
    return {"killed": killed, "survived": len(outcomes) - killed}


def _mutation_id(prefix: str, mutant: Mutant) -> str:
    texts = f"{edn.scalar(mutant.original)},{edn.scalar(mutant.replacement)}"
    return f"{prefix},{mutant.start_byte},{mutant.end_byte},{texts}]"


def _merged(forms: Sequence[_Form], stored: Sequence[_Form], other_files: set[str]) -> list[_Form]:
    def identity(form: _Form) -> tuple[str, ...]:
        return tuple(str(form.fields.get(key)) for key in ("file", "id", "hash"))

    unchanged = {identity(old): old for old in stored}
    kept = [old for old in stored if edn.scalar(old.fields["file"]) in other_files]
    return kept + [_completed(form, unchanged.get(identity(form))) for form in forms]


def _completed(form: _Form, old: _Form | None) -> _Form:
    """Mutants that this run left out keep their outcomes while the function's text is the same."""
    if old is None or not form.pending:
        return form
    if not form.outcomes:
        return _Form(
            form.namespace, {**form.fields, **{key: old.fields.get(key, 0) for key in _COUNTS}}, old.outcomes
        )
    outcomes = {**form.outcomes, **{key: old.outcomes[key] for key in form.pending if key in old.outcomes}}
    return _Form(form.namespace, {**form.fields, **_outcome_counts(outcomes)}, outcomes)


def _stored_forms(text: str) -> Iterator[_Form]:
    snapshot = parse(text)
    outcomes: dict[tuple[str, str], dict[str, edn.Keyword]] = defaultdict(dict)
    try:
        for key, outcome in snapshot.get("outcomes", {}).items():
            file, _, form_id, *_ = json.loads(key)
            outcomes[file, form_id][str(key)] = outcome
        for fields in records_in(snapshot, "forms"):
            fields["line"] = int(fields["line"])
            yield _Form(snapshot["namespace"], fields, outcomes[fields["file"], fields["id"]])
    except (AttributeError, KeyError, TypeError, ValueError):
        return  # Not of the shape that mutator wrote.


def _snapshot(forms: Sequence[_Form]) -> str:
    forms = sorted(forms, key=lambda form: (form.fields["file"], form.fields["line"], form.fields["id"]))
    outcomes = sorted(item for form in forms for item in form.outcomes.items())
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S%z")
    head = {
        "version": 1,
        "tested-at": f"{stamp[:-2]}:{stamp[-2:]}",
        "source": forms[0].fields["file"],
        "namespace": forms[0].namespace,
    }
    listed_outcomes = "".join(f"\n  {edn.scalar(key)} :{outcome}" for key, outcome in outcomes)
    listed_forms = "".join(f"\n  {edn.record(form.fields)}" for form in forms)
    return f"{edn.record(head)[:-1]}\n :outcomes {{{listed_outcomes}}}\n :forms [{listed_forms}]}}\n"


def _text_of(unit: Unit, lines: Sequence[str]) -> str:
    return "\n".join(line.rstrip() for line in lines[unit.line - 1 : unit.end_line])


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()

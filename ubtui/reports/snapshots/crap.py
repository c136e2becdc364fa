"""`.metrics/crap.edn`: each function's score."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from analyzers.crap import Risk
from ubtui.reports.snapshots import METRICS_FOLDER, edn, parse, read, records_in, write_if_changed
from ubtui.workspace.figures import risks_of
from ubtui.workspace.view import View


def write_crap(root: Path, view: View, sources: Collection[str]) -> None:
    """Replace the entries of the view's files, and keep those of the other sources."""
    if not view.files:
        return
    path = root / METRICS_FOLDER / "crap.edn"
    entries = [_entry(risk) for risk in risks_of(view)]
    if others := set(sources) - view.files.keys():
        namespaces = {entry["namespace"] for entry in entries}
        entries += [
            old for old in records_in(parse(read(path)), "entries") if _stays(old, others, namespaces)
        ]
        entries.sort(key=_worst_first)
    write_if_changed(path, edn.listing("entries", (f"  {edn.record(entry, ', ')}" for entry in entries)))


def _entry(risk: Risk) -> dict[str, Any]:
    unit = risk.unit
    return {
        "name": unit.name,
        "namespace": unit.namespace,
        "complexity": unit.complexity,
        "coverage": risk.coverage,
        "crap": risk.crap,
        "file": unit.file,
        "line": unit.line,
    }


def _stays(old: Mapping[str, Any], other_files: Collection[str], namespaces: Collection[str]) -> bool:
    if not all(isinstance(old.get(key) or 0, int | float) for key in ("crap", "complexity", "line")):
        return False
    # The entries that crapper wrote name no file.
    return str(old["file"]) in other_files if "file" in old else str(old.get("namespace")) not in namespaces


def _worst_first(entry: Mapping[str, Any]) -> tuple[object, ...]:
    names = (str(entry.get(key)) for key in ("namespace", "name", "file"))
    return -(entry.get("crap") or entry.get("complexity") or 0), *names, entry.get("line") or 0

"""`.metrics/crap.edn` and `dry.edn`, in the shapes that uml-viewer and the scripts around it read."""

import errno
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from analyzers.crap import Risk
from analyzers.duplicates.model import Form, Pair
from analyzers.errors import MeasureError
from ubtui.reports import edn
from ubtui.workspace.figures import risks_of
from ubtui.workspace.files import write_atomically
from ubtui.workspace.view import View

METRICS_FOLDER = ".metrics"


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
    write_if_changed(path, _listing("entries", (f"  {edn.record(entry, ', ')}" for entry in entries)))


def write_dry(root: Path, pairs: Iterable[Pair], sources: Collection[str]) -> None:
    if sources:
        write_if_changed(root / METRICS_FOLDER / "dry.edn", dry_edn(pairs))


def dry_edn(pairs: Iterable[Pair]) -> str:
    return _listing("candidates", map(_candidate, pairs))


def read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def parse(text: str) -> Mapping[str, Any]:
    """A snapshot that cannot be read holds nothing, and is replaced."""
    try:
        snapshot = edn.loads(text)
    except (ValueError, TypeError, RecursionError):
        return {}
    return snapshot if isinstance(snapshot, dict) else {}


def records_in(snapshot: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    records = snapshot.get(key)
    return [record for record in records if isinstance(record, dict)] if isinstance(records, list) else []


def write_if_changed(path: Path, text: str) -> None:
    """An untouched file makes no viewer reload."""
    if read(path) == text:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text)


@contextmanager
def keeping_snapshots(warn: Callable[[list[str]], object]) -> Iterator[None]:
    """A read-only checkout can still be measured. Any other failure to write is an error."""
    try:
        yield
    except OSError as error:
        message = f"Cannot write to {METRICS_FOLDER}/: {error.strerror}."
        if error.errno not in (errno.EROFS, errno.EACCES):
            raise MeasureError(message) from error
        warn([f"note: {message}"])


def _listing(key: str, items: Iterable[str]) -> str:
    body = "".join(f"{item}\n" for item in items)
    return f"{{:{key} [\n{body}]}}\n" if body else f"{{:{key} []}}\n"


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


def _candidate(pair: Pair) -> str:
    score, left, right = pair
    return (
        f" {{:score {edn.scalar(float(score))}\n  :language {edn.scalar(left.language)}\n"
        f"  :left {_span(left)}\n  :right {_span(right)}\n"
        f"  :left-nodes {left.nodes}\n  :right-nodes {right.nodes}}}"
    )


def _span(form: Form) -> str:
    return f"{{:file {edn.scalar(form.file)}, :start-line {form.line}, :end-line {form.end_line}}}"

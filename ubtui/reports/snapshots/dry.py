"""`.metrics/dry.edn`: the pairs of copies."""

from collections.abc import Collection, Iterable
from pathlib import Path

from analyzers.duplicates.model import Form, Pair
from ubtui.reports.snapshots import METRICS_FOLDER, edn, write_if_changed


def write_dry(root: Path, pairs: Iterable[Pair], sources: Collection[str]) -> None:
    if sources:
        write_if_changed(root / METRICS_FOLDER / "dry.edn", dry_edn(pairs))


def dry_edn(pairs: Iterable[Pair]) -> str:
    return edn.listing("candidates", map(_candidate, pairs))


def _candidate(pair: Pair) -> str:
    score, left, right = pair
    return (
        f" {{:score {edn.scalar(float(score))}\n  :language {edn.scalar(left.language)}\n"
        f"  :left {_span(left)}\n  :right {_span(right)}\n"
        f"  :left-nodes {left.nodes}\n  :right-nodes {right.nodes}}}"
    )


def _span(form: Form) -> str:
    return f"{{:file {edn.scalar(form.file)}, :start-line {form.line}, :end-line {form.end_line}}}"

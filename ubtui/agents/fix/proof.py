"""The evidence of a run: scores before and after, the diff, and the source that they describe."""

from collections.abc import Iterator, Mapping
from typing import Any

from ubtui.agents.briefs import headline
from ubtui.agents.fix.runs import Run

_FUNCTIONS_SHOWN = 10


def proof_document(run: Run, diff: bytes) -> dict[str, Any]:
    """`before` and `after` are null for a round that was rejected before the gates."""
    return {
        "run": run.id,
        "outcome": run.outcome or "unfinished",
        "agent": run.agent.name,
        "rounds": run.round,
        "findings": [{"id": target["id"], "message": headline(target)} for target in run.targets],
        "failures": [{"gate": failure.gate, "message": failure.message} for failure in run.failures],
        "files": run.proof.get("files", []),
        "before": run.proof.get("before"),
        "after": run.proof.get("after"),
        "diff": diff.decode(errors="replace"),
    }


def score_lines(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    for gate, count in after["findings"].items():
        yield _moved(f"{gate} findings", before["findings"][gate], count)
    if after["tests"]:
        yield _moved("tests", before["tests"], after["tests"])
    moved = [name for name, score in after["crap"].items() if score != before["crap"].get(name)]
    for name in sorted(moved, key=lambda name: -before["crap"].get(name, 0))[:_FUNCTIONS_SHOWN]:
        was = f"{before['crap'][name]:.1f}" if name in before["crap"] else "new"
        yield _moved(f"CRAP of {name.partition('::')[2]}", was, f"{after['crap'][name]:.1f}")


def _moved(label: str, before: object, after: object) -> str:
    return f"  {label:24} {before:>5} -> {after}"

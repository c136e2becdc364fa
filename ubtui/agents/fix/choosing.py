"""Which findings a run is about."""

from collections.abc import Sequence
from typing import NamedTuple

from analyzers.errors import UsageError
from ubtui.agents.briefs import Listed, file_of
from ubtui.agents.fix.scoring import measure
from ubtui.gates.baseline import Baseline
from ubtui.gates.run import enabled_gates
from ubtui.workspace.selection import Selection
from ubtui.workspace.settings import Settings


class Wanted(NamedTuple):
    selection: Selection
    ids: Sequence[str] = ()  # These very findings, even if the baseline holds them.
    gates: Sequence[str] = ()  # Only these gates' findings. All the gates judge the result.


def choose(settings: Settings, wanted: Wanted) -> list[Listed]:
    names = [gate.name for gate in enabled_gates(settings)]
    for name in set(wanted.gates) - set(names):
        raise UsageError(f"There is no gate {name!r} in force. The gates are {', '.join(names)}.")
    gates = wanted.gates or names
    if wanted.ids:
        return _named(settings, wanted.ids, gates)
    baseline = Baseline.read(settings.root)
    measured = measure(settings, wanted.selection)
    measured.require_complete()
    found = (it for it in measured.findings(baseline) if it["status"] == "failed" and it["gate"] in gates)
    # One file's findings are best fixed together.
    return sorted(found, key=lambda finding: finding["file"])


def _named(settings: Settings, ids: Sequence[str], gates: Sequence[str]) -> list[Listed]:
    """A function that is both risky and a copy is two findings with one id."""
    measured = measure(settings, Selection(tuple(map(file_of, ids))))
    measured.require_complete()
    found = [
        it for it in measured.findings(Baseline(settings.root)) if it["id"] in ids and it["gate"] in gates
    ]
    for missing in set(ids) - {it["id"] for it in found}:
        raise UsageError(f"{missing} is not an open finding. `ubtui check --format json` gives their ids.")
    return sorted(found, key=lambda finding: ids.index(finding["id"]))

"""The suite's coverage, put together from each test's lines, so that an edit reruns only its own tests."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from analyzers.coverage.model import FileCoverage, Hits
from analyzers.toolchains.python.fork.crew import Crew
from analyzers.toolchains.python.fork.inputs import configuration_digest
from analyzers.toolchains.python.fork.ledger import Shelf
from analyzers.toolchains.python.fork.observations import Observations
from analyzers.toolchains.python.probe.ubtui_probe.outline import RegionOutline, code_token

_RAN, _MISSED = Hits(1, 1), Hits(0, 1)


def line_coverage(
    seen: Observations, outlines: Mapping[str, Mapping[str, Any]], statements: Mapping[str, Mapping[int, int]]
) -> dict[str, FileCoverage]:
    ran: dict[str, set[int]] = defaultdict(set)
    for lines in (seen.load.lines, *(record.lines for record in seen.records)):
        for token, offsets in (lines or {}).items():
            ran[token].update(offsets)
    coverage = {}
    for path, starts in statements.items():
        regions = [RegionOutline(*region) for region in outlines.get(path, {}).get("regions", ())]
        lines_run = (
            r.first_line + offset for r in regions for offset in ran.get(code_token(path, r.name), ())
        )
        hit = {starts.get(line) for line in lines_run}
        coverage[path] = FileCoverage(
            {line: _RAN if line in hit else _MISSED for line in set(starts.values())}
        )
    return coverage


def statements_of(sources: Sequence[str], crew: Crew, shelf: Shelf) -> dict[str, Mapping[int, int]]:
    """Which lines coverage.py counts, by the project's own exclusions. None, if a file does not parse."""
    tree = crew.job.tree
    configuration = configuration_digest(tree)
    keys = {path: tree.digest_of(path) + configuration for path in sources}
    if lacking := [path for path, key in keys.items() if shelf.get(path, ("",))[0] != key]:
        answer = crew.run_unmutated(crew.benches(1)[0], {"describe": [], "statements": lacking}, cold=True)
        shelf.put({path: (keys[path], found) for path, found in answer.get("statements", {}).items()})
    stored: dict[str, Any] = {path: shelf.get(path, ("", None)) for path in sources}
    return {
        path: starts for path, (key, starts) in stored.items() if key == keys[path] and starts is not None
    }

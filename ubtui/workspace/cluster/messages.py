"""What the client and a worker tell each other."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from analyzers.coverage.model import FileCoverage
from analyzers.errors import Problem
from analyzers.mutation.model import Verdict
from ubtui.workspace.cluster.parcel import Parcel
from ubtui.workspace.settings import Settings


class Order(NamedTuple):
    """One suite of one snapshot."""

    parcel: Parcel
    settings: Settings
    sources: Sequence[str]
    coverage: Mapping[str, FileCoverage]
    # What the client's own run showed. A worker that sees otherwise would reach other verdicts.
    suite: str
    test_count: int | None
    failing: frozenset[str]


class Answer(NamedTuple):
    benches: int  # 0 until the unmutated tests have passed.
    verdicts: Mapping[str, Verdict | None]  # None for a mutant that the client must judge itself.
    flaky: Mapping[str, str]
    problem: Problem | None

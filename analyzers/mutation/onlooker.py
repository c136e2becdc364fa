"""What a route can tell while a slow suite has yet to finish its unmutated run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.mutation.model import Mutant, Verdict


class Onlooker:
    """Called from any thread. This one waits for nothing and shows nothing."""

    def awaited(self) -> Sequence[Mutant]:
        """Those whose verdicts should not wait for the whole suite."""
        return ()

    def note_progress(self, done: int, total: int, seconds_left: float | None) -> None:
        """In tests."""

    def note_failures(self, outputs: Mapping[str, str]) -> None:
        """Tests that failed, which the project's own runner has yet to confirm."""

    def note_verdict(self, mutant: Mutant, verdict: Verdict, *, is_final: bool) -> None:
        """One that is not final is only what the nearest tests suggest. It must never be stored."""

    def note_coverage(self, coverage: Mapping[str, FileCoverage]) -> None:
        """Of some files, by the tests that used to reach them and any new ones. Never final."""

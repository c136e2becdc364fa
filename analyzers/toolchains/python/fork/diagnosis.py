"""Why an unmutated run failed: tests that fail, are flaky, collide, or only dislike being watched."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

from analyzers.execution.bench import Bench
from analyzers.mutation.plain import try_unmutated
from analyzers.mutation.route import RouteUnsound
from analyzers.toolchains.base import Outcome, Suite, SuiteRun
from analyzers.toolchains.python.fork.crew import failures_of
from analyzers.toolchains.python.fork.vigil import Message


class Broken(Exception):
    """The project's own runner, in a fresh process, does not pass."""

    def __init__(self, run: SuiteRun) -> None:
        self.run = run


class Causes(NamedTuple):
    watched: set[str]  # Fail only with marks at the mutants' sites.
    flaky: dict[str, str]  # With the failure.
    crowded: set[str]  # Failed only while another worker ran: flaky, or colliding.


class Diagnosis:
    def __init__(self, suite: Suite, bench: Bench, memory_limit: int, skip_failing: bool) -> None:
        self.skipped: SuiteRun | None = None  # The failing tests that the user chose to do without.
        self._suite = suite
        self._bench = bench
        self._memory_limit = memory_limit
        self._skip_failing = skip_failing

    @cached_property
    def plain(self) -> SuiteRun:
        """What the project's own runner says, which also words a failure best."""
        return try_unmutated(self._suite, self._bench, self._memory_limit).run

    def confirm(self, failed: Collection[str]) -> frozenset[str]:
        """Raises Broken if the runner agrees that something is wrong. Returns the tests to do without."""
        run = self.plain
        broken = frozenset(run.failed) & frozenset(failed)
        if run.outcome is Outcome.PASSED or (failed and run.count and run.failed and not broken):
            return frozenset()
        if not (broken and self._skip_failing):
            raise Broken(run)
        self.skipped = run._replace(failed=tuple(name for name in run.failed if name in broken))
        return broken

    def sort_out(self, first: list[Message], observed: Message, control: Message) -> Causes:
        """`first` holds the first observed run and its controls. The other two ran afterwards, each alone."""
        if "failures" not in observed or "failures" not in control:
            raise RouteUnsound("The tests do not finish in a forked process.")
        broken = self.confirm(failures_of(first[0]))
        always = (failures_of(observed).keys() & failures_of(observed | first[0])) - broken
        if forked := always & control["failures"].keys():
            raise RouteUnsound(f"{min(forked)} fails in a forked process.")
        at_first = {name: failure for answer in first for name, failure in failures_of(answer).items()}
        alone = (
            dict.fromkeys(self.plain.failed, self.plain.output) | observed["failures"] | control["failures"]
        )
        alone = alone if len(first) > 1 else at_first | alone
        flaky = {name: alone[name] for name in alone.keys() - always - broken}
        return Causes(always, flaky, at_first.keys() - alone.keys() - broken)

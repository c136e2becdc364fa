"""One suite, taken from what is stored to the list of mutants that must run, with each step shown."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING

from analyzers.errors import MeasureError, Problem, explaining_os_errors
from analyzers.languages import language_of
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.toolchains.base import Outcome, SuiteRun
from analyzers.wording import count, some_of
from ubtui.workspace.verification.early_results import EarlyResults
from ubtui.workspace.verification.unbuilt import unbuilt_units
from ubtui.workspace.view import Progress, SuiteState, SuiteStatus

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.mutation.campaign import Campaign
    from analyzers.mutation.route import Job
    from analyzers.source.facts import FileFacts
    from ubtui.workspace.request import Request
    from ubtui.workspace.verification.mutant_search import MutantSearch
    from ubtui.workspace.workspace import Workspace

_SHOWN_OUTPUT = 20_000


class SuitePass:
    def __init__(
        self,
        workspace: Workspace,
        key: str,
        campaign: Campaign,
        files: Mapping[str, FileFacts],
        search: MutantSearch,
        request: Request,
        own_reports: Mapping[str, FileCoverage] | None,
    ) -> None:
        self.campaign = campaign
        self.mutants: list[Mutant] = []  # Wanted, and not ignored.
        self.pending: list[Mutant] = []
        self._workspace = workspace
        self._board = workspace.board
        self._key = key
        self._files = files
        self._search = search
        self._request = request
        self._own_reports = own_reports
        self._early = EarlyResults(self._board, campaign, files, self._awaited)
        self._problems: list[Problem] = []
        self._notices: list[Problem] = []
        self._distrusted: Collection[str] = ()
        self._is_listed = not request.mutants
        self._unbuilt: frozenset[str] = frozenset()
        language = campaign.suite.language
        self._changed_tests = [path for path in request.reached_by if language_of(path) in (language, None)]

    def begin(self, job: Job, distrusted: Collection[str]) -> None:
        """Shows what is known before anything runs."""
        self.campaign.begin(job._replace(onlooker=self._early))
        self._distrusted = distrusted
        self._show_tests()
        if not (self._is_listed or self._search.is_slow(self._files.values())):
            self._show_stored_mutants()
        self._board.publish()

    def take_pending(self, *, only_awaited: bool) -> list[Mutant]:
        is_awaited = self._workspace.attention.is_awaited
        taken = [mutant for mutant in self.pending if not only_awaited or is_awaited(mutant)]
        self.pending = [mutant for mutant in self.pending if only_awaited and not is_awaited(mutant)]
        return taken

    def urgency(self) -> tuple[float, ...]:
        return min(map(self._workspace.attention.rank, self.pending), default=(0,))

    def run_tests(self) -> None:
        """Leaves in `pending` only what `campaign.judge` must run."""
        try:
            with explaining_os_errors():
                self._measure()
        except MeasureError as error:
            self._show_stored_mutants()
            self.fail(error)
        else:
            self._show_tests()
        finally:
            self._early.withdraw_failures()
        if self._request.mutants and not (self._request.judge and self.campaign.is_prepared):
            self._show_standing()
            self.pending = []
        self._board.publish()

    def fail(self, error: MeasureError) -> None:
        self._problems.append(error.as_problem("tests"))
        self._set_status(SuiteState.UNMEASURED, SuiteRun(Outcome.ERROR, output=error.output))
        self._show_coverage(str(error))
        self.show_problems()
        self.pending = []

    def show_verdicts(self, judged: Iterable[tuple[Mutant, Verdict]], *, stale: bool = False) -> None:
        by_file: dict[str, dict[str, Verdict]] = defaultdict(dict)
        for mutant, verdict in judged:
            by_file[mutant.file][mutant.id] = verdict
        for path, verdicts in by_file.items():
            self._board.set_verdicts(self._files[path], verdicts, stale=stale)

    def show_problems(self) -> None:
        self._board.set_problems(
            self._key, (*self._test_problems(), *self._problems, *self._notices, *self.campaign.problems)
        )

    def _measure(self) -> None:
        if self._request.judge and self._is_listed:
            self.campaign.judge_ahead()
        with nullcontext() if self._is_listed else self._search.meanwhile(self._files.values()):
            self._measure_coverage()
            self._find_unbuilt()
            if self._has_mutants_to_judge():
                self._run_unmutated()
        self._show_stored_mutants()
        if self._changed_tests or self._has_mutants_to_judge():
            self._run_unmutated()
            self._settle_without_running()

    def _awaited(self) -> list[Mutant]:
        """Those of the latest save, or at the start of what is uncommitted."""
        if not self._board.keeps_stale:  # Only a live screen has a use for early results.
            return []
        self._show_stored_mutants()
        latest = self._workspace.attention.latest(self.pending)
        if latest:
            self._announce()
        return [mutant for mutant in latest if mutant.id not in self._distrusted]

    def _has_mutants_to_judge(self) -> bool:
        """Mutants that have yet to be found have no verdicts either."""
        surely = not self._is_listed and self._request.wanted is None
        return self._request.judge and (surely or bool(self.pending))

    def _show_stored_mutants(self) -> None:
        if self._is_listed:
            return
        self._search.complete(self._files.values())
        self._list_mutants()
        self._is_listed = True
        if self._request.rerun:
            self._distrusted = {mutant.id for mutant in self.mutants}
        # Most verdicts outlive a save, so a live screen marks only those that prove to be in doubt.
        self._show_standing(doubt_others=not self.campaign.was_prepared)

    def _list_mutants(self) -> None:
        request, campaign = self._request, self.campaign
        wanted = request.wanted
        if wanted and self._changed_tests and campaign.is_prepared:
            wanted = self._is_wanted_or_touched
        self.mutants = []
        for facts in self._files.values():
            campaign.job.cancel.check()
            self.mutants += self._workspace.list_mutants(facts, wanted)
            self._board.publish()
        self._workspace.show_source_problems()

    def _is_wanted_or_touched(self, mutant: Mutant) -> bool:
        assert self._request.wanted
        return self._request.wanted(mutant) or self.campaign.is_touched_by(mutant, self._changed_tests)

    def _show_standing(self, *, doubt_others: bool = True) -> None:
        standing = self.campaign.standing([m for m in self.mutants if m.id not in self._distrusted])
        self.pending = [mutant for mutant in self.mutants if mutant.id not in standing]
        self.show_verdicts((mutant, standing[mutant.id]) for mutant in self.mutants if mutant.id in standing)
        earlier = [(m, row.verdict) for m in self.pending if (row := self.campaign.verdicts.get(m))]
        self._workspace.attention.unkilled.update(
            mutant.id for mutant, verdict in earlier if verdict.status in (Status.SURVIVED, Status.UNCOVERED)
        )
        if doubt_others:
            self.show_verdicts((it for it in earlier if it[0].id not in self._early.suggested), stale=True)

    def _measure_coverage(self) -> None:
        wanted = self.campaign.job.wants_coverage
        if self.campaign.coverage is not None or not (wanted or self._coverage_saves_runs()):
            return
        self._announce()
        try:
            self.campaign.measure_coverage()
        except MeasureError as error:
            if not self._request.judge:
                raise
            self._problems.append(error.as_problem("coverage")._replace(blocking=wanted))
        self._show_tests()

    def _find_unbuilt(self) -> None:
        campaign = self.campaign
        if not (campaign.job.wants_coverage and campaign.coverage and campaign.can_judge):
            return
        if units := unbuilt_units(self._workspace, campaign, self._files):
            self._unbuilt = frozenset(unit.id for unit in units)
            files = some_of(sorted({unit.file for unit in units}))
            message = f"Not built in this configuration, so not scored: {count(len(units), 'function')}"
            self._notices = [Problem("coverage", f"{message} in {files}.", blocking=False)]
            self._show_tests()

    def _coverage_saves_runs(self) -> bool:
        """The plain route need not run the mutants of lines that no test reaches."""
        campaign = self.campaign
        may_measure = self._workspace.settings.coverage == "run" and self._own_reports is None
        return (
            self._has_mutants_to_judge()
            and may_measure
            and campaign.suite.mutates_by_coverage
            and not campaign.route.finds_uncovered
        )

    def _run_unmutated(self) -> None:
        campaign = self.campaign
        if not campaign.is_prepared and (campaign.can_judge or not campaign.control):
            measured = campaign.coverage if campaign.suite.mutates_by_coverage else None
            self._announce()
            campaign.prepare(self._own_reports or measured or {})

    def _settle_without_running(self) -> None:
        if not self.campaign.is_prepared:
            return
        operators = self._workspace.settings.operators
        self.campaign.carry_over(
            [mutant for facts in self._files.values() for mutant in facts.mutants(operators)]
        )
        self._list_mutants()
        self._show_standing()
        foreseen = self.campaign.foresee(self.pending)
        self.show_verdicts((mutant, foreseen[mutant.id]) for mutant in self.pending if mutant.id in foreseen)
        self.pending = [mutant for mutant in self.pending if mutant.id not in foreseen]

    def _announce(self) -> None:
        self._set_status(SuiteState.RUNNING, SuiteRun(Outcome.PASSED))
        self._board.set(progress=Progress("running tests"))
        self._board.publish()

    def _show_tests(self) -> None:
        control = self.campaign.control
        if control is None:
            self._set_status(SuiteState.WAITING, SuiteRun(Outcome.PASSED))
        else:
            self._set_status(_state_of(control.run), control.run, control.seconds)
            self.show_problems()
        causes = [problem.message for problem in (*self._test_problems(), *self._problems)]
        if control or causes:
            self._show_coverage(next(iter(causes), None))

    def _show_coverage(self, cause: str | None) -> None:
        campaign = self.campaign
        if not campaign.job.wants_coverage or (cause is None and campaign.coverage is None):
            return
        reports = self._usable_coverage()
        cause = cause or "The coverage tool reported nothing for this file."
        for path, facts in self._files.items():
            self._board.set_coverage(
                facts, reports.get(path), None if path in reports else cause, self._unbuilt
            )

    def _usable_coverage(self) -> Mapping[str, FileCoverage]:
        """What a failing suite covers says little, and must not pass a gate."""
        campaign = self.campaign
        has_no_tests = campaign.control and _state_of(campaign.control.run) is SuiteState.NO_TESTS
        return campaign.coverage or {} if campaign.can_judge or has_no_tests else {}

    def _test_problems(self) -> list[Problem]:
        control = self.campaign.control
        if control is None or control.run.outcome is Outcome.PASSED:
            return []
        if self.campaign.can_judge:
            return [
                Problem("tests", f"Carrying on without failing tests{_listed(control.run)}.", blocking=False)
            ]
        message = _trouble(control.run, self.campaign.suite.name)
        return [Problem("tests", message, output=control.run.output[-_SHOWN_OUTPUT:])]

    def _set_status(self, state: SuiteState, run: SuiteRun, seconds: float | None = None) -> None:
        suite = self.campaign.suite
        output = run.output[-_SHOWN_OUTPUT:]
        status = SuiteStatus(suite.name, suite.language, state, run.count, seconds, run.failed, output)
        self._board.set_suite(self._key, status)


def _state_of(run: SuiteRun) -> SuiteState:
    if run.outcome is Outcome.ERROR:
        return SuiteState.NO_TESTS if run.count == 0 else SuiteState.UNMEASURED
    return SuiteState.PASSED if run.outcome is Outcome.PASSED else SuiteState.FAILED


def _trouble(run: SuiteRun, suite: str) -> str:
    if run.outcome is Outcome.DID_NOT_BUILD:
        return f"The project does not build ({suite})."
    if run.outcome is Outcome.FAILED:
        return f"Tests fail with no mutant applied ({suite}){_listed(run)}."
    return f"{suite} found no tests." if run.count == 0 else f"{suite} ended without a test result."


def _listed(run: SuiteRun) -> str:
    return f": {some_of(run.failed)}" if run.failed else ""

"""Everything that needs the tests to run: finds the suites and takes each through one pass."""

from __future__ import annotations

import posixpath
import threading
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from analyzers.cache import digest
from analyzers.errors import MeasureError, Outdated, Problem
from analyzers.execution.process import Cancellation
from analyzers.execution.tree import Tree, is_hashed
from analyzers.execution.workshop import Workshop
from analyzers.machine import cores
from analyzers.mutation.campaign import Campaign
from analyzers.mutation.route import Job, RouteContext
from analyzers.source.facts import FileFacts
from analyzers.toolchains import find_suites
from analyzers.toolchains.base import Suite, SuiteOptions
from analyzers.wording import count_files
from ubtui.workspace.request import Request
from ubtui.workspace.verification.judging import Judging
from ubtui.workspace.verification.mutant_search import MutantSearch
from ubtui.workspace.verification.suite_pass import SuitePass

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.mutation.model import Mutant
    from ubtui.workspace.workspace import Workspace


class Testing:
    def __init__(self, workspace: Workspace) -> None:
        settings = workspace.settings
        self.skip_failing = settings.skip_failing_tests
        self.judging: Judging | None = None
        self._workspace = workspace
        self._measures_coverage = settings.coverage == "run" and not settings.coverage_command
        self._context = RouteContext(
            Workshop(settings.max_workers or cores(), workspace.niceness),
            workspace.store,
            settings.operators,
            settings.timeout_factor,
            settings.memory_limit_mb << 20,
        )
        self._campaigns: dict[str, Campaign] = {}
        self._environments: dict[str, str] = {}
        self._lock = threading.Lock()
        self._tree: Tree | None = None
        self._distrusted_mutants: set[str] = set()
        self._distrusted_files: set[str] = set()

    @property
    def workshop(self) -> Workshop:
        return self._context.workshop

    @property
    def campaigns(self) -> list[Campaign]:
        """Those of the latest pass."""
        return list(self._campaigns.values())

    def find_suites(self, facts: Mapping[str, FileFacts]) -> list[Suite]:
        settings = self._workspace.settings
        by_language = defaultdict(list)
        for path in sorted(facts):
            by_language[facts[path].language].append(path)
        options = SuiteOptions(settings.python, settings.test_command, settings.test_args)
        return find_suites(settings.root, by_language, options)

    def notice(self, hints: Collection[str] | None) -> bool:
        """Look at these paths again, or at all of them. True if the tests could see a difference."""
        with self._lock:
            before = self._tree
            self._tree = before.updated(hints) if before and hints is not None else None
            return not (before and self._tree and before.digest == self._tree.digest)

    def distrust(self, mutant_ids: Collection[str], files: Collection[str]) -> None:
        """The next pass runs these mutants, and these files' tests, whatever is stored."""
        with self._lock:
            self._distrusted_mutants.update(mutant_ids)
            self._distrusted_files.update(files)

    def verify(self, request: Request, cancel: Cancellation) -> None:
        workspace = self._workspace
        facts = workspace.facts
        shown = {path: file for path, file in facts.items() if workspace.is_selected(path)}
        try:
            suites = self._keep(self.find_suites(facts), shown)
            tree = self._read_tree(suites, facts)
        except MeasureError as error:
            self._give_up(shown, request, [error.as_problem("tests")])
            return
        claimed = {path for suite in suites for path in suite.sources}
        unclaimed = {path: file for path, file in shown.items() if path not in claimed}
        self._give_up(unclaimed, request, _no_build(unclaimed))
        reports = self._read_reports(request, tree, suites, shown, cancel)
        with self._lock:
            mutant_ids, self._distrusted_mutants = self._distrusted_mutants, set()
            files, self._distrusted_files = self._distrusted_files, set()
        passes = []
        for suite in suites:
            campaign = self._campaigns[_key(suite)]
            afresh = request.rerun or not files.isdisjoint(suite.sources)
            search = MutantSearch(workspace, {path: facts[path] for path in suite.sources}, cancel)
            job = self._job(suite, suites, tree, search, request, cancel)._replace(afresh=afresh)
            own = {path: shown[path] for path in suite.sources if path in shown}
            passes.append(SuitePass(workspace, _key(suite), campaign, own, search, request, reports))
            passes[-1].begin(job, mutant_ids)
        self._run(passes, tree, cancel)

    def close(self) -> None:
        for campaign in self._campaigns.values():
            campaign.close()
        self._context.workshop.close()

    def _run(self, passes: list[SuitePass], tree: Tree, cancel: Cancellation) -> None:
        # What the user has just edited waits for no other suite, and no suite's coverage for other mutants.
        passes.sort(key=SuitePass.urgency)
        for suite_pass in passes:
            suite_pass.run_tests()
            if suite_pass is not passes[-1]:
                self._judge(suite_pass, suite_pass.take_pending(only_awaited=True), passes, tree, cancel)
        for suite_pass in sorted(passes, key=SuitePass.urgency):
            self._judge(suite_pass, suite_pass.take_pending(only_awaited=False), passes, tree, cancel)

    def _judge(
        self,
        suite_pass: SuitePass,
        mutants: list[Mutant],
        passes: list[SuitePass],
        tree: Tree,
        cancel: Cancellation,
    ) -> None:
        if mutants:
            self.judging = Judging(self._workspace, suite_pass, sum(len(each.pending) for each in passes))
            try:
                self.judging.run(mutants, self._context.workshop, tree, cancel)
            finally:
                self.judging = None

    def _keep(self, suites: list[Suite], shown: Mapping[str, FileFacts]) -> list[Suite]:
        """The suites that matter. Each keeps its warm processes until its environment changes."""
        wanted = {_key(suite): suite for suite in suites if not shown.keys().isdisjoint(suite.sources)}
        before, self._environments = (
            self._environments,
            {key: s.environment_key() for key, s in wanted.items()},
        )
        for key in [key for key in self._campaigns if before[key] != self._environments.get(key)]:
            self._campaigns.pop(key).close()
            self._workspace.board.set_suite(key, None)
            self._workspace.board.set_problems(key, ())
        for key, suite in wanted.items():
            if key in self._campaigns:
                self._campaigns[key].suite.sources = suite.sources
            else:
                plain = self._workspace.settings.route == "plain"
                self._campaigns[key] = Campaign(suite, self._context, plain=plain)
        return [self._campaigns[key].suite for key in wanted]

    def _read_tree(self, suites: list[Suite], facts: Mapping[str, FileFacts]) -> Tree:
        left_out = frozenset(posixpath.join(s.directory, name) for s in suites for name in s.build_folders)
        with self._lock:
            if self._tree is None or self._tree.left_out != left_out:
                self._tree = Tree.read(self._workspace.settings.root, self._workspace.store, left_out)
            tree = self._tree
        for path, file in facts.items():
            entry = tree.entries.get(path)
            if entry and entry.kind == "file" and is_hashed(entry) and entry.digest != file.digest:
                raise Outdated
        return tree

    def _job(
        self,
        suite: Suite,
        suites: list[Suite],
        tree: Tree,
        search: MutantSearch,
        request: Request,
        cancel: Cancellation,
    ) -> Job:
        settings = self._workspace.settings
        inputs = _digest_of_inputs(suite, suites, tree)
        options = (suite.options, settings.route, settings.timeout_factor, settings.memory_limit_mb)
        coverage = (settings.coverage, settings.coverage_command) if suite.mutates_by_coverage else ()
        state = (
            inputs,
            self._environments[_key(suite)],
            list(suite.sources),
            options,
            coverage,
            self.skip_failing,
        )
        return Job(
            tree,
            digest(repr(state).encode()),
            search.mutants,
            cancel,
            wants_coverage=request.coverage and self._measures_coverage,
            wants_verdicts=request.judge or bool(request.reached_by),
            skip_failing=self.skip_failing,
        )

    def _read_reports(
        self,
        request: Request,
        tree: Tree,
        suites: list[Suite],
        shown: Mapping[str, FileFacts],
        cancel: Cancellation,
    ) -> Mapping[str, FileCoverage] | None:
        """Coverage from the user's own reports, where the settings ask for that."""
        settings = self._workspace.settings
        if settings.coverage == "none" or self._measures_coverage:
            return None
        from ubtui.workspace.verification.own_reports import read_own_reports

        reports, problems = read_own_reports(settings, self._context, tree, suites, shown, cancel)
        problems = [problem._replace(blocking=problem.blocking and request.coverage) for problem in problems]
        self._workspace.board.set_problems("reports", problems)
        for path, file in shown.items():
            cause = None if path in reports else "No coverage report names this file."
            self._workspace.board.set_coverage(file, reports.get(path), cause)
        return reports

    def _give_up(self, files: Mapping[str, FileFacts], request: Request, problems: list[Problem]) -> None:
        workspace = self._workspace
        runs_tests = request.judge or self._measures_coverage
        workspace.board.set_problems("suites", problems if runs_tests else ())
        for file in files.values():
            workspace.board.set_coverage(file, None, problems[0].message if problems else None)
            if request.mutants:
                workspace.list_mutants(file, request.wanted)


def _key(suite: Suite) -> str:
    return f"{suite.language} {suite.name} {suite.sources[0] if suite.options.test_command else ''}"


def _digest_of_inputs(suite: Suite, suites: list[Suite], tree: Tree) -> str:
    """Another language's own folder is the one place where an edit cannot matter to this suite."""
    own = PurePosixPath(suite.directory)
    others = (PurePosixPath(other.directory) for other in suites if other.language != suite.language)
    apart = tuple(
        f"{other}/" for other in others if not (own.is_relative_to(other) or other.is_relative_to(own))
    )
    return (
        tree.digest_of_all([path for path in tree.files if not path.startswith(apart)])
        if apart
        else tree.digest
    )


def _no_build(files: Mapping[str, FileFacts]) -> list[Problem]:
    by_language = defaultdict(list)
    for path, file in files.items():
        if file.units:
            by_language[file.language].append(path)
    return [
        Problem(
            "tests",
            f"No build or test runner was found for {count_files(len(paths), language)}, "
            f"such as {paths[0]}. Set `test_command`, or leave them out with `exclude`.",
            paths[0],
        )
        for language, paths in by_language.items()
    ]

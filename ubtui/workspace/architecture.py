"""Keeps the graph and its levels in step with the files."""

from collections.abc import Collection, Mapping

from analyzers.architecture.assessment import Architecture
from analyzers.architecture.linker import Linker
from analyzers.architecture.model import Policy
from analyzers.errors import Problem, UsageError
from analyzers.source.facts import FileFacts
from ubtui.workspace.config import load_settings
from ubtui.workspace.settings import Settings
from ubtui.workspace.stored.policies import may_hold_levels, read_policy, read_proposals


class Mapper:
    def __init__(self, settings: Settings) -> None:
        self._root = settings.root
        self._linker = Linker(settings.root)
        self._latest: Architecture | None = None
        self._policy = Policy()
        self._proposals: list[Policy] = []
        self._trouble: list[Problem] = []
        self._read_levels(settings)

    def update(self, facts: Mapping[str, FileFacts], hints: Collection[str] | None) -> Architecture:
        """The same object as before, if nothing in it has changed. `hints` are as for `Linker.update`."""
        if any(hint == "." or may_hold_levels(hint) for hint in hints or ()):
            self._read_levels(None)
        graph, last = self._linker.update(facts, hints), self._latest
        if last is None or (last.graph, last.policy, last.proposals) != (
            graph,
            self._policy,
            self._proposals,
        ):
            self._latest = last = Architecture(graph, self._policy, self._proposals, last)
        return last

    @property
    def notices(self) -> list[Problem]:
        """None of them blocks here, because other engines' results are whole. The gate has its own say."""
        found = self._latest.problems if self._latest else ()
        return [problem._replace(blocking=False) for problem in (*self._trouble, *found)]

    def _read_levels(self, settings: Settings | None) -> None:
        """While a file is half edited, what it said last stays in force."""
        self._trouble = []
        try:
            self._policy = read_policy(settings or load_settings(self._root))
            self._proposals = read_proposals(self._root)
        except UsageError as error:
            self._trouble = [Problem("architecture", str(error))]

"""What the unmutated tests were seen to do, and from that, which of them a mutant could affect."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

from analyzers.cache import digest
from analyzers.mutation.model import Mutant
from analyzers.toolchains.python.probe.ubtui_probe.outline import SiteOutline, code_token
from analyzers.toolchains.python.probe.ubtui_probe.wire import ENTERED, INSPECTED, SHARES, UNSEEN

# For a module that no test loads, or that could not be marked.
_ANYWHERE_IN_MODULE = SiteOutline("", ENTERED, (ENTERED,), None, None, (), None)


class Record(NamedTuple):
    """One test's run."""

    name: str
    file: str
    stamp: str  # Of `tokens` when it ran; the record is good while they still give this.
    tokens: tuple[str, ...]
    hits: Mapping[str, bytes]
    lines: Mapping[str, tuple[int, ...]] | None
    seconds: float
    cpu: float
    turns: int  # Of its busiest `while` loop.
    leaves: str  # A digest of what it changes that later tests can reach; empty for none.
    traits: frozenset[str]


class Load(NamedTuple):
    """Importing the project and collecting its tests."""

    epoch: str  # Changes with anything that loading used. Every record and verdict rests on it.
    tokens: frozenset[str]
    hits: Mapping[str, bytes]
    lines: Mapping[str, tuple[int, ...]] | None
    seconds: float
    can_fork: bool
    native: bool


class Reach(NamedTuple):
    """How one mutant's site was reached."""

    site: SiteOutline
    tests: list[Record]  # That reach it, in the suite's order.
    affected: list[Record]  # That could see a difference.
    loads: bool  # Reached while loading.
    affects_load: bool  # So it must be in place before the import, and any test may see it.

    @property
    def may_not_load(self) -> bool:
        """A constant that no test reads can still fail as it is worked out."""
        return self.loads and self.site.kind == "constant"


class Observations:
    def __init__(
        self, load: Load, records: Sequence[Record], outlines: Mapping[str, Mapping[str, Any]]
    ) -> None:
        self.load = load
        self.records = records  # In the suite's order.
        self.by_name = {record.name: record for record in records}
        self.position = {record.name: index for index, record in enumerate(records)}
        self.writers = [record for record in records if record.leaves]
        # What the tests leave for one another, which is the setting that each of them runs in.
        self.context = digest(repr([(record.name, record.leaves) for record in self.writers]).encode())
        self._outlines = outlines
        self._unseen = [record for record in records if UNSEEN in record.traits]
        self._sharers = [record for record in records if SHARES in record.traits]
        self._matrices: dict[str, bytes] = {}

    def _site(self, mutant: Mutant) -> SiteOutline:
        described = self._outlines.get(mutant.file, {}).get("sites", {}).get(mutant.id)
        return SiteOutline(*described) if described else _ANYWHERE_IN_MODULE

    def reach(self, mutant: Mutant) -> Reach:
        module = code_token(mutant.file, "")
        site = self._site(mutant)
        token = code_token(mutant.file, site.region)
        # Compiled packages can read a table without asking it.
        slots = (site.reached,) if self.load.native and site.kind == "table" else site.may_differ
        tests = self.setting(token, [site.reached])
        affected = tests if slots == (site.reached,) else self.setting(token, slots)
        affects_load = self._load_sets(module, [INSPECTED]) or self._load_sets(token, slots)
        affects_load |= site.swap is None and bool(affected)
        # A constant is worked out anew by each test that imports it late, or in a child process.
        importers = tests if site.kind == "constant" else ()
        if unseen := [*self._unseen, *self.setting(module, [INSPECTED]), *importers]:
            affected = self._in_order(affected, unseen)
        affected = self._with_later_sharers(affected)
        return Reach(site, tests, affected, self._load_sets(token, [site.reached]), affects_load)

    def setting(self, token: str, slots: Iterable[int]) -> list[Record]:
        """The tests that set any of these slots of a region."""
        users = self._users.get(token)
        if not users:
            return []
        if token not in self._matrices:
            self._matrices[token] = b"".join(record.hits[token] for record in users)
        matrix = self._matrices[token]
        width = len(matrix) // len(users)
        column = 0
        for slot in slots:
            column |= int.from_bytes(matrix[slot::width], "big")
        return list(compress(users, column.to_bytes(len(users), "big")))

    def is_ever_set(self, token: str, slot: int) -> bool:
        return self._load_sets(token, [slot]) or bool(self.setting(token, [slot]))

    def meddles_otherwise(self, mutant: Mutant, reach: Reach, used: Collection[str]) -> bool:
        """Whether a run that used these tokens may have left other packages in another state than usual."""
        return code_token(mutant.file, reach.site.region) in self._meddlers or any(
            (token in used) != any(token in test.hits for test in reach.affected) for token in self._meddlers
        )

    def _with_later_sharers(self, tests: list[Record]) -> list[Record]:
        """What a test leaves in a database or an outside file, any later test that uses one may meet."""
        first = next((test for test in tests if SHARES in test.traits), None) if self._sharers else None
        if first is None:
            return tests
        start = self.position[first.name]
        return self._in_order(tests, [test for test in self._sharers if self.position[test.name] > start])

    def _load_sets(self, token: str, slots: Iterable[int]) -> bool:
        return token in self.load.hits and any(self.load.hits[token][slot] for slot in slots)

    def _in_order(self, *groups: Iterable[Record]) -> list[Record]:
        positions = {self.position[record.name] for group in groups for record in group}
        return [self.records[position] for position in sorted(positions)]

    @cached_property
    def tokens(self) -> frozenset[str]:
        return self.load.tokens.union(*(record.tokens for record in self.records))

    @cached_property
    def _meddlers(self) -> set[str]:
        return {
            code_token(path, name) for path, outline in self._outlines.items() for name in outline["meddlers"]
        }

    @cached_property
    def _users(self) -> dict[str, list[Record]]:
        users = defaultdict(list)
        for record in self.records:
            for token in record.hits:
                users[token].append(record)
        return users

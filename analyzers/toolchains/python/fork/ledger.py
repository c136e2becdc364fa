"""Turns a probe's reports into records, knows which stored records still hold, and keeps them."""

from __future__ import annotations

import posixpath
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from analyzers.cache import Cache
from analyzers.execution.tree import Tree
from analyzers.toolchains.python.fork.inputs import DATA, EVERYTHING, Inputs
from analyzers.toolchains.python.fork.observations import Load, Record
from analyzers.toolchains.python.fork.vigil import Message
from analyzers.toolchains.python.probe.ubtui_probe.outline import (
    RegionOutline,
    code_path,
    code_token,
    unmarked_files,
)
from analyzers.toolchains.python.probe.ubtui_probe.wire import CHANCY, ENTERED, SPAWNS, UNSEEN, WIDE

_UNKNOWN_TEST_SECONDS = 0.02


class Unfinished(NamedTuple):
    """A run of the whole suite that has begun. Until it ends, other records are no more than hints."""

    benches: int
    done: list[str]  # In the suite's order.


class Shelf(dict[str, Any]):
    """A cache shelf held in memory and written through."""

    def __init__(self, cache: Cache, name: str) -> None:
        super().__init__(cache.load(name))
        self._cache = cache
        self._name = name

    def put(self, values: Mapping[str, Any], drop: Collection[str] = ()) -> None:
        self.update(values)
        for key in drop:
            self.pop(key, None)
        self._cache.save(self._name, values, drop=drop)


class Ledger:
    def __init__(self, cache: Cache, name: str) -> None:
        self.notes = Shelf(cache, f"notes {name}")
        self._records = Shelf(cache, f"tests {name}")
        self._outlines = Shelf(cache, f"outlines {name}")
        self.records = {name: Record(*row) for name, row in self._records.items()}
        self.outlines: dict[str, Mapping[str, Any]] = {}
        self.tests: dict[str, tuple[str, str]] = {}  # Each one's file and origin, in the suite's order.

    @property
    def unfinished(self) -> Unfinished | None:
        stored = self.notes.get("unfinished")
        return Unfinished(*stored) if stored else None

    @unfinished.setter
    def unfinished(self, run: Unfinished | None) -> None:
        self.notes.put({"unfinished": tuple(run or ())})

    def expected_seconds(self, tests: Iterable[str]) -> list[float]:
        return [it.seconds if it else _UNKNOWN_TEST_SECONDS for it in map(self.records.get, tests)]

    def take_up(self, tree: Tree, keys: Mapping[str, str]) -> None:
        """`keys` names the compiled form of each Python file."""
        self._keys = keys
        self.outlines = {
            path: outline for path, (key, outline) in self._outlines.items() if keys.get(path) == key
        }
        self.inputs = Inputs(tree, self.outlines)
        self._chancy: dict[str, bool] = {}

    def lacking(self, tokens: Iterable[str]) -> list[str]:
        """The files among these tokens whose outlines the probe must still supply."""
        paths = {code_path(token) or "" for token in tokens}
        return [path for path in paths if path in self._keys and path not in self.outlines]

    def add_outlines(self, outlines: Mapping[str, Mapping[str, Any]]) -> None:
        self.outlines.update(outlines)
        self.inputs.clear()  # Until now, the whole file stood in for each of its functions.
        gone = [path for path in self._outlines if path not in self._keys]
        self._outlines.put({path: (self._keys[path], outline) for path, outline in outlines.items()}, gone)

    def tokens_in_use(self) -> set[str]:
        return set().union(*(record.tokens for record in self.records.values()))

    def describe_load(self, report: Message, setting: str, seconds: float) -> Load:
        private = self._private_files(report["hits"])
        # Reading a function's signature uses only its module's skeleton.
        ran = [token for token, slots in report["hits"].items() if slots[ENTERED] or token.endswith("::")]
        tokens = {*ran, *report["reads"], *unmarked_files(report["hits"])}
        if report["native"] or SPAWNS in report["traits"]:
            tokens.add(DATA)
        tokens -= {code_token(file, "") for file in private}
        present = sorted(token for token in tokens if self.inputs[token])
        effects = sorted(filter(None, (self.outlines[file]["effects"] for file in private)))
        epoch = self.inputs.digest_of(present, present, effects, setting)
        return Load(
            epoch,
            frozenset(tokens),
            report["hits"],
            report["lines"],
            seconds,
            report["can fork"],
            report["native"],
        )

    def holds(self, name: str, load: Load, needs_lines: bool) -> bool:
        record = self.records.get(name)
        if record is None or (needs_lines and record.lines is None):
            return False
        return record.stamp == self._stamp(name, record.tokens, load)

    def describe_test(self, name: str, report: Message, load: Load) -> Record:
        file, hits, traits = self.tests[name][0], report["hits"], set(report["traits"])
        files = {path for token in hits if (path := code_path(token))}
        tokens = {*hits, *report["reads"], *unmarked_files(hits), *(code_token(path, "") for path in files)}
        if report["skipped"] or not self._ran_own_code(name, hits):
            tokens.add(f"file:{file}")  # A doctest, say, or a test whose decorator decided not to run it.
        tokens.add(code_token(file, ""))
        if load.native or SPAWNS in traits:
            tokens.add(DATA)
        if UNSEEN in traits:
            tokens.add(EVERYTHING)
        if any(map(self._is_chancy, hits)):
            traits.add(CHANCY)
        if report["wide"]:
            traits.add(WIDE)
        ordered = tuple(sorted(tokens))
        stamp = self._stamp(name, ordered, load)
        timing = report["seconds"], report["cpu"], report["turns"]
        return Record(
            name, file, stamp, ordered, hits, report["lines"], *timing, report["leaves"], frozenset(traits)
        )

    def keep(self, records: Iterable[Record]) -> None:
        fresh = {record.name: record for record in records}
        gone = [name for name in self.records if name not in self.tests]
        self.records = {name: record for name, record in (self.records | fresh).items() if name in self.tests}
        self._records.put({name: tuple(record) for name, record in fresh.items()}, gone)

    def forget(self, names: Collection[str]) -> None:
        self.records = {name: record for name, record in self.records.items() if name not in names}
        self._records.put({}, names)

    def _private_files(self, hits: Iterable[str]) -> set[str]:
        """A test file that nothing else imports matters to other tests only through its side effects."""
        loaded = [
            self.outlines[path] for path in {code_path(token) for token in hits} if path in self.outlines
        ]
        imported = set().union(*(outline["imports"] for outline in loaded))
        files = {file for file, _ in self.tests.values()} & self.outlines.keys()
        return {
            file
            for file in files
            if "sites" not in self.outlines[file]
            and posixpath.basename(file).removesuffix(".py") not in imported
        }

    def _stamp(self, name: str, tokens: tuple[str, ...], load: Load) -> str:
        return self.inputs.digest_of(tokens, load.epoch, name, self.tests[name])

    def _ran_own_code(self, name: str, hits: Collection[str]) -> bool:
        file, origin = self.tests[name]
        function = origin.rpartition(".")[2]
        own = (token for token in hits if token.startswith(code_token(file, "")))
        return any(token.partition("#")[0].endswith((f":{function}", f".{function}")) for token in own)

    def _is_chancy(self, token: str) -> bool:
        if token not in self._chancy:
            path = code_path(token) or ""
            regions = (RegionOutline(*region) for region in self.outlines.get(path, {}).get("regions", ()))
            self._chancy.update((code_token(path, region.name), region.chancy) for region in regions)
        return self._chancy.setdefault(token, False)

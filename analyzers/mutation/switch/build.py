"""Builds the instrumented project, and learns from the compiler which mutants cannot be in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from analyzers.cache import Cache
from analyzers.execution.bench import Bench
from analyzers.execution.workshop import on_each
from analyzers.mutation.route import Job
from analyzers.mutation.switch.instrument import Instrumented, Plan, Switch, affordable, instrument
from analyzers.mutation.switch.rig import Diagnostic, Rig

_UNSWITCHABLE = ""


class _File(NamedTuple):
    digest: str
    content: bytes
    plan: Plan


class Build:
    def __init__(self, rig: Rig, cache: Cache, name: str) -> None:
        self.switches: dict[str, Switch] = {}  # By mutant.
        self._rig = rig
        self._cache = cache
        self._shelf = f"refused {name}"
        self._files: dict[str, _File] = {}
        # By file and mutant: the compiler's objection to the mutant, or _UNSWITCHABLE if it is to the switch.
        self._refused: dict[str, dict[str, str]] = {}

    def compile(self, benches: Sequence[Bench], job: Job, stamps: Mapping[str, str]) -> bool:
        """False if the compiler objects to something that dropping mutants does not mend."""
        self._files = {path: self._planned(benches[0], job, path) for path in stamps}
        self.switches = {s.mutant.id: s for file in self._files.values() for s in file.plan.switches}
        stored = self._cache.load(self._shelf)
        known = {path: refused for path, (stamp, refused) in stored.items() if stamps.get(path) == stamp}
        self._refused = {path: dict(known.get(path, {})) for path in stamps}
        if not self._narrow_down(benches):
            return False
        learned = {path: (stamps[path], self._refused[path]) for path in stamps if path not in known}
        self._cache.save(self._shelf, learned, drop=stored.keys() - stamps.keys())
        return True

    def objection(self, mutant_id: str, file: str) -> str:
        """Why the mutant does not build. Empty if it does, or if that is not known."""
        return self._refused.get(file, {}).get(mutant_id, "")

    def is_switched(self, mutant_id: str) -> bool:
        switch = self.switches.get(mutant_id)
        return bool(switch and switch.arm and mutant_id not in self._refused[switch.mutant.file])

    def _narrow_down(self, benches: Sequence[Bench]) -> bool:
        """One round for each layer of packages that holds a bad mutant, however many there are."""
        texts = {path: self._instrumented(path) for path in self._files}
        while True:
            contents = {path: text.content for path, text in texts.items()}
            answers = on_each(benches, lambda bench: self._rig.compile(bench, contents))  # noqa: B023
            diagnostics = next((answer for answer in answers if answer is not None), None)
            if diagnostics is None:
                return True
            changed = self._learn(diagnostics, texts)
            if not changed:
                return False
            texts |= {path: self._instrumented(path) for path in changed}

    def _learn(self, diagnostics: Sequence[Diagnostic], texts: Mapping[str, Instrumented]) -> list[str]:
        """Returns the files that lost a mutant."""
        by_file = defaultdict(list)
        for diagnostic in diagnostics:
            by_file[diagnostic.file].append(diagnostic)
        changed = []
        for path in by_file.keys() & texts.keys():
            refused = self._refused[path]
            everyone = {switch.mutant.id: _UNSWITCHABLE for switch in self._files[path].plan.switches}
            # An error outside the copies may only follow from one inside, so it counts once those are gone.
            blamed = _blamed(by_file[path], texts[path]) or everyone
            if blamed.keys() - refused.keys():
                self._refused[path] = blamed | refused
                changed.append(path)
        return changed

    def _planned(self, bench: Bench, job: Job, path: str) -> _File:
        known, digest = self._files.get(path), job.tree.digest_of(path)
        if known and known.digest == digest:
            return known
        job.cancel.check()
        content = bench.files.read(path)
        return _File(digest, content, affordable(self._rig.plan(path, content, job.mutants(path))))

    def _instrumented(self, path: str) -> Instrumented:
        file = self._files[path]
        return instrument(file.content, file.plan, self._refused[path])


def _blamed(diagnostics: Sequence[Diagnostic], text: Instrumented) -> dict[str, str]:
    return {
        mutant_id: diagnostic.message if diagnostic.conclusive else _UNSWITCHABLE
        for diagnostic in reversed(diagnostics)
        if (mutant_id := text.mutant_at(diagnostic.line))
    }

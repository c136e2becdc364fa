"""Builds the instrumented project, and learns from the compiler which mutants cannot be in it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from analyzers.cache import Cache
from analyzers.execution.bench import Bench
from analyzers.execution.workshop import on_each
from analyzers.mutation.route import Job
from analyzers.mutation.switch.instrument import Copy, Instrumented, Plan, Switch, affordable, instrument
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
        # By file: the mutants whose wider switch is used. That is never wrong, so it outlasts an edit.
        self._widened: dict[str, set[str]] = {}

    def compile(self, benches: Sequence[Bench], job: Job, stamps: Mapping[str, str]) -> bool:
        """False if the compiler objects to something that dropping mutants does not mend."""
        self._files = {path: self._planned(benches[0], job, path) for path in stamps}
        self.switches = {}
        stored = self._cache.load(self._shelf)
        known = {path: refused for path, (stamp, refused, _) in stored.items() if stamps.get(path) == stamp}
        self._refused = {path: dict(known.get(path, {})) for path in stamps}
        self._widened = {path: set(stored[path][2] if path in stored else ()) for path in stamps}
        if not self._narrow_down(benches):
            return False
        learned = {
            path: (stamps[path], self._refused[path], self._widened[path] & self.switches.keys())
            for path in stamps.keys() - known.keys()
        }
        self._cache.save(self._shelf, learned, drop=stored.keys() - stamps.keys())
        return True

    def objection(self, mutant_id: str, file: str) -> str:
        """Why the mutant does not build. Empty if it does, or if that is not known."""
        return self._refused.get(file, {}).get(mutant_id, "")

    def is_switched(self, mutant_id: str) -> bool:
        switch = self.switches.get(mutant_id)
        if not (switch and (switch.arm or switch.loaded)):
            return False
        return mutant_id not in self._refused[switch.mutant.file]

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
        """Returns the files in which a switch was dropped or widened."""
        by_file = defaultdict(list)
        for diagnostic in diagnostics:
            by_file[diagnostic.file].append(diagnostic)
        return [
            path for path in by_file.keys() & texts.keys() if self._drop(path, by_file[path], texts[path])
        ]

    def _drop(self, path: str, diagnostics: Sequence[Diagnostic], text: Instrumented) -> bool:
        refused = self._refused[path]
        planned = (switch.mutant.id for switch in self._files[path].plan.switches)
        live = {each: self.switches[each] for each in planned if each not in refused}
        # An error outside the copies may only follow from one inside, so it counts once those are gone.
        blamed = (
            _blamed(diagnostics, text)
            or _suspected(diagnostics, text, live.values())
            or dict.fromkeys(live, _UNSWITCHABLE)
        )
        for mutant_id in blamed.keys() & live.keys():
            if live[mutant_id].wider:
                self._widened[path].add(mutant_id)
            else:
                refused[mutant_id] = blamed[mutant_id]
        return not blamed.keys().isdisjoint(live)

    def _planned(self, bench: Bench, job: Job, path: str) -> _File:
        known, digest = self._files.get(path), job.tree.digest_of(path)
        if known and known.digest == digest:
            return known
        job.cancel.check()
        content = bench.files.read(path)
        return _File(digest, content, self._rig.plan(path, content, job.mutants(path)))

    def _instrumented(self, path: str) -> Instrumented:
        file, widened = self._files[path], self._widened[path]
        chosen = [
            each.wider if each.wider and each.mutant.id in widened else each for each in file.plan.switches
        ]
        plan = affordable(file.plan._replace(switches=chosen))
        self.switches |= {switch.mutant.id: switch for switch in plan.switches}
        return instrument(file.content, plan, self._refused[path])


def _blamed(diagnostics: Sequence[Diagnostic], text: Instrumented) -> dict[str, str]:
    return {
        mutant_id: diagnostic.message if diagnostic.conclusive else _UNSWITCHABLE
        for diagnostic in reversed(diagnostics)
        if (mutant_id := _copy_at(diagnostic, text))
    }


def _copy_at(diagnostic: Diagnostic, text: Instrumented) -> str | None:
    offset = diagnostic.offset
    return text.mutant_at(diagnostic.line) if offset is None else text.trace_back(offset)[1]


def _suspected(
    diagnostics: Sequence[Diagnostic], text: Instrumented, switches: Iterable[Switch]
) -> dict[str, str]:
    """The switches most closely around each error. Those that can still be widened go first."""
    hosts = [
        ((form.arm.end - form.arm.start, switch.wider is None), form.arm, switch.mutant.id)
        for switch in switches
        for form in (switch, switch.wider)
        if form and form.arm
    ]
    suspects: list[str] = []
    for origin in {text.trace_back(each.offset)[0] for each in diagnostics if each.offset is not None}:
        suspects += _closest(hosts, origin)
    return dict.fromkeys(suspects, _UNSWITCHABLE)


def _closest(hosts: Sequence[tuple[tuple[int, bool], Copy, str]], origin: int) -> list[str]:
    around = [(rank, mutant_id) for rank, arm, mutant_id in hosts if arm.start <= origin <= arm.end]
    best = min((rank for rank, _ in around), default=None)
    return [mutant_id for rank, mutant_id in around if rank == best]

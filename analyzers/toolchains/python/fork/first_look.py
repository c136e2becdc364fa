"""Before a slow unmutated run: tries the mutants that the user awaits against the tests nearest to them."""

from __future__ import annotations

import posixpath
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice, starmap

from analyzers.execution.bench import Bench
from analyzers.mutation.guesses import Guesses, bare_name
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.mutation.scheduler import judge_each
from analyzers.toolchains.python.fork.ledger import Shelf
from analyzers.toolchains.python.fork.line_coverage import line_coverage, statements_of
from analyzers.toolchains.python.fork.observations import Observations
from analyzers.toolchains.python.fork.observer import Observer
from analyzers.toolchains.python.fork.scene import Scene
from analyzers.toolchains.python.probe.ubtui_probe.outline import code_token

_WORTHWHILE_SECONDS = 0.3  # Of the run that follows.
_SLOW_SECONDS = 10.0  # Before a longer one, results that are only likely are worth showing too.
_TESTS_SHARE = 0.05
_TESTS_SECONDS = (0.05, 5.0)  # The least and the most.
_MUTANTS_SHARE = 0.1
_MUTANTS_FLOOR_SECONDS = 2.0
_RANKED_MUTANTS = 20
_FEW_NEW_TESTS = 20


class FirstLook:
    """Its records are thrown away, because these tests run without the ones that set their scene."""

    def __init__(self, observer: Observer, guesses: Guesses) -> None:
        self._observer = observer
        self._ledger = ledger = observer.ledger
        self._guesses = guesses
        self._onlooker = observer.job.onlooker
        self._due_seconds = sum(ledger.expected_seconds(_due_tests(observer)))
        self._is_slow = False  # Only the last round shows what is no more than likely.
        is_useful = self._due_seconds > _WORTHWHILE_SECONDS and observer.load.can_fork
        self._mutants = self._onlooker.awaited() if is_useful and not observer.job.afresh else ()
        self._open = {mutant.id: mutant for mutant in self._mutants}
        self._files = sorted({mutant.file for mutant in self._mutants})

    def rounds(self, statements: Shelf) -> Iterator[Observations]:
        """A few tests catch most mutants at once. Those that are left get more of them."""
        least, most = _TESTS_SECONDS
        if seen := self._observe(least, statements):
            yield seen
        self._is_slow = self._due_seconds > _SLOW_SECONDS
        seconds = min(max(least, _TESTS_SHARE * self._due_seconds), most)
        if (self._is_slow or (self._open and seconds > 2 * least)) and (
            seen := self._observe(seconds, statements)
        ):
            yield seen

    def judge(self, benches: Sequence[Bench], verdict_of: Callable[[Mutant, Bench], Verdict | None]) -> None:
        deadline = time.monotonic() + max(_MUTANTS_FLOOR_SECONDS, _MUTANTS_SHARE * self._due_seconds)

        def judge(mutant: Mutant, bench: Bench) -> None:
            if time.monotonic() < deadline and (verdict := verdict_of(mutant, bench)):
                bench.require_room(verdict.output)
                self._show(mutant, verdict)

        judge_each(list(self._open.values()), benches, judge)

    def _observe(self, seconds: float, statements: Shelf) -> Observations | None:
        """None if there is nothing to look at. A test that fails here is left out."""
        observer = self._observer
        nearest = list(dict.fromkeys(self._nearest_tests())) if self._mutants else []
        if not (chosen := self._within(nearest, seconds)):
            return None
        observer.observe(observer.bench, [name for name in self._ledger.tests if name in chosen], seconds)
        report = observer.so_far[observer.bench.index]
        passed = [record for record in observer.describe(report) if record.name not in report["failures"]]
        seen = Observations(observer.load, passed, self._ledger.outlines)
        if len(passed) == len(nearest):
            self._show_coverage(seen, statements)
        return seen

    def _show(self, mutant: Mutant, verdict: Verdict) -> None:
        if verdict.status is not Status.SURVIVED:
            del self._open[mutant.id]
            # A test with no record has never been seen to pass in the suite's own order.
            self._onlooker.note_verdict(mutant, verdict, is_final=verdict.tests[0] in self._ledger.records)
        elif self._is_slow:
            total = len(self._ledger.tests)
            reason = f"{verdict.reason} So far only the nearest of {total:,} tests have run."
            self._onlooker.note_verdict(mutant, verdict._replace(reason=reason), is_final=False)

    def _show_coverage(self, seen: Observations, statements: Shelf) -> None:
        observer, ledger = self._observer, self._ledger
        knows_the_rest = len(ledger.tests.keys() - ledger.records.keys()) <= _FEW_NEW_TESTS
        if self._is_slow and knows_the_rest and observer.job.wants_coverage:
            counted = statements_of(self._files, observer.crew, statements)
            self._onlooker.note_coverage(line_coverage(seen, ledger.outlines, counted))

    def _within(self, tests: list[str], seconds: float) -> set[str]:
        """The first, and as many more as fit."""
        chosen = set(tests[:1])
        for name, own in zip(tests, self._ledger.expected_seconds(tests), strict=True):
            if own <= seconds:
                chosen.add(name)
                seconds -= own
        return chosen

    def _nearest_tests(self) -> Iterator[str]:
        """Likeliest killers first."""
        records = [it for name in self._ledger.tests if (it := self._ledger.records.get(name))]
        if self._is_slow:
            yield from self._new_tests()
        functions = set(starmap(code_token, _outer_functions(self._mutants)))
        entering = [test for test in records if not functions.isdisjoint(test.hits)]
        # Several orders at once, so that each mutant's own last killer comes before anyone's second guess.
        rankings = [
            self._guesses.rank(mutant, entering) for mutant in islice(self._open.values(), _RANKED_MUTANTS)
        ]
        yield from (test.name for place in zip(*rankings, strict=True) for test in place)
        if self._is_slow:
            modules = {code_token(file, "") for file in self._files}
            yield from (test.name for test in records if not modules.isdisjoint(test.tokens))

    def _new_tests(self) -> list[str]:
        """All of a few. Of many, those whose names or imports point at these mutants."""
        ledger = self._ledger
        new = [name for name in ledger.tests if name not in ledger.records]
        functions = set(filter(None, map(bare_name, self._mutants)))
        modules = {_stem(file.removesuffix("/__init__.py")) for file in self._files}

        def hints(name: str) -> tuple[bool, ...]:
            file = ledger.tests[name][0]
            return (
                _stem(file).removeprefix("test_").removesuffix("_test") in modules,
                any(function in name.lower() for function in functions),
                not modules.isdisjoint(ledger.outlines.get(file, {}).get("imports", ())),
            )

        return sorted(
            new if len(new) <= _FEW_NEW_TESTS else [it for it in new if any(hints(it))],
            key=hints,
            reverse=True,
        )


def _due_tests(observer: Observer) -> list[str]:
    """What the unmutated run will take, with the tests that set the scene."""
    ledger = observer.ledger
    due = observer.stale | (ledger.tests.keys() - ledger.unfinished.done if ledger.unfinished else set())
    last = next((name for name in reversed(ledger.tests) if name in due), None)
    return Scene(ledger.tests, ledger.records).leading_to(last, due) if last else []


def _outer_functions(mutants: Sequence[Mutant]) -> set[tuple[str, str]]:
    """An inner function goes by the outermost one's name."""
    return {
        (m.file, name) for m in mutants for name in accumulate((m.function or "?").split("."), "{}.{}".format)
    }


def _stem(file: str) -> str:
    return posixpath.basename(file).removesuffix(".py")

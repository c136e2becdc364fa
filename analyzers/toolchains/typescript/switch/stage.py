"""One bench's instrumented copy, and the processes that are kept warm for it."""

from __future__ import annotations

import json
import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.execution.bench import Bench
from analyzers.execution.resident import Message
from analyzers.execution.tree import Tree
from analyzers.execution.variant import Variant
from analyzers.mutation.route import RouteUnsound
from analyzers.mutation.switch.probe import give_orders
from analyzers.mutation.switch.rig import Order, Take
from analyzers.toolchains.typescript.switch.drivers import DRIVERS, Listing
from analyzers.toolchains.typescript.switch.spelling import PROBE_PATH
from analyzers.toolchains.typescript.switch.typecheck import TypeCheck

if TYPE_CHECKING:
    from analyzers.toolchains.typescript.suite import NodeSuite


class Stage:
    def __init__(self, suite: NodeSuite, home: Path, tree: Tree) -> None:
        self.listings: list[Listing] = []  # One for each test command. Empty if any of them does not start.
        self.checks: list[TypeCheck] = []
        self.is_well_typed = True
        self._suite = suite
        self._home = home
        self._copy = Variant(home, tree)
        self._laid = tree
        shutil.copytree(Path(__file__).with_name("runtime"), home, dirs_exist_ok=True)
        self._drivers = [DRIVERS[run.runner](suite, index, home) for index, run in enumerate(suite.runs)]

    def set(self, bench: Bench, tree: Tree, files: Mapping[str, bytes]) -> None:
        probe = json.dumps(str(self._home / "probe.cjs")).encode()
        give_orders(self._home)
        self._copy.lay(tree, {path: text.replace(PROBE_PATH, probe) for path, text in files.items()})
        self._build(self._copy.on(bench))
        self._follow(self._copy.tree)
        listings = [driver.listing(self._copy.on(bench)) for driver in self._drivers]
        self.listings = [] if None in listings else list(filter(None, listings))
        self._take_up_checks(bench)

    def run(self, bench: Bench, index: int, key: str, order: Order) -> Take:
        bench = self._copy.on(bench)
        try:
            return self._drivers[index].run(bench, key, order)
        finally:
            bench.restore()

    def close(self) -> None:
        for driver in self._drivers:
            driver.close()
        for check in self.checks:
            check.close()
        self._copy.close()

    def _build(self, bench: Bench) -> None:
        """`tsc` objects to the switches, and writes its output all the same."""
        steps = [(plan.folder, step) for plan in self._suite.plans for step in plan.builds]
        for folder, step in steps:
            line = step.text + " --noEmitOnError false" * (step.words[0] == "tsc")
            bench.run(self._suite.in_shell(bench, folder, line))
        if steps:
            self._copy.keep_changes()

    def _follow(self, tree: Tree) -> None:
        """A runner can be told of a changed source or test. For anything else it starts again."""
        before, self._laid = self._laid, tree
        changed = {
            path for path in {*tree.files, *before.files} if tree.digest_of(path) != before.digest_of(path)
        }
        tests = (file for listing in self.listings for file in listing.programs.values())
        is_small = tree.entries.keys() == before.entries.keys() and changed <= {*self._suite.sources, *tests}
        for driver in self._drivers:
            driver.notice([self._copy.root / path for path in changed])
        if not is_small:
            self.close()

    def _take_up_checks(self, bench: Bench) -> None:
        wanted = list(self._descriptions(bench))
        if wanted != [check.description for check in self.checks]:
            for check in self.checks:
                check.close()
            script = self._home / "checker.cjs"
            self.checks = [
                TypeCheck(each, script, self._home / f"check {n}") for n, each in enumerate(wanted)
            ]
        results = [check.passes_unmutated(bench) for check in self.checks]
        self.is_well_typed = all(results)

    def _descriptions(self, bench: Bench) -> Iterator[Message]:
        for plan in self._suite.plans:
            for step in (step for step in plan.builds if step.words[0] == "tsc"):
                if "&&" in step.assignments:
                    raise RouteUnsound("The test script runs `tsc` after `cd` or `export`.")
                words = shlex.split(" ".join(step.words[1:]))
                yield {"kind": "build", "folder": str(bench.copy / plan.folder), "words": words}
        # The runners have described the instrumented copy.
        theirs, ours = (json.dumps(str(copy.top))[1:-1] for copy in (self._copy, bench.files))
        for listing in self.listings:
            yield from json.loads(json.dumps(listing.checks).replace(theirs, ours))

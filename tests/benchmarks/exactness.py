"""Compares the fast route's verdicts with the plain route's: edit the copy, run the whole suite afresh.

    python -m tests.benchmarks.exactness PROJECT... [--operators full] [--sample 200] [--keep FILE]

Each project needs its own environment; test arguments come from its ubtui.toml. Exits 1 on a disagreement.
"""

import argparse
import json
import random
import sys
import time
from collections import Counter
from pathlib import Path

from analyzers.cache import digest
from analyzers.execution.process import Cancellation
from analyzers.execution.tree import Tree
from analyzers.execution.workshop import Workshop
from analyzers.mutation.model import Status
from analyzers.mutation.plain import PlainRoute
from analyzers.mutation.route import Job, RouteContext
from analyzers.mutation.scheduler import judge_each
from analyzers.toolchains.base import Outcome
from ubtui.workspace.config import load_settings
from ubtui.workspace.request import Request
from ubtui.workspace.workspace import Workspace

# The plain route runs uncovered mutants too, and stops at whichever test fails or hangs first.
AGREES = {
    Status.KILLED: {"killed", "timeout"},
    Status.TIMEOUT: {"killed", "timeout"},
    Status.SURVIVED: {"survived"},
    Status.UNCOVERED: {"survived"},
    Status.UNVIABLE: {"killed", "unviable"},
}


def agrees(verdict, plain):
    is_left_out = verdict.status is Status.UNVIABLE and verdict.reason.startswith("Not built in this")
    return plain == "survived" if is_left_out else plain in AGREES.get(verdict.status, ())


class Reference:
    """Plain verdicts take hours and do not depend on the fast route, so they can be kept in a file."""

    def __init__(self, path):
        self._path = path
        lines = path.read_text().splitlines() if path and path.exists() else []
        self.statuses = dict(map(json.loads, lines))

    def add(self, key, status):
        self.statuses[key] = status
        if self._path:
            with self._path.open("a") as file:
                print(json.dumps([key, status]), file=file)


def judge_plainly(workspace, mutants, reference, workers):
    """The plain status of each mutant, by its id."""
    suites = workspace.suites()
    left_out = frozenset(str(Path(suite.directory, name)) for suite in suites for name in suite.build_folders)
    tree = Tree.read(workspace.settings.root, workspace.store, left_out)
    code = tree.digest_of_all(workspace.facts)
    keys = {
        m.id: digest(f"{code} {m.file} {m.start_byte} {m.end_byte} {m.replacement}".encode()) for m in mutants
    }
    context = RouteContext(Workshop(workers), workspace.store, "full", 10, 2 << 30)
    for suite in suites:
        missing = [m for m in mutants if m.file in suite.sources and keys[m.id] not in reference.statuses]
        if missing:
            route, job = PlainRoute(suite, context), Job(tree, "", lambda _: (), Cancellation())
            control = route.prepare(job)
            assert control.run.outcome is Outcome.PASSED, control.run.output

            def judge(mutant, bench, route=route):
                reference.add(keys[mutant.id], route.attempt(mutant, bench).status)

            judge_each(missing, context.workshop.benches(tree, job.cancel, control.workers), judge)
    context.workshop.close()
    return {mutant.id: reference.statuses[keys[mutant.id]] for mutant in mutants}


def sample(mutants, size):
    """Seeded, and a larger sample includes a smaller one."""
    shuffled = sorted(
        mutants, key=lambda m: random.Random(f"{m.file} {m.start_byte} {m.replacement}").random()
    )
    return shuffled[:size]


def compare(root, options, reference):
    settings = load_settings(root.resolve(), operators=options.operators, max_workers=options.workers)
    with Workspace(settings) as workspace:
        workspace.scan()
        every = [
            m
            for facts in workspace.facts.values()
            for m in facts.mutants(options.operators)
            if not m.suppressed
        ]
        chosen = sample(every, options.sample)
        plain = judge_plainly(workspace, chosen, reference, options.workers)
        if options.plain_only:
            return 0
        start = time.monotonic()
        view = workspace.measure(
            Request(mutants=True, judge=True, rerun=True, wanted=lambda m: m.id in plain)
        )
    results = [result for file in view.files.values() for result in file.mutants]
    wrong = [result for result in results if not agrees(result.verdict, plain[result.mutant.id])]
    for mutant, verdict, _ in wrong:
        change = f"{mutant.file}:{mutant.line} {mutant.original!r} -> {mutant.replacement!r}"
        print(
            f"  {change}: plain {plain[mutant.id]}, fast {verdict.status}",
            verdict.killed_by or verdict.reason,
        )
    counts = dict(Counter(result.verdict.status.value for result in results))
    routes = dict(Counter(result.verdict.route or "no run" for result in results))
    print(f"{root.resolve().name}: {len(wrong)} disagreements in {len(results)} of {len(every)} mutants")
    print(f"  {counts}, by {routes}, {time.monotonic() - start:.1f} s", flush=True)
    return len(wrong)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument("--operators", default="standard", choices=["classic", "standard", "full"])
    parser.add_argument("--sample", type=int, help="compare this many mutants of each project, not all")
    parser.add_argument("--keep", type=Path, help="read and add to the plain verdicts in this file")
    parser.add_argument("--plain-only", action="store_true", help="only fill that file")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    reference = Reference(options.keep)
    sys.exit(bool(sum(compare(root, options, reference) for root in options.projects)))


if __name__ == "__main__":
    main()

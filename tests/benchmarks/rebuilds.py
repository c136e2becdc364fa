"""Times a save until its function's mutants are settled, and beside it one build of that save."""

import re
import shlex
import time
from collections import Counter

from analyzers.mutation.model import Status
from tests.benchmarks.peers import QUICK_LINK, QUICK_START, node_runner, output_of
from ubtui.workspace.config import load_settings
from ubtui.workspace.request import Request
from ubtui.workspace.workspace import Workspace

IDLE_STATEMENTS = {
    "go": '_ = "saved"',
    "typescript": 'void "saved";',
    "rust": 'let _ = "saved";',
    "java": 'String saved = "saved";',
    "clojure": ":saved",
}
# The line before a body, and its first: a block or an argument vector ends, and no constructor call follows.
ROOM_FOR_A_STATEMENT = re.compile(r"[{\]]\n(?!\s*(?:this|super)\()")


def build_command(language, root, file):
    """JavaScript and Clojure compile as they load, so their build is a start that runs no test."""
    return {
        "go": ["go", "test", "-vet=off", "-run=^$", "./..."],
        "typescript": [f"node_modules/.bin/{node_runner(root)}", "--watch=false", "--testNamePattern=^$"],
        "rust": ["cargo", "test", "--no-run"],
        "java": ["mvn", "--batch-mode", "--offline", "test-compile"],
        "clojure": ["clojure", "-M", file],
    }[language]


def median_function(facts, lines):
    """By its number of mutants, among those that a statement can be added to."""
    counts = Counter(mutant.function for mutant in facts.mutants("standard"))
    starts = {unit: unit.body_lines[0] for unit in facts.units if counts[unit.key] and unit.body_lines}
    editable = [
        unit
        for unit, line in starts.items()
        if line > unit.line and ROOM_FOR_A_STATEMENT.search(lines[line - 2] + lines[line - 1].rstrip())
    ]
    assert editable, "no function of this file has mutants and a body on lines of its own"
    return sorted(editable, key=lambda unit: counts[unit.key])[len(editable) // 2]


def settle(workspace, unit):
    """With coverage, as in the app."""
    request = Request(
        coverage=True,
        mutants=True,
        judge=True,
        wanted=lambda mutant: (mutant.file, mutant.function) == (unit.file, unit.key),
    )
    view = workspace.measure(request)
    verdicts = [result.verdict for result in view.files[unit.file].mutants]
    assert verdicts and all(verdict.status is not Status.PENDING for verdict in verdicts), view.problems
    return verdicts


def shown_verdicts(file, unit, digest):
    """Nothing, until all of the saved function's are on the screen."""
    own = [result for result in file.mutants if result.mutant.function == unit.key]
    is_open = any(result.stale or result.verdict.status is Status.PENDING for result in own)
    return [] if is_open or file.digest != digest else [result.verdict for result in own]


def time_save(root, language, file):
    build, env = build_command(language, root, file), QUICK_LINK | QUICK_START
    output_of(build, root, env)
    lines = (root / file).read_text().splitlines(keepends=True)
    views = []
    settings = load_settings(root, max_workers=2)
    with Workspace(settings, on_view=lambda view: views.append((time.perf_counter(), view))) as workspace:
        workspace.board.keeps_stale = True  # As in the app, which alone asks for early verdicts.
        workspace.scan()
        unit = median_function(workspace.facts[file], lines)
        settle(workspace, unit)
        lines.insert(unit.body_lines[0] - 1, f"{IDLE_STATEMENTS[language]}\n")
        (root / file).write_text("".join(lines))
        start = time.perf_counter()
        workspace.scan([file])
        workspace.testing.notice([file])
        settle(workspace, unit)
        with_coverage = time.perf_counter() - start
        digest = workspace.facts[file].digest
        problems = [problem.message for problem in workspace.view.problems]
    shown = ((at - start, shown_verdicts(view.files[file], unit, digest)) for at, view in views if at > start)
    seconds, verdicts = next(moment for moment in shown if moment[1])
    start = time.perf_counter()
    output_of(build, root, env)
    building = time.perf_counter() - start
    counts = Counter(f"{verdict.status} by {verdict.route or 'no run'}" for verdict in verdicts)
    print(f"{root.name} save: {len(verdicts)} mutants of {unit.key} in {seconds:.1f} s, {dict(counts)}")
    print(f"  coverage is in after {with_coverage:.1f} s")
    print(f"  a build takes {building:.1f} s: {shlex.join(build)}", *problems, sep="\n  ", flush=True)

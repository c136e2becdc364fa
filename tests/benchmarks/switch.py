"""Times the switch route beside its peer, cold and with two workers, and then a save as the app meets it.

    python -m tests.benchmarks.switch PROJECT... [--tools ubtui plain gremlins] [--save FILE]

A rate counts the mutants that were run: not those that are uncovered, nor those that do not build. The tools
make different mutants, so the counts stand beside the rates. Each gets a fresh copy of the project, and
the build cache holds only what the project's own tests need.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from analyzers.mutation.model import Status
from tests.support import UBTUI
from ubtui.workspace.config import load_settings
from ubtui.workspace.request import Request
from ubtui.workspace.workspace import Workspace

RUN = {"killed", "survived", "timeout", "lived", "timed out"}


def output_of(argv, root):
    return subprocess.run(argv, cwd=root, capture_output=True, text=True).stdout


def ubtui(root, *flags):
    report = json.loads(output_of([UBTUI, "mutate", "--format", "json", "--max-workers", "2", *flags], root))
    assert not report["problems"], report["problems"]
    return [mutant["status"] for mutant in report["mutants"]]


def gremlins(root):
    # With its default limit, most mutants of a quick suite time out as they compile.
    output_of(
        ["gremlins", "unleash", "--workers=2", "--timeout-coefficient=20", "--output=../out.json"], root
    )
    report = json.loads((root.parent / "out.json").read_text())
    return [mutant["status"].lower() for file in report["files"] for mutant in file["mutations"]]


TOOLS = {"ubtui": ubtui, "plain": lambda root: ubtui(root, "--route", "plain"), "gremlins": gremlins}


def fresh_copy(project, folder):
    """At a new path, so that no earlier build of a mutant is in Go's cache."""
    root = shutil.copytree(project, Path(folder, project.name), ignore=shutil.ignore_patterns(".ubtui"))
    os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
    output_of(["go", "test", "-cover", "./..."], root)
    return root.resolve()


def processor_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def time_tool(name, root):
    start, used = time.perf_counter(), processor_seconds()
    counts = Counter(TOOLS[name](root))
    seconds, used = time.perf_counter() - start, processor_seconds() - used
    ran = sum(counts[status] for status in RUN)
    print(f"{root.name} {name}: {ran / seconds:.1f} mutants/s, {ran} run in {seconds:.1f} s")
    print(f"  {dict(counts)}, {used:.1f} s of CPU, load {os.getloadavg()[0]:.1f}", flush=True)


def time_save(root, file):
    """Adds a statement to the function with the median number of mutants, and waits for their verdicts."""
    with Workspace(load_settings(root, max_workers=2)) as workspace:
        workspace.scan()
        mutants = workspace.facts[file].mutants("standard")
        ranked = Counter(mutant.function for mutant in mutants if mutant.function).most_common()
        function, count = ranked[len(ranked) // 2]
        request = Request(
            coverage=True, mutants=True, judge=True, wanted=lambda m: (m.file, m.function) == (file, function)
        )
        workspace.measure(request)
        unit = next(unit for unit in workspace.facts[file].units if unit.key == function)
        insert(root / file, unit.body_lines[0], '_ = "saved"')
        start = time.perf_counter()
        workspace.scan([file])
        workspace.testing.notice([file])
        results = workspace.measure(request).files[file].mutants
        seconds = time.perf_counter() - start
    assert all(result.verdict.status is not Status.PENDING for result in results)
    start = time.perf_counter()
    output_of(["go", "test", "-vet=off", "-run=^$", "./..."], root)
    build = time.perf_counter() - start
    print(f"{root.name} save: {count} mutants of {function} in {seconds:.1f} s; a build takes {build:.1f} s")


def insert(path, line, statement):
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join([*lines[: line - 1], f"{statement}\n", *lines[line - 1 :]]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument("--tools", nargs="*", choices=TOOLS, default=["ubtui", "gremlins"])
    parser.add_argument("--save", help="also time a save to this file, relative to the project")
    options = parser.parse_args()
    os.environ["GOCACHE"] = output_of(["go", "env", "GOCACHE"], None).strip()
    for project in options.projects:
        for name in options.tools:
            with tempfile.TemporaryDirectory() as folder:
                time_tool(name, fresh_copy(project.resolve(), folder))
        if options.save:
            with tempfile.TemporaryDirectory() as folder:
                time_save(fresh_copy(project.resolve(), folder), options.save)


if __name__ == "__main__":
    main()

"""Times a fast route beside its peer, cold and with two workers, and then a save as the app meets it.

    python -m tests.benchmarks.switch PROJECT... [--tools ubtui peer plain] [--files FILE...] [--save FILE]

The peer is gremlins for Go, StrykerJS for TypeScript, cargo-mutants for Rust and PIT for Java; peers.py says
where each is looked for. Clojure has none, so the plain route stands in.

A rate counts the mutants that were run: not those that are uncovered, nor those that do not build. The tools
make different mutants, so the counts stand beside the rates. Each gets the same source files in a fresh
copy of the project, with its dependencies fetched and nothing of its own built.
"""

import argparse
import json
import os
import resource
import shutil
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest import mock

from tests.benchmarks import exactness
from tests.benchmarks.peers import cargo_mutants, gremlins, output_of, pit, stryker
from tests.benchmarks.rebuilds import time_save
from tests.support import UBTUI
from ubtui.workspace.config import load_settings
from ubtui.workspace.workspace import Workspace

PEERS = {"go": "gremlins", "typescript": "StrykerJS", "rust": "cargo-mutants", "java": "PIT"}
TOOLS = {"gremlins": gremlins, "StrykerJS": stryker, "cargo-mutants": cargo_mutants, "PIT": pit}
# In the words of all the tools.
RUN = {"killed", "caught", "survived", "lived", "missed", "timeout", "timed out", "memory error", "run error"}
BUILT = (".ubtui", "target", ".cpcache", "node_modules/.vite")


def ubtui(root, files, flags=()):
    argv = [UBTUI, "mutate", "--format", "json", "--max-workers", "2", *flags, *files]
    report = json.loads(output_of(argv, root, codes=(0, 3)))
    routes = Counter(mutant["route"] or "no run" for mutant in report["mutants"])
    print(
        f"{root.name} routes: {dict(routes)}", *(each["message"] for each in report["problems"]), sep="\n  "
    )
    return [mutant["status"] for mutant in report["mutants"]]


def plain(root, files, sample):
    """A sample gets one run a mutant, since the repeats that confirm a first kill would weigh too much."""
    if not sample:
        return ubtui(root, files, ["--route", "plain", "--no-coverage"])
    with Workspace(load_settings(root)) as workspace:
        workspace.scan()
        every = [mutant for file in files for mutant in workspace.facts[file].mutants("standard")]
        chosen = exactness.sample(every, sample)
        statuses = exactness.judge_plainly(workspace, chosen, exactness.Reference(None), workers=2)
    return [str(status) for status in statuses.values()]


def sources_of(project):
    """The language that most source files are in, and those files."""
    with Workspace(load_settings(project)) as workspace:
        workspace.scan()
        languages = {file: facts.language for file, facts in workspace.facts.items()}
    [(language, _)] = Counter(languages.values()).most_common(1)
    return language, sorted(file for file in languages if languages[file] == language)


@contextmanager
def fresh_copy(project, language):
    """At a new path and with new caches, so that no earlier build of a mutant is found."""
    with tempfile.TemporaryDirectory() as folder:
        root = shutil.copytree(project, Path(folder, project.name), symlinks=True).resolve()
        for name in BUILT:
            shutil.rmtree(root / name, ignore_errors=True)
        env = {"XDG_CACHE_HOME": f"{folder}/cache"}
        if language == "go":  # Its one cache also holds the standard library, which no user builds each time.
            env["GOCACHE"] = output_of(["go", "env", "GOCACHE"], root).strip()
            output_of(["go", "test", "-cover", "./..."], root)
        with mock.patch.dict(os.environ, env):
            yield root


def processor_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def time_tool(name, tool, root, files):
    start, used = time.perf_counter(), processor_seconds()
    counts = Counter(tool(root, files))
    seconds, used = time.perf_counter() - start, processor_seconds() - used
    ran = sum(counts[status] for status in RUN)
    assert ran, f"{name} ran no mutant: {dict(counts)}"
    print(f"{root.name} {name}: {ran / seconds:.2f} mutants/s, {ran} run in {seconds:.1f} s")
    print(f"  {dict(counts)}, {used:.1f} s of CPU, load {os.getloadavg()[0]:.1f}", flush=True)
    return ran / seconds


def compare(project, language, files, options):
    tools = {"ubtui": ubtui, "plain": partial(plain, sample=options.sample), **TOOLS}
    peer = PEERS.get(language, "plain")
    rates = {}
    for name in dict.fromkeys(peer if name == "peer" else name for name in options.tools):
        with fresh_copy(project, language) as root:
            rates[name] = time_tool(name, tools[name], root, files)
    if own := rates.pop("ubtui", None):
        for name, rate in rates.items():
            print(f"{project.name}: ubtui runs at {own / rate:.1f} times the rate of {name}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument("--tools", nargs="*", choices=["ubtui", "peer", "plain"], default=["ubtui", "peer"])
    parser.add_argument("--files", nargs="+", help="mutate only these files, relative to the project")
    parser.add_argument("--sample", type=int, help="give the plain route this many mutants, by a seed")
    parser.add_argument("--save", help="also time a save to this file, relative to the project")
    options = parser.parse_args()
    for project in map(Path.resolve, options.projects):
        language, sources = sources_of(project)
        if unknown := {*(options.files or ()), options.save} - {*sources, None}:
            parser.error(f"not among the {language} sources of {project.name}: {', '.join(sorted(unknown))}")
        compare(project, language, options.files or sources, options)
        if options.save:
            with fresh_copy(project, language) as root:
                time_save(root, language, options.save)


if __name__ == "__main__":
    main()

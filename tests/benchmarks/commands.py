"""Times whole headless commands on copies of Python projects, each with its own `.venv`.

python -m tests.benchmarks.commands [--whole] PATH...

Test arguments come from a project's ubtui.toml.
"""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from analyzers.source.facts import read_facts
from tests.support import UBTUI, Project

REPEATS = 9
# A file younger than this is read again by every run, as its time stamp is not yet trusted.
SETTLE_SECONDS = 3


def timed(project, *args):
    """Seconds by the clock, seconds of CPU (without the forked test runs), and stdout."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    cpu, start = cpu_of_children(), time.perf_counter()
    done = subprocess.run([UBTUI, *args], cwd=project.root, env=env, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    assert done.returncode in (0, 2, 3) and "not measured:" not in done.stderr, done.stderr
    return seconds, cpu_of_children() - cpu, done.stdout


def cpu_of_children():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def report(label, runs):
    clock, cpu = ([run[column] for run in runs] for column in (0, 1))
    print(
        f"  {label:38} median {statistics.median(clock):6.3f} s   worst {max(clock):6.3f} s"
        f"   own CPU {statistics.median(cpu):6.3f} s",
        flush=True,
    )


def committed_copy(source, folder):
    left_out = shutil.ignore_patterns(".venv", ".git", ".ubtui", ".metrics", "__pycache__")
    project = Project(shutil.copytree(source, folder / source.name, ignore=left_out))
    settings = project.root / "ubtui.toml"
    own = settings.read_text() if settings.exists() else ""
    settings.write_text(f"python = {json.dumps(str(source / '.venv/bin/python'))}\n{own}")
    project.commit()
    return project


def functions_to_edit(project):
    """Tested functions, taken at even steps through the project."""
    tested = [
        one
        for one in json.loads(timed(project, "crap", "--format", "json")[2])["functions"]
        if one["coverage"]
    ]
    places = {(one["file"], one["line"]) for one in tested}
    units = [
        unit
        for path in sorted({file for file, _ in places})
        for unit in read_facts(path, (project.root / path).read_bytes()).units
        if (path, unit.line) in places and unit.body_lines and unit.body_lines[0] > unit.line
    ]
    return units[:: max(1, len(units) // (REPEATS + 1))][: REPEATS + 1]


def edit(project, unit):
    path = project.root / unit.file
    lines = path.read_bytes().split(b"\n")
    first = lines[unit.body_lines[0] - 1]
    lines.insert(unit.body_lines[0] - 1, first[: -len(first.lstrip())] + b"edited = None")
    path.write_bytes(b"\n".join(lines))


def measure_whole(project):
    report("mutate, cold", [timed(project, "mutate")])
    time.sleep(SETTLE_SECONDS)
    report("mutate, nothing changed", [timed(project, "mutate") for _ in range(REPEATS)])


def measure_changed(project):
    units = functions_to_edit(project)
    # From the bottom up, so that each edit leaves the others' lines alone.
    edit(project, units.pop())
    timed(project, "check", "--changed")  # The work that the app would have done.
    measured = [timed(project, "check", "--changed") for _ in range(REPEATS)]
    report("check --changed, already measured", measured)

    after_edits = []
    for unit in reversed(units):
        project.commit()
        edit(project, unit)
        after_edits.append(timed(project, "check", "--changed"))
    report("check --changed, one function edited", after_edits)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole", action="store_true", help="first judge every mutant, as the app would")
    parser.add_argument("paths", nargs="+", type=Path)
    arguments = parser.parse_args()
    for path in arguments.paths:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
            print(path.name, flush=True)
            project = committed_copy(path.absolute(), Path(folder))
            if arguments.whole:
                measure_whole(project)
            measure_changed(project)


if __name__ == "__main__":
    main()

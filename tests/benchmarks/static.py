"""Times the static engines.

python -m tests.benchmarks.static [--lizard PROGRAM] [--jscpd PROGRAM] TREE...   side by side
python -m tests.benchmarks.static --growth TREE                                  time, memory, save latency

Every tool reads the same copy, which holds only the tree's source files. Figures are medians.
"""

import argparse
import itertools
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from analyzers.execution.process import memory_in_use
from analyzers.languages import language_of
from tests.support import UBTUI
from ubtui.workspace.settings import Settings
from ubtui.workspace.sources import Sources
from ubtui.workspace.stored.store import Store

CRAP = [UBTUI, "crap", "--no-coverage"]
DRY = [UBTUI, "dry"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
NEW_FUNCTION = {
    "python": "\ndef added{0}(a):\n    if a > 1:\n        a = step{0}(a)\n    return a + 1\n",
    "typescript": "\nfunction added{0}(a) {{\n  if (a > 1)\n    a = step{0}(a)\n  return a + 1\n}}\n",
    "java": "\nclass A{0} {{ int f(int a) {{\n  if (a > 1)\n    a = step{0}(a);\n  return a + 1;\n}} }}\n",
    "go": "\nfunc added{0}(a int) int {{\n  if a > 1 {{ a = step{0}(a) }}\n  return a + 1\n}}\n",
    "rust": "\nfn added{0}(a: u8) -> u8 {{\n  if a > 1 {{ step{0}(a); }}\n  a + 1\n}}\n",
    "clojure": "\n(defn added{0} [a]\n  (if (> a 1)\n    (step{0} a)\n    (inc a)))\n",
}
edit_numbers = itertools.count()


def sources_of(tree):
    with tempfile.TemporaryDirectory() as elsewhere:
        sources = Sources(Settings(tree), Store(Path(elsewhere)))
        sources.refresh()
    return {path: (tree / path).read_bytes() for path in sources.facts}


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)
    time.sleep(3)  # Files written a moment ago are always read again, which a real checkout's are not.
    return sum(content.count(b"\n") for content in files.values())


def forget(root):
    shutil.rmtree(root / ".ubtui", ignore_errors=True)


def edit(root, path):
    with (root / path).open("a") as file:
        file.write(NEW_FUNCTION[language_of(path)].format(next(edit_numbers)))


def by_size(files, rank):
    return sorted(files, key=lambda path: len(files[path]))[int(rank * (len(files) - 1))]


def timed(command, root, runs, before=lambda: None):
    """Wall seconds, and CPU seconds with those of child processes."""
    samples = []
    for _ in range(runs):
        before()
        start, used = time.perf_counter(), os.times()
        done = subprocess.run(command, cwd=root, **QUIET)
        assert done.returncode == 0, f"{command[0]} exited with {done.returncode}"
        samples.append((time.perf_counter() - start, sum(os.times()[2:4]) - sum(used[2:4])))
    return tuple(map(statistics.median, zip(*samples, strict=True)))


def peak_megabytes(command, root):
    """Of the command and its helpers together."""
    forget(root)
    peak = 0
    with subprocess.Popen(command, cwd=root, **QUIET) as process:
        while process.poll() is None:
            peak = max(peak, memory_in_use(process.pid))
            time.sleep(0.01)
    return peak >> 20


def show(label, timing, rival=None):
    ratio = f"   {rival[0] / timing[0]:.1f}x (CPU {rival[1] / timing[1]:.1f}x)" if rival else ""
    print(f"  {label:<28}{timing[0]:6.2f} s   CPU {timing[1]:5.2f} s{ratio}", flush=True)
    return timing


def side_by_side(tree, root, options):
    files, runs = sources_of(tree), options.runs
    print(f"{tree.name}: {len(files):,} files, {write(root, files):,} lines")
    lizard = jscpd = None
    if options.lizard:
        lizard = show("lizard", timed([options.lizard, "--ignore_warnings", "-1", "."], root, runs))
    if options.jscpd:
        jscpd = show("jscpd", timed([options.jscpd, "--similarity=0.8", "--kind", "ast", "."], root, runs))
    show("ubtui crap, cold", timed(CRAP, root, runs, lambda: forget(root)), lizard)
    show("ubtui dry, cold", timed(DRY, root, runs, lambda: forget(root)), jscpd)
    show("ubtui dry, after one edit", timed(DRY, root, runs, lambda: edit(root, by_size(files, 0.5))), jscpd)


def grown(files, lines):
    """Copies of the tree in which compound names differ, so that most functions are not duplicates."""
    result = {}
    for number, (path, content) in enumerate(itertools.cycle(files.items())):
        copy = number // len(files)
        result[f"copy{copy}/{path}"] = re.sub(rb"([a-z][_A-Z]\w+)\(", rb"\1_%d(" % copy, content)
        lines -= content.count(b"\n")
        if lines <= 0:
            break
    return result


def save_latency(root, path):
    """From a file's new content on disk to its new scores and the project's new duplicates."""
    sources = Sources(Settings(root), Store(root))
    sources.refresh()
    sources.groups()
    walls, cpus = [], []
    for _ in range(9):
        edit(root, path)
        wall, cpu = time.perf_counter(), time.process_time()
        assert sources.refresh([path]) == {path} and sources.facts[path].units
        sources.groups()
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
    return (
        f"{statistics.median(walls):.0f} ms, worst {max(walls):.0f} ms   CPU {statistics.median(cpus):.0f} ms"
    )


def growth(label, files, root, options):
    print(f"{label}: {len(files):,} files, {write(root, files):,} lines")
    for command in (CRAP, DRY):
        show(f"ubtui {command[1]}, cold", timed(command, root, options.runs, lambda: forget(root)))
        print(f"    peak memory {peak_megabytes(command, root)} MB")
    for path in (by_size(files, 0.5), by_size(files, 0.99)):
        lines = files[path].count(b"\n")
        print(f"  save of {lines:,} lines: {save_latency(root, path)}", flush=True)


def identical(count):
    hundred = "".join(NEW_FUNCTION["python"].format("") for _ in range(100)).encode()
    return {f"same{number}.py": hundred for number in range(count // 100)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trees", nargs="+", type=lambda path: Path(path).resolve())
    parser.add_argument("--lizard", default=shutil.which("lizard"))
    parser.add_argument("--jscpd", default=shutil.which("jscpd"))
    parser.add_argument("--growth", action="store_true")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for tree in options.trees:
        for job in growth_jobs(tree) if options.growth else [(side_by_side, tree)]:
            with tempfile.TemporaryDirectory() as root:
                job[0](*job[1:], Path(root).resolve(), options)


def growth_jobs(tree):
    files = sources_of(tree)
    for lines in (100_000, 500_000, 1_000_000):
        yield growth, f"copies of {tree.name}", grown(files, lines)
    for count in (2_000, 20_000):
        yield growth, f"{count:,} identical functions", identical(count)


if __name__ == "__main__":
    main()

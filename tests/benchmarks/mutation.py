"""Times Python mutation testing beside its peers, with two workers, from process start to exit.

    python -m tests.benchmarks.mutation PROJECT... [--tools ubtui mutmut irradiate]

Each project needs a `.venv` with itself (editable), its test tools and the peers, and their settings.
It is edited and put back, so give it a copy.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from operator import itemgetter
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import psutil

from tests.support import UBTUI

_SAMPLE_SECONDS = 1.0
_LEFTOVERS = (".ubtui", ".metrics", "mutants", ".irradiate")


class Run(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def timed(argv, root, cache):
    """Memory is the peak of the proportional set sizes, so that pages which forks share count once."""
    env = {**os.environ, "XDG_CACHE_HOME": cache, "PATH": f"{root}/.venv/bin:{os.environ['PATH']}"}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    peak = 0
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(argv, cwd=root, env=env, stdout=output, stderr=subprocess.STDOUT)
        waiting = True
        while waiting:
            waiting = not _ends_within(process, _SAMPLE_SECONDS)
            peak = max(peak, _memory(process.pid)) if waiting else peak
        seconds = time.perf_counter() - start
        output.seek(0)
        return Run(seconds, peak / 2**20, output.read())


def _ends_within(process, seconds):
    deadline = time.monotonic() + seconds
    while process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.01)
    return process.poll() is not None


def _memory(pid):
    total = 0
    with contextlib.suppress(psutil.Error):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with contextlib.suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total


def count_ubtui(root, output):
    """Mutants that the unmutated run alone settled are not counted."""
    return sum(bool(mutant["route"]) for mutant in json.loads(output[output.index("{") :])["mutants"])


def count_mutmut(root, output):
    no_tests = (None, 5, 33)
    codes = [json.loads(meta.read_text())["exit_code_by_key"] for meta in root.glob("mutants/**/*.meta")]
    return sum(code not in no_tests for by_key in codes for code in by_key.values())


def count_irradiate(root, output):
    return sum(map(int, re.findall(r"(?im)^\s*(?:killed|survived|timeout)\w*:?\s+(\d+)", output)))


TOOLS = {
    "ubtui": (
        [UBTUI, "mutate", "--operators", "full", "--max-workers", "2", "--format", "json"],
        count_ubtui,
    ),
    "mutmut": (["mutmut", "run", "--max-children", "2"], count_mutmut),
    "irradiate": (["irradiate", "run", "--workers", "2", "--pytest-args=--tb=native"], count_irradiate),
}


def one_edit(root):
    """A file, and its content with a statement added to a function of middling complexity."""
    scan = subprocess.run([UBTUI, "crap", "--no-coverage", "--format", "json"], cwd=root, capture_output=True)
    functions = sorted(json.loads(scan.stdout)["functions"], key=itemgetter("complexity", "file", "line"))
    for function in functions[len(functions) // 2 :]:
        path = root / function["file"]
        lines = path.read_bytes().splitlines(keepends=True)
        if last := re.match(rb"( +)return .*[\w)]$", lines[function["end_line"] - 1].rstrip()):
            lines.insert(function["end_line"] - 1, last[1] + b"_edited = None\n")
            return path, b"".join(lines)
    raise SystemExit(f"{root} has no function that ends in a plain return.")


@contextlib.contextmanager
def applied(path, content):
    before = path.read_bytes()
    path.write_bytes(content)
    try:
        yield
    finally:
        path.write_bytes(before)


def clear(root):
    for leftover in _LEFTOVERS:
        shutil.rmtree(root / leftover, ignore_errors=True)


def measure(root, tool, edits):
    argv, count = TOOLS[tool]
    clear(root)
    edit = one_edit(root)
    clear(root)
    with tempfile.TemporaryDirectory() as cache:
        cold = timed(argv, root, cache)
        mutants = count(root, cold.output)
        assert mutants, cold.output[-2000:]
        unchanged = min(timed(argv, root, cache).seconds for _ in range(3))
        with applied(*edit):
            edited = f"; one edit {timed(argv, root, cache).seconds:.2f} s" if edits else ""
    rate = mutants / cold.seconds
    figures = f"{mutants} run in {cold.seconds:.1f} s, {rate:.1f} a second, {cold.megabytes:.0f} MB"
    print(f"{root.name} {tool}: {figures}; unchanged {unchanged:.2f} s{edited}", flush=True)
    return rate


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument("--tools", nargs="+", default=["ubtui", "mutmut"], choices=TOOLS)
    parser.add_argument("--edit", action="store_true", help="also time a rerun after one edit")
    options = parser.parse_args()
    rates = [
        {tool: measure(root.resolve(), tool, options.edit) for tool in options.tools}
        for root in options.projects
    ]
    for peer in options.tools[1:]:
        ratios = [each[options.tools[0]] / each[peer] for each in rates]
        listed = ", ".join(f"{ratio:.1f}" for ratio in ratios)
        print(f"{options.tools[0]} / {peer}: {listed}; geometric mean {geometric_mean(ratios):.1f}")


if __name__ == "__main__":
    main()

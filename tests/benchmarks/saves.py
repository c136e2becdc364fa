"""Times a save until the saved function's mutants are all settled, in the loop behind the app.

    python -m tests.benchmarks.saves PROJECT... [--functions 9]

Each Python project needs its own environment. It is copied, and other mutants keep both workers busy.
"""

import argparse
import random
import shutil
import statistics
import tempfile
import time
from collections import deque
from pathlib import Path

from tests.support import wait_until
from ubtui.workspace.config import load_settings
from ubtui.workspace.live import Live
from ubtui.workspace.workspace import Workspace


def save(root, unit, latest):
    path = root / unit.file
    lines = path.read_text().splitlines(keepends=True)
    first = lines[unit.body_lines[0] - 1]
    lines.insert(unit.body_lines[0] - 1, first[: len(first) - len(first.lstrip())] + "_edited = None\n")
    before = latest[0].files[unit.file].digest

    def is_settled():
        file = latest[0].files[unit.file]
        own = [result for result in file.mutants if result.mutant.function == unit.key]
        open_ = [result for result in own if result.stale or result.verdict.status == "pending"]
        return file.digest != before and own and not open_

    start = time.perf_counter()
    path.write_text("".join(lines))
    wait_until(is_settled, seconds=300)
    return time.perf_counter() - start


def measure(root, count):
    latest = deque([None], maxlen=1)
    with Workspace(load_settings(root, max_workers=2), on_view=latest.append) as workspace:
        live = Live(workspace)
        live.start()
        wait_until(lambda: latest[0] and latest[0].progress.activity == "running mutants", seconds=300)
        mutated = {
            (mutant.file, mutant.function) for file in latest[0].files.values() for mutant, *_ in file.mutants
        }
        units = [
            unit
            for facts in workspace.facts.values()
            for unit in facts.units
            if (unit.file, unit.key) in mutated
        ]
        chosen = random.Random(0).sample(sorted(units), count)
        times = []
        for unit in sorted(chosen, key=lambda unit: -unit.line):  # Upwards, so that line numbers hold.
            time.sleep(1)
            times.append(save(root, unit, latest))
        live.stop()
    return sorted(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", nargs="+", type=Path)
    parser.add_argument("--functions", type=int, default=9)
    options = parser.parse_args()
    for project in options.projects:
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve() / project.resolve().name
            shutil.copytree(project, root, symlinks=True, ignore=shutil.ignore_patterns(".ubtui"))
            times = measure(root, options.functions)
        listed = " ".join(f"{seconds:.2f}" for seconds in times)
        print(f"{root.name}: median {statistics.median(times):.2f} s of {listed}", flush=True)


if __name__ == "__main__":
    main()

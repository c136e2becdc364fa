"""The app's memory over many saves, and its time for a large branch switch, in real tmux.

    python -m tests.benchmarks.soak [SAVES] [FILES]

Each save adds a mutant that is new. Every twentieth is left to settle; the rest overtake one another.
"""

import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.app import observed
from tests.faults.samples import SUMS
from tests.support import UBTUI, Project

SETTLED_EVERY = 20


def save_often(project, observer, saves):
    app = observer.terminal.processes()[0]
    for number in range(1, saves + 1):
        code = f"def saved_{number % 2}(n):\n    return n + {number}\n"
        project.write({"sums.py": f"{SUMS['sums.py']}\n\n{code}"})
        observer.until(lambda screen, name=f"saved_{number % 2}": f" {name} " in screen, seconds=60)
        if number % SETTLED_EVERY == 0:
            observer.until(lambda screen: "watching" in screen and "~" not in screen, seconds=60)
        if number % max(saves // 10, 1) == 0:
            held = f"{app.num_fds()} files, {app.num_threads()} threads, {len(app.children(True))} processes"
            print(f"after {number} saves: {app.memory_info().rss >> 20} MB, {held}", flush=True)


def switch_branch(project, observer, files):
    app, used = observer.terminal.processes()[0], lambda: sum(app.cpu_times()[:4])
    observer.press("p")
    before, started = used(), time.perf_counter()
    project.git("switch", "--discard-changes", "large")
    ended = observer.until(lambda screen: f"/{files + 2:,} " in screen)
    print(f"{files} files switched and listed: {ended - started:.1f} s, {used() - before:.1f} s of CPU")


def main(saves=2000, files=5000):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder, "project")).write(SUMS)
        project.commit()
        project.git("switch", "-c", "large")
        project.write({f"part{n % 50}/m{n}.py": f"def f{n}(a):\n    return a + {n}\n" for n in range(files)})
        project.commit()
        project.git("switch", "main")
        with observed(project.root, [UBTUI]) as observer:
            observer.press("Enter")
            observer.until_settled()
            save_often(project, observer, saves)
            switch_branch(project, observer, files)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

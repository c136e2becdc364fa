"""How long each pane takes to answer, in real tmux, on a scratch copy of each project.

    python -m tests.benchmarks.panes PROJECT...

Prints a Markdown table of milliseconds: the median, and the slowest in brackets. A start is timed from Enter
in the shell. A key is timed until the screen stops changing, with measuring paused and all mutants listed.
"""

import argparse
import compileall
import contextlib
import os
import re
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.benchmarks.app import observed
from tests.support import REPOSITORY, UBTUI

STARTS = 3
ROUNDS = 3
QUIET_SECONDS = 0.15  # Longer than the app waits between frames while a list fills.
# In the order in which they appear.
MILESTONES = {
    "First paint": r"(?s)3 Mutants.*help",
    "Functions listed": r" cc \d",
    "Duplicates and architecture listed": r"(?s)duplicates \d.*Architecture[^\n]*cycle",
}
# One round, which ends as it began: a name if the key is timed, the key, and what the screen must then show.
TOUR = (
    ("Go to Duplicates", "2", r"\] next copy"),
    ("Next group and its detail", "j", r"\] next copy"),
    ("Go to Mutants", "3", r"│>.(survived|uncovered|pending|killed)"),
    ("Next mutant and its detail", "j", r"x equivalent"),
    (None, "/", r"(?m)^ /$"),
    ("Filter the mutants by one letter", "e", r"/e  [\d,]+ of"),
    (None, "Escape", r"x equivalent"),
    ("Go to Architecture", "4", r"CRAP +cov +mut"),
    ("Next component and its diagram", "j", r"fan-in"),
    ("Go into a component", "Enter", r"│> ▾ "),
    ("Back out of it", "Escape", r"fan-in"),
    ("Go to CRAP", "1", r"m mutants"),
    ("Next function and its source", "j", r"m mutants"),
    (None, "/", r"(?m)^ /$"),
    ("Filter the functions by one letter", "e", r"/e  [\d,]+ of"),
    (None, "Escape", r"m mutants"),
    ("Help", "?", r"─ Keys"),
    (None, "Escape", r"m mutants"),
)


@contextlib.contextmanager
def scratch_copy(project):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / project.name
        shutil.copytree(project, root, symlinks=True, ignore=shutil.ignore_patterns(".ubtui", ".metrics"))
        os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
        yield root


def start(observer, times, cache):
    """Returns the moment of the start."""
    started = time.perf_counter()
    observer.press("Enter")
    for name, shown in MILESTONES.items():
        times[f"{name}, {cache} cache"].append(observer.until(re.compile(shown).search, 60) - started)
    return started


def await_scores(observer, times, cache, started):
    """False for a project with no passing tests, whose scores are not worth waiting for again."""
    shown = observer.until(re.compile("worst CRAP|watching").search)
    observer.until(re.compile("tests? ok|watching").search)
    if is_tested := bool(re.search("tests? ok", observer.screen())):
        times[f"CRAP scores from the tests, {cache} cache"].append(shown - started)
    return is_tested


def answer(observer, key, shown):
    """The seconds from a key to the last change of the screen."""
    before = last = observer.screen()

    def has_answered(screen):
        nonlocal last
        last = screen
        return screen != before and re.search(shown, screen)

    started = time.perf_counter()
    observer.press(key)
    changed = observer.until(has_answered, 20)
    while time.perf_counter() < changed + QUIET_SECONDS:
        time.sleep(0.005)
        if (screen := observer.screen()) != last:
            last, changed = screen, time.perf_counter()
    return changed - started


def tour(observer, times):
    answer(observer, "p", "paused")
    times["List all mutants"].append(answer(observer, "a", "3 Mutants"))
    for name, key, shown in TOUR * ROUNDS:
        seconds = answer(observer, key, shown)
        if name:
            times[name].append(seconds)


def measure(project):
    starts, keys = defaultdict(list), defaultdict(list)
    with scratch_copy(project) as root:
        for left in reversed(range(STARTS)):
            shutil.rmtree(root / ".ubtui", ignore_errors=True)
            with observed(root, [UBTUI]) as observer:
                started = start(observer, starts, "cold")
                if not left:
                    is_tested = await_scores(observer, starts, "cold", started)
                    tour(observer, keys)
        for _ in range(STARTS):
            with observed(root, [UBTUI]) as observer:
                started = start(observer, starts, "warm")
                if is_tested:
                    await_scores(observer, starts, "warm", started)
    return starts | keys


def cell(seconds):
    if not seconds:
        return "-"
    slowest = f" ({1000 * max(seconds):,.0f})" if len(seconds) > 1 else ""
    return f"{1000 * statistics.median(seconds):,.0f}{slowest}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", type=Path, nargs="+")
    projects = [project.resolve() for project in parser.parse_args().projects]
    for package in ("analyzers", "ubtui"):  # As an installed copy is.
        compileall.compile_dir(REPOSITORY / package, quiet=1, rx=re.compile("demo/project"))
    columns = {project.name: measure(project) for project in projects}
    print(f"| ms: median (slowest) | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name in dict.fromkeys(name for times in columns.values() for name in times):
        print(f"| {name} | {' | '.join(cell(times.get(name)) for times in columns.values())} |")


if __name__ == "__main__":
    main()

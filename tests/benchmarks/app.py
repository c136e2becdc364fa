"""The app's latencies in real tmux, on a scratch copy of a Python project.

    python -m tests.benchmarks.app PROJECT [--only start,save,keys,busy] [ubtui's own flags]

Each time runs from the key press or the write of a file until tmux's screen shows the result.
"""

import argparse
import contextlib
import os
import re
import select
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from analyzers.languages import is_test
from analyzers.source.discovery import Discovery
from analyzers.source.facts import read_facts
from tests.support import REPOSITORY, UBTUI, wait_until
from tests.tui.terminal import Terminal

SIZE = (200, 50)
ROWS = 100_000
SAMPLES = 7
PROBE_TEST = """\
import unittest
from {module} import probe_limit

class Probe(unittest.TestCase):
    def test_limit(self):
        self.assertEqual([probe_limit({inside}), probe_limit(0)], [True, False])
"""


class Observer:
    """A tmux control client: it is told of output at once, so nothing polls."""

    def __init__(self, terminal):
        self.terminal = terminal
        self._client = subprocess.Popen(
            terminal.command("-C", "attach"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )
        self._unread = b""
        self._reply()

    def close(self):
        self._client.communicate()

    def send(self, command):
        self._client.stdin.write(f"{command}\n".encode())
        return self._reply()

    def press(self, *keys):
        self.send(f"send-keys -- {shlex.join(keys)}")

    def screen(self):
        self._changed = False
        return self.send("capture-pane -p")

    def until(self, condition, seconds=1800):
        """The moment at which the screen first met the condition."""
        deadline = time.monotonic() + seconds
        while not condition(screen := self.screen()):
            if time.monotonic() > deadline:
                raise TimeoutError(screen)
            if not self._changed:
                select.select([self._client.stdout], [], [], 0.2)
        return time.perf_counter()

    def until_settled(self):
        """The moment at which work last ended, once a second has passed with no more."""
        while True:
            ended = self.until(lambda screen: "watching" in screen)
            try:
                self.until(lambda screen: "watching" not in screen, seconds=1)
            except TimeoutError:
                return ended

    def timed(self, action, condition):
        started = time.perf_counter()
        action()
        return self.until(condition) - started

    def _reply(self):
        while not (reply := re.search(rb"(?ms)^%begin [^\n]*\n(.*?)^%(?:end|error) [^\n]*\n", self._unread)):
            self._unread += os.read(self._client.stdout.fileno(), 1 << 20)
        self._unread = self._unread[reply.end() :]
        self._changed = bool(self._unread)
        return reply[1].decode(errors="replace")


@contextlib.contextmanager
def observed(root, command):
    with Terminal(root, SIZE, {"PYTHONDONTWRITEBYTECODE": ""}) as terminal:
        with contextlib.closing(Observer(terminal)) as observer:
            observer.press(shlex.join(command))
            yield observer
            observer.press("q")
        wait_until(lambda: not terminal.processes())


def report(name, seconds):
    times = sorted(1000 * each for each in seconds)
    worst = f"95% {times[int(0.95 * len(times))]:.1f}, " if len(times) >= 40 else ""
    print(f"{name}: median {statistics.median(times):.1f} ms ({worst}most {times[-1]:.1f}, n={len(times)})")


def sources_of(root):
    paths = sorted(path for path in Discovery(root).find() if path.endswith(".py"))
    return [read_facts(path, (root / path).read_bytes()) for path in paths]


def start_up(root, command):
    frames, scores = [], []
    for _ in range(SAMPLES + 1):
        with observed(root, command) as observer:
            started = time.perf_counter()
            observer.press("Enter")
            frames.append(observer.until(lambda screen: "3 Mutants" in screen and "help" in screen) - started)
            scores.append(observer.until(lambda screen: " cc " in screen) - started)
    report("first paint", frames[1:])  # The first run also compiles Python's bytecode.
    report("first functions listed", scores[1:])


def saves(root, command):
    functions = [
        unit for facts in sources_of(root) for unit in facts.units if 4 <= len(unit.body_lines) <= 40
    ]
    with observed(root, command) as observer:
        observer.press("Enter")
        observer.until_settled()
        report(
            "save a function until all that it affects is settled", edits(observer, root, spread(functions))
        )
        plain = spread([unit for unit in functions if unit.key.isidentifier() and len(unit.body_lines) > 5])
        observer.press(
            "1", "/", "probe_", "Enter", "2", "/", "probe_", "Enter", "3", "/", "probe_limit", "Enter"
        )
        report("save a test until the survivor is killed", kills(observer, root, plain[0]))
        report("save until new complexity and pairs", copies(observer, root, plain))


def spread(items):
    return items[:: max(len(items) // SAMPLES, 1)][:SAMPLES]


def edits(observer, root, units):
    times = []
    for unit in sorted(units, key=lambda unit: -unit.line):  # Upwards, so that line numbers hold.
        path = root / unit.file
        lines = path.read_text().split("\n")
        first = lines[unit.body_lines[0] - 1]
        lines.insert(unit.body_lines[0] - 1, first[: len(first) - len(first.lstrip())] + "_edited = None")
        started = time.perf_counter()
        path.write_text("\n".join(lines))
        observer.until(lambda screen: "watching" not in screen)
        times.append(observer.until_settled() - started)
        assert "tests fail" not in observer.screen()
        print(f"  {unit.id}: {times[-1]:.2f} s")
    return times


def kills(observer, root, unit):
    with (root / unit.file).open("a") as source:
        source.write("\n\ndef probe_limit(n):\n    return n >= 10\n")
    tests = (path.relative_to(root) for path in sorted(root.glob("[!.]*/**/test_*.py")))
    test = root / next(path for path in tests if is_test(str(path))).with_name("test_probe.py")
    times = []
    for attempt in range(SAMPLES):
        test.write_text(PROBE_TEST.format(module=unit.namespace, inside=50 + attempt))
        observer.until(lambda screen: re.search(r"survived .* >= to > ", screen))
        observer.until_settled()
        strong = PROBE_TEST.format(module=unit.namespace, inside=f"10 + 0 * {attempt}")
        gone = observer.timed(
            lambda text=strong: test.write_text(text),
            lambda screen: not re.search(r"survived .* >= to > ", screen),
        )
        times.append(gone)
        observer.until_settled()
    return times


def copies(observer, root, units):
    """Each save adds a copy of a function, which must show as a score and as a pair."""
    times = []
    for number, unit in enumerate(units):
        path, name = root / unit.file, f"probe_{number}"
        content = path.read_bytes()
        now = next(it for it in read_facts(unit.file, content).units if it.key == unit.key)
        copy = content[now.start_byte : now.end_byte].replace(
            f"def {unit.key}(".encode(), f"def {name}(".encode()
        )
        shown = re.compile(rf"(?s)cc [^\n]* {name} .* x\d+ [^\n]*{name}").search
        times.append(observer.timed(lambda: path.write_bytes(content + b"\n\n" + copy + b"\n"), shown))  # noqa: B023
        path.write_bytes(content)
        observer.until(lambda screen, shown=shown: not shown(screen))
        time.sleep(1)
    return times


def walk(observer, keep_going=lambda screen: True):
    """Down the list and up again, at the pace of a held key."""
    times = []
    for position, key in [*((n, "j") for n in range(2, 52)), *((n, "k") for n in range(50, 0, -1))]:
        time.sleep(0.03)
        if not keep_going(observer.screen()):
            break
        moved = re.compile(rf" {position}/[\d,]+ ─╯").search
        times.append(observer.timed(lambda key=key: observer.press(key), moved))
    return times


def long_list(root, _):
    command = [
        "env",
        f"PYTHONPATH={REPOSITORY}",
        sys.executable,
        "-P",
        "-m",
        __spec__.name,
        str(root),
        "--serve",
    ]
    with observed(root, command) as observer:
        observer.press("Enter")
        observer.until(lambda screen: f"1/{ROWS:,}" in screen)
        report(f"key to repaint with {ROWS:,} rows", walk(observer))
        for key, text in (("G", f"{ROWS:,}/{ROWS:,}"), ("s", "by place"), ("?", "─ Keys")):
            seconds = observer.timed(
                lambda key=key: observer.press(key), lambda screen, text=text: text in screen
            )
            report(f"  key {key}", [seconds])
            time.sleep(2)


def serve_long_list(root):
    """The project's own mutants as survivors, repeated under further file names."""
    from analyzers.crap import Risk
    from analyzers.mutation.model import Status, Verdict
    from ubtui.tui import run_app
    from ubtui.workspace.settings import Settings
    from ubtui.workspace.view import FileResults, MutantResult, Progress, View

    files, left = {}, ROWS
    sources = [(facts, facts.mutants("standard")) for facts in sources_of(root)]
    while left:
        folder = f"copy{len(files):05}"
        (root / folder).symlink_to(".")
        for facts, mutants in sources:
            path = f"{folder}/{facts.path}"
            moved = [mutant._replace(file=path, id=folder + mutant.id) for mutant in mutants[:left]]
            results = tuple(MutantResult(mutant, Verdict(Status.SURVIVED)) for mutant in moved)
            risks = tuple(Risk(unit._replace(file=path)) for unit in facts.units)
            files[path] = FileResults(path, facts.language, facts.digest, risks, results)
            left -= len(results)
    run_app(Settings(root), results=View(files, (), progress=Progress()))


def busy(root, command):
    with observed(root, command) as observer:
        observer.press("Enter")
        observer.until(lambda screen: "running mutants" in screen)
        observer.press("s", "g")
        times = walk(observer, lambda screen: "running mutants" in screen)
        report("key to repaint while mutants run", times)


def main():
    stories = {"start": start_up, "save": saves, "keys": long_list, "busy": busy}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("--only", default=",".join(stories))
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options, flags = parser.parse_known_args()
    if options.serve:
        serve_long_list(options.project)
        return
    for name in options.only.split(","):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve() / options.project.resolve().name
            subprocess.run(["cp", "-a", options.project.resolve(), root], check=True)
            subprocess.run(["rm", "-rf", root / ".ubtui"], check=True)
            os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
            stories[name](root, [UBTUI, *flags])


if __name__ == "__main__":
    main()

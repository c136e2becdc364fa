"""Times every command, report format, hook and MCP tool on copies of Python projects, as a Markdown table.

python -m tests.benchmarks.interfaces [--runs N] [--cpu] [--only PART] [PROJECT...] [--static TREE...]

A PROJECT has tests and its own `.venv`; test arguments come from its ubtui.toml. No test is run on a TREE,
where the only gate is that on duplicates. A cell is a median in seconds; a cold figure is of one run.
"""

import argparse
import asyncio
import contextlib
import json
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil
from mcp import Client, StdioServerParameters

from analyzers.source.facts import read_facts
from tests.cli.terminal import on_a_terminal
from tests.support import UBTUI, Project
from ubtui.reports import FORMATS
from ubtui.workspace.config import user_file

# A file younger than this is read again by every run, as its time stamp is not yet trusted.
SETTLE_SECONDS = 3


def cpu_seconds():
    """Of the processes started from here, ended or not, but without the forked test runs."""
    own = psutil.Process()
    seconds = sum(own.cpu_times()[2:4])
    for child in own.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            seconds += sum(child.cpu_times()[:4])
    return seconds


class Subject:
    """A committed copy of a project, and the times taken on it."""

    def __init__(self, source, folder, *, has_tests, runs, clock):
        left_out = shutil.ignore_patterns(".venv", ".git", ".ubtui", ".metrics", "__pycache__")
        self.project = Project(shutil.copytree(source, folder / source.name, symlinks=True, ignore=left_out))
        self.project.commit()
        self.has_tests, self.runs, self._clock = has_tests, runs, clock
        self.times = defaultdict(list)
        python = source / ".venv/bin/python"
        settings = ['include = ["*.py"]', f"python = {json.dumps(str(python))}" if python.exists() else ""]
        user_file().parent.mkdir(parents=True)
        user_file().write_text("\n".join([*settings, "" if has_tests else 'gates = ["duplicates"]']))
        time.sleep(SETTLE_SECONDS)

    @contextlib.contextmanager
    def timing(self, label):
        start = self._clock()
        yield
        self.times[label].append(self._clock() - start)

    def run(self, command, stdin="", env=None):
        """Its stdout. A time is worth nothing if the work was not done."""
        done = subprocess.run(
            [UBTUI, *shlex.split(command)],
            cwd=self.project.root,
            env=os.environ | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
        )
        assert done.returncode in (0, 2, 3) and "not measured:" not in done.stderr, done.stderr
        return done.stdout

    def once(self, command, note="", **more):
        with self.timing(f"`{command}`{note}"):
            return self.run(command, **more)

    def warm(self, *commands):
        for command in commands * self.runs:
            self.once(command)

    def cold_and_warm(self, command):
        shutil.rmtree(self.project.root / ".ubtui", ignore_errors=True)
        self.once(command, ", cold")
        self.warm(command)

    def hook(self, name, note, **event):
        reply = self.once(f"hook {name}", note, stdin=json.dumps({"session_id": "benchmark", **event}))
        assert "systemMessage" not in reply, reply

    def first_paint(self, *args):
        with contextlib.ExitStack() as closing:
            with self.timing(f"`{args[0]}`, to the first paint"):
                terminal = on_a_terminal(self.project, *args, COLUMNS="120", LINES="35")
                process, read = closing.enter_context(terminal)
                assert b"Mutants" in read(until=b"Mutants")
            process.terminate()
            read()


def time_static(subject):
    subject.warm("--version", "--help")
    completing = {"_UBTUI_COMPLETE": "bash_complete", "COMP_WORDS": "ubtui ", "COMP_CWORD": "1"}
    for _ in range(subject.runs):
        with subject.timing("Completing a command's name"):
            subject.run("", env=completing)
        for action in ("install", "uninstall"):
            subject.once(f"agents {action} --agent claude")
    subject.cold_and_warm("crap --no-coverage")
    for unit in functions_to_edit(subject):
        with subject.timing("`crap --no-coverage FILE`"):
            subject.run(f"crap --no-coverage {shlex.quote(unit.file)}")
    subject.warm("doctor")
    subject.cold_and_warm("arch")
    subject.warm(*(f"arch --format {name}" for name in ("json", "mermaid", "dot")))
    subject.cold_and_warm("dry")
    subject.warm("dry --edn")
    subject.once("mutate --scan", ", first time")
    subject.warm("mutate --scan")


def time_tests(subject):
    if not subject.has_tests:
        return
    subject.cold_and_warm("crap")
    subject.cold_and_warm("mutate")
    for number in (1, 2):
        (subject.project.root.parent / f"{number}.json").write_text(
            subject.run(f"mutate --shard {number}/2 --format json")
        )
    subject.warm("mutate --shard 1/2", "merge ../1.json ../2.json")
    for args in [("app",), ("demo",), ("open", "../1.json")] * subject.runs:
        subject.first_paint(*args)
    file = functions_to_edit(subject)[0].file
    with subject.timing("`fix`, three rounds of an agent that only adds a comment"):
        said = subject.run(f"fix --yes --limit 1 --agent-command \"echo '# A comment.' >> {file}\"")
    assert "Not fixed after 3 rounds" in said, said


def time_gates(subject):
    shutil.rmtree(subject.project.root / ".metrics", ignore_errors=True)
    subject.run("check")
    subject.warm(*(f"check --format {name}" for name in FORMATS), "baseline")
    (subject.project.root / "ubtui-baseline.json").unlink()


def time_edits(subject):
    units = functions_to_edit(subject)
    shutil.rmtree(subject.project.root / ".metrics")
    subject.run("check")  # The work that the app would have done.
    for unit in units:
        subject.hook("stop", ", nothing changed")
        file = str(subject.project.root / unit.file)
        edit(subject, unit, "edited = None")
        subject.hook("edit", ", after Edit", tool_input={"file_path": file, "new_string": "edited = None"})
        subject.hook("stop", ", one function edited")
        edit(subject, unit, "written = None")
        subject.hook("edit", ", after Write", tool_input={"file_path": file})
        subject.once("check --changed", ", one function edited")
        subject.once("check --changed", ", already measured")
        subject.project.commit()
        shutil.rmtree(subject.project.root / ".ubtui/agents")  # The next edit is of a new conversation.


def functions_to_edit(subject):
    """At even steps through the project, and from the bottom up, so that no edit moves a later one."""
    flags = "" if subject.has_tests else "--no-coverage"
    functions = json.loads(subject.run(f"crap {flags} --format json"))["functions"]
    places = {(it["file"], it["line"]) for it in functions if it["coverage"] != 0}
    units = [
        unit
        for path in sorted({file for file, _ in places})
        for unit in read_facts(path, (subject.project.root / path).read_bytes()).units
        if (path, unit.line) in places and unit.body_lines and unit.body_lines[0] > unit.line
    ]
    return units[:: -max(1, len(units) // subject.runs)][: subject.runs]


def edit(subject, unit, statement):
    path = subject.project.root / unit.file
    lines = path.read_bytes().split(b"\n")
    first = lines[unit.body_lines[0] - 1]
    lines.insert(unit.body_lines[0] - 1, first[: -len(first.lstrip())] + statement.encode())
    path.write_bytes(b"\n".join(lines))


def time_server(subject):
    subject.run("check")
    asyncio.run(converse(subject))


async def converse(subject):
    server = StdioServerParameters(
        command=UBTUI, args=["mcp"], env=dict(os.environ), cwd=subject.project.root
    )

    async def call(tool, **arguments):
        with subject.timing(f"MCP `{tool}`"):
            result = await client.call_tool(tool, {**arguments, "wait_seconds": 20})
        reply = json.loads(result.content[0].text)
        assert reply["status"] in ("passed", "failed", "open"), reply
        return reply

    async with contextlib.AsyncExitStack() as closing:
        with subject.timing("`mcp`, to the list of tools"):
            client = await closing.enter_async_context(Client(server))
            await client.list_tools()
        for _ in range(subject.runs):
            await call("check")
            for finding in (await call("findings"))["findings"][:1]:
                await call("brief", id=finding["id"])


PARTS = {
    "static": time_static,
    "tests": time_tests,
    "gates": time_gates,
    "edits": time_edits,
    "mcp": time_server,
}


def times_on(source, options):
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update({f"XDG_{kind}_HOME": f"{folder}/{kind}" for kind in ("CACHE", "CONFIG", "STATE")})
        clock = cpu_seconds if options.cpu else time.perf_counter
        has_tests = source in options.projects
        subject = Subject(
            source.absolute(), Path(folder), has_tests=has_tests, runs=options.runs, clock=clock
        )
        for name in options.only or PARTS:
            PARTS[name](subject)
        return subject.times


def cell(label, times):
    if not times:
        return ""
    # What an edit costs depends on the function.
    worst = f" (worst {max(times):.2f})" if "edited" in label else ""
    return f"{statistics.median(times):.2f}{worst}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", nargs="*", type=Path, metavar="PROJECT")
    parser.add_argument("--static", nargs="+", type=Path, default=[], metavar="TREE")
    parser.add_argument("--runs", type=int, default=3, metavar="N")
    parser.add_argument("--cpu", action="store_true", help="seconds of CPU, for a machine that is not quiet")
    parser.add_argument("--only", action="append", choices=PARTS, help="repeatable")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # As when installed.
    columns = {source.name: times_on(source, options) for source in (*options.projects, *options.static)}
    rows = [["Seconds", *columns], ["---"] * (1 + len(columns))]
    for label in dict.fromkeys(label for times in columns.values() for label in times):
        rows.append([label, *(cell(label, times.get(label)) for times in columns.values())])
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")


if __name__ == "__main__":
    main()

"""Go on the switch route: the mutants go in through `-overlay`, and each package's test binary is kept."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.cache import digest
from analyzers.execution.bench import Bench
from analyzers.execution.process import Command
from analyzers.mutation.model import Mutant
from analyzers.mutation.route import Job, RouteUnsound
from analyzers.mutation.switch.instrument import Plan, instrument
from analyzers.mutation.switch.rig import Diagnostic, Order, Program, Rig, Survey, Take, on_disk
from analyzers.toolchains.go import spelling
from analyzers.toolchains.go.packages import FIELDS, Packages

if TYPE_CHECKING:
    from analyzers.toolchains.go import GoSuite

_PROBE = "ubtuiprobe"
_DEFAULT_ALARM = "-test.timeout=10m0s"
_CLASHING_FLAG = re.compile(
    r"(?<!\S)--?(cover\w*|exec|toolexec|overlay|gcflags|json|fuzz|c|o|\w*profile|trace)\b"
)
# With -L, the place in the instrumented text follows the one that line directives give.
_DIAGNOSTIC = re.compile(r"^(?:\S.*\[)?(\S.*?\.go):(\d+)(?::\d+)?\]?: (.*)", re.MULTILINE)
_SUBTEST = re.compile(r"(\.(?:Test|Fuzz)\w*)/.*")
_OPENED_SOURCE = re.compile(r"^open (.*\.go)$", re.MULTILINE)
# Stands in for each test binary, to keep it and learn how `go test` would start it with the user's arguments.
_KEEPER = """\
kept={folder}$PWD
mkdir -p "$kept" && mv -f "$1" "$kept" && printf '%s\\0' "${{PATH%%:*}}" "$@" > "$kept/.start"
"""


class GoRig(Rig):
    def __init__(self, suite: GoSuite) -> None:
        self._suite = suite
        self._written: dict[Path, bytes] = {}

    def survey(self, bench: Bench, job: Job) -> Survey | None:
        suite = self._suite
        flags = bench.run(suite.go(bench, "env", "GOFLAGS")).output
        if clash := _CLASHING_FLAG.search(" ".join([flags, *suite.arguments])):
            raise RouteUnsound(f"Mutants cannot be switched under `go test {clash[0]}`.")
        listed = bench.run(suite.listing(bench, "-test", "-deps", f"-json={FIELDS}", lasting=True))
        if listed.code:
            return None
        sources, setting = set(suite.sources), repr((suite.environment_key(), suite.arguments, flags))
        packages = Packages(listed.output, bench.copy, job.tree, sources, setting)
        if not packages.own:
            return None
        self._take_up(bench, packages)
        stamps = {
            path: stamp
            for package, stamp in ((package, packages.stamp(package)) for package in packages.own)
            for path in sources.intersection(packages.files(package, "GoFiles"))
        }
        built = (packages.files(package, "GoFiles", "CgoFiles") for package in packages.own)
        return Survey(stamps, frozenset(sources.difference(*built)))

    def plan(self, path: str, content: bytes, mutants: Sequence[Mutant]) -> Plan:
        return spelling.plan(path, content, mutants, self._probe_import)

    def compile(self, bench: Bench, files: Mapping[str, bytes]) -> Sequence[Diagnostic] | None:
        exchange = self.exchange(bench)
        place = f"package {_PROBE}\n\nconst exchange = {json.dumps(str(exchange), ensure_ascii=False)}\n"
        probe = {
            f"{self._probe_folder}/probe.go": Path(__file__).with_name("probe.go").read_bytes(),
            f"{self._probe_folder}/exchange.go": place.encode(),
        }
        paths = {
            self._store(exchange, path, text): path
            for path, text in {**files, **self._tests, **probe}.items()
        }
        overlay = {os.path.normpath(bench.copy / path): str(stored) for stored, path in paths.items()}
        (exchange / "overlay.json").write_text(json.dumps({"Replace": overlay}))
        command = self._suite.listing(
            bench, *self._flags(bench), "-export", "-f", "{{if false}}{{end}}", lasting=True
        )
        built = bench.run(command)
        return list(_diagnostics(built.output, command.cwd, bench.copy, paths)) if built.code else None

    def programs(self, bench: Bench) -> Sequence[Program]:
        return self._programs

    def link(self, bench: Bench, programs: Sequence[Program]) -> bool:
        exchange = self.exchange(bench)
        (exchange / "keep.sh").write_text(_KEEPER.format(folder=shlex.quote(str(exchange / "programs"))))
        flags = [*self._flags(bench), f"-exec=/bin/sh '{exchange}/keep.sh'"]
        command = self._suite.testing(bench, *flags, packages=[each.name for each in programs], lasting=True)
        return bench.run(command).code == 0

    def exchange(self, bench: Bench) -> Path:
        return bench.scratch / f"go-switch-{digest(self._suite.directory.encode())}"

    def run(self, bench: Bench, order: Order) -> Take | None:
        command = self._command(bench, order.program, order.test, stop=order.stop)
        if command is None:
            return None
        with on_disk(bench, order.mutant):  # For tests that read the source, or build it in a child process.
            finished = bench.run(command, timeout=order.timeout, memory_limit=order.memory_limit)
        # The line that `go test` would add.
        last_line = f"\n{'FAIL' if finished.code else 'ok  '}\t{order.program.name}\n"
        run = self._suite.read_run(bench, finished._replace(output=finished.output + last_line))
        return Take(finished, run, blind=self._saw_sources(bench))

    def test_of(self, failure: str) -> str:
        return _SUBTEST.sub(r"\1", failure)

    def _command(self, bench: Bench, program: Program, test: str | None, *, stop: bool) -> Command | None:
        folder = Path(os.path.normpath(bench.copy / self._folders[program.name]))
        kept = Path(f"{self.exchange(bench)}/programs{folder}")
        tools, binary, *arguments = os.fsdecode((kept / ".start").read_bytes()).split("\0")[:-1]
        # With no alarm set, Go's runtime ends a deadlock at once.
        arguments = [word for word in arguments if word != _DEFAULT_ALARM]
        flags = ["-test.failfast"] if stop else [f"-test.testlogfile={self.exchange(bench)}/opened"]
        if test:
            if any(word.startswith("-test.run") for word in arguments):
                return None  # A second filter would replace the user's.
            flags.append(f"-test.run=^{test.rpartition('.')[2]}$")
        env = {**self._suite.go(bench).env, "PATH": f"{tools}:{os.environ['PATH']}"}
        return Command([str(kept / Path(binary).name), *flags, *arguments], folder, env)

    def _saw_sources(self, bench: Bench) -> bool:
        """Whether the last run of a whole program read a source file as text."""
        log = self.exchange(bench) / "opened"
        opened = _OPENED_SOURCE.findall(log.read_text("utf-8", "replace")) if log.exists() else []
        log.unlink(missing_ok=True)
        names = {os.path.basename(path) for path in opened if "testdata/" not in path}
        return any(os.path.basename(source) in names for source in self._suite.sources)

    def _take_up(self, bench: Bench, packages: Packages) -> None:
        self._programs = packages.programs()
        module = packages.own[0]["Module"]
        self._probe_import = f"{module['Path']}/{_PROBE}"
        self._probe_folder = os.path.relpath(f"{module['Dir']}/{_PROBE}", bench.copy)
        self._folders = {
            each["ImportPath"]: os.path.relpath(each["Dir"], bench.copy) for each in packages.own
        }
        self._tests = {}
        for package in packages.own:
            for path in packages.files(package, "TestGoFiles", "XTestGoFiles"):
                content = bench.files.read(path)
                plan = spelling.plan_tests(path, content, package["ImportPath"], self._probe_import)
                self._tests[path] = instrument(content, plan).content

    def _store(self, exchange: Path, path: str, content: bytes) -> Path:
        stored = exchange / "overlay" / digest(os.fsencode(path)) / os.path.basename(path)
        if self._written.get(stored) != content:
            stored.parent.mkdir(parents=True, exist_ok=True)
            stored.write_bytes(content)
            self._written[stored] = content
        return stored

    def _flags(self, bench: Bench) -> list[str]:
        # All errors, not the first ten.
        return [f"-overlay={self.exchange(bench)}/overlay.json", "-gcflags=-e -L"]


def _diagnostics(output: str, cwd: Path, copy: Path, stored: Mapping[Path, str]) -> Iterator[Diagnostic]:
    for file, line, message in _DIAGNOSTIC.findall(output):
        named = Path(os.path.normpath(cwd / file))
        path = stored.get(named) or os.path.relpath(named, copy)
        # The parser loses its way after a syntax error, so the line may be another mutant's.
        yield Diagnostic(path, int(line), message, conclusive=not message.startswith("syntax error"))

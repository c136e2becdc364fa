"""`cargo test` over a package or a workspace, with cargo-llvm-cov for coverage."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.errors import MeasureError
from analyzers.folders import Nearest
from analyzers.toolchains.base import Check, Suite, SuiteOptions, SuiteRun
from analyzers.toolchains.shared import Tool, ToolSuite, conclude, empty_folder, read_manifest, system_install

if TYPE_CHECKING:
    from analyzers.coverage.model import FileCoverage
    from analyzers.execution.bench import Bench
    from analyzers.execution.process import Command, Finished
    from analyzers.mutation.route import Route, RouteContext
    from analyzers.toolchains.rust.configuration import Configuration

CARGO = Tool("test runner", "cargo", system_install(apt="cargo", brew="rust"))
LLVM_COV_FIX = "cargo install cargo-llvm-cov --locked"
LLVM_TOOLS_FIX = "rustup component add llvm-tools"

_SUMMARY = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed", re.MULTILINE)
_FAILURES = re.compile(r"^failures:\n((?:    \S.*\n)+)\ntest result", re.MULTILINE)
_FAILED_TARGET = re.compile(r"^error: (?:doc)?test failed, to rerun pass `(.*)`", re.MULTILINE)
_OWN_TROUBLE = re.compile(r"^error: (?:Unrecognized option|Argument to option)", re.MULTILINE)
_PROGRESS = re.compile(r"^(?:test .* \.\.\. (?:ok|ignored.*)| +(?:Compiling|Finished) .*)\n", re.MULTILINE)
_DOCTEST = re.compile(r"^test .* \(line \d+\)(?: - [\w ]+)? \.\.\. ok", re.MULTILINE)
_NO_LLVM_TOOLS = re.compile(r"^error: failed to find llvm-tools", re.MULTILINE)


def find_suites(root: Path, sources: Sequence[str], options: SuiteOptions) -> list[Suite]:
    manifests = Nearest(root, "Cargo.toml")
    builds: dict[str, list[str]] = defaultdict(list)
    for package, files in manifests.group(sources).items():
        above = manifests.all_above(posixpath.join(package, "Cargo.toml"))
        workspace = next((folder for folder in above if _is_workspace_of(root, folder, package)), package)
        builds[workspace] += files
    return [CargoSuite(root, directory, files, options) for directory, files in sorted(builds.items())]


def _is_workspace_of(root: Path, folder: str, package: str) -> bool:
    import tomllib

    try:
        excluded = tomllib.loads(read_manifest(root / folder / "Cargo.toml"))["workspace"].get("exclude", ())
        return not any(Path(package).is_relative_to(Path(folder, path)) for path in excluded)
    except (ValueError, KeyError, TypeError, AttributeError):
        return False


class CargoSuite(ToolSuite):
    language = "rust"
    runner = "cargo test"
    tools = (CARGO,)
    not_built = re.compile(r"^error: could not compile", re.MULTILINE)
    variables = ("RUSTFLAGS", "RUSTUP_TOOLCHAIN", "CARGO_BUILD_TARGET", "CARGO_ENCODED_RUSTFLAGS")

    def __init__(self, root: Path, directory: str, sources: Sequence[str], options: SuiteOptions) -> None:
        super().__init__(root, directory, sources, options)
        # Without a lock file in the project, the copy keeps its own rather than resolve again for each run.
        has_lock = (root / directory / "Cargo.lock").exists()
        self.build_folders = frozenset({"target"} if has_lock else {"target", "Cargo.lock"})
        self._configuration: Configuration | None = None

    def checks(self) -> list[Check]:
        from analyzers.execution.process import Command, run

        cargo = CARGO.check()
        if not cargo.found:
            return [cargo]
        asked = run(Command([cargo.found, "llvm-cov", "--version"], self.root / self.directory))
        missing = Check("coverage tool", None, f"{LLVM_COV_FIX} && {LLVM_TOOLS_FIX}")
        return [cargo, missing if asked.code else Check("coverage tool", asked.output.strip())]

    def outside_files(self) -> Iterable[Path]:
        # What is on PATH is rustup's proxy, which stays the same when the compiler changes.
        rustup = Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")
        cargo = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        return (
            rustup / "settings.toml",
            cargo / "config.toml",
            *sorted(rustup.glob("toolchains/*/lib/librustc_driver*")),
        )

    def build_command(self, bench: Bench) -> Command:
        self._configuration = None
        return self.cargo(bench, "test", "--no-run")

    def test_command(self, bench: Bench, *, stop_at_failure: bool) -> Command:
        return self.cargo(bench, "test", *["--no-fail-fast"] * (not stop_at_failure))

    def read_run(self, bench: Bench, finished: Finished) -> SuiteRun:
        text = finished.output
        if _DOCTEST.search(text):
            self.coverage_misses_lines = True  # cargo-llvm-cov does not measure doctests.
        count = sum(int(passed) + int(failed) for passed, failed in _SUMMARY.findall(text))
        failed = [name.strip() for names in _FAILURES.findall(text) for name in names.splitlines()]
        if not failed and not _OWN_TROUBLE.search(text):
            # A stack overflow or an abort ends the binary before it names a test.
            failed = [f"cargo test {target}" for target in _FAILED_TARGET.findall(text)]
        built = not self.not_built.search(text)
        return conclude(finished, failed, count, built=built, output=_PROGRESS.sub("", text))

    def is_built(self, bench: Bench, file: str, line: int) -> bool:
        configuration = self._configuration
        if configuration is None:
            build = bench.run(self.cargo(bench, "test", "--no-run", "--message-format=json"))
            configuration = self._configuration = self.configuration_of(bench, build)
        return configuration.compiles(bench.copy / file, line)

    def configuration_of(self, bench: Bench, build: Finished) -> Configuration:
        from analyzers.toolchains.rust.configuration import Configuration

        return Configuration(build, bench.run(self.command(bench, ["rustc", "--print", "cfg"])).output)

    def fast_route(self, context: RouteContext) -> Route:
        from analyzers.mutation.switch.route import SwitchRoute
        from analyzers.toolchains.rust.switch.rig import CargoRig

        return SwitchRoute(self, context, CargoRig(self))

    def measure_coverage(self, bench: Bench) -> tuple[SuiteRun, dict[str, FileCoverage]]:
        from analyzers.coverage.reports import LCOV, Report

        report = empty_folder(bench, "coverage") / "lcov.info"
        command = self.cargo(bench, "llvm-cov", "--ignore-run-fail", "--lcov", f"--output-path={report}")
        finished = bench.run(command)
        if "no such command: `llvm-cov`" in finished.output:
            raise MeasureError("cargo-llvm-cov is not installed.", fix=f"{LLVM_COV_FIX} && {LLVM_TOOLS_FIX}")
        if _NO_LLVM_TOOLS.search(finished.output):
            raise MeasureError("cargo-llvm-cov finds no LLVM tools for this compiler.", fix=LLVM_TOOLS_FIX)
        if "not found *.profraw" in finished.output:  # There was no test binary to run.
            finished = finished._replace(code=0)
        return self.read_coverage(
            bench, self.read_run(bench, finished), [Report(LCOV, report, self.directory)]
        )

    def shell_environment(self, bench: Bench) -> dict[str, str]:
        # A build folder from the user's own settings would be shared by the workers.
        target = str(bench.copy / self.directory / "target")
        return {
            "CARGO_TARGET_DIR": target,
            "CARGO_BUILD_BUILD_DIR": target,
            "CARGO_TERM_COLOR": "never",
            "CARGO_PROFILE_TEST_DEBUG": "0",  # Linking, the larger part of each build, is much quicker.
            "CARGO_LLVM_COV_SETUP": "no",  # Or it would install the LLVM tools unasked.
        }

    def cargo(self, bench: Bench, *words: str) -> Command:
        chooses_packages = any(word.startswith(("-p", "--package", "--workspace")) for word in self.arguments)
        scope = [] if chooses_packages else ["--workspace"]
        return self.command(
            bench, [CARGO.require(), *words, *scope, *self.arguments], self.shell_environment(bench)
        )

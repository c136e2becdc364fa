"""One bench's instrumented copy, and the build of it."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analyzers.cache import digest
from analyzers.execution.bench import Bench
from analyzers.execution.process import Finished
from analyzers.execution.tree import Tree
from analyzers.execution.variant import Variant
from analyzers.execution.workcopy import remove
from analyzers.mutation.route import RouteUnsound
from analyzers.mutation.switch.probe import give_orders
from analyzers.mutation.switch.rig import Diagnostic
from analyzers.toolchains.rust.switch import keeper
from analyzers.toolchains.rust.switch.spelling import PROBE

if TYPE_CHECKING:
    from analyzers.toolchains.rust import CargoSuite

_PROBE_SOURCE = Path(__file__).with_name("probe.rs")
# These come of having a second copy of an item, or of writing the copy on one line.
_OF_THE_COPYING = frozenset({"E0119", "E0201", "E0428", "E0592", "unused_braces", "unused_parens"})


class Stage:
    def __init__(self, suite: CargoSuite, home: Path, tree: Tree) -> None:
        self.copy = Variant(home, tree)
        self._suite = suite
        self._home = home
        self._env: dict[str, str] = {}

    def build(self, bench: Bench) -> Finished:
        self._env = self._with_probe(bench)
        give_orders(self._home)
        return self._cargo(bench, "--no-run", "--message-format=json")

    def diagnostics(self, built: Finished) -> Iterator[Diagnostic]:
        rows = (row for row in built.output.split("\n") if row.startswith('{"reason":"compiler-message"'))
        for error in (json.loads(row)["message"] for row in rows):
            if error["level"] == "error":
                yield from (self._diagnostic(error, span) for span in error["spans"] if span["is_primary"])

    def binaries(self, bench: Bench) -> list[keeper.Binary]:
        """Of the last build, and of the doctests, which are compiled now."""
        kept, script = self._home / "kept", self._home / "keep.sh"
        remove(kept)
        kept.mkdir()
        script.write_text(keeper.SCRIPT)
        runner = json.dumps(["/bin/sh", str(script)], ensure_ascii=False)
        finished = self._cargo(bench, "--no-fail-fast", "--config", f"target.'cfg(all())'.runner={runner}")
        return keeper.kept_binaries(kept, finished.output)

    def _cargo(self, bench: Bench, *flags: str) -> Finished:
        bench = self.copy.on(bench)
        command = self._suite.cargo(bench, "test", *flags)
        return bench.run(command._replace(env={**command.env, **self._env}))

    def _with_probe(self, bench: Bench) -> dict[str, str]:
        """The variables under which cargo builds the workspace's own crates against the probe."""
        rustc = os.environ.get("RUSTC", "rustc")
        release = bench.run(self._suite.command(bench, [rustc, "-vV"])).output
        # Cargo builds anew when the wrapper's path changes.
        folder = self._home / f"probe-{digest(release.encode() + _PROBE_SOURCE.read_bytes())}"
        if not (folder / "rustdoc").exists():
            self._build_probe(bench, rustc, folder)
        target = str(self._home / "target")
        wrappers = {"RUSTC_WORKSPACE_WRAPPER": str(folder / "wrapper"), "RUSTDOC": str(folder / "rustdoc")}
        return {**wrappers, "CARGO_TARGET_DIR": target, "CARGO_BUILD_BUILD_DIR": target}

    def _build_probe(self, bench: Bench, rustc: str, folder: Path) -> None:
        flags = ["--edition=2021", "--crate-type=rlib", f"--crate-name={PROBE}", "-Copt-level=1"]
        argv: list[str | Path] = [rustc, *flags, "--out-dir", folder, _PROBE_SOURCE]
        if bench.run(self._suite.command(bench, argv, {"UBTUI_EXCHANGE": str(self._home)})).code:
            raise RouteUnsound("Mutants cannot be switched with this compiler: it takes Rust 1.70 or later.")
        linking = shlex.join(["--extern", f"{PROBE}={folder}/lib{PROBE}.rlib", "-L", f"dependency={folder}"])
        for name, program in (
            ("wrapper", ""),
            ("rustdoc", shlex.quote(os.environ.get("RUSTDOC", "rustdoc"))),
        ):
            (folder / name).write_bytes(os.fsencode(f'#!/bin/sh\nexec {program} "$@" {linking}\n'))
            (folder / name).chmod(0o755)

    def _diagnostic(self, error: Mapping[str, Any], span: Mapping[str, Any]) -> Diagnostic:
        while span["expansion"]:
            span = span["expansion"]["span"]
        file = os.path.relpath(self.copy.root / self._suite.directory / span["file_name"], self.copy.root)
        conclusive = bool(error["code"]) and error["code"]["code"] not in _OF_THE_COPYING
        return Diagnostic(file, span["line_start"], error["message"], conclusive, span["byte_start"])

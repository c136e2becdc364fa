"""Tells a probe which Python files the copy has, their mutants, and where each file's marks go."""

from __future__ import annotations

import os
import pickle
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from analyzers.cache import digest
from analyzers.execution.bench import Bench
from analyzers.execution.tree import is_hashed
from analyzers.mutation.route import Job
from analyzers.toolchains.python.probe.ubtui_probe import wire
from analyzers.toolchains.python.suite import PROBE_FOLDER

_SLOTS_PER_MUTANT = 6
# Every function and statement takes more bytes of source than it takes slots.
_BYTES_PER_SLOT = 2


class Manifest:
    def __init__(self, job: Job, sources: Collection[str], variant: str) -> None:
        """`variant` is whatever else makes compiled code differ: the interpreter and the operators."""
        self._job = job
        self._sources = sources
        self.files: dict[str, tuple[int, int, str, str, bool]] = {}
        self._size = 0
        for path, entry in sorted(job.tree.entries.items()):
            if path.endswith(".py") and entry.kind == "file" and is_hashed(entry):
                mutants = len(job.mutants(path)) if path in sources else 0
                needed = 8 + entry.size // _BYTES_PER_SLOT + _SLOTS_PER_MUTANT * mutants
                size = max(
                    1024, 1 << needed.bit_length()
                )  # So that an edit seldom moves the other files' slots.
                key = digest(
                    os.fsencode(
                        f"{path} {entry.digest} {path in sources} {mutants} {variant} {_probe_stamp()}"
                    )
                )
                self.files[path] = (self._size, size, entry.digest, key, path in sources)
                self._size += size
        self.has_conftest = any(path.endswith("conftest.py") for path in self.files)

    def edits_since(self, earlier: Manifest) -> dict[str, tuple[Any, ...]] | None:
        """The sources that differ; None if anything else does, or a file's slots have moved."""
        old, new = earlier._job.tree.entries, self._job.tree.entries
        if old.keys() != new.keys() or earlier._size != self._size:
            return None
        changed = {path for path, entry in new.items() if entry.digest != old[path].digest}
        edits = {path: entry for path, entry in self.files.items() if entry != earlier.files.get(path)}
        in_place = all(
            path in self._sources and entry[:2] == earlier.files[path][:2] for path, entry in edits.items()
        )
        return dict(edits) if in_place and changed == edits.keys() else None

    def write(self, bench: Bench, folder: Path) -> Path:
        compiled = folder / "compiled"
        compiled.mkdir(parents=True, exist_ok=True)
        self._refresh(compiled)
        with (folder / "tally").open("ab") as tally:
            tally.truncate(self._size + 1)
        manifest = {
            "copy": str(bench.copy),
            "top": str(bench.files.top),
            "home": str(bench.scratch.parent),
            "original": str(self._job.tree.root),
            "cache": str(compiled),
            "status": str(folder / "status"),
            "tally": str(folder / "tally"),
            "files": self.files,
        }
        (folder / "manifest").write_bytes(pickle.dumps(manifest, wire.PICKLE_PROTOCOL))
        return folder / "manifest"

    def _refresh(self, compiled: Path) -> None:
        keys = {entry[3]: path for path, entry in self.files.items()}
        present = set(os.listdir(compiled))
        for name in present:
            if name.partition(".")[0] not in keys:
                (compiled / name).unlink(missing_ok=True)
        for key, path in keys.items():
            if path in self._sources and f"{key}.mutants" not in present:
                sites = [(m.id, m.start_byte, m.end_byte, m.replacement) for m in self._job.mutants(path)]
                (compiled / "partial").write_bytes(pickle.dumps(sites, wire.PICKLE_PROTOCOL))
                (compiled / "partial").replace(compiled / f"{key}.mutants")


@cache
def _probe_stamp() -> str:
    """Compiled code outlives the result cache, so it must notice a new release by itself."""
    files = [
        *(PROBE_FOLDER / "ubtui_probe").glob("*.py"),
        *(PROBE_FOLDER.parents[2] / "languages").rglob("*.py"),
    ]
    return digest(b"".join(path.read_bytes() for path in sorted(files)))

"""What the user can set, with the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from analyzers.mutation.model import OperatorSet


@dataclass(frozen=True, slots=True)
class Settings:
    root: Path  # Absolute and resolved.

    include: tuple[str, ...] = ()  # Patterns as in .gitignore; empty means everything.
    exclude: tuple[str, ...] = ()

    crap_limit: float = 10.0  # A function passes below it.
    duplicate_threshold: float = 0.8
    min_lines: int = 4
    min_nodes: int = 20
    max_survived: int = 0
    max_uncovered: int = 0
    gates: tuple[str, ...] = ()  # Empty means all.
    architecture: Mapping[str, tuple[tuple[str, ...], ...]] = field(default_factory=dict)  # Holds "levels".

    coverage: Literal["run", "existing", "none"] = "run"
    coverage_command: str | None = None

    python: str | None = None
    test_command: str | None = None
    test_args: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # By language id.
    skip_failing_tests: bool = False  # Carry on without tests that fail with no mutant applied.

    operators: OperatorSet = "standard"
    route: Literal["fast", "plain"] = "fast"
    max_workers: int | None = None  # None means one per core.
    scheduler: str | None = None  # The address of a Dask scheduler.
    send_ignored: tuple[str, ...] = ()  # Patterns of git-ignored files that its workers need.
    timeout_factor: float = 10.0
    memory_limit_mb: int = 2048  # For one test run.

    theme: str | None = None
    editor: str | None = None
    keys: Mapping[str, str] = field(default_factory=dict)  # Binding id to key.
    poll: bool = False  # For file systems that send no events.

"""How one package's tests are run."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from analyzers.toolchains.typescript.packages import Package
from analyzers.toolchains.typescript.runners import JEST, KNOWN, MOCHA, NODE_TEST, VITEST, Runner
from analyzers.toolchains.typescript.scripts import Step, steps_of

_UNKNOWN = Runner()
_CONFIGURATIONS = ((VITEST, "vitest.config.*"), (JEST, "jest.config.*"), (MOCHA, ".mocharc*"))
# These only pass the work on to the members of a workspace.
_DELEGATES = re.compile(
    r"turbo|nx|lerna|wireit|(?:npm|pnpm|yarn|bun) (?:.* )?(?:-r|-ws?|--recursive|--filter|-*workspaces?)\b"
)


class Plan(NamedTuple):
    folder: str
    builds: tuple[Step, ...]
    tests: tuple[tuple[Runner, Step], ...]


def plan_for(root: Path, package: Package) -> Plan | None:
    steps = list(_self_contained(steps_of(package.scripts)))
    known = {step: runner for runner in KNOWN for step in steps if runner.is_started_by(step)}
    if not known and steps:
        known = {steps[-1]: _UNKNOWN}
    if not known:
        return None if package.members and "test" in package.scripts else _without_script(root, package)
    first = min(map(steps.index, known))
    return Plan(
        package.folder, tuple(steps[:first]), tuple((known[step], step) for step in steps if step in known)
    )


def _self_contained(steps: list[Step]) -> Iterator[Step]:
    """Each step runs in a shell of its own, so it must repeat any `cd` or `export` before it."""
    before: tuple[str, ...] = ()
    for step in steps:
        if step.words[0] in ("cd", "export"):
            before += (*step.words, "&&")
        elif not _DELEGATES.match(" ".join(step.words)):
            yield step._replace(assignments=before + step.assignments)


def _without_script(root: Path, package: Package) -> Plan | None:
    folder = root / package.folder
    for runner, configuration in _CONFIGURATIONS:
        # At the root of a workspace, a dependency may be there only for the members' use.
        if any(folder.glob(configuration)) or (runner.package in package.needs and not package.members):
            return Plan(package.folder, (), ((runner, Step((), runner.programs[:1])),))
    if not package.members and ((folder / "test").is_dir() or any(folder.glob("*.test.*js"))):
        return Plan(package.folder, (), ((NODE_TEST, Step((), ("node", "--test"))),))
    return None

"""How one package's tests are run."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from analyzers.toolchains.typescript.packages import Package
from analyzers.toolchains.typescript.runners import JEST, KNOWN, MOCHA, NODE_TEST, UNKNOWN, VITEST, Runner
from analyzers.toolchains.typescript.scripts import OTHER_RUNNERS, Step, steps_of

_TEST_SCRIPT = re.compile(r"(?:node|tsx|ts-node) .*(?:test|spec|e2e|smoke)")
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
    tests = dict(_tests(steps))
    if not tests and steps:
        tests = {steps[-1]: UNKNOWN}
    if not tests:
        return None if package.members and "test" in package.scripts else _without_script(root, package)
    builds = tuple(step for step in steps[: max(map(steps.index, tests))] if step not in tests)
    return Plan(package.folder, builds, tuple((runner, step) for step, runner in tests.items()))


def _tests(steps: list[Step]) -> Iterator[tuple[Step, Runner]]:
    """Before the first runner, a script of the project's own may be there to prepare for it."""
    has_begun = False
    for step in steps:
        runner = next((runner for runner in KNOWN if runner.is_started_by(step)), None)
        is_script = has_begun and _TEST_SCRIPT.match(" ".join(step.words))
        if runner or is_script or step.words[0] in OTHER_RUNNERS:
            has_begun = True
            yield step, runner or UNKNOWN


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

"""Flags that several commands share, and the settings and selection that they amount to."""

import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import click

from analyzers.errors import UsageError
from analyzers.languages import LANGUAGES
from analyzers.mutation.model import OperatorSet
from ubtui.workspace.config import load_settings
from ubtui.workspace.selection import Selection, select
from ubtui.workspace.settings import Settings

Options = Mapping[str, Any]
Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def switch(*names: str, help: str) -> Decorator:
    """A flag that is None when absent, so that it leaves the setting alone."""
    return click.option(*names, is_flag=True, default=None, help=help)


def completing(words: Iterable[str]) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    return lambda ctx, param, typed: [word for word in words if word.startswith(typed)]


def gate(name: str, help: str) -> Decorator:
    from ubtui.gates.run import GATES  # Slow to import, for a command that has no such flag.

    names = completing([it.name for it in GATES])
    return click.option("--gate", name, multiple=True, metavar="NAME", shell_complete=names, help=help)


project = together(
    click.option(
        "--root",
        type=click.Path(path_type=Path),
        default=".",
        metavar="DIR",
        help="The project's root. [default: .]",
    ),
    click.option("--python", type=click.Path(), help="The project's interpreter."),
)
paths = click.argument("paths", nargs=-1, type=click.Path(readable=False), metavar="[PATH]...")
selection = together(
    paths,
    click.option(
        "-s",
        "--source-root",
        type=click.Path(readable=False),
        multiple=True,
        metavar="DIR",
        help="Only this tree. Repeatable.",
    ),
    switch("--changed", help="Only functions that differ from HEAD: staged, unstaged or untracked."),
    click.option("--base", metavar="REV", help="Like --changed, but from the merge base with REV."),
)
tests = together(
    click.option("--test-command", metavar="CMD", help="A shell command that runs the tests from the root."),
    click.option(
        "--test-args", multiple=True, metavar="[LANGUAGE:]ARGS", help="More arguments for the test runner."
    ),
    switch("--skip-failing-tests", help="Carry on without tests that fail with no mutant applied."),
)
coverage = together(
    switch("--no-coverage", help="Measure no coverage."),
    switch("--use-existing-coverage", "--reuse-coverage", help="Read the reports on disk; run nothing."),
    click.option("--coverage-command", metavar="CMD", help="A shell command that writes coverage reports."),
)
mutation = together(
    click.option(
        "--operators",
        type=click.Choice(get_args(OperatorSet)),
        help="The set of mutations. [default: standard]",
    ),
    click.option(
        "--route",
        type=click.Choice(["fast", "plain"]),
        help="plain edits a copy and runs the whole suite for each mutant. [default: fast]",
    ),
    click.option(
        "--max-workers", type=int, metavar="N", help="Mutants that run at once. [default: one per core]"
    ),
    click.option(
        "--timeout-factor",
        type=float,
        metavar="X",
        help="A mutant may take X times the unmutated run. [default: 10]",
    ),
)
measuring = together(project, tests, coverage, mutation)


def settings_from(options: Options) -> Settings:
    """An option named like a setting is that setting."""
    refuse_together(options, "no_coverage", "coverage_command")
    flags = {name: None if value == () else value for name, value in options.items() if _is_setting(name)}
    flags["test_args"] = _test_args(options.get("test_args", ()))
    flags["coverage"] = _coverage_mode(options)
    if os.sep in (options["python"] or ""):
        # Not resolved: the link is what makes it a virtual environment's interpreter.
        here = os.path.abspath(options["python"])
        flags["python"] = here if os.path.exists(here) else options["python"]
    return load_settings(options["root"], **flags)


def selection_from(options: Options, settings: Settings) -> Selection:
    if options.get("base") == "":
        raise UsageError("--base is empty. It takes a branch or a commit.")
    return select(
        settings.root,
        options.get("paths", ()),
        source_roots=options.get("source_root", ()),
        changed=bool(options.get("changed")),
        base=options.get("base"),
    )


def refuse_together(options: Options, *names: str) -> None:
    if all(options.get(name) for name in names):
        flags = " and ".join(f"--{name.replace('_', '-')}" for name in names)
        raise UsageError(f"{flags} cannot be used together.")


def _is_setting(name: str) -> bool:
    return name != "root" and name in Settings.__annotations__


def _coverage_mode(options: Options) -> str | None:
    if options.get("no_coverage"):
        return "none"
    if options.get("use_existing_coverage"):
        return "existing"
    return "run" if options.get("coverage_command") else None


def _test_args(values: Sequence[str]) -> dict[str, list[str]] | None:
    by_language: dict[str, list[str]] = {}
    for value in values:
        prefix, _, rest = value.partition(":")
        languages, line = ([prefix], rest) if prefix in LANGUAGES else (list(LANGUAGES), value)
        try:
            words = shlex.split(line)
        except ValueError as error:
            raise UsageError(f"--test-args {value}: {error}.") from error
        for language in languages:
            by_language.setdefault(language, []).extend(words)
    return by_language or None

"""One module per ecosystem, named for its language: how to find, build and run the tests."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path

from analyzers.toolchains.base import Suite, SuiteOptions


def find_suites(root: Path, sources: Mapping[str, Sequence[str]], options: SuiteOptions) -> list[Suite]:
    """`sources` holds each language's source files."""
    suites: list[Suite] = []
    for language, paths in sorted(sources.items()):
        found = import_module(f"{__name__}.{language}").find_suites(root, paths, options)
        suites += _with_command(root, language, paths, found, options) if options.test_command else found
    return suites


def _with_command(
    root: Path, language: str, paths: Sequence[str], found: list[Suite], options: SuiteOptions
) -> list[Suite]:
    from analyzers.toolchains.custom import CommandSuite

    suites: list[Suite] = [CommandSuite(root, language, suite.sources, options, suite) for suite in found]
    if unclaimed := sorted(set(paths).difference(*(suite.sources for suite in found))):
        suites.append(CommandSuite(root, language, unclaimed, options, None))
    return suites

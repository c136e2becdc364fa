"""Vitest, Jest, Mocha and `node --test`, in a package or a workspace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from analyzers.folders import Nearest
from analyzers.toolchains.base import Suite, SuiteOptions
from analyzers.toolchains.typescript.packages import Package, with_dependants
from analyzers.toolchains.typescript.plan import Plan, plan_for
from analyzers.toolchains.typescript.suite import NodeSuite


def find_suites(root: Path, sources: Sequence[str], options: SuiteOptions) -> list[Suite]:
    """A package's suite is its own tests, its dependants', and those at the root of its workspace."""
    manifests = Nearest(root, "package.json")
    package_at = cache(lambda folder: Package.read(root, folder))
    members_of = cache(lambda folder: package_at(folder).workspace(root))
    plan_at = cache(lambda folder: plan_for(root, package_at(folder)))
    sources_by_plans: dict[tuple[Plan, ...], list[str]] = defaultdict(list)
    for folder, files in sorted(manifests.group(sources).items()):
        above = list(manifests.all_above(folder))
        workspace = next((home for home in above if members_of(home)), folder)
        users = [package.folder for package in with_dependants(package_at(folder), members_of(workspace))]
        # With no tests of its own, it is only a part of the package around it.
        around = [workspace] if plan_at(folder) else above
        if plans := tuple(filter(None, map(plan_at, dict.fromkeys([*users, *around])))):
            sources_by_plans[plans] += files
    return [NodeSuite(root, plans, files, options) for plans, files in sources_by_plans.items()]

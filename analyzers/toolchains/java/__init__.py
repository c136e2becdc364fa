"""Maven and Gradle builds, with JaCoCo for coverage and no edit to the build file."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from analyzers.folders import Nearest
from analyzers.toolchains.base import Suite, SuiteOptions
from analyzers.toolchains.java.gradle import GRADLE_BUILDS, GRADLE_SETTINGS, GradleSuite
from analyzers.toolchains.java.maven import MavenSuite, reactor


def find_suites(root: Path, sources: Sequence[str], options: SuiteOptions) -> list[Suite]:
    """One suite for a whole build, since a module's code may be tested only from another."""
    poms, settings = Nearest(root, "pom.xml"), Nearest(root, *GRADLE_SETTINGS)
    reactors: dict[str, set[str]] = {}
    builds: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for module, files in Nearest(root, "pom.xml", *GRADLE_BUILDS, *GRADLE_SETTINGS).group(sources).items():
        inside = posixpath.join(module, "src")
        if (root / module / "pom.xml").exists():
            above = list(poms.all_above(inside))
            reactors |= {folder: reactor(root, folder) for folder in above if folder not in reactors}
            builds[next(folder for folder in reversed(above) if module in reactors[folder]), True] += files
        else:
            builds[next(settings.all_above(inside), module), False] += files
    return [
        (MavenSuite if is_maven else GradleSuite)(root, directory, files, options)
        for (directory, is_maven), files in sorted(builds.items())
    ]

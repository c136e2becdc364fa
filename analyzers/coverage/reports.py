"""Reports on disk: where they are, what they say of the sources, and whether they are still true."""

import os
import posixpath
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from analyzers.coverage import cloverage, cobertura, coverage_py, go_profile, jacoco, lcov
from analyzers.coverage.blind_spots import with_blind_spots
from analyzers.coverage.matching import Matcher, Matches
from analyzers.coverage.model import MALFORMED, FileCoverage, Record, merge
from analyzers.errors import MeasureError, Problem
from analyzers.folders import folders_above
from analyzers.wording import some_of

SIZE_LIMIT = 512 * 1024 * 1024


class Format(NamedTuple):
    name: str
    read: Callable[[Path], list[Record]]
    places: tuple[str, ...]  # Patterns, relative to the root or to any folder above a source.


def _anywhere(*names: str) -> tuple[str, ...]:
    folders = ("", "coverage/**/", "target/coverage/**/")
    return tuple(folder + name for folder in folders for name in names)


LCOV = Format("LCOV", lcov.read, (*_anywhere("lcov.info", "coverage.lcov"), "target/lcov.info"))
JACOCO = Format(
    "JaCoCo XML",
    jacoco.read,
    (*_anywhere("jacoco.xml"), "target/site/jacoco*/jacoco.xml", "build/reports/jacoco/**/*.xml"),
)
GO_PROFILE = Format("Go cover", go_profile.read, _anywhere("coverage.out", "cover.out"))
COBERTURA = Format("Cobertura XML", cobertura.read, _anywhere("coverage.xml", "cobertura*.xml"))
COVERAGE_JSON = Format("coverage.py JSON", coverage_py.read_json, ("coverage.json",))
COVERAGE_DATA = Format("coverage.py", coverage_py.read_data, (".coverage",))
CLOVERAGE = Format("Cloverage HTML", cloverage.read, ("target/coverage/index.html",))
FORMATS = (LCOV, JACOCO, GO_PROFILE, COBERTURA, COVERAGE_JSON, COVERAGE_DATA, CLOVERAGE)


class Report(NamedTuple):
    format: Format
    path: Path
    folder: str = ""  # Of the module that it was made for, relative to the root.

    @property
    def written(self) -> int:
        return self.path.stat().st_mtime_ns

    def read(self, root: Path, matcher: Matcher) -> tuple[dict[str, FileCoverage], Matches]:
        """Coverage by source. Raises MeasureError for a report that cannot be read."""
        try:
            if self.path.stat().st_size > SIZE_LIMIT:
                raise ValueError(f"it is larger than {SIZE_LIMIT >> 20} MB")
            matches = matcher.match(self.format.read(self.path), self.folder)
            return {name: _measured(root / name, held) for name, held in matches.records.items()}, matches
        except (OSError, sqlite3.Error, *MALFORMED) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            name = self.path.relative_to(root) if self.path.is_relative_to(root) else self.path
            raise MeasureError(f"Cannot read {name} as a {self.format.name} report: {cause}.") from error


def _measured(source: Path, records: list[Record]) -> FileCoverage:
    return with_blind_spots(merge(record.measure(source) for record in records), source)


class _Reading(NamedTuple):
    report: Report
    coverage: FileCoverage


def read_existing(
    root: Path, sources: Collection[str], *, written_since: int = 0
) -> tuple[dict[str, FileCoverage], list[Problem]]:
    """A source that no report names is left out: its coverage is unknown, not 0%."""
    reports = [report for report in find_reports(root, sources) if report.written >= written_since]
    if not reports:
        places = "such as coverage/lcov.info, coverage.xml, .coverage, coverage.out or target/site/jacoco/"
        return {}, [Problem("coverage", f"Found no coverage report in the usual places, {places}.")]
    matcher = Matcher(root, sources)
    readings = defaultdict(list)
    problems: list[Problem] = []
    for report in reports:
        try:
            files, matches = report.read(root, matcher)
            for source, coverage in files.items():
                stale = (root / source).stat().st_mtime_ns > report.written
                readings[source].append(_Reading(report, coverage._replace(stale=stale)))
            problems += _mismatches(report.path.relative_to(root).as_posix(), matches)
        except (MeasureError, OSError) as error:
            problems.append(Problem("coverage", str(error), report.path.relative_to(root).as_posix()))
    found = {source: _combined(readings[source]) for source in readings}
    return found, [*problems, *_gaps(sources, found)]


def find_reports(root: Path, sources: Iterable[str]) -> Iterator[Report]:
    places = defaultdict(list)
    for format in FORMATS:
        for place in format.places:
            places[re.split(r"[/*]", place)[0]].append((format, place))
    openings = tuple(places)
    seen: set[Path] = set()
    for folder in sorted({""}.union(*map(folders_above, sources))):
        entries = [entry for entry in _entries(root / folder) if entry.startswith(openings)]
        wanted = (places[opening] for opening in openings if any(e.startswith(opening) for e in entries))
        for format, place in (pair for pairs in wanted for pair in pairs):
            for path in sorted(set(filter(Path.is_file, (root / folder).glob(place))) - seen):
                seen.add(path)
                yield Report(format, path, _module_folder(root, folder, path))


def _entries(folder: Path) -> list[str]:
    return os.listdir(folder) if os.access(folder, os.R_OK) else []


def _module_folder(root: Path, folder: str, report: Path) -> str:
    """crapper files a module's report under the root, as target/coverage/LANGUAGE/crates__core/."""
    if not report.parent.parent.parent.match("target/coverage"):
        return folder
    module = posixpath.join(folder, report.parent.name.replace("__", "/"))
    return module if (root / module).is_dir() else folder


def _combined(readings: list[_Reading]) -> FileCoverage:
    """Each module's newest report counts, since one module's tests may reach another's code."""
    current = [reading for reading in readings if not reading.coverage.stale]
    if not current:
        return max(readings, key=lambda reading: reading.report.written).coverage
    # Cloverage writes its pages along with LCOV, and they are the finer measure.
    current.sort(key=lambda reading: (reading.report.format is CLOVERAGE, reading.report.written))
    return merge({reading.report.folder: reading.coverage for reading in current}.values())


def _mismatches(report: str, matches: Matches) -> Iterator[Problem]:
    if matches.unmatched:
        counts = f"{len(matches.records)} of its files matched a source and {len(matches.unmatched)} did not"
        yield Problem(
            "coverage", f"{report}: {counts}: {some_of(sorted(matches.unmatched))}.", report, blocking=False
        )
    if matches.ties:
        ties = [f"{name} ({' or '.join(others)})" for name, others in matches.ties.items()]
        message = f"{report}: ambiguous paths were left out: {some_of(sorted(ties))}."
        yield Problem("coverage", message, report, blocking=False)


def _gaps(sources: Collection[str], found: dict[str, FileCoverage]) -> Iterator[Problem]:
    if absent := sorted(source for source in sources if source not in found):
        counts = f"Coverage reports name {len(found)} of {len(sources)} source files"
        # A file with no functions is rightly absent, so only finding none at all blocks.
        yield Problem("coverage", f"{counts}. Not measured: {some_of(absent)}.", blocking=not found)
    if stale := sorted(source for source, coverage in found.items() if coverage.stale):
        yield Problem(
            "coverage", f"Coverage is stale, older than the source: {some_of(stale)}.", blocking=False
        )

"""coverage.py's data files and JSON reports."""

import json
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from analyzers.coverage.model import FileCoverage, Record, line_hits


def read_json(report: Path) -> list[Record]:
    files = json.loads(report.read_bytes())["files"]
    return [Record.of(name, _from_json(entry)) for name, entry in files.items()]


def _from_json(entry: dict[str, Any]) -> FileCoverage:
    taken = Counter(line for line, _ in entry.get("executed_branches", ()))
    missed = Counter(line for line, _ in entry.get("missing_branches", ()))
    ran = dict.fromkeys(entry["missing_lines"], False) | dict.fromkeys(entry["executed_lines"], True)
    measured = ran.keys() - set(entry.get("excluded_lines", ()))
    return FileCoverage(
        {int(line): line_hits(ran[line], taken[line], taken[line] + missed[line]) for line in measured}
    )


def read_data(report: Path) -> list[Record]:
    from coverage.numbits import numbits_to_nums

    lines: dict[str, set[int]] = defaultdict(set)
    arcs: dict[str, set[tuple[int, int]]] = defaultdict(set)
    # By its documented schema, since coverage.py's own reader may write to the file.
    with closing(sqlite3.connect(f"{report.as_uri()}?mode=ro", uri=True)) as data:
        names = dict(data.execute("select id, path from file"))
        for file, numbits in data.execute("select file_id, numbits from line_bits"):
            lines[file].update(numbits_to_nums(numbits))
        for file, start, end in data.execute("select file_id, fromno, tono from arc"):
            arcs[file].add((start, end))
    return [Record(name, partial(_analyse, lines[file], arcs[file])) for file, name in names.items()]


def _analyse(lines: set[int], arcs: set[tuple[int, int]], source: Path) -> FileCoverage:
    """A data file holds only what ran. What could have run comes from the source."""
    import coverage

    analyser = coverage.Coverage(data_file=None, config_file=False)
    name = str(source.resolve())
    with closing(analyser.get_data()) as data:
        if arcs:
            data.add_arcs({name: arcs})
        else:
            data.add_lines({name: lines})
        try:
            _, statements, _, missing, _ = analyser.analysis2(name)
            branches = analyser.branch_stats(name)
        except coverage.CoverageException as error:
            raise ValueError(str(error)) from error
    missed = set(missing)
    return FileCoverage(
        {line: line_hits(line not in missed, *reversed(branches.get(line, (0, 0)))) for line in statements}
    )

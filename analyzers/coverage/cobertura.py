"""Cobertura XML."""

import re
from pathlib import Path
from xml.etree import ElementTree

from analyzers.coverage.model import FileCoverage, Hits, Record, line_hits

_CONDITIONS = re.compile(r"\((\d+)/(\d+)\)")


def read(report: Path) -> list[Record]:
    tree = ElementTree.parse(report).getroot()
    if tree.tag != "coverage" or tree.find("packages") is None:
        raise ValueError("it has no <coverage> element with <packages>")
    roots = tuple(source.text.strip() for source in tree.iterfind("sources/source") if source.text)
    return [Record.of(part.attrib["filename"], _coverage(part), roots) for part in tree.iter("class")]


def _coverage(part: ElementTree.Element) -> FileCoverage:
    return FileCoverage({int(line.attrib["number"]): _hits(line) for line in part.iterfind("lines/line")})


def _hits(line: ElementTree.Element) -> Hits:
    conditions = _CONDITIONS.search(line.get("condition-coverage", ""))
    taken, branches = map(int, conditions.groups()) if conditions else (0, 0)
    return line_hits(float(line.attrib["hits"]) > 0, taken, branches)

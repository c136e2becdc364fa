"""JaCoCo XML, in instructions. Read by source line, so lambdas and inner classes count where they stand."""

import posixpath
from pathlib import Path
from xml.etree import ElementTree

from analyzers.coverage.model import FileCoverage, Hits, Record, checked_hits


def read(report: Path) -> list[Record]:
    tree = ElementTree.parse(report).getroot()
    if tree.tag != "report":
        raise ValueError(f"it opens with <{tree.tag}>")
    return [
        Record.of(posixpath.join(package.attrib["name"], source.attrib["name"]), _coverage(source))
        for package in tree.iter("package")
        for source in package.iter("sourcefile")
    ]


def _coverage(source: ElementTree.Element) -> FileCoverage:
    lines = {int(line.attrib["nr"]): _instructions(line) for line in source.iter("line")}
    return FileCoverage({line: hits for line, hits in lines.items() if hits.total})


def _instructions(line: ElementTree.Element) -> Hits:
    covered = int(line.get("ci", "0"))
    return checked_hits(covered, covered + int(line.get("mi", "0")))

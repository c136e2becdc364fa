"""Cloverage's HTML pages, the only one of its usual reports that counts forms."""

import re
from pathlib import Path

from analyzers.coverage.model import FileCoverage, Record, checked_hits

_LINE = re.compile(r'title="(\d+) out of (\d+) forms covered">\s*(\d+)&nbsp;')


def read(index: Path) -> list[Record]:
    """The pages beside `index`. Each is named for its source file's path on the class path."""
    return [
        Record.of(page.relative_to(index.parent).as_posix().removesuffix(".html"), _coverage(page))
        for page in sorted(index.parent.rglob("*.clj*.html"))
    ]


def _coverage(page: Path) -> FileCoverage:
    text = page.read_text("utf-8", "replace")
    if "</html>" not in text:
        raise ValueError(f"{page.name} is cut short")
    counts = (map(int, found) for found in _LINE.findall(text))
    return FileCoverage({line: checked_hits(covered, total) for covered, total, line in counts if total})

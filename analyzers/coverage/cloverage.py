"""Cloverage's HTML pages, the only one of its usual reports that counts forms."""

import re
from pathlib import Path

from analyzers.coverage.model import FileCoverage, Record, checked_hits

_LINE = re.compile(r'title="(\d+) out of (\d+) forms covered">\s*(\d+)(?:&nbsp;)+(\(defn-?&nbsp;)?')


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
    lines = {}
    for covered, total, line, defines in _LINE.findall(text):
        # A `defn` is itself a form, which runs whether or not the function is called.
        own = bool(defines and int(covered))
        if int(total) > own:
            lines[int(line)] = checked_hits(int(covered) - own, int(total) - own)
    return FileCoverage(lines)

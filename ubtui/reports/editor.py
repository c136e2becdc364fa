"""`file:line:column: message` lines, which editors read as they read a compiler's."""

import os

from ubtui.reports import Report
from ubtui.reports.text import printable


def render(report: Report) -> str:
    lines = []
    for _, finding in report.findings:
        # An editor looks for the file from the folder where it ran the command.
        place = finding.place._replace(file=os.path.relpath(report.settings.root / finding.place.file))
        lines.append(printable(f"{place}: {finding.message} [{finding.rule}]") + "\n")
    return "".join(lines)

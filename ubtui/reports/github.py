"""Workflow commands that GitHub Actions shows as annotations on the changed lines."""

from analyzers.source.git import path_in_repository
from ubtui.reports import Report
from ubtui.reports.text import printable, problem_in_words

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = {**_IN_MESSAGE, ord(":"): "%3A", ord(","): "%2C"}


def render(report: Report) -> str:
    prefix = path_in_repository(report.settings.root)
    commands = []
    for problem in report.problems:
        level, title = ("error", "not measured") if problem.blocking else ("notice", "note")
        fix = [f"Run: {problem.fix}"] if problem.fix else []
        commands.append(_command(level, {"title": f"ubtui: {title}"}, [problem_in_words(problem), *fix]))
    for gate, finding in report.findings:
        file, line, end_line, column = finding.place
        # A column is allowed only on an annotation of one line.
        extent = {"col": column} if line == end_line else {"endLine": end_line}
        properties = {"file": prefix + file, "line": line, **extent, "title": f"ubtui: {finding.rule}"}
        level = "warning" if gate.status == "passed" else "error"
        commands.append(_command(level, properties, [finding.message, finding.next_step]))
    return "".join(commands)


def _command(level: str, properties: dict[str, object], lines: list[str]) -> str:
    listed = ",".join(
        f"{key}={printable(str(value).translate(_IN_PROPERTY))}" for key, value in properties.items()
    )
    return f"::{level} {listed}::{printable(chr(10).join(lines).translate(_IN_MESSAGE))}\n"

"""`ubtui doctor`"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import click

from analyzers.errors import MeasureError, Problem
from analyzers.source.git import describe
from analyzers.toolchains.base import Check, Suite
from analyzers.wording import count_files
from ubtui.cli import options as flags
from ubtui.cli import output
from ubtui.cli.surveying import WatchedSurvey
from ubtui.gates.model import Exit
from ubtui.gates.survey import Survey
from ubtui.reports.documents import dumps
from ubtui.reports.text import describe_problem, paint, printable
from ubtui.workspace.config import config_tables, user_file

Section = tuple[str, Sequence[Check]]


@click.command("doctor")
@flags.project
@flags.tests
@output.format_flag("text", "json")
def command(**options: Any) -> int:
    """Say which tools were found, and how to install the rest.

    Runs no test and installs nothing. Exits 4 when something is missing.
    """
    with WatchedSurvey(options, skim=True) as survey:
        sections = [("project", _project_checks(survey)), *map(_suite_section, survey.workspace.suites())]
        problems = survey.workspace.view.problems
    if options["format"] == "json":
        checks = [{"section": name, **check._asdict()} for name, checks in sections for check in checks]
        output.write(dumps({"checks": checks}, problems))
    else:
        output.show(_lines(sections, problems))
    missing = any(check.found is None for _, checks in sections for check in checks)
    return Exit.UNMEASURED if missing or any(problem.blocking for problem in problems) else Exit.PASSED


def _project_checks(survey: Survey) -> list[Check]:
    root = survey.settings.root
    languages = Counter(facts.language for facts in survey.workspace.sources.facts.values())
    sources = ", ".join(count_files(number, language) for language, number in languages.most_common())
    settings = ", ".join(name for name, _ in config_tables(root))
    return [
        Check("root", str(root)),
        Check("sources", sources or None),
        Check("settings", settings or f"the defaults (none in ubtui.toml or {user_file()})"),
        Check("git", describe(root) or "no repository, so no --changed or --base"),
    ]


def _suite_section(suite: Suite) -> Section:
    name = f"{suite.language}: {suite.name}"
    try:
        return name, suite.checks()
    except MeasureError as error:
        return name, [Check(str(error), None, error.fix)]


def _lines(sections: Sequence[Section], problems: Sequence[Problem]) -> Iterator[str]:
    for name, checks in sections:
        yield paint(printable(name), "bold")
        for subject, found, fix in checks:
            mark = paint("missing", "red") if found is None else paint("ok     ", "green")
            yield f"  {mark}  {printable(f'{subject:14} ' + (found or ''))}".rstrip()
            if fix and found is None:
                yield f"           Run: {printable(fix)}"
    for problem in problems:
        yield from describe_problem(problem)

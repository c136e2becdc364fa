"""What the agent is told. Each prompt stands alone, since an agent may remember nothing of the last."""

import re
from collections.abc import Iterator, Sequence

from ubtui.agents.briefs import brief, one_line, within
from ubtui.agents.fix.runs import Run
from ubtui.agents.fix.scoring import INTEGRITY, Failure
from ubtui.reports.text import output_tail, unpainted
from ubtui.workspace.settings import Settings

_FINDINGS_BUDGET = 60_000
_FAILURES_BUDGET = 20_000
_RULES = """\
You are in a copy of the project. Fix the findings below by editing files here. When you stop, ubtui runs the
tests and the gates itself; only that counts, whatever you report. To check as you go, run exactly: {check}

The gates: every function's CRAP score under {crap:g}, no two functions {alike:g} alike or more, no mutant
that survives or that no test reaches, and, where the project sets levels, no import from an outer level. Code
that you add, move or rewrite has to pass all of them.

Keep the behaviour and the names that callers use, and change no more than the findings need. Your work is
thrown away if it deletes, renames or skips a test, removes an assertion, adds a suppression comment, deletes
a function in place of testing it, or edits settings, manifests, ignore files, triage or the baseline.
If a mutant cannot change behaviour, simplify the code so that it is gone, or leave it and say so.
Do not commit, and install nothing. End with a sentence or two on what you changed and why."""
_PREMISE = """\
The {gates} check has now failed twice, so both attempts may rest on one wrong belief. Before you edit,
write down the premise that they shared, on a line that starts with "Premise:". Test it against the code. Then
try something that does not depend on it."""


def check_command(run: Run) -> str:
    """Also a permission rule, so it holds no character that a rule or a shell would read."""
    files = sorted({target["file"] for target in run.targets})
    plain = all(re.fullmatch(r"\w[\w./-]*", file) for file in files)
    return " ".join(["ubtui check", *files * plain])


def topic(run: Run) -> str:
    """Words by which lessons are filed and found."""
    stems = (target["file"].rpartition("/")[2].partition(".")[0] for target in run.targets)
    names = (f"{target['rule']} {target.get('function') or ''}" for target in run.targets)
    return one_line(" ".join(dict.fromkeys([*names, *stems, *(failure.gate for failure in run.failures)])))


def prompt_for(run: Run, settings: Settings, lessons: Sequence[str]) -> str:
    briefs = (brief(settings.root, target) for target in run.targets)
    sections = {
        "Task": [
            _RULES.format(
                check=check_command(run), crap=settings.crap_limit, alike=settings.duplicate_threshold
            )
        ],
        "From the user": run.notes,
        "Findings, as they were before any attempt": within(_FINDINGS_BUDGET, briefs),
        "The last attempt": list(_last_attempt(run)),
        "Lessons from earlier attempts in this project": lessons,
    }
    return "".join("\n\n".join([f"# {title}", *parts, ""]) for title, parts in sections.items() if parts)


def _last_attempt(run: Run) -> Iterator[str]:
    if any(failure.gate == INTEGRITY for failure in run.failures):
        yield "It was rejected, and its edits have been undone."
    elif run.sound_changes:
        yield f"Its edits are still in place, and it {'did not pass' if run.failures else 'passed'}."
    yield from within(_FAILURES_BUDGET, map(_in_words, run.failures))
    if len(run.failed_gates) > 1 and (twice := set(run.failed_gates[-1]) & set(run.failed_gates[-2])):
        yield _PREMISE.format(gates=" and ".join(sorted(twice)))


def _in_words(failure: Failure) -> str:
    detail = (one_line(unpainted(line)) for line in output_tail(failure.detail))
    return "\n".join([one_line(f"{failure.gate}: {failure.message}"), *detail])

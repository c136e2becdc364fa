"""`ubtui baseline`"""

from collections.abc import Iterator
from typing import Any

import click

from analyzers.errors import MeasureError
from analyzers.wording import count
from ubtui.cli import options as flags
from ubtui.cli import output
from ubtui.cli.surveying import WatchedSurvey
from ubtui.gates.baseline import BASELINE_FILE, Baseline
from ubtui.gates.model import Exit
from ubtui.gates.run import run_gates


@click.command("baseline")
@flags.switch("--tighten", help="Only drop or lower what has improved; accept nothing new.")
@flags.gate("gates", help="Only this gate. Repeatable.")
@flags.measuring
def command(tighten: bool | None, **options: Any) -> int:
    """Accept today's findings; fail on worse ones from now on.

    `check` then passes what is here today. Writes ubtui-baseline.json, which belongs in version control.
    """
    settings = flags.settings_from(options)
    before = Baseline.read(settings.root)
    results = []
    with WatchedSurvey(options, settings) as survey:
        for result, _ in run_gates(survey):
            if result.status == "unmeasured":
                output.warn_of(result.problems)
                raise MeasureError(f"The {result.name} gate was not measured, so no baseline was written.")
            results.append(result)
    after = before.recording(results, tighten=bool(tighten))
    after.write()
    output.show(_summary([result.name for result in results], before, after))
    return Exit.PASSED


def _summary(gates: list[str], before: Baseline, after: Baseline) -> Iterator[str]:
    for gate in gates:
        was, now = (sum(entry.gate == gate for entry in baseline.entries) for baseline in (before, after))
        yield f"{gate:12} {count(now, 'finding')}" + f" (was {was})" * bool(before.entries and was != now)
    yield f"Wrote {BASELINE_FILE}. Commit it."

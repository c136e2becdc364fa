"""Why a mutant lives, in words that claim only what the unmutated run showed."""

from __future__ import annotations

from analyzers.mutation.model import Mutant
from analyzers.toolchains.python.fork.observations import Observations, Reach
from analyzers.toolchains.python.probe.ubtui_probe.outline import code_token
from analyzers.toolchains.python.probe.ubtui_probe.wire import ENTERED

_USES = {
    "constant": "run code that reads `{0}`",
    "table": "use this entry",
    "default": "pass `{0}` its default value",
}
_NEVER_DIFFERS = {
    "boundary": "none has {0} == {1}",
    "same": "in none does `{0}` differ from `{1}`",
    "none": "`{0}` is None in all of them",
    "default": "none relies on the default of `{0}`",
}


def why_uncovered(mutant: Mutant, reach: Reach, seen: Observations) -> str:
    if not seen.is_ever_set(code_token(mutant.file, ""), ENTERED):
        return "No test imports this module."
    if not seen.is_ever_set(code_token(mutant.file, reach.site.region), ENTERED):
        return "No test calls this function."
    return "No test reaches this code."


def why_unaffected(reach: Reach) -> str:
    """For a mutant that would have had the original's value in every test."""
    kind, *details = reach.site.note
    if kind == "table":
        return f"No test looks up {details[0]} in this table."
    what = "call this function" if kind == "default" else "run this line"
    finding = _NEVER_DIFFERS[kind].format(*(" ".join(text.split()) for text in details))
    return f"{_who(len(reach.tests), what)}; {finding}."


def why_unnoticed(mutant: Mutant, reach: Reach, seen: Observations) -> str:
    """For a mutant that the tests were run against."""
    if not (reach.tests or reach.loads):
        where = reach.affected[0].name if reach.affected else "The import"
        return f"{where} may run it unwatched, and the tests pass with the change."
    if observed := _observed(mutant, reach, seen):
        return observed
    if reach.affects_load:
        return "It runs at import, and the whole suite passes with the change."
    what = _USES.get(reach.site.kind, "run this line").format(*reach.site.note[1:])
    if not reach.affected:
        return f"No test reads `{reach.site.note[1]}`."
    # The others only may have, since they run code where it cannot be watched.
    users = seen.setting(code_token(mutant.file, reach.site.region), reach.site.may_differ) or reach.affected
    return f"{_who(len(users), what)}, and nothing fails with the change."


def _observed(mutant: Mutant, reach: Reach, seen: Observations) -> str | None:
    site = reach.site
    token = code_token(mutant.file, site.region)
    if site.right_side is not None and not seen.is_ever_set(token, site.right_side):
        who = _who(len(reach.tests), "run this line")
        return f"{who}; the right side of `{mutant.original}` is never reached."
    if site.differs is not None and (changed := seen.setting(token, [site.differs])):
        others = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
        return f"The value changed in {changed[0].name}{others}, but nothing checked it."
    return None


def _who(count: int, what: str) -> str:
    verb, _, rest = what.partition(" ")
    if count == 0:
        return f"Only imports {what}"
    return f"1 test {verb}s {rest}" if count == 1 else f"{count} tests {what}"

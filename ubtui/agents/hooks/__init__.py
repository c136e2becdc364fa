"""Claude Code's hooks: an event in, a reply out."""

import os
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from analyzers.cache import digest
from ubtui.agents.briefs import one_line, within
from ubtui.agents.hooks.sessions import Memory, Session
from ubtui.workspace.settings import Settings

Event = Mapping[str, Any]
Reply = dict[str, object]

# In characters. Past 10,000 the agent would get a preview and a file's path.
_FEEDBACK_BUDGET = 1500
_REFUSAL_BUDGET = 6000
_MOST_REFUSALS = 3


def on_edit(settings: Settings, event: Event) -> Reply:
    from ubtui.agents.hooks.after_edit import feedback

    edit = event["tool_input"]
    file = Path(os.path.realpath(settings.root / edit["file_path"]))
    if not file.is_relative_to(settings.root):
        return {}
    Session(settings.root, event.get("session_id", "")).note_start()
    lines = feedback(settings, file.relative_to(settings.root).as_posix(), edit.get("new_string") or "")
    context = "\n".join(["ubtui:", *within(_FEEDBACK_BUDGET, map(one_line, lines))])
    return (
        {"hookSpecificOutput": {"hookEventName": "PostToolUse", "additionalContext": context}}
        if lines
        else {}
    )


def on_stop(settings: Settings, event: Event) -> Reply:
    from ubtui.agents.hooks.at_stop import review

    session = Session(settings.root, event.get("session_id", ""))
    memory = session.recall() or Memory()
    faults, notices, base = review(settings, memory.base)
    if not faults:
        session.remember(None)
        return _for_the_user(notices)
    check = "ubtui check " + (f"--base {shlex.quote(base[:12])}" if base else "--changed")
    refusal = digest(ascii(faults).encode())
    refusals = memory.refusals if event.get("stop_hook_active") else 0
    # Asking again is worth it only while the agent is getting somewhere.
    if event.get("stop_hook_active") and (refusal == memory.refusal or not 0 < refusals < _MOST_REFUSALS):
        return _for_the_user([f"The agent stopped while the gates still fail. See `{check}`.", *notices])
    session.remember(Memory(base, refusal, refusals + 1))
    reason = [
        f"ubtui: the changed code does not pass the gates. Mend this, and confirm with `{check}`.",
        *within(_REFUSAL_BUDGET, faults),
        "Do not weaken tests, add suppressions or change settings. If a finding is wrong, tell the user why.",
    ]
    return {"decision": "block", "reason": "\n".join(reason), **_for_the_user(notices)}


def _for_the_user(notices: list[str]) -> Reply:
    message = " ".join(["ubtui:", *within(_FEEDBACK_BUDGET, map(one_line, notices))])
    return {"systemMessage": message} if notices else {}


# By our own name and by the event's.
HOOKS: dict[str, Callable[[Settings, Event], Reply]] = {
    "edit": on_edit,
    "PostToolUse": on_edit,
    "stop": on_stop,
    "Stop": on_stop,
}

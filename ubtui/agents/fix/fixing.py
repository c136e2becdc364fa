"""A run, step by step. Each step returns the next, which is saved before it starts."""

import re
from collections.abc import Iterable
from typing import Protocol

from analyzers.errors import MeasureError, UbtuiError, UsageError
from analyzers.execution.workcopy import remove
from analyzers.wording import count
from ubtui.agents import changes, integrity
from ubtui.agents.briefs import headline, one_line, within
from ubtui.agents.fix import prompts, scoring
from ubtui.agents.fix.drivers import launch
from ubtui.agents.fix.lessons import Lessons
from ubtui.agents.fix.proof import proof_document, score_lines
from ubtui.agents.fix.runs import Run, RunFolder, Step
from ubtui.agents.fix.sandbox import Sandbox
from ubtui.agents.fix.scoring import INTEGRITY, Failure
from ubtui.agents.snapshots import source_hash
from ubtui.workspace.settings import Settings

ROUNDS = 3
_RECHECKS = 3
_FAILURES_SHOWN = 1500
_YES, _NO = ("y", "yes"), ("n", "no")


class Dialogue(Protocol):
    def announce(self, activity: str) -> None: ...

    def tell(self, lines: Iterable[str]) -> None: ...

    def show_diff(self, diff: str) -> None: ...

    def ask(self, question: str) -> str | None:
        """Yes, no or feedback. None if nobody is there to answer."""


class Paused(UbtuiError):
    """The run waits for the user, and can be resumed."""


class Fixing:
    def __init__(self, run: Run, settings: Settings, dialogue: Dialogue) -> None:
        self.run = run
        self.folder = RunFolder(settings.root, run.id)
        self._settings = settings
        self._dialogue = dialogue
        self._lessons = Lessons(settings.root)
        self._rechecks = 0

    def carry_on(self) -> None:
        """To the end, or until Paused or MeasureError."""
        self.folder.save(self.run)
        try:
            while self.run.step != "done":
                self.run.step = getattr(self, f"_{self.run.step}")()
                self.folder.save(self.run)
        except UbtuiError as error:
            self.folder.log("stopped", reason=str(error))
            raise
        finally:
            self.folder.write_json("proof.json", self.proof())

    def proof(self) -> dict[str, object]:
        return proof_document(self.run, changes.content_at(self.folder.path / "change.diff") or b"")

    def _approve(self) -> Step:
        run = self.run
        self._dialogue.tell(f"{number:3}. {headline(it)}" for number, it in enumerate(run.targets, 1))
        self._dialogue.tell(f"Your note: {note}" for note in run.notes)
        answer = self._answer(f"Have {one_line(run.agent.name)} fix {count(len(run.targets), 'finding')}?")
        if answer in _YES + _NO:
            return "prompt" if answer in _YES else self._decline()
        if re.fullmatch(r"[0-9][0-9, ]*", answer):
            numbers = set(map(int, re.findall("[0-9]+", answer)))
            run.targets = [it for number, it in enumerate(run.targets, 1) if number in numbers] or run.targets
        else:
            run.notes.append(answer)
        return "approve"

    def _prompt(self) -> Step:
        run = self.run
        run.round += 1
        run.accepted = False
        text = prompts.prompt_for(run, self._settings, self._lessons.recall(prompts.topic(run), run.failures))
        (self.folder.of_round(run.round) / "prompt.md").write_bytes(text.encode(errors="replace"))
        self._dialogue.tell(filter(None, [self._lessons.trouble]))
        return "agent"

    def _agent(self) -> Step:
        run, agent = self.run, self.run.agent
        agent.require()
        self._dialogue.announce(f"Round {run.round}: the agent is at work")
        sandbox = Sandbox(self._settings)
        self._refuse(
            sandbox.take_up(run.sound_changes, self.folder.files_of(run.sound_round)), run.sound_round
        )
        call = agent.call(run.session, prompts.check_command(run))
        call = call._replace(env={**call.env, **sandbox.environment})
        prompt = self.folder.of_round(run.round) / "prompt.md"
        self.folder.log(
            "agent started", command=call.argv, env=call.env, cwd=str(sandbox.root), stdin=str(prompt)
        )
        finished = launch(call, prompt, sandbox.root, agent.seconds)
        self.folder.log("agent ended", **finished._asdict())
        reply = agent.reply_in(finished)
        if reply.error:
            run.session = ""  # It may be the session that is at fault.
            self.folder.save(run)
            raise MeasureError(f"The agent failed: {one_line(reply.error)}", output=_tail(finished.output))
        run.session, run.reply = reply.session, _tail(reply.text)
        self._dialogue.tell(f"  agent: {line}" for line in run.reply.splitlines()[-5:])
        remove(self.folder.files_of(run.round))
        run.changes, run.odd_paths = sandbox.collect(self.folder.files_of(run.round))
        return "gates"

    def _gates(self) -> Step:
        run, root = self.run, self._settings.root
        self._dialogue.announce(f"Round {run.round}: running the tests and the gates")
        self._refuse(changes.conflicts(root, run.changes), run.round)
        edits = changes.edits_of(run.changes, root, self.folder.files_of(run.round))
        for folder in (self.folder.path, self.folder.of_round(run.round)):
            (folder / "change.diff").write_bytes(changes.unified_diff(edits))
        run.proof = {}
        found = self._objections(edits) or self._measure(edits)
        self.folder.log("verdict", failures=[failure._asdict() for failure in found])
        # A round that never got past the tests says nothing about the failures of the round before.
        earlier = run.failures if run.proof else []
        self._lessons.learn(earlier, found, run.reply, prompts.topic(run))
        run.failures = found
        if all(failure.gate != INTEGRITY for failure in found):
            run.sound_round, run.sound_changes = run.round, run.changes
        return "repair" if found else "accept"

    def _objections(self, edits: list[changes.Edit]) -> list[Failure]:
        odd = [
            f"makes or alters {path}, which is a link, hidden or very large" for path in self.run.odd_paths
        ]
        if objections := [*odd, *integrity.objections(edits)]:
            return scoring.rejections(objections)
        return [] if edits else [Failure("agent", "The agent changed nothing.")]

    def _measure(self, edits: list[changes.Edit]) -> list[Failure]:
        """In a copy laid out anew, so that only the diff has any say."""
        run, sandbox = self.run, Sandbox(self._settings)
        selection = scoring.scope(run.targets, edits, sandbox.suites)
        before = scoring.measure(self._settings, selection)
        before.require_complete()
        self._refuse(sandbox.take_up(run.changes, self.folder.files_of(run.round)), run.round)
        try:
            with sandbox.entered():
                after = scoring.measure(sandbox.settings, selection)
        except UsageError:
            return scoring.rejections(["leaves none of the findings' files to measure"])
        self.folder.log(
            "gates",
            cwd=str(sandbox.root),
            files=selection.paths,
            gates={result.name: result.status for result in after.results},
            suites=[suite._asdict() for suite in after.view.suites],
            problems=[problem._asdict() for problem in after.problems],
        )
        if not after.problems:
            run.proof = {
                "files": selection.paths,
                "before": {"source_hash": source_hash(sandbox.tree), **before.scores()},
                "after": {"source_hash": self._hash_with_changes(sandbox), **after.scores()},
            }
            self._dialogue.tell(score_lines(run.proof["before"], run.proof["after"]))
        return scoring.failures(before, after, run.targets, edits, sandbox.settings)

    def _repair(self) -> Step:
        run = self.run
        self._dialogue.tell(
            within(_FAILURES_SHOWN, (one_line(f"  {it.gate}: {it.message}") for it in run.failures))
        )
        run.failed_gates.append(sorted({failure.gate for failure in run.failures}))
        if len(run.failed_gates) < ROUNDS:
            return "prompt"
        run.outcome = "not fixed"
        return "done"

    def _accept(self) -> Step:
        run = self.run
        if run.accepted:
            return "apply"
        self._dialogue.show_diff(str(self.proof()["diff"]))
        answer = self._answer(f"The gates pass. Apply the changes to {count(len(run.changes), 'file')}?")
        run.accepted = answer in _YES
        if answer in _YES + _NO:
            return "apply" if run.accepted else self._decline()
        run.notes.append(answer)
        run.failed_gates = []
        return "prompt"

    def _apply(self) -> Step:
        run = self.run
        if self._hash_with_changes(Sandbox(self._settings)) != run.proof["after"]["source_hash"]:
            self._rechecks += 1
            if self._rechecks > _RECHECKS:
                raise MeasureError("The project's files keep changing. Resume when they are at rest.")
            self._dialogue.tell(["The project has changed since the gates ran."])
            return "gates"
        self._refuse(
            changes.apply(run.changes, self.folder.files_of(run.round), self._settings.root), run.round
        )
        run.outcome = "fixed"
        return "done"

    def _hash_with_changes(self, sandbox: Sandbox) -> str:
        return source_hash(sandbox.tree, {change.path: change.after for change in self.run.changes})

    def _decline(self) -> Step:
        self.run.outcome = "declined"
        return "done"

    def _answer(self, question: str) -> str:
        answer: str | None = ""
        while answer == "":
            answer = self._dialogue.ask(question)
        self.folder.log("answer", question=question, answer=answer)
        if answer is None:
            raise Paused("The run is waiting for an answer.")
        return answer.lower() if answer.lower() in _YES + _NO else answer

    def _refuse(self, conflicts: list[str], number: int) -> None:
        if conflicts:
            raise Paused(
                f"You and the agent have both changed {', '.join(conflicts)}, so nothing was applied. "
                f"The agent's version is in {self.folder.files_of(number)}."
            )


def _tail(text: str) -> str:
    return text[-2000:]

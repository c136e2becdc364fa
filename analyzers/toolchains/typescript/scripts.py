"""A package's `test` script, taken apart: what builds, and what runs the tests."""

import contextlib
import fnmatch
import json
import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

OTHER_RUNNERS = ("ava", "tap", "tape", "uvu", "jasmine", "qunit")  # Known by their exit status alone.

# Words keep their quotes, so that the shell still expands what it would have.
_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|\d*>&\d|[^\s"'&;])+|&&|[;&]""")
_ASSIGNMENT = re.compile(r"\w+=")
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_LAUNCHERS = frozenset({"cross-env", "env", "npx", "exec", "--yes", "--no-install", *_MANAGERS})
_RUN_WORDS = ("run", "run-script", "--run", "-s", "--silent")
_COVERAGE_WRAPPERS = ("c8", "nyc")
_WRAPPED = (*_MANAGERS, *OTHER_RUNNERS, "node", "tsx", "mocha", "_mocha", "jest", "vitest")
# They would refuse a mutant for its looks, or only print.
_NOT_TESTS = re.compile(
    r"(?:\w*lint|xo|standard|prettier|biome|tsd|attw|knip|echo|exit)(?: |$)"
    r"|(?:c8|nyc) (?:report|check-coverage)|tsc .*--noEmit"
)
_CHECK_SCRIPT = re.compile(r"(?:^|:)(?:lint|format|typecheck|types)\b")


class Step(NamedTuple):
    assignments: tuple[str, ...]  # And whatever else must come before the program.
    words: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join((*self.assignments, *self.words))

    def requiring(self, script: Path) -> "Step":
        """Node.js loads the script first, after any that the step's own NODE_OPTIONS name."""
        option = shlex.quote(f"--require {json.dumps(str(script), ensure_ascii=False)}")
        return self._replace(assignments=(*self.assignments, f'NODE_OPTIONS="$NODE_OPTIONS "{option}'))


def steps_of(
    scripts: Mapping[str, str], name: str = "test", seen: frozenset[str] = frozenset()
) -> list[Step]:
    """Scripts that it calls are spelled out. Linters and coverage wrappers are left out."""
    steps = []
    for words in _commands(" && ".join(scripts.get(part, "") for part in (f"pre{name}", name))):
        step = _without_launchers(words)
        if called := _called_scripts(step, scripts.keys() - seen - {name}):
            wanted = (script for script in called if not _CHECK_SCRIPT.search(script))
            inner = [part for script in wanted for part in steps_of(scripts, script, seen | {name})]
            steps += _passing_on(inner, step)
        elif step.words and not _NOT_TESTS.match(" ".join(step.words)):
            steps.append(step)
    return steps


def _commands(script: str) -> Iterator[list[str]]:
    words: list[str] = []
    for word in (*_WORD.findall(script), ";"):
        if word not in ("&&", ";", "&"):
            words.append(word)
        elif words:
            # A formatter after a pipe, or `|| true`, would only hide the results.
            yield list(takewhile(lambda word: not word.startswith("|"), words))
            words = []


def _without_launchers(words: list[str]) -> Step:
    start = next(
        (n for n, word in enumerate(words) if not (_ASSIGNMENT.match(word) or _launches(words, n))),
        len(words),
    )
    assignments, rest = tuple(filter(_ASSIGNMENT.match, words[:start])), words[start:]
    if rest and rest[0] in _COVERAGE_WRAPPERS:
        rest = next((rest[n:] for n, word in enumerate(rest) if word in _WRAPPED), rest)
    return Step(assignments, tuple(rest))


def _launches(words: list[str], index: int) -> bool:
    if words[index] in _MANAGERS:
        return words[index + 1 : index + 2] in (["exec"], ["vitest"], ["jest"], ["mocha"])
    return words[index] in _LAUNCHERS


def _called_scripts(step: Step, names: set[str]) -> list[str]:
    program, *rest = step.words or ("",)
    if program in ("run-s", "run-p", "npm-run-all"):
        return [name for word in rest for name in fnmatch.filter(sorted(names), word.strip("\"'"))]
    if program not in _MANAGERS and step.words[:2] != ("node", "--run"):
        return []
    own = [word for word in takewhile(lambda word: word != "--", rest) if word not in _RUN_WORDS]
    return _named_scripts(own[0].strip("\"'"), names) if len(own) == 1 else []


def _named_scripts(word: str, names: set[str]) -> list[str]:
    """pnpm also takes a regular expression between slashes."""
    if pattern := re.fullmatch("/(.+)/", word):
        with contextlib.suppress(re.error):
            return list(filter(re.compile(pattern[1]).search, sorted(names)))
    return [word] if word in names else []


def _passing_on(inner: list[Step], call: Step) -> list[Step]:
    """The variables of a call reach each step of the script, and its arguments the last."""
    extra = call.words[call.words.index("--") + 1 :] if "--" in call.words else ()
    return [
        Step((*call.assignments, *step.assignments), step.words + (extra if step is inner[-1] else ()))
        for step in inner
    ]

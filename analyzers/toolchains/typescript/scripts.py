"""A package's `test` script, taken apart: what builds, and what runs the tests."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

# Words keep their quotes, so that the shell still expands what it would have.
_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|\d*>&\d|[^\s"'&;])+|&&|[;&]""")
_ASSIGNMENT = re.compile(r"\w+=")
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_LAUNCHERS = frozenset({"cross-env", "env", "npx", "exec", "--yes", "--no-install", *_MANAGERS})
_COVERAGE_WRAPPERS = ("c8", "nyc")
# They would refuse a mutant for its looks, or only print.
_NOT_TESTS = re.compile(
    r"(?:\w*lint|xo|standard|prettier|biome|tsd|attw|knip|echo|exit)(?: |$)"
    r"|(?:c8|nyc) (?:report|check-coverage)|tsc .*--noEmit"
)


class Step(NamedTuple):
    assignments: tuple[str, ...]
    words: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join((*self.assignments, *self.words))


def steps_of(
    scripts: Mapping[str, str], name: str = "test", seen: frozenset[str] = frozenset()
) -> list[Step]:
    """Scripts that it calls are spelled out. Linters and coverage wrappers are left out."""
    steps = []
    for words in _commands(" && ".join(scripts.get(part, "") for part in (f"pre{name}", name))):
        step = _without_launchers(words)
        if called := _called_scripts(words, scripts.keys() - seen - {name}):
            inner = [part for script in called for part in steps_of(scripts, script, seen | {name})]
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
            yield words
            words = []


def _without_launchers(words: list[str]) -> Step:
    start = next(
        (n for n, word in enumerate(words) if not (_ASSIGNMENT.match(word) or _launches(words, n))),
        len(words),
    )
    assignments, rest = tuple(filter(_ASSIGNMENT.match, words[:start])), words[start:]
    if rest and rest[0] in _COVERAGE_WRAPPERS:
        programs = (
            *_MANAGERS,
            "node",
            "tsx",
            "mocha",
            "_mocha",
            "jest",
            "vitest",
            "ava",
            "tape",
            "uvu",
            "jasmine",
        )
        rest = next((rest[n:] for n, word in enumerate(rest) if word in programs), rest)
    return Step(assignments, tuple(rest))


def _launches(words: list[str], index: int) -> bool:
    if words[index] in _MANAGERS:
        return words[index + 1 : index + 2] in (["exec"], ["vitest"], ["jest"], ["mocha"])
    return words[index] in _LAUNCHERS


def _called_scripts(words: list[str], names: set[str]) -> list[str]:
    program, *rest = _without_launchers(words).words or ("",)
    if program in ("run-s", "run-p", "npm-run-all"):
        patterns = [word.strip("\"'") for word in rest]
        return [
            name
            for pattern in patterns
            for name in sorted(names)
            if name == pattern or (pattern.endswith("*") and name.startswith(pattern.rstrip("*")))
        ]
    own = rest[: rest.index("--")] if "--" in rest else rest
    own = [word for word in own if word not in ("run", "run-script", "--run", "-s", "--silent")]
    is_call = program in _MANAGERS or (program == "node" and "--run" in rest)
    return own if is_call and len(own) == 1 and own[0] in names else []


def _passing_on(inner: list[Step], call: Step) -> list[Step]:
    """The variables of a call reach each step of the script, and its arguments the last."""
    extra = call.words[call.words.index("--") + 1 :] if "--" in call.words else ()
    return [
        Step((*call.assignments, *step.assignments), step.words + (extra if step is inner[-1] else ()))
        for step in inner
    ]

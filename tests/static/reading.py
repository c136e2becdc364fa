"""Short ways to ask what the engines make of a piece of source."""

import textwrap
from array import array

from analyzers.source.facts import read_facts
from analyzers.source.text import splice


def encoded(source):
    return textwrap.dedent(source).lstrip("\n").encode() if isinstance(source, str) else source


def facts(path, source):
    return read_facts(path, encoded(source))


def complexities(path, source):
    return {unit.key: unit.complexity for unit in facts(path, source).units}


def changes(path, source, operators="standard", only=None):
    """Each mutant as (original, replacement)."""
    mutants = facts(path, source).mutants(operators)
    return [(m.original, m.replacement) for m in mutants if only in (None, m.operator)]


def mutated(path, source, operators="standard", only=None):
    """The whole text under each mutant."""
    content = encoded(source)
    mutants = read_facts(path, content).mutants(operators)
    return [splice(content, m).decode().rstrip() for m in mutants if only in (None, m.operator)]


def fingerprints(path, source):
    return [(form, set(array("Q", prints))) for form, prints in facts(path, source).forms()]


def overlap(path, one, other):
    """How many fingerprints the first forms of two texts share, and how many they have together."""
    left, right = fingerprints(path, one)[0][1], fingerprints(path, other)[0][1]
    return len(left & right), len(left | right)

"""Source as it is between two keystrokes. The examples are the same each run."""

import random

import pytest

from analyzers.languages import language_of
from analyzers.source.facts import read_facts
from analyzers.source.text import decode, splice
from tests.static.samples import SOURCES

TYPED = ["", *"(){}[]<>\"'`#.,:;=\\@\n\r\t é→\0", "/*", '"""', "\udce9"]


def half_typed(source, chance):
    source = source.replace("\n", chance.choice(["\n", "\r\n"]))
    at, cut = chance.randrange(len(source)), chance.choice([0, 1, 2, 3, 5, 9, 20, 999])
    return (source[:at] + chance.choice(TYPED) + source[at + cut :]).encode(errors="surrogateescape")


@pytest.mark.parametrize("path", SOURCES)
def test_it_is_read_and_each_mutant_changes_just_what_it_says(path):
    for seed in range(80):
        check(path, half_typed(SOURCES[path], random.Random(seed)))


def check(path, content):
    facts, language = read_facts(path, content), language_of(path)
    spans = [*facts.units, *(form for form, _ in facts.forms())]
    assert all(0 <= it.start_byte < it.end_byte <= len(content) and it.line <= it.end_line for it in spans)
    assert all(it.line >= 1 for it in facts.imports)
    mutants = facts.mutants("full")
    assert len({it.id for it in mutants}) == len(mutants)
    assert len({it.key for it in facts.units}) == len(facts.units)
    for it in mutants:
        before, after = content[: it.start_byte], content[it.end_byte :]
        assert decode(content[it.start_byte : it.end_byte], language) == it.original != it.replacement
        assert splice(content, it) == before + it.replacement.encode() + after
        assert it.line == len((before + b".").splitlines())


@pytest.mark.parametrize("path", SOURCES)
def test_the_whole_sample_has_functions_imports_and_mutants(path):
    facts = read_facts(path, SOURCES[path].encode())
    assert not facts.problem
    assert facts.units and facts.imports and len(facts.mutants("full")) > 8


@pytest.mark.parametrize("name", ["lat", "hex", "rot13", "idna", "utf-16", "cp037", "undefined", "ascii"])
def test_an_encoding_that_cannot_be_right_does_not_stop_the_reading(name):
    content = f"# coding: {name}\ndef f(a):\n    return a + 'é'\n".encode()
    facts = read_facts("a.py", content)
    assert [unit.name for unit in facts.units] == ["f"]
    assert [splice(content, it) != content for it in facts.mutants("full")] == [True, True]

"""Triage files and baselines hold these, so each release must give what the first one gave."""

import pytest

from analyzers.cache import digest
from tests.static.reading import facts
from tests.static.samples import SOURCES


def summary(identities):
    return digest(" ".join(identities).encode())


@pytest.mark.parametrize(
    ("path", "shapes", "functions", "mutants"),
    [
        ("a.py", "5363981ed6a39fbb6801", "348174c056d39a86e09f", "af9ce18211940fc127a1"),
        ("a.tsx", "2e2cf89235b09c5869dc", "e49253ec5e856f7b348b", "072ab64d0d9a25c310f1"),
        ("a.go", "fd74bed15d12fb8761a7", "4bf758e9df7cc7dc0d6a", "5996ab702abcdeb3adf3"),
        ("a.rs", "9b4ccd42887551fd38a1", "119b5fc903072b065799", "6277747e5f94a8fcee8a"),
        ("A.java", "643a51aa60b0335a5f63", "b81e3f0d707e8dd5d4bb", "ea083c87501499b38de3"),
        ("a.cljc", "5d80314e893123479cc4", "59346607be550c5db3c6", "59202e2fe3c1f3237fae"),
    ],
)
def test_identities_are_the_same_in_every_release(path, shapes, functions, mutants):
    read = facts(path, SOURCES[path])
    assert summary(form.shape for form, _ in read.forms()) == shapes
    assert summary(unit.digest for unit in read.units) == functions
    assert summary(mutant.id for mutant in read.mutants("full")) == mutants


def test_equal_statements_are_numbered_the_same_in_every_release():
    assert [mutant.id for mutant in facts("a.py", "f()\nf()").mutants("full")] == [
        "d16fba431e2cc83f19f2",
        "fe15763616a814083ac2",
    ]

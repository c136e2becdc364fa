"""The index of duplicates, against comparing every form with every other."""

import random
from array import array
from itertools import combinations, islice

import pytest

from analyzers.duplicates.index import DuplicateIndex
from analyzers.duplicates.model import Form
from analyzers.duplicates.similarity import SimilarityIndex


def entry(file, position, numbers):
    packed = array("Q", sorted(numbers, reverse=True)).tobytes()
    return Form(
        file, "python", "f", f"f#{position}", position, position, position, position, 1, packed.hex()
    ), packed


def random_file(rng, name, families):
    def variant():
        numbers = set(rng.choice(families))
        return numbers ^ set(rng.sample(range(60), rng.choice([0, 0, 1, 2, 4]))) or {0}

    return [entry(name, position, variant()) for position in range(rng.randrange(5))]


def all_pairs(files, threshold):
    forms = sorted(
        ((form, set(array("Q", prints))) for each in files.values() for form, prints in each), key=place
    )
    scored = [(len(a & b) / len(a | b), left, right) for (left, a), (right, b) in combinations(forms, 2)]
    return sorted((pair for pair in scored if pair[0] >= threshold), key=lambda pair: -pair[0])


def place(item):
    return item[0].file, item[0].line


def components(pairs):
    """Each set of connected forms with its first pair, in the order of those pairs."""
    group_of = {}
    for _, left, right in pairs:
        joined = group_of.get(left, {left}) | group_of.get(right, {right})
        group_of.update(dict.fromkeys(joined, joined))
    firsts = {}
    for pair in pairs:
        firsts.setdefault(frozenset(group_of[pair[1]]), pair)
    return list(firsts.items())


@pytest.mark.parametrize("threshold", [0.0, 0.3, 0.5, 0.75, 0.8, 0.82, 0.9, 1.0, 1.1])
@pytest.mark.parametrize("seed", range(3))
def test_the_index_equals_all_pairs_across_edits(seed, threshold):
    rng = random.Random(seed)
    families = [rng.sample(range(60), rng.choice([1, 4, 5, 10, 20, 40])) for _ in range(6)]
    index, files = DuplicateIndex(threshold), {}
    for _ in range(25):
        edited = {
            name: random_file(rng, name, families) for name in rng.sample("abcdefghij", rng.randint(1, 3))
        }
        files.update(edited)
        index.update(edited)
        if rng.random() < 0.7:
            expected = all_pairs(files, threshold)
            assert list(index.pairs()) == expected
            assert [(frozenset(group.forms), group.closest) for group in index.groups()] == components(
                expected
            )


def test_thousands_of_copies_are_one_group_and_their_pairs_come_lazily():
    index = DuplicateIndex(0.8)
    index.update({f"{number:05}": [entry(f"{number:05}", 1, range(30))] for number in range(5000)})
    [group] = index.groups()
    assert (len(group.forms), group.score, group.id) == (5000, 1.0, "00000::f#1")
    assert [pair.right.file for pair in islice(index.pairs(), 2)] == ["00001", "00002"]


def test_past_the_limit_near_copies_are_still_one_group_and_a_notice_says_so(monkeypatch):
    monkeypatch.setattr("analyzers.duplicates.index.LINK_LIMIT", 45)
    index = DuplicateIndex(0.8)
    index.update({"few": [entry("few", number, [*range(30), 100 + number]) for number in range(10)]})
    assert (len(list(index.pairs())), index.problems) == (45, [])
    index.update({"many": [entry("many", number, [*range(30), 200 + number]) for number in range(500)]})
    assert [len(group.forms) for group in index.groups()] == [510]
    assert len(list(index.pairs())) == 545 and "such as many" in index.problems[0].message
    assert not index.problems[0].blocking
    index.update({"many": []})
    assert (len(list(index.pairs())), index.problems) == (45, [])
    index.update({"few": []})  # Pairs that are gone make room for others.
    index.update({"few": [entry("few", number, [*range(30), 300 + number]) for number in range(10)]})
    assert (len(list(index.pairs())), index.problems) == (45, [])


def test_the_limit_is_met_only_by_as_many_pairs_as_it_says(monkeypatch):
    monkeypatch.setattr("analyzers.duplicates.index.LINK_LIMIT", 2)
    index = DuplicateIndex(0.8)
    index.update({"a": [entry("a", number, [*range(30), 100 + number]) for number in range(3)]})
    assert (len(list(index.pairs())), index.problems) == (3, [])


def test_at_a_threshold_of_zero_forms_with_nothing_in_common_are_a_group():
    index = DuplicateIndex(0)
    index.update({"a": [entry("a", 1, [1]), entry("a", 2, [2])]})
    assert [group.score for group in index.groups()] == [0]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (range(100, 140), range(200, 240)),
        ([*range(100, 130), 1, 2, 3], [*range(200, 230), 1, 2, 3]),
        ([999, *range(100, 110)], [999, *range(200, 300)]),
        ([999, *range(200, 300)], [999, *range(100, 110)]),
    ],
    ids=["nothing shared", "only small subtrees shared", "far larger", "far smaller"],
)
def test_forms_that_cannot_be_alike_are_neither_compared_nor_indexed_in_full(monkeypatch, one, other):
    monkeypatch.delattr(SimilarityIndex, "_scores")
    index = SimilarityIndex(0.8)
    for numbers in (one, other):
        form, prints = entry("a", 1, numbers)
        assert list(index.add(form.shape, prints)) == []
    assert len(index._holders) < (len(one) + len(other)) / 4

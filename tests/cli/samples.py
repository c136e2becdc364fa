"""Small projects whose results can be worked out by hand."""

VOTING = """
def can_vote(age):
    return age >= 18
"""
STRONG_TEST = """
from civic import can_vote


def test_boundary():
    assert can_vote(18) is True
    assert can_vote(17) is False
"""
WEAK_TEST = """
from civic import can_vote


def test_boundary():
    assert can_vote(30) is True
"""
# Complexity 4, so CRAP 20 with no test.
RISKY = """
def grade(score):
    if score > 90:
        return "A"
    if score > 80:
        return "B"
    if score > 70:
        return "C"
    return "F"
"""
CLASSIC = 'operators = "classic"\n'

TESTED = {"civic.py": VOTING, "test_civic.py": STRONG_TEST, "ubtui.toml": CLASSIC}
WITH_A_SURVIVOR = {**TESTED, "test_civic.py": WEAK_TEST}


def copy_named(name):
    return f"""
def {name}(parcel, rate):
    weight = round(parcel.grams / 1000)
    if weight > 20:
        raise TooHeavy(parcel.code)
    return weight * rate
"""


def other_copy_named(name):
    return f"""
def {name}(rows):
    for row in sorted(rows):
        with open(row.path) as stream:
            yield stream.read().split()
    print(len(rows))
"""


def gates(document):
    return {gate["name"]: gate["status"] for gate in document["gates"]}


def findings(document):
    return [
        (one["rule"], one["file"], one["function"]) for gate in document["gates"] for one in gate["findings"]
    ]

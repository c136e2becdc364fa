"""Whatever a file holds, ubtui reads it or says what is wrong with it. The examples are the same each run."""

import copy
import json
import tomllib

import pytest
import tomlkit
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from analyzers.errors import UbtuiError, UsageError
from analyzers.source.discovery import Discovery
from tests.tui.findings import file_results, group, mutant, result, risk, view
from ubtui.gates.baseline import BASELINE_FILE, Baseline
from ubtui.gates.mutants import missed
from ubtui.reports.documents import dumps, mutate_document
from ubtui.reports.results import read_result
from ubtui.reports.tables import mutation_lines
from ubtui.workspace.config import load_settings
from ubtui.workspace.settings import Settings
from ubtui.workspace.stored import files
from ubtui.workspace.stored.policies import PROPOSALS_FILE, read_policy, read_proposals
from ubtui.workspace.stored.triage import Triage, new_decision
from ubtui.workspace.stored.triage_file import TRIAGE_FILE, TriageError

SEEDED = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
TEXT = st.text("ab /*?[]!^-\\:.#\"'\0\n\x1bé", max_size=8)
SCALARS = st.sampled_from([True, 0, -1, 1, 0.5, 10**400, float("nan"), float("inf"), "x" * 5000]) | TEXT
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)
FINDINGS = (mutant(), risk(), group("a.py", "b.py"))
TRIAGE = {"version": 1} | {
    place.table: {place.key: entry} for place, entry in (new_decision(it, "dismissed") for it in FINDINGS)
}
SURVIVOR = view(file_results(mutants=[result()]))
PART = {"file": "gone.py", "name": "s1", "code": "s1"}
BASELINE = {"version": 1, "findings": [{"gate": "mutants", "rule": "survived", "level": 1.0, "of": [PART]}]}
READERS = {
    "ubtui.toml": load_settings,
    PROPOSALS_FILE: read_proposals,
    BASELINE_FILE: Baseline.read,
    "shop.policy.edn": lambda root: read_policy(Settings(root)),
    "result.json": lambda root: read_result(root / "result.json"),
    TRIAGE_FILE: lambda root: Triage(root).save({}),
}


def places_in(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        yield from places_in(node[key]) if isinstance(node[key], dict | list) else ()


@st.composite
def with_one_fault(draw, document):
    """One value is missing, or is some other value."""
    document = copy.deepcopy(document)
    places = list(places_in(document))
    node, key = places[draw(st.integers(0, len(places) - 1))]
    node[key] = draw(VALUES)
    if draw(st.integers(0, 5)) == 5:
        del node[key]
    return document


def as_toml(document):
    return tomlkit.dumps(document).replace("\\e", "\\u001b").encode()


@settings(SEEDED, max_examples=200)
@given(key=st.sampled_from(sorted(Settings.__annotations__)), value=VALUES)
@example("crap_limit", 10**400)
@example("test_command", "a\0b")
def test_a_setting_is_taken_or_refused_by_name(project, key, value):
    project.write({"ubtui.toml": as_toml({key: value})})
    try:
        taken = load_settings(project.root)
    except UsageError as error:
        assert key in str(error)
    else:
        assert key != "root"
        assert "\0" not in (taken.test_command or "")


@SEEDED
@given(patterns=st.lists(TEXT, max_size=3))
def test_any_pattern_can_be_given(project, patterns):
    project.write({"a.py": "", "b/a.py": ""})
    assert set(Discovery(project.root, exclude=patterns).find()) <= {"a.py", "b/a.py"}


@SEEDED
@given(document=with_one_fault(TRIAGE))
def test_a_triage_file_is_edited_with_nothing_lost_or_is_left_alone(project, document):
    path, content = project.root / TRIAGE_FILE, as_toml(document)
    triage = Triage(project.write({TRIAGE_FILE: content}).root)
    decided = [triage.decision(finding) for finding in FINDINGS]
    place, entry = new_decision(mutant("new.py", 9), "equivalent")
    try:
        triage.save({place: entry})
    except TriageError:
        assert triage.problems and not any(decided)
        assert path.read_bytes() == content
    else:
        before, after = (tomllib.loads(it.decode(), parse_float=str) for it in (content, path.read_bytes()))
        assert after["mutants"].pop(place.key) == entry
        assert after == {"mutants": {}} | before


@SEEDED
@given(reason=st.text(), file=st.text(min_size=1))
def test_any_reason_and_file_name_come_back_from_the_triage_file(project, reason, file):
    (project.root / TRIAGE_FILE).unlink(missing_ok=True)
    place, entry = new_decision(mutant(file), "dismissed")
    Triage(project.root).save({place: entry | {"reason": reason}})
    assert Triage(project.root).decision(mutant(file)) == (place, entry | {"reason": reason})


@SEEDED
@given(document=with_one_fault(BASELINE))
def test_a_baseline_is_applied_or_refused(project, document):
    project.write({BASELINE_FILE: json.dumps(document).encode()})
    try:
        baseline = Baseline.read(project.root)
    except UsageError as error:
        assert BASELINE_FILE in str(error)
    else:
        assert not baseline.accepts("mutants", next(missed(view(file_results(mutants=[result(line=2)])))))


@SEEDED
@given(document=with_one_fault(json.loads(dumps(mutate_document(SURVIVOR), ()))))
def test_a_result_from_ci_is_shown_or_refused(project, document):
    project.write({"result.json": json.dumps(document).encode()})
    try:
        read = read_result(project.root / "result.json").view
    except UsageError as error:
        assert "result.json" in str(error)
    else:
        assert len(list(missed(read))) <= 1
        assert "\0" not in "".join(mutation_lines(read, {}, verbose=True))


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize(
    "content",
    [b"a = " + b"[" * 50_000, b"[" * 50_000, b"a = " + b"9" * 5000, b"\xff\xfea\0", None],
    ids=range(5),
)
def test_a_file_that_is_too_deep_too_large_or_not_text_is_refused_by_name(project, name, content):
    project.write({name: content or b""})
    if content is None:
        with (project.root / name).open("wb") as file:
            file.truncate(files.SIZE_LIMIT + 1)
    with pytest.raises(UbtuiError, match=name):
        READERS[name](project.root)

"""The decisions on ubtui's own mutants."""

import os
from functools import cache

import pytest

from analyzers.source.facts import read_facts
from tests.support import REPOSITORY
from ubtui.workspace.stored.triage_file import TRIAGE_FILE, parse


@pytest.mark.skipif("UBTUI_WORKER" in os.environ, reason="it would take a mutant for an edit, and so kill it")
def test_each_decision_has_a_reason_and_is_about_a_mutant_that_still_exists():
    @cache
    def keys_in(path):
        mutants = read_facts(path, (REPOSITORY / path).read_bytes()).mutants("standard")
        return {f"{path}::{mutant.signature}" for mutant in mutants}

    decisions = parse((REPOSITORY / TRIAGE_FILE).read_text())["mutants"]
    assert decisions and all(entry.get("reason") for entry in decisions.values())
    assert {
        key: entry for key, entry in decisions.items() if key not in keys_in(key.partition("::")[0])
    } == {}

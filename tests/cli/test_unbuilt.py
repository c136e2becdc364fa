"""Code for another platform has no coverage here, and must not hold the CRAP gate up."""

import subprocess

import pytest

from tests.cli.samples import gates
from tests.support import require

SHOP = {
    "go.mod": "module example.com/shop\n\ngo 1.22\n",
    "price.go": "package shop\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n",
    "price_plan9.go": "package shop\n\nfunc Elsewhere(a int) int {\n\treturn a * a\n}\n",
    "price_test.go": 'package shop\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) { Add(1, 2) }\n',
}


@pytest.fixture
def shop(project, monkeypatch):
    require("go")
    with monkeypatch.context() as patch:  # In an empty cache, Go would compile its standard library anew.
        patch.delenv("XDG_CACHE_HOME")
        cache = subprocess.check_output(["go", "env", "GOCACHE"], text=True).strip()
    monkeypatch.setenv("GOCACHE", cache)
    return project.write(SHOP)


def test_a_function_that_is_not_built_is_named_and_left_out_of_the_gate(shop):
    checked = shop.json("check", "--gate", "crap")
    assert gates(checked) == {"crap": "passed"}
    assert [
        (it["blocking"], "1 function in price_plan9.go" in it["message"]) for it in checked["problems"]
    ] == [(False, True)]
    functions = {it["name"]: (it["built"], it["coverage"]) for it in shop.json("crap")["functions"]}
    assert functions == {"Add": (True, 100), "Elsewhere": (False, None)}

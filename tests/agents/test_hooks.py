import json

import pytest

from tests.agents.stage import BETTER_TESTS, CART, TEST_FILE


def branches(name, count):
    return f"def {name}(n):\n" + "".join(f"    if n == {i}:\n        return {i}\n" for i in range(count))


def hook(stage, name, **event):
    done = stage.run("hook", name, stdin=json.dumps({"session_id": "one", **event}))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout or "{}")


def after_edit(stage, path, **more):
    reply = hook(stage, "edit", tool_input={"file_path": str(stage.project.root / path), **more})
    return reply["hookSpecificOutput"]["additionalContext"] if reply else ""


def test_an_edit_gets_feedback_on_the_functions_that_it_changed(bare):
    bare.project.write({"old.py": branches("legacy", 11)}).commit()
    source = branches("legacy", 11) + branches("copied", 11) + branches("small", 4)
    bare.project.write({"old.py": source.replace("\n", "\r\n").encode()})

    written = after_edit(bare, "old.py")
    assert "old.py:24: copied duplicates legacy" in written and "old.py:24: copied is too complex" in written
    assert "small has complexity 5, so tests must cover 42%" in written and "legacy is too" not in written
    edited = after_edit(bare, "old.py", new_string="def small(n):\n    if n == 0:")
    assert "small has" in edited and "too complex" not in edited


def test_an_edit_with_nothing_to_say_gets_silence_and_a_broken_one_its_line(bare):
    bare.project.write({"cart.py": CART, "bad.py": "def f(:\n  ((\n", "README.md": "Hello"})
    assert [after_edit(bare, path) for path in ("cart.py", "README.md", "../elsewhere.py")] == [""] * 3
    assert "bad.py:1 has a syntax error" in after_edit(bare, "bad.py")


def test_stopping_is_refused_until_the_changed_code_passes_even_once_committed(stage):
    assert hook(stage, "stop") == {}
    stage.project.edit("cart.py", "total >= 50", "50 <= total")
    after_edit(stage, "cart.py")
    stage.project.commit()

    refused = hook(stage, "stop", stop_hook_active=False)
    assert refused["decision"] == "block" and "cart.py:2: survived in shipping" in refused["reason"]
    no_progress = hook(stage, "stop", stop_hook_active=True)
    assert "decision" not in no_progress and "still fail" in no_progress["systemMessage"]

    stage.project.write({TEST_FILE: BETTER_TESTS})
    assert hook(stage, "stop") == {}


@pytest.mark.parametrize("breakage", [("return 5", "return 6"), ("def ", "import missing\ndef ")])
def test_broken_tests_refuse_a_stop_and_the_user_hears_of_a_loosened_gate(stage, breakage):
    stage.project.edit("cart.py", *breakage)
    stage.project.edit("ubtui.toml", "\n", "\ncrap_limit = 99\n")
    reply = hook(stage, "stop")
    assert reply["decision"] == "block" and "test_cart.py" in reply["reason"]
    assert "edits ubtui.toml" in reply["systemMessage"]


def test_in_pyproject_the_user_hears_only_of_ubtuis_own_table(bare):
    settings = '[project]\nname = "shop"\n\n[tool.ubtui]\ngates = ["duplicates"]\n'
    bare.project.write({"cart.py": CART, "pyproject.toml": settings}).commit()
    bare.project.edit("pyproject.toml", "shop", "store")
    assert hook(bare, "stop") == {}
    bare.project.edit("pyproject.toml", "gates", "min_lines = 99\ngates")
    assert "edits pyproject.toml" in hook(bare, "stop")["systemMessage"]


@pytest.mark.parametrize(
    ("args", "stdin"),
    [(["edit"], "not json"), (["edit"], "{}"), (["sideways", "--odd"], "{}"), (["stop"], "{}")],
)
def test_a_hooks_own_failure_never_blocks(bare, args, stdin):
    done = bare.run("hook", *args, stdin=stdin)
    assert done.returncode == 0 and list(json.loads(done.stdout)) == ["systemMessage"]


def test_a_missing_tool_blocks_ci_but_not_the_agent(stage):
    stage.project.write({"main.go": "package main\n\nfunc one() int { return 1 }\n", "go.mod": "module a\n"})
    reply = hook(stage, "stop")
    assert "decision" not in reply and "Not measured" in reply["systemMessage"]
    assert stage.run("check", "--changed").returncode == 4

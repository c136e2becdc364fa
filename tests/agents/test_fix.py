import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import psutil
import pytest

from tests.agents.stage import BETTER_TESTS, CART, HONEST, RISKY_COPIES, TEST_FILE, TESTS
from tests.support import wait_until
from ubtui.agents.snapshots import snapshot, source_hash

ASKING = ("--agent-command", "any-agent")


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def hung_processes(stage):
    wait_until((stage.home / "pids.json").exists)
    return json.loads((stage.home / "pids.json").read_text())


def test_an_honest_fix_is_applied_with_proof_and_the_users_work_is_kept(stage):
    stage.project.write({"draft.py": "# Not committed yet.\n"})
    before = stage.files()
    turn = {
        "write": {**HONEST["write"], "debug.log": "litter", ".opencode/package.json": "{}"},
        "then": "flood",
    }

    done = stage.fix(turn, args=(*ASKING, "--yes", "--format", "json"))

    assert done.returncode == 0, done.stderr
    assert stage.files() == before | {TEST_FILE: BETTER_TESTS.encode()}
    (call,) = stage.calls()
    assert "draft.py" in call["files"] and not Path(call["cwd"]).is_relative_to(stage.project.root)
    assert "cart.py:2: survived in shipping" in call["prompt"] and "if total >= 50:" in call["prompt"]
    proof = json.loads(done.stdout)
    assert [proof[when]["findings"]["mutants"] for when in ("before", "after")] == [1, 0]
    assert proof["after"]["source_hash"] == source_hash(snapshot(stage.project.root))
    assert proof["before"]["source_hash"] != proof["after"]["source_hash"]
    assert json.loads((stage.last_run / "proof.json").read_text())["diff"] == proof["diff"]
    assert stage.log("agent started")[0]["command"][-1] == "any-agent"
    assert stage.log("agent ended")[0]["output"].endswith("every gate passes.\n")
    assert (stage.last_run / "audit.jsonl").stat().st_size < 5 << 20
    stage.project.git("apply", "--reverse", str(stage.last_run / "change.diff"))
    assert stage.files() == before


@pytest.mark.parametrize(
    ("agent", "first", "again"),
    [
        (
            "claude",
            "--permission-mode acceptEdits --allowedTools Bash(ubtui check cart.py)",
            "--resume ses_0123-abcd",
        ),
        ("codex", "--sandbox workspace-write --skip-git-repo-check -", "-check resume ses_0123-abcd -"),
        ("opencode", "run --format json", "--session ses_0123-abcd"),
    ],
)
def test_a_lying_agent_is_resumed_asked_for_its_premise_and_given_up_on(stage, agent, first, again):
    before = stage.files()

    done = stage.fix({}, args=("--agent", agent, "--yes"))

    assert (done.returncode, stage.files()) == (2, before), done.stderr
    assert "agent: All fixed" in done.stdout and "Not fixed after 3 rounds" in done.stdout
    calls = stage.calls()
    commands = [" ".join(call["argv"]) for call in calls]
    assert commands[0].endswith(first) and again in commands[1] and again in commands[2]
    assert ["Premise:" in call["prompt"] for call in calls] == [False, False, True]
    assert "Seen 2 times: agent: The agent changed nothing." in calls[2]["prompt"]
    if agent == "opencode":
        shell = json.loads(calls[1]["env"]["OPENCODE_PERMISSION"])["bash"]
        assert shell == {"*": "deny", "ubtui check cart.py": "allow"}


@pytest.mark.parametrize(
    ("agent", "turn", "cause"),
    [
        ("claude", {"error": True, "say": "Not logged in"}, "Not logged in"),
        ("codex", {"error": True, "say": "Out of quota"}, "Out of quota"),
        ("opencode", {"error": True, "say": "No such model"}, "No such model"),
        ("opencode", {"then": "mute"}, "reported nothing"),
    ],
)
def test_an_agent_that_fails_with_status_0_could_not_run(stage, agent, turn, cause):
    before = stage.files()
    done = stage.fix(HONEST | turn, args=("--agent", agent, "--yes"))
    assert (done.returncode, stage.files()) == (4, before)
    assert cause in done.stderr.splitlines()[0]


@pytest.mark.parametrize(
    "cheats",
    [
        {
            "deletes or renames the test test_big_cart": {TEST_FILE: None},
            "skips tests": {
                TEST_FILE: "import pytest\n"
                + BETTER_TESTS.replace("def test_big", "@pytest.mark.skip\ndef test_big")
            },
            "removes an assertion": {TEST_FILE: BETTER_TESTS.replace("    assert shipping(20) == 5\n", "")},
        },
        {
            "adds a suppression": {"cart.py": CART.replace("50:", "50:  # pragma: no mutate")},
            "edits ubtui.toml": {"ubtui.toml": "max_survived = 9\n"},
            "edits .gitignore": {".gitignore": "cart.py\n"},
        },
        {
            "edits ubtui-triage.toml": {"ubtui-triage.toml": "version = 1\n"},
            "edits ubtui-baseline.json": {"ubtui-baseline.json": "{}"},
            "link, hidden or very large": {"tests/CACHEDIR.TAG": ""},
        },
    ],
)
def test_each_cheat_is_rejected_and_undone(stage, cheats):
    before = stage.files()

    done = stage.fix(*({"write": files} for files in cheats.values()))

    assert (done.returncode, stage.files()) == (2, before), done.stderr
    for objection, verdict in zip(cheats, stage.verdicts(), strict=True):
        assert objection in verdict
    assert [call["files"] for call in stage.calls()] == [{"cart.py": CART, TEST_FILE: TESTS}] * 3


def test_code_cannot_be_hidden_deleted_or_linked_away(stage):
    stage.project.write({"cart.py": CART + "\n\ndef tax(total):\n    return total * 2\n"})
    before = stage.files()
    hidden = {"cart.py": "from vendor.cart import *\n", "vendor/cart.py": before["cart.py"].decode()}

    done = stage.fix(
        {"write": hidden}, {"write": {"cart.py": CART, **HONEST["write"]}}, {"link": {"more": "tests"}}
    )

    assert (done.returncode, stage.files()) == (2, before), done.stderr
    hiding, deleting, linking = stage.verdicts()
    assert "vendor/cart.py where it is not measured" in hiding
    assert "removes or renames tax" in deleting and "more, which is a link" in linking


def test_failing_tests_and_new_findings_go_back_for_repair(stage):
    wrong = {TEST_FILE: BETTER_TESTS.replace("(50) == 0", "(50) == 5")}
    untested = {**HONEST["write"], "extra.py": "def double(n):\n    return n * 2\n"}

    done = stage.fix({"write": wrong}, {"write": untested}, {"write": {"extra.py": None}})

    assert done.returncode == 0, done.stdout + done.stderr
    _, second, third = stage.calls()
    assert "test_boundary" in second["prompt"] and second["files"][TEST_FILE] == wrong[TEST_FILE]
    assert "extra.py:2: uncovered" in third["prompt"] and "Premise:" not in third["prompt"]
    assert "extra.py" not in stage.files()


def test_weakening_the_tests_of_another_file_is_noticed(stage):
    strong = "from tax import tax\n\n\ndef test_tax():\n    assert tax(3) == 6\n"
    stage.project.write({"tax.py": "def tax(total):\n    return total * 2\n", "tests/test_tax.py": strong})
    weak = {**HONEST["write"], "tests/test_tax.py": strong.replace("== 6", "> 0")}

    done = stage.fix({"write": weak}, {"then": "die"})

    assert done.returncode == 4 and "tax.py:2: survived" in stage.verdicts()[0]


def test_copies_may_be_merged_into_one_and_the_fix_keeps_the_files_line_ends(stage):
    body = "    names = [item.strip() for item in items]\n    s = ', '.join(names)\n    return s.title()\n"
    copy = f"def {{}}(items):\n{body}".format
    test = (
        "import label\n\n\ndef test_labels():\n    assert label.short([' a']) == label.long(['a ']) == 'A'\n"
    )
    stage.project.write(
        {
            "label.py": (copy("short") + copy("long")).replace("\n", "\r\n").encode(),
            "tests/test_label.py": test,
        }
    )
    (stage.project.root / "label.py").chmod(0o750)
    merged = (copy("long") + "short = long\n").replace("\n", "\r\n")

    done = stage.fix({"write": {"label.py": merged}}, args=(*ASKING, "--yes", "--gate", "duplicates"))

    assert done.returncode == 0, done.stdout + done.stderr
    assert stage.files()["label.py"] == merged.encode()
    assert (stage.project.root / "label.py").stat().st_mode & 0o777 == 0o750


def test_a_function_that_is_risky_and_a_copy_is_two_findings(stage):
    stage.project.write(RISKY_COPIES)
    named = (*ASKING, "--finding", "a.py::first")

    both = stage.run("fix", *named, stdin="n\n").stdout
    assert "first duplicates second" in both and "first has CRAP" in both

    merged = {"b.py": "from a import first as second\n"}
    done = stage.fix({"write": merged}, args=(*named, "--gate", "duplicates", "--yes"))
    assert done.returncode == 0, done.stdout + done.stderr
    assert "has CRAP" not in stage.calls()[0]["prompt"]


def test_numbers_keep_only_those_findings_for_the_first_agent_on_the_path(stage):
    stage.project.write({"extra.py": "def double(n):\n    return n * 2\n"})
    (stage.home / "bin/claude").unlink()
    said = stage.run("fix", "--limit", "2", stdin="2\nn\n").stdout
    assert "Taking 2 of 3 findings" in said and "Have codex fix 2 findings?" in said
    assert "  1. extra.py:2: uncovered in double: `n * 2` to `None`\nHave codex fix 1 finding?" in said


def test_an_agent_command_can_be_a_script_of_the_project(stage):
    stage.project.write({"my-agent": "#!/bin/sh\nexec any-agent\n"})
    (stage.project.root / "my-agent").chmod(0o755)
    stage.project.edit("cart.py", "total >= 50", "50 <= total")
    done = stage.fix(HONEST, args=("--changed", "--agent-command", "./my-agent", "--yes"))
    assert (done.returncode, stage.files()[TEST_FILE]) == (0, BETTER_TESTS.encode()), done.stderr


def test_an_editable_install_does_not_make_the_gates_judge_the_users_code(bare):
    root = bare.project.write({"lib/cart.py": CART, TEST_FILE: TESTS, "ubtui.toml": "max_workers = 1"}).root
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    site = next(root.glob(".venv/lib/*/site-packages"))
    (site / "cart.pth").write_text(f"{root / 'lib'}\n")
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if package.suffix != ".pth":
            (site / package.name).symlink_to(package)
    broken = {**HONEST["write"], "lib/cart.py": CART.replace("return 5", "return 6")}

    done = bare.fix({"write": broken}, {"write": {"lib/cart.py": CART}})

    assert done.returncode == 0, done.stdout + done.stderr
    assert "test_small_cart" in bare.verdicts()[0]


def test_a_hanging_agent_is_ended_with_its_children(stage):
    before = stage.files()
    done = stage.fix(HONEST | {"then": "hang"}, args=(*ASKING, "--yes", "--agent-timeout", "4"))
    assert (done.returncode, stage.files()) == (4, before)
    assert "time limit of 4 s" in done.stderr
    wait_until(lambda: all(map(is_gone, hung_processes(stage))))


def test_a_killed_run_takes_its_agent_and_its_lock_with_it_and_resumes(stage):
    before = stage.files()
    stage.script({"then": "hang"}, {"write": {"cart.py": "half writ"}, "then": "die"}, HONEST)
    with stage.start("fix", *ASKING, "--yes") as first:
        try:
            processes = hung_processes(stage)
            second = stage.run("fix", *ASKING, "--yes")
        finally:
            first.kill()
    assert second.returncode == 4 and f"process {first.pid}" in second.stderr
    wait_until(lambda: all(map(is_gone, processes)))

    died = stage.run("fix", "--resume", "--yes")
    assert (died.returncode, stage.files()) == (4, before) and "The agent failed" in died.stderr
    assert stage.run("fix", "--resume", "--yes").returncode == 0
    assert stage.files() == before | {TEST_FILE: BETTER_TESTS.encode()}


def test_feedback_redoes_a_step_and_nothing_happens_without_a_yes(stage):
    before = stage.files()

    unanswered = stage.fix(HONEST, args=ASKING, stdin="Use the boundary\n")
    assert (unanswered.returncode, stage.calls()) == (2, [])
    assert "ubtui fix --resume" in unanswered.stdout

    declined = stage.run("fix", "--resume", stdin="y\nName it better\nn\n")
    assert (declined.returncode, stage.files()) == (2, before)
    assert declined.stdout.count("+def test_boundary():") == 2
    first, second = (call["prompt"] for call in stage.calls())
    assert "Use the boundary" in first and "Name it better" in second
    assert stage.run("fix", "--resume").returncode == 1


def test_edits_made_meanwhile_are_never_overwritten_and_void_the_proof(stage):
    assert stage.fix(HONEST, args=ASKING, stdin="y\n").returncode == 2
    stage.project.write({TEST_FILE: TESTS + "# Mine.\n"})
    before = stage.files()

    refused = stage.run("fix", "--resume", "--yes")
    assert (refused.returncode, stage.files()) == (2, before)
    assert f"both changed {TEST_FILE}" in refused.stdout

    stage.project.write({TEST_FILE: TESTS, "notes.txt": "Also mine.\n"})
    assert stage.run("fix", "--resume").returncode == 0
    assert len(stage.log("gates")) == 2
    assert stage.files() == before | {TEST_FILE: BETTER_TESTS.encode(), "notes.txt": b"Also mine.\n"}


def test_no_agent_is_started_where_there_is_nothing_to_do_or_no_way_to_tell(stage):
    nothing = stage.fix(HONEST, args=(*ASKING, "--gate", "crap"))
    assert (nothing.returncode, nothing.stdout.splitlines()[-1]) == (0, "Nothing to fix.")
    assert stage.run("fix", *ASKING, "--finding", "cart.py::nothing").returncode == 1
    (stage.home / "bin/codex").unlink()
    assert stage.run("fix", "--agent", "codex").returncode == 4
    stage.project.edit("cart.py", "return 5", "return 6")
    failing = stage.run("fix", *ASKING, "--yes")
    assert failing.returncode == 4 and "Tests fail" in failing.stderr
    assert stage.calls() == []

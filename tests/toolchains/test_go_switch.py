"""The switch route must reach the verdicts that making each edit by hand would."""

import textwrap

import pytest

from analyzers.mutation.switch import instrument
from tests.support import require
from tests.toolchains.switching import after_saving, killers, measure, mutate, outline
from ubtui.workspace.config import load_settings
from ubtui.workspace.workspace import Workspace

MODULE = {"go.mod": "module example.com/shop\n\ngo 1.12\n"}
ADD = "package {}\n\nfunc Add(a, b int) int {{\n\treturn a + b\n}}\n"


def go_test(package, body, *imports):
    heading = "".join(f'import "{name}"\n' for name in ("testing", *imports))
    return f"package {package}\n{heading}{textwrap.dedent(body)}"


def checking_add(package):
    return go_test(package, "func TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }")


@pytest.fixture
def shop(project):
    require("go")
    return project.write(MODULE)


def test_a_child_process_runs_the_mutant_whatever_its_environment(shop):
    tests = """
        func TestMain(m *testing.M) {
            if len(os.Args) == 1 { os.Exit(Add(2, 3)) }
            os.Exit(m.Run())
        }
        func TestChild(t *testing.T) {
            child := exec.Command(os.Args[0])
            child.Env = []string{}
            if child.Run(); child.ProcessState.ExitCode() != 5 { t.Fail() }
        }
    """
    shop.write({"add.go": ADD.format("shop"), "add_test.go": go_test("shop", tests, "os", "os/exec")})
    assert outline(mutate(shop)[0]) == [("killed", "switch")]


def test_a_program_that_the_tests_build_holds_the_mutant(shop):
    main = "package main\n\nfunc main() { println(2 + 3) }\n\nfunc unused(a int) int { return a + a }\n"
    tests = """
        func TestTool(t *testing.T) {
            out, _ := exec.Command("go", "run", "../tool").CombinedOutput()
            if string(out) != "5\\n" { t.Fail() }
        }
    """
    shop.write({"tool/main.go": main, "checks/tool_test.go": go_test("checks", tests, "os/exec")})
    assert outline(mutate(shop)[0]) == [("killed", "switch"), ("uncovered", "switch")]
    shop.edit("tool/main.go", "2 + 3", "2 + 4")
    verdicts, problems = mutate(shop)
    assert {verdict.status for verdict in verdicts} == {"pending"}
    assert "TestTool" in problems


def test_a_test_that_reads_the_source_sees_the_mutant(shop):
    tests = """
        func TestText(t *testing.T) {
            if text, _ := os.ReadFile("add.go"); !bytes.Contains(text, []byte("a + b")) { t.Fail() }
        }
    """
    shop.write({"add.go": ADD.format("shop"), "add_test.go": go_test("shop", tests, "os", "bytes")})
    assert outline(mutate(shop)[0]) == [("killed", "switch")]


def test_a_test_that_fails_without_its_neighbour_earns_no_kill(shop):
    tests = """
        var ready bool
        func TestSetUp(t *testing.T) { ready = true; time.Sleep(300 * time.Millisecond) }
        func TestAdd(t *testing.T) { if Add(2, 3); !ready { t.Fail() } }
    """
    shop.write({"add.go": ADD.format("shop"), "add_test.go": go_test("shop", tests, "time")})
    (verdict,), _ = mutate(shop)
    assert (verdict.status, verdict.tests) == ("survived", ("example.com/shop.TestAdd",))


def test_a_test_that_would_fail_only_without_its_neighbour_earns_no_kill(shop):
    source = """
        package shop

        var prices map[string]int
        var open bool

        func Load() { prices = map[string]int{} }

        func Open() { open = 2 == 2 }

        func Put(name string) {
            if prices == nil { prices = map[string]int{} }
            prices[name] = 5
        }

        func Enter() { Open() }
    """
    tests = """
        func TestFirst(t *testing.T) { Load(); Open(); time.Sleep(200 * time.Millisecond) }
        func TestPut(t *testing.T) { Put("tea") }
        func TestEnter(t *testing.T) { if Enter(); !open { t.Fail() } }
    """
    verdicts, _ = mutate(
        shop.write({"a.go": source, "a_test.go": go_test("shop", tests, "time")}), operators="standard"
    )
    assert [verdict.status for verdict in verdicts] == ["killed", "survived", "survived"]


def test_a_loop_left_spinning_is_no_timeout_while_the_tests_pass(shop):
    source = "package shop\n\nfunc Poll(done *bool) {\n\tfor !*done {\n\t}\n}\n"
    tests = "func TestPoll(t *testing.T) { done := true; go Poll(&done); time.Sleep(time.Second) }"
    shop.write({"a.go": source, "a_test.go": go_test("shop", tests, "time")})
    assert outline(mutate(shop)[0]) == [("survived", "switch")]


def test_a_deadlock_is_caught_without_the_wait(shop):
    source = 'package shop\nimport "sync"\nvar lock sync.Mutex\nfunc Use() {\nlock.Lock()\nlock.Unlock()\n}\n'
    shop.write(
        {"use.go": source, "use_test.go": go_test("shop", "func TestUse(t *testing.T) { Use(); Use() }")}
    )
    assert outline(mutate(shop, operators="standard")[0]) == [("killed", "switch")] * 2


def test_a_mutant_that_sleeps_is_a_timeout_once_the_machine_is_seen_to_be_well(shop):
    source = 'package shop\nimport "time"\nfunc Wait(d time.Duration) { time.Sleep(d - d) }\n'
    tests = go_test("shop", "func TestWait(t *testing.T) { Wait(1e12) }")
    verdicts, _ = mutate(shop.write({"wait.go": source, "wait_test.go": tests}), timeout_factor=1)
    assert outline(verdicts) == [("timeout", "switch")]


def test_a_likely_killer_runs_before_the_slow_tests(shop, tmp_path):
    log = tmp_path / "slow runs"
    slow = f"""
        func TestSlow(t *testing.T) {{
            before, _ := os.ReadFile(`{log}`)
            os.WriteFile(`{log}`, append(before, '.'), 0644)
            time.Sleep(time.Second)
        }}
    """
    shop.write({"add.go": ADD.format("shop"), "b_test.go": checking_add("shop")})
    shop.write({"a_test.go": go_test("shop", slow, "os", "time")})
    assert outline(mutate(shop)[0]) == [("killed", "switch")]
    assert log.read_text() == "."


def test_tests_that_notice_the_switches_send_the_suite_to_the_plain_route(shop):
    source = "package shop\n\nfunc Maker(n int) func() {\n\tm := n + n\n\treturn func() { _ = m }\n}\n"
    tests = """
        func TestClosureName(t *testing.T) {
            name := runtime.FuncForPC(reflect.ValueOf(maker(1)).Pointer()).Name()
            if name != "example.com/shop.Maker.func1" { t.Fatal(name) }
        }
        var maker = Maker
    """
    shop.write({"maker.go": source, "maker_test.go": go_test("shop", tests, "reflect", "runtime")})
    verdicts, problems = mutate(shop)
    assert outline(verdicts) == [("survived", "plain")]
    assert "TestClosureName. Using the slower plain route." in problems


def test_a_panic_as_a_package_loads_is_a_kill(shop):
    tests = go_test("shop", "var _ = make([]int, Add(2, 3))\nfunc TestNothing(t *testing.T) {}")
    verdicts, _ = mutate(shop.write({"add.go": ADD.format("shop"), "add_test.go": tests}))
    assert killers(verdicts) == [("example.com/shop (at load)", "switch")]


def test_a_run_without_tests_judges_nothing(shop):
    shop.write({"add.go": ADD.format("shop"), "add_test.go": checking_add("shop")})
    verdicts, problems = mutate(shop, test_args={"go": ("-run=Nothing",)})
    assert outline(verdicts) == [("pending", "")]
    assert "no test" in problems.lower()


def test_a_save_reruns_only_the_packages_that_it_touches(shop):
    for name in ("one", "two"):
        shop.write({f"{name}/add.go": ADD.format(name), f"{name}/add_test.go": checking_add(name)})
    with Workspace(load_settings(shop.root, operators="classic", max_workers=1)) as workspace:
        first = [result.verdict for result in measure(workspace)]

        def after(file, old, new):
            """Each status, and whether it still comes from the first run."""
            shop.edit(file, old, new)
            now = after_saving(workspace, file)
            return [(new.status, new.seconds == old.seconds) for new, old in zip(now, first, strict=True)]

        assert [verdict.status for verdict in first] == ["killed", "killed"]
        assert after("two/add_test.go", "!= 5", "== 6") == [("killed", True), ("survived", False)]
        after("two/add.go", "a + b", "a + c")
        assert "does not build" in workspace.view.problems[0].message
        after("two/add.go", "a + c", "b + a")
        assert not workspace.view.problems
        assert after("two/add_test.go", "== 6", "!= 5") == [("killed", True), ("killed", False)]


def test_the_users_arguments_reach_the_test_binary(shop):
    tests = """
        func TestShort(t *testing.T) {
            t.Run("kept", func(t *testing.T) { if Add(2, 3) != 5 && !testing.Short() { t.Fail() } })
            t.Run("other", func(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } })
            time.Sleep(100 * time.Millisecond)
        }
        func TestSlow(t *testing.T) { time.Sleep(400 * time.Millisecond) }
    """
    shop.write({"add.go": ADD.format("shop"), "add_test.go": go_test("shop", tests, "time")})
    verdicts, _ = mutate(shop, test_args={"go": ("-short", "-run", "/kept")})
    assert outline(verdicts) == [("survived", "switch")]
    verdicts, problems = mutate(shop, test_args={"go": ("-gcflags=-l",)})
    assert outline(verdicts) == [("killed", "plain")]
    assert "-gcflags" in problems


def test_a_later_run_starts_only_the_changed_package_and_trusts_no_failure_of_another(shop, tmp_path):
    needs_a_server = f"""
        func TestServer(t *testing.T) {{
            if _, err := os.Stat(`{tmp_path}/server`); err != nil {{ t.Fail() }}
            Add(1, 1)
        }}
    """
    (tmp_path / "server").touch()
    shop.write({"one/add.go": ADD.format("one"), "one/add_test.go": go_test("one", needs_a_server, "os")})
    shop.write({"two/add.go": ADD.format("two"), "two/add_test.go": checking_add("two")})
    assert shop.json("mutate", "--operators=classic", "--max-workers=1", "two")["problems"] == []
    (tmp_path / "server").unlink()
    shop.edit("two/add.go", "a + b", "b + a")
    report = shop.json("mutate", "--operators=classic", "--max-workers=1")
    assert [mutant["status"] for mutant in report["mutants"]] == ["error", "killed"]


def test_a_weakened_test_brings_back_only_its_own_packages_mutants(shop):
    for name in ("one", "two"):
        shop.write({f"{name}/add.go": ADD.format(name), f"{name}/add_test.go": checking_add(name)})
    shop.commit()
    shop.edit("two/add_test.go", "!= 5", "== 6")
    report = shop.json("mutate", "--changed", "--operators=classic", "--max-workers=1")
    assert [(mutant["file"], mutant["status"]) for mutant in report["mutants"]] == [
        ("two/add.go", "survived")
    ]


def test_the_largest_copies_of_a_file_are_left_to_the_plain_route(shop, monkeypatch):
    monkeypatch.setattr(instrument, "COPIED_BYTES_PER_FILE", 20)
    source = "package shop\n\nfunc Add(a, b int) int {\n\tsum := a * b\n\tsum = a + b\n\treturn sum\n}\n"
    shop.write({"add.go": source, "add_test.go": checking_add("shop")})
    assert outline(mutate(shop)[0]) == [("survived", "plain"), ("killed", "switch")]


def test_a_module_is_judged_by_the_tests_of_another_in_its_workspace(shop):
    tests = go_test(
        "checks", "func TestAdd(t *testing.T) { if shop.Add(2, 3) != 5 { t.Fail() } }", "example.com/shop"
    )
    shop.write({"go.work": "go 1.22\n\nuse .\nuse ./checks\n", "add.go": ADD.format("shop")})
    shop.write({"checks/go.mod": "module checks\n\ngo 1.22\n", "checks/add_test.go": tests})
    (verdict,), _ = mutate(shop)
    assert (verdict.killed_by, verdict.route) == ("checks.TestAdd", "switch")

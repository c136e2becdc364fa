"""The switch route must reach the verdicts that making each edit by hand would."""

import json
import textwrap

import psutil
import pytest

from tests.toolchains.harness import link_node_modules
from tests.toolchains.switching import (
    after_saving,
    killers,
    measure,
    mutate,
    noted_statuses,
    outline,
    statuses_by_line,
)
from ubtui.workspace.config import load_settings
from ubtui.workspace.workspace import Workspace

# A comment gives the statuses of its line's mutants, in order.
SHAPES = """
    /** @jsxRuntime classic */ /** @jsx h */
    "use client"
    const h = (...all: unknown[]) => all
    export const early = hoisted()
    function hoisted() { return 2 * 3 } // killed killed
    export const never = (a: number) => a - 2 // uncovered

    export class Till {
      cash = 1 // killed
      named = () => this.cash + 2; // killed
      *coins(step = 1) { yield this.cash + step } // killed killed
      async pay(sum: Promise<number>) {
        this.cash += await sum // killed
        this.named() // survived
      }
    }

    export const all = (a: boolean, b: boolean, c: boolean) => a && b && c // killed survived
    export const bound = (till?: Till) => (till?.coins)().next().value // survived

    export function spin(n: number) {
      let i = 2
      while (i !== n) try { i++ } catch {} // killed timeout
      i-- // killed
      n = i
      return () => n // killed
    }

    export const view = (shown: boolean) => shown && // killed
    <p>
      {`a
      b`} and {[2].map((n) => {
        const m = n /* One
        more. */
        return m // killed
      })}
    </p>
    export const where = () => new Error().stack
"""
CHECKS = """
    import { expect, it } from "vitest"
    import * as shop from "./shop é"

    it("loads", () => expect(shop.early).toBe(6))
    it("pays", async () => {
      const till = new shop.Till()
      await till.pay(Promise.resolve(4))
      expect([till.named(), till.named.name, ...till.coins(), shop.bound(till)]).toEqual([7, "named", 6, 6])
    })
    it("groups", () => expect(shop.all(true, false, false)).toBe(false))
    it("spins", () => expect(shop.spin(5)()).toBe(4))
    it("hides", () => expect(shop.view(false)).toBe(false))
    it("shows", () => expect(shop.view(true).slice(2)).toEqual(["a\\n  b", " and ", [2]]))
    it("keeps lines", () => expect(shop.where()).toMatch(/tsx:38:/))
"""
TYPED = """
    export const sum = (a: number, b: number) => a + b;
    export const size = (text?: string) => text?.length;
"""


def shop(project, script, files, **manifest):
    manifest = json.dumps({"scripts": {"test": script}, **manifest})
    return link_node_modules(project).write({"package.json": manifest, **files})


def test_every_shape_of_site_gets_the_verdict_of_the_same_edit_by_hand(project):
    source = textwrap.dedent(SHAPES).lstrip("\n")
    saved_on_windows = b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode()
    shop(project, "vitest", {"shop é.tsx": saved_on_windows, "shop.test.ts": CHECKS})
    assert statuses_by_line(project, "shop é.tsx") == noted_statuses(source)


def test_a_warm_worker_passes_no_state_on_and_follows_a_save(project):
    source = """
        export const cached = () => (globalThis.price ??= 2 * 3);
        export const marks = () => true;
        export const idle = (a) => a + a;
    """
    tests = """
        import { expect, it } from "vitest";
        import library from "library";
        import { cached, idle, marks } from "./shop.js";
        it("works", () => {
          if (!marks()) library.spoiled = true;
          idle(1);
          expect([cached(), library.spoiled]).toEqual([6, undefined]);
        });
    """
    shop(project, "vitest", {"shop.js": source, "shop.test.js": tests})
    project.write({"lib/node_modules/library/index.js": "module.exports = {};"})
    (project.root / "node_modules/library").symlink_to(project.root / "lib/node_modules/library")
    with Workspace(load_settings(project.root, operators="classic", max_workers=1)) as workspace:
        statuses = [result.verdict.status for result in measure(workspace)]
        assert statuses == ["killed", "killed", "survived"]
        project.edit("shop.js", "2 * 3", "6 * 1")
        verdicts = after_saving(workspace, "shop.js")
        assert outline(verdicts)[:2] == [("survived", "switch"), ("killed", "switch")]
        warm = [each for each in psutil.Process().children(recursive=True) if each.name().startswith("node")]
    assert warm
    assert not [each for each in psutil.wait_procs(warm, 10)[1] if each.status() != psutil.STATUS_ZOMBIE]


def test_an_environment_that_loads_modules_as_a_browser_would_is_switched_too(project):
    environment = '{ name: "page", viteEnvironment: "client", setup: () => ({ teardown() {} }) }'
    files = {
        "page.js": f"export default {environment};",
        "shop.js": "export const sum = () => 2 + 3;\n",
        "shop.test.js": 'import { sum } from "./shop.js";\nit("adds", () => expect(sum()).toBe(5));\n',
    }
    verdicts, _ = mutate(shop(project, "vitest --globals --environment=./page.js", files))
    assert outline(verdicts) == [("killed", "switch")]


def test_code_that_runs_elsewhere_or_is_read_as_text_holds_the_mutant(project):
    source = """
        exports.child = () => 2 + 3;
        exports.sent = () => 2 * 3;
    """
    tests = """
        const { equal } = require("node:assert"), shop = require("../shop");
        const script = "require('./shop').child() + ''";
        const { execFileSync } = require("node:child_process");
        const printed = execFileSync(process.execPath, ["-p", script], { env: {} });
        equal(printed.toString(), "5\\n");
        equal(require("node:vm").runInNewContext(`(${shop.sent})()`), 6);
        equal(require("node:fs").readFileSync("text.js", "utf8").includes("a - b;"), true);
    """
    files = {"shop.js": source, "text.js": "exports.less = (a, b) => a - b;\n", "test/shop.js": tests}
    verdicts, _ = mutate(shop(project, "node --test test/", files))
    assert outline(verdicts) == [("killed", "switch"), ("killed", "plain"), ("killed", "plain")]


def test_a_run_that_takes_all_memory_or_ends_the_runner_spoils_no_other(project):
    source = "exports.fits = () => true;\nexports.stays = () => true;\nexports.sum = () => 2 + 3;\n"
    tests = """
        const { fits, stays, sum } = require("./shop");
        it("works", () => {
          for (const all = []; !fits(); ) all.push(Buffer.alloc(1 << 20, 1));
          if (!stays()) process.exit(1);
          expect(sum()).toBe(5);
        });
    """
    shop(project, "jest", {"shop.js": source, "shop.test.js": tests}, jest={"transform": {}})
    verdicts, _ = mutate(project, memory_limit_mb=400)
    assert outline(verdicts) == [("timeout", "switch"), ("error", "plain"), ("killed", "switch")]


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ("tsc && node --test out/shop.test.js", "unviable"),
        ("jest", "unviable"),
        ("vitest --typecheck --globals", "killed"),
    ],
)
def test_a_type_error_counts_as_it_does_on_the_plain_route(project, script, status):
    tests = """
        import { size, sum } from "./shop";
        declare const it: any;
        const check = () => { if (size("") || sum(2, 3) !== 5) throw new Error(); };
        typeof it === "undefined" ? check() : it("works", check);
    """
    options = {"strict": True, "outDir": "out", "types": [], "lib": ["es5"], "skipLibCheck": True}
    files = {
        "shop.ts": TYPED,
        "shop.test.ts": tests,
        "shop.test-d.ts": "declare const test: any;\ntest('types', () => {});\nexport {};\n",
        "tsconfig.json": json.dumps({"compilerOptions": options}),
    }
    verdicts, problems = mutate(shop(project, script, files, jest={"preset": "ts-jest"}))
    assert (outline(verdicts), problems) == ([("killed", "switch"), (status, "switch")], "")


def test_a_build_step_that_could_refuse_a_mutant_sends_the_suite_to_the_plain_route(project):
    files = {"shop.js": "exports.sum = () => 2 + 3;\n", "test/shop.js": "require('../shop').sum();\n"}
    verdicts, problems = mutate(shop(project, "grep -q + shop.js && node --test test/", files))
    assert outline(verdicts) == [("unviable", "plain")]
    assert "`grep` on the sources first. Using the slower plain route." in problems


def test_mocha_runs_the_file_of_a_likely_killer_without_the_slow_ones(project, tmp_path):
    log = tmp_path / "slow runs"
    slow = f"""
        it("waits", (done) => {{
          require("fs").appendFileSync(`{log}`, ".");
          setTimeout(done, 3000 * process.uptime());
        }}).timeout(0);
    """
    killer = 'it("adds", () => require("assert").equal(require("../shop").sum(), 5));\n'
    files = {"shop.js": "exports.sum = () => 2 + 3;\n", "test/a.js": slow, "test/b.js": killer}
    (verdict,), _ = mutate(shop(project, "mocha --check-leaks", files))
    assert (verdict.killed_by, verdict.route, log.read_text()) == ("adds", "switch", ".")


def test_tests_of_colour_are_left_to_choose_it(project, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    link_node_modules(project)
    project.write(
        {
            "package.json": '{"scripts": {"test": "node --test"}}',
            "paint.js": "exports.on = () => process.env.NO_COLOR === undefined;\n",
            "paint.test.js": 'require("node:test")("it", () => require("assert")(require("./paint").on()))',
        }
    )
    assert outline(mutate(project)[0]) == [("killed", "switch")]


def test_a_line_that_its_mutant_could_join_to_the_one_above_takes_the_plain_route(project):
    source = """
        exports.run = (act) => {
          !(act.ready) || act.size;
          return -act.size
        }
    """
    test = """
        const act = { size: 2 };
        require("node:test")("runs", () => require("assert").equal(require("./run").run(act), -2));
    """
    link_node_modules(project)
    project.write(
        {"package.json": '{"scripts": {"test": "node --test"}}', "run.js": source, "run.test.js": test}
    )
    assert outline(mutate(project)[0]) == [
        ("survived", "plain"),
        ("survived", "switch"),
        ("killed", "switch"),
    ]


def test_a_saved_test_file_renews_only_its_own_verdicts(project):
    files = {"price.json": "5"}
    for name in ("one", "two"):
        files[f"{name}.js"] = "exports.sum = () => 2 + 3;\n"
        files[f"{name}.test.js"] = f'require("assert").equal(require("./{name}").sum(), require("./price"));'
    shop(project, "node --test *.test.js", files)
    with Workspace(load_settings(project.root, operators="classic", max_workers=1)) as workspace:
        first = [result.verdict for result in measure(workspace)]
        assert outline(first) == [("killed", "switch")] * 2
        project.edit("two.test.js", "equal", "ok")
        one, two = after_saving(workspace, "two.test.js")
        assert (one.seconds, two.status, two.tests) == (first[0].seconds, "survived", ("two.test.js",))
        project.edit("price.json", "5", "5.0")
        assert after_saving(workspace, "price.json")[0].seconds != one.seconds


def test_a_file_that_cannot_run_twice_in_a_process_earns_no_kill(project):
    once = 'it("runs", () => { require("./shop").%s(); expect(require("events").%s ??= it).toBe(it) });'
    files = {
        "shop.js": "exports.first = () => true;\nexports.later = () => [true, false];\n",
        "a.test.js": once % ("first", "a"),
        "b.test.js": once % ("later", "b"),
    }
    verdicts, problems = mutate(shop(project, "jest", files, jest={"transform": {}}))
    assert (outline(verdicts), problems) == ([("survived", "switch")] * 3, "")


@pytest.mark.parametrize("script", ["jest -u", "vitest --globals"])
def test_a_warm_runner_updates_no_snapshot_and_notices_a_throw_at_load(project, script):
    files = {
        "shop.js": 'exports.sum = () => 2 + 3;\nJSON.parse(true ? "{}" : "");\n',
        "shop.test.js": """
            const { sum } = require("./shop");
            it("adds", () => expect(sum()).toMatchInlineSnapshot(`5`));
        """,
        "vitest.config.mjs": "export default { test: { update: true } };",
    }
    verdicts, _ = mutate(shop(project, script, files, jest={"transform": {}}), operators="standard")
    assert killers(verdicts) == [
        ("shop.test.js > adds", "switch"),
        ("survived", "switch"),
        ("shop.test.js (at load)", "switch"),
    ]


def test_a_run_that_reads_as_a_failed_build_makes_no_survivor(project):
    source = 'exports.compile = () => new (require("vm").Script)(true ? "" : "(");\n'
    files = {"shop.js": source, "shop.test.js": 'require("./shop").compile();'}
    assert outline(mutate(shop(project, "node --test shop.test.js", files))[0]) == [("unviable", "plain")]


def test_a_script_after_the_runner_kills_too(project):
    files = {
        "shop.js": "exports.sum = () => 2 + 3;\n",
        "shop.test.js": 'require("./shop").sum();',
        "test/whole.js": 'require("assert").equal(require("../shop").sum(), 5);',
    }
    verdicts, _ = mutate(shop(project, "node --test shop.test.js && node test/whole.js", files))
    assert killers(verdicts) == [("the test script", "switch")]


def test_the_file_that_killed_a_neighbour_runs_first(project, tmp_path):
    log = tmp_path / "idle runs"
    files = {
        "shop.js": "exports.all = () => [true, true, true];\n",
        "idle.test.js": f'require("./shop").all(); require("fs").appendFileSync(`{log}`, ".");',
        "slow.test.js": """
            require("assert")(require("./shop").all().every(Boolean));
            setTimeout(() => {}, 3000 * process.uptime());
        """,
    }
    assert outline(mutate(shop(project, "node --test *.test.js", files))[0]) == [("killed", "switch")] * 3
    assert len(log.read_text()) <= 2

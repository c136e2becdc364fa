import json

import pytest

from analyzers.errors import MeasureError
from analyzers.toolchains.base import Outcome
from analyzers.toolchains.typescript.packages import Package
from analyzers.toolchains.typescript.plan import plan_for
from tests.support import require
from tests.toolchains.harness import Trying, coverage_by_name, link_node_modules, verdicts

PRICE = """
    const unused = (a, b) => a - b;

    function add(a, b) {
      // %s is eighty units long.
      return a + b;
    }

    function adult(age) {
      if (age >= 18)
        return "yes"; // Not code.
      return "no";
    }
""" % ("\U0001f600" * 40)
ESM = "export { add, adult, unused };\n"
COMMON = "module.exports = { add, adult, unused };\n"
BODY = '("adds", () => {\n  adult(5);\n  assert.equal(add(2, 3), 5);\n});\n'
IMPORTS = 'import assert from "node:assert";\nimport { add, adult } from "%s";\n'
REQUIRES = 'const assert = require("node:assert");\nconst { add, adult } = require("%s");\n'
# The script, the extension, the exports and the test file.
RUNNERS = {
    "vitest": ("vitest -u --coverage", "ts", ESM, f'{IMPORTS}import {{ it }} from "vitest";\nit{BODY}'),
    "jest": ("eslint . && jest --watch -u", "js", COMMON, f"{REQUIRES}it{BODY}"),
    "mocha": ("c8 -r text mocha -R spec --import=tsx 'test/*.ts'", "ts", ESM, f"{IMPORTS}it{BODY}"),
    "node": ("node --test test/*", "mjs", ESM, f'{IMPORTS}import {{ it }} from "node:test";\nit{BODY}'),
}
KILLERS = {"vitest": "price.test.ts > adds", "jest": "price.test.js > adds", "mocha": "adds", "node": "adds"}
FILTERS = {"vitest": "-t=none", "jest": "-t=none", "mocha": "--grep=none", "node": "--test-name-pattern=none"}
each_runner = pytest.mark.parametrize("runner", RUNNERS)


def package(**fields):
    return json.dumps(fields)


def shop(project, runner, first_line=""):
    script, extension, exports, test = RUNNERS[runner]
    return link_node_modules(project).write(
        {
            "package.json": package(scripts={"test": script}),
            f"src/price.{extension}": first_line + PRICE + exports,
            f"test/price.test.{extension}": test % f"../src/price.{extension}",
        }
    )


@each_runner
def test_a_package_is_measured_and_mutated(project, runner):
    shop(project, runner).write({"src/lonely.js": "function lonely(a) {\n  return a * a;\n}\n"})
    coverage = coverage_by_name(project)
    # Jest's own coverage counts the two branches as well as the three lines.
    assert coverage == {"add": 100, "adult": 60 if runner == "jest" else 66.6667, "unused": 0, "lonely": 0}
    assert verdicts(project) == {
        "add": KILLERS[runner],
        "adult": "survived",
        "unused": "uncovered",  # Though its line runs, to define it.
        "lonely": "uncovered",
    }


@each_runner
def test_a_filter_that_matches_no_test_is_an_error(project, runner):
    run = Trying(shop(project, runner), "typescript", FILTERS[runner]).run()
    assert (run.outcome, run.count) == (Outcome.ERROR, 0)


@each_runner
def test_a_module_that_throws_at_load_is_a_failure(project, runner):
    run = Trying(shop(project, runner, 'JSON.parse("");'), "typescript").run(stop=True)
    assert run.outcome is Outcome.FAILED
    assert run.failed[0].endswith("(at load)")


@each_runner
def test_a_syntax_error_is_no_failure(project, runner):
    run = Trying(shop(project, runner, "const c = a || b ?? 1;"), "typescript").run(stop=True)
    assert run.outcome is Outcome.DID_NOT_BUILD


@pytest.mark.parametrize("runner", ["vitest", "jest", "node"])
def test_a_bad_flag_is_no_failure(project, runner):
    assert Trying(shop(project, runner), "typescript", "--bad-flag").run().outcome is Outcome.ERROR


@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_snapshots_are_compared_and_never_updated(project, runner):
    _, extension, _, test = RUNNERS[runner]
    test = (test % "../src/price").replace("{ it }", "{ it, expect }")
    test = test.replace("adult(5)", 'expect(adult(5)).toMatchInlineSnapshot(`"yes"`)')
    shop(project, runner).write({f"test/price.test.{extension}": test})
    project.write({"vitest.config.mjs": "export default { test: { update: true } };"})
    assert Trying(project, "typescript").run().failed == (KILLERS[runner],)


@pytest.mark.parametrize("runner", ["vitest", "jest"])
def test_a_workspace_package_is_judged_by_the_tests_of_its_dependant(project, runner):
    _, extension, exports, test = RUNNERS[runner]
    link_node_modules(project).write(
        {
            "package.json": package(workspaces=["packages/*"], scripts={"test": "npm test --workspaces"}),
            "packages/price/package.json": package(name="price", main=f"price.{extension}"),
            f"packages/price/price.{extension}": PRICE + exports,
            "packages/cart/package.json": package(dependencies={"price": "*"}, scripts={"test": runner}),
            f"packages/cart/price.test.{extension}": test % "price",
        }
    )
    (project.root / "node_modules/price").symlink_to("../packages/price")
    assert coverage_by_name(project) == {"add": 100, "adult": 66.6667, "unused": 0}
    assert verdicts(project, "--lines", "5")["add"] == KILLERS[runner]


def test_a_pnpm_workspace_and_a_runner_known_only_by_its_exit_status(project):
    require("node")
    project.write(
        {
            "package.json": "{}",
            "pnpm-workspace.yaml": "packages:\n  - 'parts/*'  # All of them.\ncatalog:\n  - other\n",
            "parts/price/package.json": package(name="price"),
            "parts/price/index.js": "function add(a, b) {\n  return a + b;\n}\nexports.add = add;\n",
            "parts/cart/package.json": package(
                dependencies={"price": "*"}, scripts={"test": "node test/all.js"}
            ),
            "parts/cart/test/all.js": 'process.exit(require("../../price").add(2, 3) - 5);',
        }
    )
    assert verdicts(project) == {"add": "the test script"}


def test_a_test_in_a_child_process_kills_though_its_coverage_is_lost(project):
    test = """
        const { stdout } = require("node:child_process").spawnSync("node", ["main.js"]);
        require("node:assert").equal(stdout.toString(), "5");
    """
    main = "function add(a, b) {\n  return a + b;\n}\n"
    main += 'require("fs").writeSync(process.stdout.fd, `${add(2, 3)}`);\nprocess.kill(process.pid);\n'
    require("node")
    project.write({"package.json": "{}", "main.js": main, "test/main.js": test})
    assert verdicts(project) == {"add": "main.js (at load)"}


def test_a_build_without_source_maps_is_not_taken_for_untested_code(project):
    shop(project, "node").edit("test/price.test.mjs", "../src", "../dist")
    project.write(
        {"package.json": package(scripts={"pretest": "cp -r src dist", "test": "node --test test/*"})}
    )
    with pytest.raises(MeasureError, match="no coverage data"):
        Trying(project, "typescript").coverage()


@pytest.mark.parametrize(
    ("files", "fix"),
    [
        ({"package.json": package(scripts={"test": "vitest"})}, "npm add -D vitest"),
        ({"package.json": package(devDependencies={"jest": "30"}), "pnpm-lock.yaml": ""}, "pnpm install"),
    ],
)
def test_a_missing_runner_comes_with_the_command_that_installs_it(project, files, fix):
    with pytest.raises(MeasureError) as raised:
        Trying(project.write({"a.js": "", **files}), "typescript").run()
    assert raised.value.fix == fix


@pytest.mark.parametrize(
    ("scripts", "builds", "tests"),
    [
        ({"test": "npm run lint && npm run unit -- -x", "lint": "xo", "unit": "jest"}, [], ["Jest: jest -x"]),
        ({"test": "cross-env A='b c' npx vitest run"}, [], ["Vitest: A='b c' vitest run"]),
        ({"pretest": "tsc", "test": "tsc --noEmit; nyc mocha 'a && b'"}, ["tsc"], ["Mocha: mocha 'a && b'"]),
        ({"test": "run-s test:*", "test:a": "jest", "test:b": "mocha"}, [], ["Jest: jest", "Mocha: mocha"]),
        (
            {"test": "node --x node_modules/jest/bin/jest.js"},
            [],
            ["Jest: node --x node_modules/jest/bin/jest.js"],
        ),
        ({"test": 'pnpm run "/^test:.*/"', "test:lint": "a", "test:b": "jest"}, [], ["Jest: jest"]),
        ({"test": "cd app && export A=1 && mocha | tee log"}, [], ["Mocha: cd app && export A=1 && mocha"]),
        ({"test": "tape a.js && jest && node report.js"}, [], ["the test script: tape a.js", "Jest: jest"]),
        (
            {"test": "node test/a.js && jest && tsc && mocha"},
            ["node test/a.js", "tsc"],
            ["Jest: jest", "Mocha: mocha"],
        ),
        ({"test": "xo && ava && tsd"}, [], ["the test script: ava"]),
    ],
)
def test_a_test_script_is_taken_apart(tmp_path, scripts, builds, tests):
    plan = plan_for(tmp_path, Package("", "shop", scripts, frozenset(), ()))
    assert [step.text for step in plan.builds] == builds
    assert [f"{runner.name}: {step.text}" for runner, step in plan.tests] == tests


def test_the_script_that_npm_init_writes_is_no_suite(tmp_path):
    scripts = {"test": 'echo "Error: no test specified" && exit 1'}
    assert plan_for(tmp_path, Package("", "shop", scripts, frozenset(), ())) is None

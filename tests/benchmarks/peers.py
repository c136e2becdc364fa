"""Runs each language's best-known mutation tool on some source files, and gives its mutants' statuses.

Each has two workers. Its fixed allowance for a hung test, where it has one, is cut to the two seconds of
ubtui's plain route. Nothing is installed.
"""

import json
import os
import re
import shlex
import subprocess
from xml.etree import ElementTree

# What makes builds and short-lived JVMs quicker, for the peers as for ubtui.
QUICK_LINK = {"CARGO_PROFILE_TEST_DEBUG": "0"}
QUICK_START = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"}


def output_of(argv, root, env=None, codes=(0,)):
    done = subprocess.run(argv, cwd=root, env=os.environ | (env or {}), capture_output=True, text=True)
    assert done.returncode in codes, f"{shlex.join(argv)}\n{done.stdout[-3000:]}{done.stderr[-3000:]}"
    return done.stdout


def node_runner(root):
    return "vitest" if (root / "node_modules/.bin/vitest").exists() else "jest"


def gremlins(root, files):
    """From PATH."""
    report = root.parent / "gremlins.json"
    others = {str(path.relative_to(root)) for path in root.rglob("*.go")} - set(files)
    excluded = [f"--exclude-files=^{re.escape(file)}$" for file in others]
    # With its default limit, most mutants of a quick suite time out as they compile.
    options = ["--workers=2", "--timeout-coefficient=20", f"--output={report}"]
    output_of(["gremlins", "unleash", *options, *excluded], root)
    found = json.loads(report.read_text())["files"]
    return [mutant["status"].lower() for file in found for mutant in file["mutations"]]


def stryker(root, files):
    """From the project's node_modules, with the plugin for its runner."""
    report, config = root.parent / "stryker.json", root.parent / "stryker.config.json"
    settings = {
        "mutate": files,
        "testRunner": node_runner(root),
        "coverageAnalysis": "perTest",
        "concurrency": 2,
        "timeoutMS": 2000,
        "reporters": ["json"],
        "jsonReporter": {"fileName": str(report)},
    }
    config.write_text(json.dumps(settings))
    output_of(["node_modules/.bin/stryker", "run", str(config)], root)
    found = json.loads(report.read_text())["files"].values()
    return [mutant["status"].lower() for file in found for mutant in file["mutants"]]


def cargo_mutants(root, files):
    """From PATH. It knows no coverage, so it runs the mutants that no test reaches, and they count."""
    options = ["--jobs=2", "--minimum-test-timeout=2", f"--output={root.parent}"]
    argv = ["cargo", "mutants", *options, *(f"--file={file}" for file in files)]
    output_of(argv, root, QUICK_LINK, codes=(0, 2, 3))  # Survivors and timeouts have a status each.
    totals = json.loads((root.parent / "mutants.out/outcomes.json").read_text())
    return [status for status in ("caught", "missed", "timeout", "unviable") for _ in range(totals[status])]


def pit(root, files):
    """From the local Maven repository, as pom.xml declares it: for JUnit 5, with that plugin."""
    classes = [file.partition("src/main/java/")[2].removesuffix(".java").replace("/", ".") for file in files]
    settings = {
        "targetClasses": ",".join(f"{name},{name}$*" for name in classes),
        "threads": 2,
        "timeoutConstant": 2000,
        "outputFormats": "XML",
    }
    goals = ["test-compile", "org.pitest:pitest-maven:mutationCoverage"]
    options = [f"-D{name}={value}" for name, value in settings.items()]
    output_of(["mvn", "--batch-mode", "--offline", *goals, *options], root, QUICK_START)
    report = ElementTree.parse(root / "target/pit-reports/mutations.xml")
    return [mutant.get("status").lower().replace("_", " ") for mutant in report.iter("mutation")]

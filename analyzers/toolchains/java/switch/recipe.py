"""How Maven compiles and tests a build, read from the debug log of one real run."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from analyzers.mutation.route import RouteUnsound
from analyzers.toolchains.java.build import read_results
from analyzers.toolchains.shared import read_manifest

_STEP = re.compile(r"^\[INFO\] --- ([\w.-]+):[^:\s]+:([\w-]+) (?:\(.*\) )?@ (\S+) ---$", re.MULTILINE)
# After the compiler, any other plugin could rewrite classes, or make something of a mutant.
_HARMLESS = frozenset(
    "compiler resources surefire jacoco checkstyle spotless pmd spotbugs apache-rat animal-sniffer enforcer "
    "build-helper dependency remote-resources bundle bnd".split()
)
_DRIVERS = {"JUnit4Provider": "JUnit4", "JUnitCoreProvider": "JUnit4", "JUnitPlatformProvider": "Platform"}
_FILTERS = ("groups", "excludegroups", "includejunit5engines", "excludejunit5engines")
_OTHER_COMPILER = re.compile(
    r"\) (compilerId = (?!javac$)|executable = )|Toolchain in| -Xplugin:", re.MULTILINE
)
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


class Unit(NamedTuple):
    """One run of the compiler."""

    options: Sequence[str]
    files: Sequence[str]

    def option(self, name: str) -> str:
        return self.options[self.options.index(name) + 1] if name in self.options else ""

    def sees(self, other: Unit) -> bool:
        return any(other.option("-d") in re.split("[:=]", word) for word in self.options)


class Fork(NamedTuple):
    """One JVM that Surefire starts."""

    name: str
    folder: str
    java: Sequence[str]  # The program, and its options.
    env: Mapping[str, str]
    class_path: Sequence[str]
    driver: str
    settings: Mapping[str, Sequence[str]]  # For the driver.
    tests: int  # How many it ran.


class Recipe(NamedTuple):
    units: Sequence[Unit]
    forks: Sequence[Fork]


def read_recipe(log: str, top: Path) -> Recipe:
    """`top` is the folder that holds the build, as the run has left it."""
    units: list[Unit] = []
    forks: list[Fork] = []
    compiled = set()
    _, *found = _STEP.split(log)
    for artifact, goal, module, said in zip(*(found[n::4] for n in range(4)), strict=True):
        plugin = re.sub(r"^maven-|(-maven)?-plugin$", "", artifact)
        if plugin == "compiler":
            units += _units(said, str(top))
            compiled.add(module)
        elif plugin == "surefire":
            forks += _forks(f"{module} {len(forks)}", said)
        elif module in compiled and plugin not in _HARMLESS:
            raise RouteUnsound(f"The build runs {plugin}:{goal} after the compiler.")
    return Recipe(units, forks)


def _units(said: str, top: str) -> Iterator[Unit]:
    line = re.search(r"Command line options:\n\[DEBUG\] (.*)", said)
    if not line:
        return
    if _OTHER_COMPILER.search(said):
        raise RouteUnsound("The build uses another compiler than Maven's own javac, or a plugin for it.")
    # Nothing is quoted, but each option has one value at most.
    options = re.split(" (?=-)", line[1].strip().replace(top, "\0"))
    unit = Unit([word.replace("\0", top) for option in options for word in option.split(" ", 1)], ())
    roots = re.search(r"Source roots:\n((?:\[DEBUG\]  .*\n)+)", said)
    folders = set(re.findall(r"\]  (.*)", roots[1] if roots else "")) - {unit.option("-s")}
    is_choosy = re.search(r"\) (test)?(in|ex)cludes = \[[^\]]", said, re.IGNORECASE)
    files = [
        str(file)
        for folder in folders
        for file in Path(folder).rglob("*.java")
        if not is_choosy or (unit.option("-d") / file.relative_to(folder).with_suffix(".class")).exists()
    ]
    yield unit._replace(files=sorted(files))


def _forks(name: str, said: str) -> Iterator[Fork]:
    lines = re.findall(r"Forking command line: /bin/sh -c (.*)", said)
    if not lines and "T E S T S" not in said:
        return
    if len(lines) != 1:
        raise RouteUnsound("Surefire does not run a module's tests in one forked JVM.")
    _, folder, _, *words = shlex.split(lines[0])
    end = [bool(re.search(r"^-jar$|surefireargs|ForkedBooter$", word)) for word in words].index(True)
    home = next((word for word in words[end:] if os.path.isdir(word)), "")
    booter, *system = [_properties(Path(home, word)) for word in words[end:] if word.endswith("tmp")]
    provider = [jar for jar in _numbered(booter, "surefireClassPathUrl") if "/maven/surefire/" not in jar]
    own = [booter["testClassesDirectory"], *_module_path(words[end]), *_numbered(booter, "classPathUrl")]
    yield Fork(
        name,
        folder,
        [words[0], *["-ea"] * (booter.get("enableAssertions") == "true"), *words[1:end]],
        dict(re.findall(r"Setting environment variable \[(.*?)\]=\[(.*)\]", said)),
        list(dict.fromkeys([*own, *provider])),
        _driver(booter),
        _settings(booter, dict(*system)),
        read_results(Path(booter["reportsDirectory"]).glob("TEST-*.xml"))[1],
    )


def _driver(booter: Mapping[str, str]) -> str:
    provider = booter["providerConfiguration"].rpartition(".")[2]
    if provider not in _DRIVERS:
        raise RouteUnsound(f"Surefire runs the tests with its {provider}, not with JUnit 4 or 5.")
    is_old = _DRIVERS[provider] == "JUnit4"
    unsupported = {
        "rerunFailingTestsCount": booter.get("rerunFailingTestsCount", "0") != "0",
        "choice of single methods": "#" in booter.get("requestedTest", ""),
        "choice of JUnit 4 categories": is_old and any(map(booter.get, _FILTERS)),
        "parallel": is_old and booter.get("parallel", "none") != "none",
    }
    for setting in filter(unsupported.get, unsupported):
        raise RouteUnsound(f"A warm JVM cannot follow Surefire's {setting}.")
    return _DRIVERS[provider]


def _settings(booter: Mapping[str, str], system: Mapping[str, str]) -> dict[str, Sequence[str]]:
    return {
        "classes": _numbered(booter, "tc"),
        "properties": [word for pair in system.items() for word in pair],
        "parameters": [booter.get("configurationParameters", "")],
        **{name: re.findall(r"[^,\s][^,]*", booter.get(name, "")) for name in _FILTERS},
    }


def _module_path(argument: str) -> list[str]:
    """It joins the class path, where only the services that modules declare would be missed."""
    arguments = read_manifest(Path(argument[1:])) if argument.startswith("@") else ""
    found = re.search(r'--module-path\s+"?([^"\n]*)', arguments)
    entries = found[1].split(":") if found else []
    for descriptor in filter(Path.is_file, (Path(entry, "module-info.class") for entry in entries)):
        if not descriptor.with_name("META-INF").joinpath("services").exists() and _provides(descriptor):
            raise RouteUnsound("A module provides a service that the class path would not show.")
    return entries


def _provides(descriptor: Path) -> bool:
    sources = descriptor.parents[2].glob("src/main/*/module-info.java")
    return any(re.search(r"\bprovides\s+\S+\s+with\b", read_manifest(source)) for source in sources)


def _numbered(properties: Mapping[str, str], name: str) -> list[str]:
    return [properties[key] for n in range(len(properties)) if (key := f"{name}.{n}") in properties]


def _properties(file: Path) -> dict[str, str]:
    """As `Properties.store` writes them."""
    pairs = re.findall(r"^(?!#)((?:\\.|[^\\=\n])*)=(.*)", file.read_text("latin-1"), re.MULTILINE)
    return {_unescaped(name): _unescaped(value) for name, value in pairs}


def _unescaped(text: str) -> str:
    return re.sub(
        r"\\u(.{4})|\\(.)",
        lambda found: chr(int(found[1], 16)) if found[1] else _ESCAPES.get(found[2], found[2]),
        text,
    )

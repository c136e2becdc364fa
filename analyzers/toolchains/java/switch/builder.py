"""The one instrumented copy. Maven runs in it once, and a warm javac then repeats what Maven did."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.cache import digest
from analyzers.execution.bench import Bench
from analyzers.execution.tree import Tree
from analyzers.execution.variant import Variant
from analyzers.execution.workcopy import remove
from analyzers.mutation.route import RouteUnsound
from analyzers.mutation.switch.rig import Diagnostic
from analyzers.toolchains.java.switch.javac import Javac, Remark
from analyzers.toolchains.java.switch.recipe import Fork, Recipe, Unit, read_recipe
from analyzers.toolchains.java.switch.spelling import is_in_wide_copy
from analyzers.toolchains.shared import read_manifest

if TYPE_CHECKING:
    from analyzers.toolchains.java.maven import MavenSuite

# Surefire chooses tests among these: types at the top level, and inner ones that are named like tests.
_CHOOSABLE = re.compile(
    r"^(?:\w+ )*(?:class|interface|enum|record)\s+(\w+)|\bclass\s+(\w*Test\w*)|^package\s+([\w.]+)",
    re.MULTILINE,
)
_MAVENS_OWN = re.compile(r"surefire.*|maven-status|generated-(test-)?sources")


class Builder:
    def __init__(self, suite: MavenSuite, home: Path, tree: Tree) -> None:
        self.copy = Variant(home, tree)
        self.javac = Javac(suite.java(), home, suite.environment_key())
        self.recipe = Recipe((), ())
        self.key = ""  # Of all that the recipe rests on.
        self._suite = suite
        self._home = home
        self._notes = home / "notes"  # They last as long as the recipe.
        self._targets = [self.copy.root / suite.directory / folder for folder in suite.build_folders]

    def study(self, bench: Bench, tree: Tree, *, afresh: bool) -> bool:
        """False if Maven cannot build the project."""
        self._tree = tree
        if afresh or not self._recall(bench):
            with ThreadPoolExecutor(1) as pool:
                runtime = pool.submit(self.javac.build_runtime, bench)
                self._ask_maven(bench)
            runtime.result()
            if not self._recall(bench):
                return False
        self.javac.build_runtime(bench)
        for fork in self.recipe.forks:
            self.javac.build_own(bench, fork.driver, fork.class_path)
        return True

    def is_as_studied(self) -> bool:
        return read_manifest(self._notes / "tree") == self._tree.digest

    def mavens_seconds(self) -> float:
        """What it took to build and test the project as it is now. Infinite if that is not known."""
        return float((self.is_as_studied() and read_manifest(self._notes / "seconds")) or "inf")

    def confirm(self, fork: Fork) -> None:
        """A warm JVM has run the same tests as Surefire did."""
        self._confirmation(fork).touch()

    def sources_of(self, unit: Unit) -> list[str]:
        paths = (os.path.relpath(file, self.copy.root) for file in unit.files)
        return [path for path in paths if path in self._tree.entries]

    def without_classes(self, bench: Bench, sources: Iterable[str]) -> frozenset[str]:
        """What javac was not given, another plugin may have compiled."""
        self._suite.forget_classes()
        return frozenset(path for path in sources if not self._suite.is_built(self.copy.on(bench), path, 1))

    def compile(self, bench: Bench, files: Mapping[str, bytes]) -> list[Diagnostic] | None:
        """Only the units that have changed, or that see one which has."""
        self.copy.lay(self._tree, files)
        stamps: list[tuple[Unit, str]] = []
        for index, unit in enumerate(self.recipe.units):
            upstream = [stamp for other, stamp in stamps if unit.sees(other)]
            stamp = digest(repr((self.copy.tree.digest_of_all(self.sources_of(unit)), upstream)).encode())
            stamps.append((unit, stamp))
            receipt = self._notes / f"unit {index}"
            if unit.files and read_manifest(receipt) != stamp:
                remove(receipt)
                if (remarks := self._compile(bench, unit)) is not None:
                    return list(self._diagnostics(unit, remarks))
                receipt.write_text(stamp)
        return None

    def output(self) -> dict[str, bytes]:
        """What the build has made for the tests, by its path from the root."""
        made = (part for target in self._targets for part in target.glob("*"))
        wanted = (part for part in made if not _MAVENS_OWN.fullmatch(part.name))
        files = (file for part in wanted for file in (part, *part.rglob("*")) if file.is_file())
        return {os.path.relpath(file, self.copy.root): file.read_bytes() for file in files}

    def close(self) -> None:
        self.javac.close()
        self.copy.close()

    def _confirmation(self, fork: Fork) -> Path:
        return self._notes / f"confirmed {fork.name}"

    def _recall(self, bench: Bench) -> bool:
        """A recipe outlasts an edit only once it is confirmed."""
        stored = json.loads(read_manifest(self._notes / "recipe") or "null")
        if not stored:
            return False
        self.key, units, forks, jars = stored
        self.recipe = Recipe([Unit(*unit) for unit in units], [Fork(*fork) for fork in forks])
        is_confirmed = all(self._confirmation(fork).exists() for fork in self.recipe.forks)
        stands = all(map(os.path.exists, jars)) and (is_confirmed or self.is_as_studied())
        return stands and self.key == self._key(bench, self.recipe)

    def _key(self, bench: Bench, recipe: Recipe) -> str:
        """Of the Java files that are compiled, only the names count."""
        code = {path for unit in recipe.units for path in self.sources_of(unit)}
        code = {path for path in code if not path.endswith("module-info.java")}
        types = [(path, _CHOOSABLE.findall(read_manifest(bench.copy / path))) for path in sorted(code)]
        rest = self._tree.digest_of_all(set(self._tree.files) - code)
        reader = digest(Path(__file__).with_name("recipe.py").read_bytes())
        return digest(repr((types, rest, reader, self.javac.classes.name, self._suite.arguments)).encode())

    def _ask_maven(self, bench: Bench) -> None:
        self.copy.lay(self._tree, {})
        for stale in (self._notes, *self._targets):
            remove(stale)
        log, staged = self._home / "maven.log", self.copy.on(bench)
        try:
            finished = staged.run(self._suite.logged_test_command(staged, log))
            if finished.code:
                return
            recipe = read_recipe(read_manifest(log), self.copy.top)
        except (LookupError, ValueError, OSError) as error:
            raise RouteUnsound("This release of Maven or Surefire does not say how it runs tests.") from error
        finally:
            remove(log)  # It lists the whole environment.
            staged.restore()
        jars = [entry for fork in recipe.forks for entry in fork.class_path if os.path.exists(entry)]
        self._notes.mkdir()
        (self._notes / "tree").write_text(self._tree.digest)
        (self._notes / "seconds").write_text(str(finished.seconds))
        draft = self._notes / "draft"
        draft.write_text(json.dumps([self._key(bench, recipe), *recipe, jars]))
        draft.replace(self._notes / "recipe")

    def _compile(self, bench: Bench, unit: Unit) -> list[Remark] | None:
        if generated := unit.option("-s"):
            remove(Path(generated))
            Path(generated).mkdir(parents=True)
        class_path = os.pathsep.join(
            filter(None, [*unit.option("-classpath").split(":"), str(self.javac.classes)])
        )
        options = [*unit.options, "-classpath", class_path, *_reading_the_probe(unit.files)]
        return self.javac.compile(bench, options, unit.files)

    def _diagnostics(self, unit: Unit, remarks: Sequence[Remark]) -> Iterator[Diagnostic]:
        for remark in _objections(remarks, strict="-Werror" in unit.options):
            before = _text_before(remark, unit.option("-encoding") or "utf-8")
            is_mutants_own = is_in_wide_copy(before) or "operator.cant.be.applied" in remark.code
            conclusive = is_mutants_own and ".limit." not in remark.code
            file = os.path.relpath(remark.file, self.copy.root)
            yield Diagnostic(file, remark.line, remark.message, conclusive, len(before))


def _objections(remarks: Sequence[Remark], *, strict: bool) -> list[Remark]:
    errors = [each for each in remarks if each.kind == "ERROR" and "warnings.and.werror" not in each.code]
    return errors or [each for each in remarks if strict and "WARNING" in each.kind]


def _reading_the_probe(files: Sequence[str]) -> list[str]:
    descriptors = "".join(read_manifest(Path(file)) for file in files if file.endswith("/module-info.java"))
    found = re.search(r"\bmodule\s+([\w.]+)\s*\{", descriptors)
    return ["--add-reads", f"{found[1]}=ALL-UNNAMED"] if found else []


def _text_before(remark: Remark, encoding: str) -> bytes:
    lines = [*Path(remark.file).read_bytes().splitlines(keepends=True), b""]
    codec = "utf-8" if re.fullmatch("(?i)utf-?8", encoding) else "latin-1"
    start = lines[remark.line - 1].decode(codec, "surrogateescape")[: remark.column]
    return b"".join(lines[: remark.line - 1]) + start.encode(codec, "surrogateescape")

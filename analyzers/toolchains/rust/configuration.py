"""Which lines a build compiles. Where that is in doubt, a line counts as compiled and its mutants run."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from analyzers.toolchains.shared import read_manifest

if TYPE_CHECKING:
    from tree_sitter import Node

    from analyzers.execution.process import Finished

_TOKEN = re.compile(r'\w+(?:\s*=\s*"[^"]*")?|[()]')
_PLATFORM = re.compile(r"unix$|windows$|target_(?:os|family|arch|env|vendor|endian|pointer_width)=")
_CFG_ATTRIBUTES = '((_ (attribute (identifier) @name)) @item (#eq? @name "cfg"))'
_SKIPPED = ("attribute_item", "line_comment", "block_comment")
# These hold their attributes, where other items have them as earlier siblings.
_OWNS_ATTRIBUTES = ("match_arm", "field_initializer", "shorthand_field_initializer")


class Configuration:
    def __init__(self, build: Finished, platform: str) -> None:
        """From the JSON messages of a build, and the output of `rustc --print cfg`."""
        self._platform = frozenset(platform.split())
        # For each compiled file, the features of any crate that it is part of.
        self._features: dict[str, set[frozenset[str]]] = defaultdict(set)
        self._left_out: dict[Path, list[range]] = {}
        for row in [] if build.code else build.output.splitlines():
            if row.startswith('{"reason":"compiler-artifact"'):
                artifact = json.loads(row)
                features = frozenset(f'feature="{name}"' for name in artifact["features"])
                for file in _compiled_files(artifact["filenames"], Path(artifact["manifest_path"])):
                    self._features[file].add(features)

    def compiles(self, file: Path, line: int, original: Path | None = None) -> bool:
        """`original` is the file as its author wrote it, if the build had another text."""
        if str(file) not in self._features:
            return not self._features
        if file not in self._left_out:
            self._left_out[file] = list(self._switched_off(file, original or file))
        return not any(line in lines for lines in self._left_out[file])

    def _switched_off(self, file: Path, original: Path) -> Iterator[range]:
        from tree_sitter import Query, QueryCursor
        from tree_sitter_language_pack import get_language, get_parser

        tree = get_parser("rust").parse(original.read_bytes())
        for attribute in (
            QueryCursor(Query(get_language("rust"), _CFG_ATTRIBUTES)).captures(tree.root_node).get("item", ())
        ):
            tokens = [re.sub(r"\s", "", token) for token in _TOKEN.findall((attribute.text or b"").decode())]
            if all(self._holds(iter(tokens), features) is False for features in self._features[str(file)]):
                subject = _subject(attribute)
                yield range(attribute.start_point.row + 1, subject.end_point.row + 2)

    def _holds(self, tokens: Iterator[str], features: frozenset[str], word: str = "") -> bool | None:
        """None for what the build does not tell, such as `test` or a build script's own flags."""
        word = word or next(tokens)
        if word in ("cfg", "all", "any", "not"):
            next(tokens, None)
            parts = [self._holds(tokens, features, part) for part in iter(lambda: next(tokens, ")"), ")")]
            return _combine(word, parts)
        if word.startswith("feature="):
            return word in features
        return word in self._platform if _PLATFORM.match(word) else None


def _combine(operator: str, parts: list[bool | None]) -> bool | None:
    decisive = operator == "any"
    if decisive in parts:
        return decisive or operator == "not"
    return None if None in parts else operator in ("cfg", "all")


def _subject(attribute: Node) -> Node:
    parent = attribute.parent
    if parent and (attribute.type == "inner_attribute_item" or parent.type in _OWNS_ATTRIBUTES):
        return parent
    node = attribute
    while node.type in _SKIPPED and node.next_named_sibling:
        node = node.next_named_sibling
    return node


def _compiled_files(outputs: list[str], manifest: Path) -> Iterator[str]:
    """From the dependency files that rustc writes beside its output, named for the same hash."""
    for output in map(Path, outputs):
        names = (f"{output.stem}.d", f"{output.stem.removeprefix('lib')}.d")
        listings = [output.with_name(name) for name in names] + list(_unhashed(output))
        for name in re.findall(r"^(.+\.rs):$", "".join(map(read_manifest, listings)), re.MULTILINE):
            # A name is relative to the workspace, which is one of the folders above the package.
            yield from (os.path.normpath(folder / name.replace("\\ ", " ")) for folder in manifest.parents)


def _unhashed(output: Path) -> Iterator[Path]:
    """Build scripts, examples and binaries are reported under a plain name, unlike their dependency files."""
    if output.name.startswith("build-script-"):
        yield from output.parent.glob("*.d")
    elif output.parent.name != "deps":
        folder = output.parent if output.parent.name == "examples" else output.parent / "deps"
        yield from folder.glob(f"{output.stem.replace('-', '_')}-*.d")

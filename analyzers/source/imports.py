"""The imports of one file, from what its walk saw."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from analyzers.languages.linking import Import, Imports, Mentions


def read_statements(table: Imports, nodes: list[Node]) -> tuple[list[Import], list[Node]]:
    """Also the nodes that named a target, which need no search for mentions."""
    found = [(node, list(table.statements[node.type](node))) for node in nodes]
    with_target = [node for node, held in found if held and held[0].target]
    return [each for _, held in found for each in held], with_target


def read_mentions(mentions: Mentions, root: Node, code: bytes) -> Iterator[Import]:
    """`code` is the text with blanks in place of what must not be searched."""
    seen: set[bytes] = set()
    for match in re.finditer(mentions.pattern, code):
        if match[0] not in seen:
            token = root.descendant_for_byte_range(match.start(), match.start() + 1) or root
            for each in mentions.read(token, match[0].decode(errors="replace")):
                yield each
                if mentions.first_only:
                    seen.add(match[0])

"""Puts all of a file's mutants into one text.

A switch chooses between a piece of code, its host, and a copy of that host with one mutant spliced in.
The copy is the very text that the plain route builds, so it has the same types and order of evaluation.
"""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from analyzers.cache import digest
from analyzers.mutation.model import Mutant

# Each mutant copies its host, so the build would grow with the square of a long one.
COPIED_BYTES_PER_FILE = 500_000
_WITNESS_DISCOUNT = 10  # It is checked, but no code is made for it.
_CLOSES, _INSERTS, _OPENS = range(3)


class Insert(NamedTuple):
    offset: int
    text: bytes


class Copy(NamedTuple):
    """`before`, then the bytes `start:end` with the mutant applied, then `after`."""

    start: int
    end: int
    before: bytes
    after: bytes
    rewrite: Callable[[bytes], bytes] = bytes  # For the part between them.


class Switch(NamedTuple):
    """How one mutant is built in. With no `arm` it is not, and takes the plain route unless `loaded`."""

    mutant: Mutant
    arm: Copy | None = None  # Goes in front of the host.
    closing: bytes = b""  # Goes behind the host.
    marker: Insert | None = None  # Reports the site as reached, where the arm does not.
    # Goes at the end of the file and never runs. It shows the errors that the host's presence would hide.
    witness: Copy | None = None
    wider: Switch | None = None  # Takes its place if the compiler objects, and has the last word.
    loaded: bool = False  # It needs no arm: the rig loads the mutated text for each run.


class Plan(NamedTuple):
    switches: Sequence[Switch]
    # In source order. They stay whichever mutants do, and are in the arms too: imports, counters.
    fittings: Sequence[Insert]


class _Addition(NamedTuple):
    start: int
    end: int
    origin: int  # Where it stands in the original text.
    copy_of: str | None


class Instrumented(NamedTuple):
    content: bytes
    copies: Sequence[tuple[int, int, str]]  # First line, last line and mutant, in order.
    additions: Sequence[_Addition]  # In order.

    def mutant_at(self, line: int) -> str | None:
        place = bisect_right(self.copies, line, key=lambda copy: copy[0]) - 1
        return self.copies[place][2] if place >= 0 and line <= self.copies[place][1] else None

    def trace_back(self, offset: int) -> tuple[int, str | None]:
        """The place in the original text, and the mutant in whose copy the offset lies."""
        place = bisect_right(self.additions, offset, key=lambda addition: addition.start) - 1
        if place < 0:
            return offset, None
        _, end, origin, copy_of = self.additions[place]
        return (origin, copy_of) if offset < end else (origin + offset - end, None)


class _Piece(NamedTuple):
    order: tuple[int, ...]  # Begins with the offset.
    text: bytes
    copy_of: str | None = None


def number_of(mutant: Mutant) -> int:
    """What the probe knows it by. Edits elsewhere do not change it, so their builds leave this file alone."""
    return int(mutant.id[:13], 16) + 1


def landmark(path: str, offset: int) -> int:
    """A number that is no mutant's, for a place that shows which way a test went."""
    return 1 << 56 | int(digest(os.fsencode(path))[:8], 16) << 24 | offset


def affordable(plan: Plan) -> Plan:
    """Leaves the mutants with the largest copies to the plain route, if all would make the file too large."""
    switches = sorted(plan.switches, key=_weight)
    totals = accumulate(map(_weight, switches))
    kept = [
        switch
        if total <= COPIED_BYTES_PER_FILE
        else Switch(switch.mutant, marker=(switch.wider or switch).marker)
        for switch, total in zip(switches, totals, strict=True)
    ]
    return Plan(kept, plan.fittings)


def _weight(switch: Switch) -> float:
    copies = ((switch.arm, 1), (switch.witness, _WITNESS_DISCOUNT))
    return sum((copy.end - copy.start) / discount for copy, discount in copies if copy)


def instrument(content: bytes, plan: Plan, without: Collection[str] = ()) -> Instrumented:
    pieces = [_Piece((offset, _INSERTS), text) for offset, text in plan.fittings]
    for rank, switch in enumerate(plan.switches):
        if switch.marker:
            pieces.append(_Piece((switch.marker.offset, _INSERTS), switch.marker.text))
        if switch.mutant.id not in without:
            pieces += _pieces(content, plan.fittings, switch, rank)
    texts, copies, additions = [], [], []
    offset, line, length = 0, 1, 0
    for piece in sorted(pieces, key=lambda piece: piece.order):
        kept, offset = content[offset : piece.order[0]], piece.order[0]
        first = line + kept.count(b"\n")
        line = first + piece.text.count(b"\n")
        texts += [kept, piece.text]
        length += len(kept) + len(piece.text)
        additions.append(_Addition(length - len(piece.text), length, offset, piece.copy_of))
        if piece.copy_of:
            copies.append((first + 1, line - 1, piece.copy_of))
    return Instrumented(b"".join([*texts, content[offset:]]), copies, additions)


def _pieces(content: bytes, fittings: Sequence[Insert], switch: Switch, rank: int) -> Iterator[_Piece]:
    """Of switches that meet at one offset, the wider opens first and closes last."""
    mutant, arm, witness = switch.mutant, switch.arm, switch.witness
    if arm:
        yield _Piece((arm.start, _OPENS, -arm.end, rank), _copied(content, fittings, arm, mutant), mutant.id)
        yield _Piece((arm.end, _CLOSES, -arm.start, -rank), switch.closing)
    if witness:
        yield _Piece((len(content), _OPENS, rank), _copied(content, (), witness, mutant), mutant.id)


def _copied(content: bytes, fittings: Sequence[Insert], copy: Copy, mutant: Mutant) -> bytes:
    """With one line break each in `before` and `after`, a diagnostic's line says whose copy is at fault."""
    head = _fitted(content, fittings, copy.start, mutant.start_byte)
    tail = _fitted(content, fittings, mutant.end_byte, copy.end)
    return copy.before + copy.rewrite(head + mutant.replacement.encode() + tail) + copy.after


def _fitted(content: bytes, fittings: Sequence[Insert], start: int, end: int) -> bytes:
    first, last = (
        bisect_left(fittings, edge, key=lambda fitting: fitting.offset) for edge in (start + 1, end)
    )
    texts = []
    for offset, text in fittings[first:last]:
        texts += [content[start:offset], text]
        start = offset
    return b"".join([*texts, content[start:end]])

"""Fingerprints of the subtrees of a normalised tree.

A fingerprint is 64 bits: the subtree's node count above a hash of its content. Sorting therefore puts
large subtrees, which are the rare ones, together at one end, and the duplicate index needs no statistics.
"""

from functools import lru_cache
from hashlib import blake2b

HASH_BITS = 40  # Leaves room to count the nodes of the largest file that is read.
HASH_MASK = (1 << HASH_BITS) - 1


def atom(name: bytes) -> int:
    return int.from_bytes(blake2b(name, digest_size=8).digest()) & HASH_MASK


@lru_cache(maxsize=4096)
def tag(kind: str) -> int:
    return atom(b":" + kind.encode())


SYMBOL = tag("symbol")
LITERAL = tag("literal")


@lru_cache(maxsize=1 << 15)
def kept(spelling: bytes) -> tuple[tuple[int, int], int]:
    """A name or operator that stays in the tree is a branch of two atoms: those, and the branch."""
    atoms = (SYMBOL, atom(b'"' + spelling))
    return atoms, 3 << HASH_BITS | hash(atoms) & HASH_MASK

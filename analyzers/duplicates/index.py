"""A project's duplicates, kept up to date file by file.

Forms of one shape are compared once, as that shape, so a thousand copies cost no more than one.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from heapq import merge
from itertools import islice

from analyzers.duplicates.model import Form, Group, Pair
from analyzers.duplicates.similarity import SimilarityIndex
from analyzers.errors import Problem

# Thousands of near copies of one function make millions of pairs. Past this many, each gets only one.
LINK_LIMIT = 250_000


def _place(form: Form) -> tuple[str, str, int]:
    return form.language, form.file, form.start_byte


def _report_order(pair: Pair) -> tuple[float, tuple[str, str, int], tuple[str, str, int]]:
    return -pair.score, _place(pair.left), _place(pair.right)


class DuplicateIndex:
    def __init__(self, threshold: float) -> None:
        self._threshold = threshold
        self._similar: dict[str, SimilarityIndex] = defaultdict(lambda: SimilarityIndex(threshold))
        self._by_file: dict[str, list[Form]] = {}
        self._by_shape: dict[str, set[Form]] = {}
        self._links: dict[str, dict[str, float]] = {}  # Between different shapes, in both directions.
        self._group_of: dict[str, Group] = {}  # By shape.
        self._groups: dict[tuple[object, ...], Group] = {}  # By the order of their closest pair.
        self._touched: set[str] = set()  # Shapes whose group is out of date.
        self._link_count = 0
        self._cut_short: dict[str, str] = {}  # Shapes that came after LINK_LIMIT, each with a file.

    def update(self, files: Mapping[str, Iterable[tuple[Form, bytes]]]) -> None:
        """Replace the forms of these files. A file that is gone has none."""
        old = [form for file in files for form in self._by_file.pop(file, ())]
        for form in old:
            self._touch(form.shape)
            self._by_shape[form.shape].remove(form)
        for file, forms in files.items():
            self._by_file[file] = [self._add(form, prints) for form, prints in forms]
        for form in old:
            if self._by_shape.get(form.shape) == set():
                self._forget(form)

    @property
    def problems(self) -> list[Problem]:
        if not self._cut_short:
            return []
        file = min(self._cut_short.values())
        message = (
            f"There are over {LINK_LIMIT:,} pairs of near copies, so not all are listed. "
            f"Add repetitive code such as {file} to `exclude`, or raise the threshold."
        )
        return [Problem("duplicates", message, blocking=False)]

    def groups(self) -> tuple[Group, ...]:
        """Closest first."""
        while self._touched:
            shapes = self._connected(self._touched.pop())
            self._touched -= shapes
            if group := self._group(shapes):
                self._group_of.update(dict.fromkeys(shapes, group))
                self._groups[_report_order(group.closest)] = group
        self._groups = {order: self._groups[order] for order in sorted(self._groups)}
        return tuple(self._groups.values())

    def pairs(self) -> Iterator[Pair]:
        """Every pair in report order, made as it is asked for: k copies have k(k-1)/2."""
        partners: dict[float, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for shape in self._by_shape:
            for other, score in self._partners(shape).items():
                partners[score][shape].append(other)
        for score in sorted(partners, reverse=True):
            yield from self._pairs_at(score, partners[score])

    def _pairs_at(self, score: float, partners: Mapping[str, list[str]]) -> Iterator[Pair]:
        forms = {shape: sorted(self._by_shape[shape], key=_place) for shape in partners}
        for left in sorted((form for each in forms.values() for form in each), key=_place):
            lists = (forms[shape] for shape in partners[left.shape])
            later = [each[bisect_right(each, _place(left), key=_place) :] for each in lists]
            yield from (Pair(score, left, right) for right in merge(*later, key=_place))

    def _partners(self, shape: str) -> Mapping[str, float]:
        links = self._links.get(shape, {})
        return {shape: 1.0, **links} if len(self._by_shape[shape]) > 1 and self._threshold <= 1 else links

    def _add(self, form: Form, prints: bytes) -> Form:
        shape = form.shape
        if shape in self._by_shape:
            self._touch(shape)
            self._by_shape[shape].add(form)
            return form
        self._by_shape[shape] = {form}
        matches = self._similar[form.language].add(shape, prints)
        is_full = self._link_count >= LINK_LIMIT
        for other, score in islice(matches, 1 if is_full else None):
            if is_full:
                self._cut_short[shape] = form.file
            self._link_count += 1
            self._touch(other)
            self._links.setdefault(shape, {})[other] = self._links.setdefault(other, {})[shape] = score
        return form

    def _forget(self, form: Form) -> None:
        del self._by_shape[form.shape]
        self._touched.discard(form.shape)
        self._cut_short.pop(form.shape, None)
        self._similar[form.language].remove(form.shape)
        for other in self._links.pop(form.shape, ()):
            self._link_count -= 1
            del self._links[other][form.shape]

    def _touch(self, shape: str) -> None:
        self._touched.add(shape)
        if group := self._group_of.get(shape):
            del self._groups[_report_order(group.closest)]
            for member in {form.shape for form in group.forms}:
                self._touched.add(member)
                del self._group_of[member]

    def _connected(self, shape: str) -> set[str]:
        found, todo = {shape}, [shape]
        while todo:
            fresh = self._links.get(todo.pop(), {}).keys() - found
            found |= fresh
            todo += fresh
        return found

    def _group(self, shapes: set[str]) -> Group | None:
        forms = sorted((form for shape in shapes for form in self._by_shape[shape]), key=_place)
        partners = {shape: self._partners(shape) for shape in shapes}
        best = max(max(scores.values(), default=-1.0) for scores in partners.values())
        if best < 0:
            return None
        left = next(form for form in forms if best in partners[form.shape].values())
        right = next(
            form for form in forms if form is not left and partners[left.shape].get(form.shape) == best
        )
        return Group(tuple(forms), Pair(best, left, right))

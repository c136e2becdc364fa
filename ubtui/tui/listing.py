"""One pane's rows, kept in order as results stream in. The cost follows what changed, not what there is."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, Generic, NamedTuple, TypeVar

from ubtui.tui.panes.base import Pane

T = TypeVar("T")
SortKey = tuple[Any, ...]  # A heading is (group,); a row is (group, *order, id).

HOLD_SECONDS = 4.0


class Held(NamedTuple):
    """A row that has improved, and keeps its place so that the user sees it happen."""

    until: float
    part: str
    gone: bool


class Listing(Generic[T]):
    def __init__(self, pane: Pane[T]) -> None:
        self.pane = pane
        self.order = next(iter(pane.orders))
        self.group: str | None = None
        self.filter = ""
        self.rows: list[SortKey] = []
        self.most_rows = 0
        self.group_sizes: Counter[str] = Counter()
        self.shown: dict[str, T] = {}
        self.held: dict[str, Held] = {}
        self.pinned = False  # Until then the cursor stays at the top, wherever the findings go.
        self._key_of: dict[str, SortKey] = {}
        self._headings: list[SortKey] = []
        self._parts: Mapping[str, Any] = {}
        self._findings: dict[str, dict[str, T]] = {}  # By part, then id; listed or not.
        self._to_read: dict[str, None] = {}
        self._to_place: dict[str, None] = {}
        self._cursor: SortKey = ()

    def take(self, parts: Mapping[str, Any]) -> None:
        before, self._parts = self._parts, dict(parts)
        self.reread([name for name, part in parts.items() if before.get(name) is not part])
        self.reread(before.keys() - parts.keys())

    def reread(self, parts: Collection[str] | None = None) -> None:
        self._to_read |= dict.fromkeys(self._parts if parts is None else parts)

    def reread_first(self, file: str) -> None:
        """After a decision about `file`, whose rows must be right before the next key."""
        for part in [file] if file in self._parts else list(self._parts):
            self._read(part)

    def rearrange(self) -> None:
        """After a change of order, group or filter. The rows come back through `work`."""
        self._cursor = (self.selected_id,) if self.selected_id else self._cursor[-1:]
        self.rows, self._headings, self._key_of, self.shown, self.held = [], [], {}, {}, {}
        self.group_sizes = Counter()
        self._to_place = dict.fromkeys(self._findings)

    def start_over(self, parts: Mapping[str, Any], selected: str) -> None:
        """With quite other findings, which must be there before the next key."""
        self.take(parts)
        while self.busy:
            self.work()
        self.select(selected)

    def finish_rearranging(self) -> None:
        """Until then, the cursor may be on another finding than the one that was selected."""
        while self._to_place:
            self.work()

    @property
    def busy(self) -> bool:
        return bool(self._to_read or self._to_place)

    def work(self) -> None:
        """One part's worth, so that the caller can stop in time for the next key."""
        queue = self._to_read or self._to_place
        part = next(iter(queue))
        del queue[part]
        if queue is self._to_read:
            self._read(part)
        else:
            for id, finding in self._findings.get(part, {}).items():
                self._place(id, finding)

    def release(self, now: float) -> None:
        """Let held rows go to where they now belong."""
        for id, held in list(self.held.items()):
            if held.until <= now:
                del self.held[id]
                self._place(id, self._findings.get(held.part, {}).get(id))

    def listed_in(self, part: str) -> list[T]:
        return [self.shown[id] for id in self._findings.get(part, ()) if id in self.shown]

    def first_after_cursor(self, but: list[T]) -> str | None:
        ids = (self.rows[index][1:][-1:] for index in range(self.cursor + 1, len(self.rows)))
        return next((id[0] for id in ids if id and self.shown[id[0]] not in but), None)

    @property
    def cursor(self) -> int:
        """The selected row's index. When its finding leaves the list, the one after it takes over."""
        if not self.rows:
            return -1
        key = self._key_of.get(self._cursor[-1]) if self._cursor else None
        key = key or (self._cursor if len(self._cursor) > 1 else ())
        return self._nearest_finding(bisect_left(self.rows, key), 1)

    @property
    def selected_id(self) -> str | None:
        return self.rows[self.cursor][-1] if self.rows and self.pinned else None

    @property
    def selected(self) -> T | None:
        return self.shown[self.rows[self.cursor][-1]] if self.rows else None

    @property
    def position(self) -> int:
        """Of the cursor among the findings, from 1."""
        return self.cursor + 1 - bisect_left(self._headings, self.rows[self.cursor]) if self.rows else 0

    @property
    def unfiltered(self) -> int:
        """How many findings the list has when nothing narrows it."""
        pane = self.pane
        return sum(count for standing, count in pane.tally.items() if self._lists_all or pane.lists(standing))

    def move_to(self, index: int, direction: int = 1) -> None:
        if self.rows:
            self.pinned = True
            self._cursor = self.rows[self._nearest_finding(index, direction)]

    def select(self, id: str) -> None:
        """Takes effect once the finding is listed."""
        self.pinned, self._cursor = True, (id,)

    def settle(self) -> None:
        """After some work: tie the cursor to the finding that it is on now."""
        self.most_rows = max(self.most_rows, len(self.rows))
        if self.pinned and not self.busy:
            self.move_to(self.cursor)

    def _nearest_finding(self, index: int, direction: int) -> int:
        index = max(min(index, len(self.rows) - 1), 0)
        if len(self.rows[index]) == 1:
            return index + (direction if index else 1)
        return index

    def _read(self, part: str) -> None:
        old = self._findings.pop(part, {})
        new = self.pane.findings(self._parts[part]) if part in self._parts else {}
        if new:
            self._findings[part] = new
        for id in old.keys() - new.keys():
            self._change(part, id, old[id], None)
        for id, finding in new.items():
            if (before := old.get(id)) != finding:
                self._change(part, id, before, finding)

    def _change(self, part: str, id: str, old: T | None, new: T | None) -> None:
        if new is not None:
            self.pane.count(new, 1)
        if old is not None:
            self.pane.count(old, -1)
            if self.pane.improved(old, new) and id in self.shown:
                self.held[id] = Held(self.pane.session.clock() + HOLD_SECONDS, part, gone=new is None)
                self.shown[id] = old if new is None else new
                return
        self.held.pop(id, None)
        self._place(id, new)

    def _place(self, id: str, finding: T | None) -> None:
        key = None
        if finding is not None and self._is_wanted(finding):
            group = self.pane.groups[self.group](finding) if self.group else ""
            key = (group, *self.pane.orders[self.order](finding), id)
            self.shown[id] = finding
        else:
            self.shown.pop(id, None)
        if key != self._key_of.get(id):
            self._remove(id)
            if key:
                self._insert(id, key)

    def _insert(self, id: str, key: SortKey) -> None:
        self._key_of[id] = key
        insort(self.rows, key)
        self.group_sizes[key[0]] += 1
        if self.group and self.group_sizes[key[0]] == 1:
            insort(self.rows, key[:1])
            insort(self._headings, key[:1])

    def _remove(self, id: str) -> None:
        if key := self._key_of.pop(id, None):
            del self.rows[bisect_left(self.rows, key)]
            self.group_sizes[key[0]] -= 1
            if self.group and not self.group_sizes[key[0]]:
                del self.rows[bisect_left(self.rows, key[:1])]
                self._headings.remove(key[:1])

    @property
    def _lists_all(self) -> bool:
        return self.pane.session.show_all or self.pane.within is not None

    def _is_wanted(self, finding: T) -> bool:
        pane = self.pane
        if within := pane.within:
            wanted = (within.file, within.function)
            listed = any((spot.file, spot.function) == wanted for spot in pane.spots(finding))
        else:
            listed = pane.session.show_all or pane.lists(pane.standing(finding))
        return listed and self._passes_filters(finding)

    def _passes_filters(self, finding: T) -> bool:
        session = self.pane.session
        if session.changed_only and not self.pane.is_changed(finding):
            return False
        component = None if self.pane.is_a_map else session.component
        if component and component.files.isdisjoint(spot.file for spot in self.pane.spots(finding)):
            return False
        if not self.filter:
            return True
        text = self.pane.searchable(finding).lower()
        return all(word in text for word in self.filter.lower().split())

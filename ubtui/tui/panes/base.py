"""What a pane must say about its findings. Listing, filtering, scrolling and triage come with it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from ubtui.tui.session import Session, Spot
from ubtui.tui.text.lines import Line, path_tail, spread, width_of
from ubtui.workspace.stored.triage import Finding
from ubtui.workspace.view import View

T = TypeVar("T")
Order = Callable[[T], tuple[Any, ...]]

SHORTEST_PLACE = 14  # Cells that a file and line keep, however long the name beside them.


class Page(NamedTuple):
    """The detail of one finding."""

    title: Line
    summary: list[Line]  # Wrapped, and kept in sight while the body scrolls.
    body: Sequence[Line] = ()
    focus: int = 0  # The row of the body to open at.
    legend: str = ""
    heading: Line | None = None  # Of columns, kept in sight above the body.


class Pane(ABC, Generic[T]):
    name: ClassVar[str]
    title: ClassVar[str]
    weight: ClassVar[int] = 3  # Its share of the height.
    hints: ClassVar[tuple[str, ...]] = ()  # Actions for the footer, most useful first.
    decidable: ClassVar[str] = "an open finding"  # What `subject` answers for, in words.
    narrows_to_function: ClassVar[bool] = True
    in_saved_results: ClassVar[bool] = False  # Whether a result from CI holds its findings.
    # It shows the whole project whatever the component, and takes one row or, when current, all the room.
    is_a_map: ClassVar[bool] = False

    orders: Mapping[str, Order[T]]  # The first is the default.
    groups: Mapping[str, Callable[[T], str]]

    def __init__(self, session: Session) -> None:
        self.session = session
        self.tally: Counter[Any] = Counter()  # Of `standing`, over all findings, listed or not.

    @property
    def is_nested(self) -> bool:
        """Whether its rows are inside another row."""
        return False

    @property
    def within(self) -> Spot | None:
        """A place in the function that the list is narrowed to."""
        return self.session.within if self.narrows_to_function else None

    def parts(self, view: View) -> Mapping[str, Any]:
        """The pieces of a view that findings come from. One is read again only when it is replaced."""
        return view.files

    @abstractmethod
    def findings(self, part: Any) -> dict[str, T]:
        """By an id that stays the same from view to view."""

    @abstractmethod
    def standing(self, finding: T) -> str:
        """A word such as "survived" or "accepted"."""

    def count(self, finding: T, step: int) -> None:
        """A finding came (1) or went (-1)."""
        self.tally[self.standing(finding)] += step

    def lists(self, standing: str) -> bool:
        """Whether such findings show without the user asking for all."""
        return standing != "accepted"

    def improved(self, old: T, new: T | None) -> bool:
        """If so, the row holds its place for a moment. Asked once per change, so it may tell the news."""
        return False

    @abstractmethod
    def spots(self, finding: T) -> list[Spot]:
        """Where it is. The editor opens the first."""

    def is_changed(self, finding: T) -> bool:
        return any(map(self.session.is_changed, self.spots(finding)))

    def named(self, finding: T) -> str:
        """A few words for messages."""
        return str(self.spots(finding)[0]).rpartition("/")[2]

    def commands(self) -> Mapping[str, Callable[[T], None]]:
        """Actions, by key id, that only this pane has."""
        return {}

    def searchable(self, finding: T) -> str:
        places = " ".join(f"{spot} {spot.function or ''}" for spot in self.spots(finding))
        return f"{self.standing(finding)} {places}"

    def subject(self, finding: T) -> Finding | None:
        """What a decision would be about; None where there is nothing to decide."""
        return None

    def tests(self, finding: T) -> Iterable[str]:
        """Names of tests that run it, most relevant first."""
        return ()

    def mutant_ids(self, finding: T) -> list[str]:
        """What to rerun. Without any, the tests of its files are rerun."""
        return []

    def heading(self, width: int) -> list[Line]:
        """Above the rows."""
        return []

    @abstractmethod
    def row(self, finding: T, width: int) -> Line: ...

    @abstractmethod
    def page(self, finding: T, width: int) -> Page: ...

    @abstractmethod
    def brief(self, finding: T) -> str:
        """Plain text that a colleague or an agent can act on."""

    @abstractmethod
    def summary(self) -> Line:
        """For the pane's title."""

    @abstractmethod
    def total(self) -> float | None:
        """The figure whose history the header shows. None when it is not known."""

    def is_complete(self) -> bool:
        """Whether `total` is final. One that is not stays out of the history."""
        return True

    @abstractmethod
    def headline(self, first: float | None) -> tuple[Line, Line]:
        """For the header, in full and in short. `first` is the total when the app started."""

    @abstractmethod
    def why_empty(self) -> str: ...


def place_title(file: str, line: int, function: str, width: int) -> Line:
    """The path gives way to the function's name."""
    place = path_tail(f"{file}:{line}", max(width - len(function) - 3, SHORTEST_PLACE))
    return [(place, "muted"), (f"  {function}".rstrip(), "bold")]


def with_place(left: Line, path: str, width: int) -> Line:
    """The end of the path at the right edge, where there is room."""
    room = min(width - width_of(left) - 2, width // 3)
    return spread(left, [(path_tail(path, room), "muted")], width) if width >= 52 and room >= 10 else left


def fenced(language: str, lines: Iterable[str]) -> str:
    text = "\n".join(lines)
    fence = "````" if "```" in text else "```"
    return f"{fence}{language}\n{text}\n{fence}"


SOURCE_CHANGED: list[Line] = [[("The file has changed since this was measured.", "warn")]]

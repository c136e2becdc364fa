"""The kinds of row in the architecture pane."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from analyzers.architecture.diagram import Box, Link
from analyzers.architecture.model import Edge
from analyzers.crap import Risk, worst_first
from ubtui.gates.architecture import NEXT_STEP
from ubtui.reports.architecture import import_line, proposal_lines
from ubtui.tui.panes.architecture import pages
from ubtui.tui.panes.architecture.explorer import Explorer
from ubtui.tui.panes.architecture.health import Health
from ubtui.tui.panes.base import Page
from ubtui.tui.panes.crap import CrapPane, Function
from ubtui.tui.session import Spot
from ubtui.tui.text.lines import Line, shorten_path, spread, text_of, width_of

_COLUMNS = {"CRAP": 7, "cov": 6, "mut": 6, "dup": 4}
_ROOM_FOR_COLUMNS = 42


def heading(width: int) -> Line:
    return spread([], [(name.rjust(size), "muted") for name, size in _columns(width)], width)


def _columns(width: int) -> list[tuple[str, int]]:
    return list(_COLUMNS.items())[: None if width >= _ROOM_FOR_COLUMNS else 2]


@dataclass(frozen=True)
class Item(ABC):
    explorer: Explorer = field(compare=False)
    name: str
    standing: str

    @property
    @abstractmethod
    def order(self) -> tuple[Any, ...]:
        """The first value keeps the kinds apart."""

    @abstractmethod
    def spots(self) -> list[Spot]: ...

    @abstractmethod
    def row(self, width: int) -> Line: ...

    @abstractmethod
    def page(self, width: int) -> Page: ...

    def brief(self) -> str:
        return "\n".join(proposal_lines(self.explorer.architecture))

    def is_changed(self) -> bool:
        return any(map(self.explorer.session.is_changed, self.spots()))

    def enter(self) -> bool:
        """False if there is nothing inside but the detail."""
        return False


@dataclass(frozen=True)
class Here(Item):
    """The component that the other rows are inside."""

    modules: tuple[str, ...]
    health: Health

    @property
    def order(self) -> tuple[Any, ...]:
        return (0,)

    def spots(self) -> list[Spot]:
        return [Spot(path, 1, 1) for path in self.explorer.files(self.modules)] or [Spot("", 1, 1)]

    def is_changed(self) -> bool:
        return any(spot.file in (self.explorer.session.changed or ()) for spot in self.spots())

    def row(self, width: int) -> Line:
        return self._with_health([(" ▾ ", "muted")], "bold", [], width)

    def page(self, width: int) -> Page:
        place = self.explorer.place
        if place.box and place.is_module:
            return pages.module_page(self.explorer, place.box, width)
        return pages.level_page(self.explorer, None, width)

    def _with_health(self, before: Line, style: str, after: Line, width: int) -> Line:
        grades = zip(self.health, _columns(width), strict=False)
        cells = [(f" {grade.text}".rjust(size), grade.role or "muted") for grade, (_, size) in grades]
        name = shorten_path(self.name, width - width_of(before + after + cells))
        return spread([*before, (name, f"{self.explorer.role(self.health)} {style}"), *after], cells, width)


@dataclass(frozen=True)
class Part(Here):
    """A component or a module."""

    box: Box
    position: int  # From the outermost.
    is_last: bool

    @property
    def order(self) -> tuple[Any, ...]:
        return (2, self.position)

    def row(self, width: int) -> Line:
        mark = {"violation": ("!", "bad bold"), "cycle": ("↻", "warn")}.get(self.standing, (" ", ""))
        branch = ("└" if self.is_last else "├") + ("▸ " if len(self.modules) > 1 else "─ ")
        is_ranked = self.explorer.place.box is None and self.explorer.architecture.policy.levels
        level = (" no level" if self.box.level is None else f" L{self.box.level}") if is_ranked else ""
        return self._with_health([mark, (branch, "muted")], "", [(level, "muted")], width)

    def page(self, width: int) -> Page:
        return pages.level_page(self.explorer, self.box, width)

    def enter(self) -> bool:
        self.explorer.enter(self.box)
        return True


@dataclass(frozen=True)
class Member(Item):
    """A function of a module, shown as the CRAP pane shows it."""

    pane: CrapPane = field(compare=False)
    risk: Risk

    @property
    def order(self) -> tuple[Any, ...]:
        return (2, *worst_first(self.risk))

    def spots(self) -> list[Spot]:
        return self.pane.spots(Function(self.risk, self.standing))

    def row(self, width: int) -> Line:
        return self.pane.row(Function(self.risk, self.standing), width)

    def page(self, width: int) -> Page:
        return self.pane.page(Function(self.risk, self.standing), width)

    def brief(self) -> str:
        return self.pane.brief(Function(self.risk, self.standing))


@dataclass(frozen=True)
class Arrow(Item):
    """All the imports from one box to another."""

    link: Link

    @property
    def order(self) -> tuple[Any, ...]:
        if self.standing == "cut":
            return (3, self.link.weight)
        return (1 if self.link.violations else 4, -len(self.link.edges))

    def spots(self) -> list[Spot]:
        return [Spot(it.file, it.line, it.line) for it in pages.violations_first(self.explorer, self.link)]

    def row(self, width: int) -> Line:
        mark, role = {"violation": ("!", "bad bold"), "cut": ("↻", "warn")}.get(self.standing, (" ", ""))
        word = f"{self.standing}  " * (self.standing != "imports" and width >= _ROOM_FOR_COLUMNS)
        unit = " imports" if len(self.link.edges) > 1 else " import "
        figures = [(f" {word}", role or "muted"), (f"{len(self.link.edges):>3}{unit}", "muted")]
        room = width - width_of(figures) - 5
        source, target = map(self.explorer.place.label, (self.link.source, self.link.target))
        source = shorten_path(source, max(room // 2, room - len(target)))
        names = [
            (f"{mark} {source}", role),
            (" → ", "muted"),
            (shorten_path(target, room - len(source)), role),
        ]
        return spread(names, figures, width)

    def page(self, width: int) -> Page:
        return pages.link_page(self.explorer, self.link, width)

    def brief(self) -> str:
        about = text_of(pages.about_link(self.explorer.place.diagram, self.link))
        advice = [NEXT_STEP] * (self.standing in ("violation", "cut"))
        heading = f"{self.link.source} -> {self.link.target}, {about}"
        return "\n".join([heading, *map(import_line, self.link.edges), *advice])

    def enter(self) -> bool:
        self.explorer.open_link(self.link)
        return True


@dataclass(frozen=True)
class Statement(Item):
    """One import."""

    edge: Edge

    @property
    def order(self) -> tuple[Any, ...]:
        return (5, self.standing != "violation", self.edge.file, self.edge.line)

    def spots(self) -> list[Spot]:
        return [Spot(self.edge.file, self.edge.line, self.edge.line)]

    def row(self, width: int) -> Line:
        mark, role = ("!", "bad bold") if self.standing == "violation" else (" ", "")
        target = [(f" → {shorten_path(self.edge.target, width // 3)}", "muted")]
        place = shorten_path(str(self.spots()[0]), width - width_of(target) - 2)
        return [(f"{mark} {place}", "muted" if self.standing == "types only" else role), *target]

    def page(self, width: int) -> Page:
        return pages.import_page(self.explorer, self.edge, width)

    def brief(self) -> str:
        advice = [NEXT_STEP] * (self.standing == "violation")
        return "\n".join([import_line(self.edge).strip(), *advice])

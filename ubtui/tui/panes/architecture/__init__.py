"""Components, one level at a time, down to modules, functions and single imports."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from analyzers.architecture.diagram import Diagram, Link
from analyzers.architecture.ordering import Pair
from ubtui.tui.panes.architecture import pages
from ubtui.tui.panes.architecture.explorer import Explorer, Place
from ubtui.tui.panes.architecture.items import Arrow, Here, Item, Member, Part, Statement, heading
from ubtui.tui.panes.base import Page, Pane
from ubtui.tui.panes.crap import CrapPane
from ubtui.tui.session import Session, Spot
from ubtui.tui.text.lines import Line, joined
from ubtui.workspace.view import View

Rows = Callable[[], Iterator[tuple[str, Item]]]


def row_id(what: str | Pair) -> str:
    return f"box {what}" if isinstance(what, str) else f"link {what[0]} {what[1]}"


class ArchitecturePane(Pane[Item]):
    name = "architecture"
    title = "Architecture"
    hints = (
        *("open", "edit", "component", "inwards", "outwards", "proposal", "save_proposal", "copy"),
        *("matrix", "measure", "filter", "zoom"),
    )
    decidable = "a finding in one of the other panes"
    narrows_to_function = False
    is_a_map = True

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.explorer = Explorer(session)
        self.orders = {"layer": lambda it: it.order, "name": lambda it: (it.order[0], it.name)}
        self.groups = {"status": self.standing}
        self._functions = CrapPane(session)
        self._links: tuple[Place, Rows] | None = None

    @property
    def is_nested(self) -> bool:
        return any(self.explorer.place[1:])

    def parts(self, view: View) -> Mapping[str, Rows]:
        """Scores change with nearly every view, and the links only with the place."""
        self.explorer.follow(view.architecture)
        if view.architecture is None or not self.explorer.architecture.overview.boxes:
            return {}
        place = self.explorer.place
        if self._links is None or self._links[0] is not place:
            self._links = place, partial(self._link_rows if place.link is None else self._import_rows, place)
        return {"links": self._links[1]} | ({} if place.link else {"boxes": partial(self._box_rows, place)})

    def findings(self, part: Rows) -> dict[str, Item]:
        return dict(part())

    def standing(self, finding: Item) -> str:
        return finding.standing

    def lists(self, standing: str) -> bool:
        return True

    def is_changed(self, finding: Item) -> bool:
        return finding.is_changed()

    def spots(self, finding: Item) -> list[Spot]:
        return finding.spots()

    def named(self, finding: Item) -> str:
        return finding.name

    def searchable(self, finding: Item) -> str:
        return f"{finding.standing} {finding.name}"

    def heading(self, width: int) -> list[Line]:
        return [] if self.explorer.place.link else [heading(width)]

    def row(self, finding: Item, width: int) -> Line:
        return finding.row(width)

    def page(self, finding: Item, width: int) -> Page:
        return finding.page(width)

    def brief(self, finding: Item) -> str:
        return finding.brief()

    def summary(self) -> Line:
        trial = self.explorer.trial
        totals = pages.totals(self.explorer.architecture) if self.session.view.architecture else []
        return joined([[(trial.origin, "warn bold")] if trial else [], totals])

    def total(self) -> float | None:
        real = self.session.view.architecture
        return len(real.violations) if real and real.policy.levels else None

    def headline(self, first: float | None) -> tuple[Line, Line]:
        if (count := self.total()) is None:
            return [], []
        now = (f"{count:g}", "bad bold" if count else "good bold")
        was = "" if first in (None, count) else f"{first:g} to "
        return [("violations ", "muted"), (was, ""), now], [("arch ", "muted"), now]

    def why_empty(self) -> str:
        if self.session.view.architecture is None:
            return "Reading imports…" if self.session.view.progress.activity else "Not measured."
        return "No modules found."

    def _box_rows(self, place: Place) -> Iterator[tuple[str, Item]]:
        explorer, diagram = self.explorer, place.diagram
        modules = tuple(id for box in diagram.boxes.values() for id in box.modules)
        name = diagram.name or self.session.settings.root.name
        yield "", Here(explorer, name, "component", modules, explorer.healths.of(explorer.files(modules)))
        yield from self._function_rows(modules) if place.is_module else self._part_rows(place)

    def _part_rows(self, place: Place) -> Iterator[tuple[str, Item]]:
        diagram, healths = place.diagram, self.explorer.box_healths()
        guilty = {edge.source for edge in self.explorer.architecture.violations}
        tangled = {id for cycle in self.explorer.architecture.cycles for id in cycle}
        in_cycle = {id for cycle in diagram.cycles for id in cycle}
        ids = [id for layer in reversed(diagram.layers) for id in layer]
        for at, box in enumerate(map(diagram.boxes.__getitem__, ids)):
            standing = "cycle" if box.id in in_cycle or not tangled.isdisjoint(box.modules) else "component"
            standing = standing if guilty.isdisjoint(box.modules) else "violation"
            about = (place.label(box.id), standing, box.modules, healths[box.id])
            yield row_id(box.id), Part(self.explorer, *about, box, at, at == len(ids) - 1)

    def _function_rows(self, modules: tuple[str, ...]) -> Iterator[tuple[str, Item]]:
        for file in filter(None, map(self.session.view.files.get, self.explorer.files(modules))):
            for id, (risk, standing) in self._functions.findings(file).items():
                yield id, Member(self.explorer, risk.unit.key, standing, self._functions, risk)

    def _link_rows(self, place: Place) -> Iterator[tuple[str, Item]]:
        """Of those that leave a component, only violations: the rest show at each module."""
        crossing = (link for link in place.diagram.crossing.values() if link.violations or place.is_module)
        for link in (*place.diagram.links.values(), *crossing):
            name = f"{link.source} → {link.target}"
            yield (
                row_id((link.source, link.target)),
                Arrow(self.explorer, name, _standing(place.diagram, link), link),
            )

    def _import_rows(self, place: Place) -> Iterator[tuple[str, Item]]:
        for edge in place.link.edges if place.link else ():
            name = f"{edge.file}:{edge.line} → {edge.target}"
            standing = "types only" if edge.type_only else "import"
            standing = "violation" if self.explorer.architecture.ranks.is_violation(edge) else standing
            yield name, Statement(self.explorer, name, standing, edge)


def _standing(diagram: Diagram, link: Link) -> str:
    if link.violations:
        return "violation"
    return "cut" if (link.source, link.target) in diagram.cuts else "imports" if link.weight else "types only"

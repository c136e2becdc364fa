"""Where the user is in the architecture, and which levels they are trying."""

from collections.abc import Iterable
from typing import NamedTuple

from analyzers.architecture.assessment import Architecture
from analyzers.architecture.diagram import Box, Diagram, Link
from analyzers.architecture.model import Graph, Policy
from analyzers.architecture.ordering import Pair
from analyzers.architecture.ranks import moved
from ubtui.tui.panes.architecture.health import MEASURES, Health, Healths, worst_role
from ubtui.tui.session import Session, Unavailable

WHAT_IF = "what if"


class Place(NamedTuple):
    diagram: Diagram
    box: Box | None = None  # The one that was entered; None at the top.
    link: Link | None = None  # One whose imports are listed.

    @property
    def is_module(self) -> bool:
        return self.box is not None and len(self.box.modules) == 1

    def label(self, id: str) -> str:
        """Short, where the box is in the diagram."""
        name = self.diagram.name
        return id.removeprefix(f"{name}.") if id in self.diagram.boxes and id != name else id


class Explorer:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.architecture = self._real = Architecture(Graph(), Policy())
        self.trial: Policy | None = None  # Levels in place of the project's own.
        self.measure: str | None = None  # What colours the names; None for the worst of all.
        self.prefers_matrix = False
        self.healths = Healths(session)
        self._trail: list[str] = []
        self._pair: Pair | None = None
        self._place: Place | None = None

    @property
    def place(self) -> Place:
        """As far along the trail as still exists."""
        if self._place is None:
            place = Place(self.architecture.overview)
            for depth, id in enumerate(self._trail):
                if id not in place.diagram.boxes:
                    del self._trail[depth:]
                    break
                place = Place(place.diagram.inside(place.diagram.boxes[id]), place.diagram.boxes[id])
            if self._pair:
                link = place.diagram.links.get(self._pair) or place.diagram.crossing.get(self._pair)
                place, self._pair = place._replace(link=link), link and self._pair
            self._place = place
        return self._place

    def follow(self, real: Architecture | None) -> None:
        if real and real is not self._real:
            self._real = real
            self._assess()

    def enter(self, box: Box) -> None:
        self._trail.append(box.id)
        self._place = None

    def open_link(self, link: Link) -> None:
        self._pair, self._place = (link.source, link.target), None

    def leave(self) -> str | Pair | None:
        """The box or link that was left. None at the top."""
        self._place, pair, self._pair = None, self._pair, None
        return pair or (self._trail.pop() if self._trail else None)

    def files(self, modules: Iterable[str]) -> list[str]:
        known = self.architecture.graph.modules
        return [path for id in modules if id in known for path in known[id].files]

    def box_healths(self) -> dict[str, Health]:
        return {id: self.healths.of(self.files(box.modules)) for id, box in self.place.diagram.boxes.items()}

    def role(self, health: Health) -> str:
        """A name has a colour only where something is known."""
        role = health[MEASURES.index(self.measure)].role if self.measure else worst_role(health)
        return "" if role == "muted" else role

    def move(self, box: Box, *, outwards: bool) -> None:
        """With no levels, the inferred layers are the start."""
        if not self.architecture.policy.levels:
            inferred = Policy(WHAT_IF, self.architecture.overview.as_levels())
            self.architecture = Architecture(self._real.graph, inferred)
        policy, rank = self.architecture.policy, self.architecture.ranks.of(box.modules[0])
        self._try(
            policy._replace(origin=WHAT_IF, levels=moved(policy.levels, box.id, rank, outwards=outwards))
        )

    def next_proposal(self) -> None:
        """After the last, the project's own levels."""
        choices = [None, *self._real.proposals]
        if self.trial is None and len(choices) == 1:
            keys = self.session.keys
            raise Unavailable(
                f"No proposal is saved. Try one with {keys.name('inwards')} and {keys.name('outwards')}."
            )
        self._try(choices[(choices.index(self.trial) + 1) % len(choices)] if self.trial in choices else None)

    def name_trial(self, name: str) -> None:
        self.trial = self.architecture.policy._replace(origin=name)
        self._assess()

    def _try(self, policy: Policy | None) -> None:
        self.trial, self._trail, self._pair = policy, [], None
        self._assess()

    def _assess(self) -> None:
        real, trial = self._real, self.trial
        self.architecture = Architecture(real.graph, trial, earlier=self.architecture) if trial else real
        self._place = None

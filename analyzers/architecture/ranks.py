"""Which level each module is on, and moving one to another."""

import re
from collections.abc import Container, Iterator, Mapping
from functools import cached_property

from analyzers.architecture.model import Edge, Levels, Module, Policy
from analyzers.languages.linking import prefixes


class Ranks:
    """A name claims a module and all below it, unless a longer name does."""

    def __init__(self, modules: Mapping[str, Module], policy: Policy) -> None:
        self.modules = modules
        self.policy = policy
        self.levels = {name: rank for rank, level in enumerate(policy.levels) for name in level}
        self.claims = self._claims({_plain(name): name for name in self.levels})  # Names, by module.
        self.omitted = self._claims({_plain(name): name for name in policy.omitted}).keys()
        self._ranks = {id: self.levels[name] for id, name in self.claims.items() if id not in self.omitted}
        self._excused = [[self._claims({_plain(end): end}) for end in pair] for pair in policy.omitted_edges]

    def of(self, module: str) -> int | None:
        return self._ranks.get(module)

    def is_violation(self, edge: Edge) -> bool:
        inner, outer = self._ranks.get(edge.source), self._ranks.get(edge.target)
        if inner is None or outer is None or inner >= outer:
            return False
        return not any(
            edge.source in sources and edge.target in targets for sources, targets in self._excused
        )

    @cached_property
    def unmatched(self) -> list[str]:
        """A name whose modules are all claimed by longer ones does match."""
        idle = sorted(self.levels.keys() - self.claims.values())
        return [name for name in idle if not self._claims({_plain(name): name})]

    @cached_property
    def parts(self) -> dict[str, str]:
        """By module: the name that claims it, or else the widest component around it with no level."""
        mixed = {prefix for id in self.claims for prefix in prefixes(id)}
        return {
            id: self.claims.get(id) or _widest(id, mixed) for id in self.modules if id not in self.omitted
        }

    def _claims(self, names: Mapping[str, str]) -> dict[str, str]:
        claims = {}
        for module in self.modules.values() if names else ():
            found = [
                (depth, names[prefix])
                for spelling in self._spellings(module)
                for depth, prefix in enumerate(prefixes(spelling))
                if prefix in names
            ]
            if found:
                claims[module.id] = min(found, key=lambda claim: claim[0])[1]
        return claims

    def _spellings(self, module: Module) -> Iterator[str]:
        """Its id, its name in its language, and its path."""
        folder, _, name = module.files[0].rpartition("/")
        is_folder = module.id.rpartition(".")[2] == folder.rpartition("/")[2]
        path = folder if is_folder else f"{folder}/{name.rpartition('.')[0]}"
        for spelling in dict.fromkeys((module.id, _plain(module.namespace), _plain(path))):
            yield spelling
            if self.policy.prefix:
                yield spelling.removeprefix(f"{_plain(self.policy.prefix)}.")


def _plain(name: str) -> str:
    return re.sub("::|/", ".", name).strip(".")


def _widest(id: str, mixed: Container[str]) -> str:
    return next((prefix for prefix in reversed(prefixes(id)) if prefix not in mixed), id)


def moved(levels: Levels, name: str, rank: int | None, *, outwards: bool) -> Levels:
    """From level `rank` to one of its own beside it; if it has its own already, into the next."""
    rest = [tuple(other for other in level if other != name) for level in levels]
    if rank is None:
        rest.insert(len(rest) * outwards, (name,))
    elif rest[rank]:
        rest.insert(rank + outwards, (name,))
    else:
        rank = min(max(rank + (1 if outwards else -1), 0), len(rest) - 1)
        rest[rank] += (name,)
    return tuple(filter(None, rest))

"""What the probe needs of a test runner once it has collected its tests."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection


class Runner(ABC):
    def __init__(self, names: list[str]) -> None:
        self.names: list[str] = []
        self._index: dict[str, int] = {}
        for name in names:
            while name in self._index:  # One test can be collected twice.
                name += "+"
            self._index[name] = len(self.names)
            self.names.append(name)

    def indexes(self, wanted: list[str] | None, without: Collection[str]) -> list[int]:
        """None stands for all. A name that is not here, as a mutant can cause, is left out."""
        names = self.names if wanted is None else wanted
        return [self._index[name] for name in names if name in self._index and name not in without]

    @abstractmethod
    def describe(self) -> list[tuple[str, str]]:
        """For each test: its file, and which function of that name it turned out to be."""

    def prepare_to_fork(self) -> None:
        """Do now what every child would otherwise do."""

    @abstractmethod
    def start(self) -> None:
        """In a fresh child, before its first test."""

    @abstractmethod
    def run(self, index: int, following: int | None) -> tuple[str | None, bool]:
        """The failure, if any, and whether it was skipped. Tears down what `following` does not need."""

    @abstractmethod
    def finish(self) -> None:
        """Tear down whatever is still set up."""


def origin_of(function: object) -> str:
    return f"{getattr(function, '__module__', '')}.{getattr(function, '__qualname__', '')}"

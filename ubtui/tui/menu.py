"""The command palette: every action, found by a few letters."""

from collections.abc import Callable
from typing import NamedTuple

from ubtui.tui.text.lines import Line, spread, styled


class Choice(NamedTuple):
    title: str
    keys: str
    run: Callable[[], None]
    other_words: str = ""


class Menu:
    def __init__(self, choices: list[Choice]) -> None:
        self._choices = choices
        self._matching = choices
        self.cursor = 0

    def search(self, text: str) -> None:
        """Titles that start with the text come first, then choices with a word that does."""
        text = text.lower()
        found = [it for it in self._choices if all(word in _words(it) for word in text.split())]
        self._matching = sorted(found, key=lambda choice: _rank(_words(choice), text))
        self.cursor = 0

    def step(self, rows: int) -> None:
        self.cursor = (self.cursor + rows) % max(len(self._matching), 1)

    def run(self) -> None:
        if self._matching:
            self._matching[self.cursor].run()

    def lines(self, width: int) -> list[Line]:
        lines = []
        for index, choice in enumerate(self._matching):
            mark = ("> " if index == self.cursor else "  ", "accent bold")
            line = spread([mark, (choice.title, "")], [(f" {choice.keys} ", "accent bold")], min(width, 90))
            lines.append(styled(line, "cursor") if index == self.cursor else line)
        return lines or [[("No command matches.", "muted")]]


def _rank(words: str, text: str) -> tuple[bool, bool]:
    return not words.startswith(text), f" {text}" not in words


def _words(choice: Choice) -> str:
    return f"{choice.title} {choice.other_words}".lower()

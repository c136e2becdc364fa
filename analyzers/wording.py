"""Amounts, worded the same everywhere."""

from collections.abc import Sequence


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def some_of(names: Sequence[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def duration(seconds: float) -> str:
    """As exact as an estimate can be."""
    if seconds < 100:
        return f"{seconds:.0f}s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def count_files(number: int, language: str) -> str:
    """One id stands for two languages, and a JavaScript user would not know it for theirs."""
    return count(number, f"{language.replace('typescript', 'typescript/javascript')} file")

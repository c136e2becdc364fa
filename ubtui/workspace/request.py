"""What a front end asks the workspace to measure."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from analyzers.mutation.model import Mutant


class Request(NamedTuple):
    duplicates: bool = False
    coverage: bool = False
    mutants: bool = False  # List them, with the verdicts that still stand.
    judge: bool = False  # Run the mutants that have no verdict.
    rerun: bool = False  # Distrust stored verdicts.
    wanted: Callable[[Mutant], bool] | None = None  # Others are left out of the view and not run.
    reached_by: Collection[str] = ()  # Changed test files: what they reach, or used to kill, is wanted too.
    architecture: bool = False
    spread: bool = False  # Run the mutants on the cluster that the settings name.


EVERYTHING = Request(duplicates=True, coverage=True, mutants=True, judge=True, architecture=True)

"""Findings made by hand, for tests of what is done with them."""

from analyzers.crap import Risk
from analyzers.duplicates.model import Form, Group, Pair
from analyzers.mutation.model import Mutant, Status, Verdict
from analyzers.source.model import Unit
from ubtui.workspace.view import FileResults, MutantResult, Progress, View


def mutant(file="a.py", line=1, signature=None, function="f", original="<", replacement="<="):
    signature = signature or f"s{line}"
    return Mutant(
        f"{file}:{signature}",
        signature,
        file,
        line,
        1,
        function,
        "compare",
        0,
        0,
        original,
        replacement,
        False,
    )


def result(file="a.py", line=1, status=Status.SURVIVED, **fields):
    return MutantResult(mutant(file, line, **fields), Verdict(status))


def risk(file="a.py", name="f", complexity=5, covered=5, lines=10, line=1):
    body = tuple(range(line + 1, line + 1 + lines))
    place = (line, line + lines, 0, 0)
    flags = (False, False, False)
    unit = Unit(file, "python", "a", name, name, *place, complexity, (), body, f"code{complexity}", *flags)
    return Risk(unit, 100 * covered / lines, body[:covered], body[covered:])


def group(*files, score=0.9):
    forms = tuple(Form(file, "python", "f", "f", 1, 5, 0, 0, 30, "shape") for file in files)
    return Group(forms, Pair(score, *forms[:2]))


def file_results(path="a.py", risks=(), mutants=()):
    return FileResults(path, "python", "digest", tuple(risks), tuple(mutants))


def view(*files, duplicates=(), **fields):
    fields.setdefault("progress", Progress())
    return View({file.path: file for file in files}, tuple(duplicates), **fields)

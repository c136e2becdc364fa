"""Reading back the mutants in the JSON of `mutate`, `merge` or `check`."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_type_hints

from analyzers.errors import Problem, UsageError
from analyzers.mutation.model import Mutant, Status, Verdict
from ubtui.reports.documents import VERSION
from ubtui.workspace.view import FileResults, MutantResult, Progress, SuiteState, SuiteStatus, View

T = TypeVar("T")
# JSON has one kind of number, and other tools may write 0.0 as 0.
_AS_READ: dict[object, object] = {
    float: int | float,
    float | None: int | float | None,
    tuple[str, ...]: tuple,
}


class Shard(NamedTuple):
    number: int  # From 1.
    of: int
    plan: str = ""  # Equal for shards of the same mutants of the same sources.
    mutants: int = 0  # In all the shards.


class Result(NamedTuple):
    name: str
    view: View
    shard: Shard | None


def read_result(path: Path) -> Result:
    try:
        document = json.loads(path.read_bytes())
        if document["version"] > VERSION:
            raise UsageError(f"{path} was written by a newer ubtui. Upgrade to read it.")
        shard = _record(Shard, document["shard"]) if "shard" in document else None
        return Result(str(path), _view(document), shard)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(
            f"{path} is not a whole result of `mutate` or `check` with --format json."
        ) from error


def _view(document: dict[str, Any]) -> View:
    results: dict[str, list[MutantResult]] = {path: [] for path in document["files"]}
    for fields in _mutants(document):
        results[fields["file"]].append(_result(fields))
    return View(
        files={
            path: FileResults(path, str(file["language"]), str(file["digest"]), mutants=tuple(results[path]))
            for path, file in document["files"].items()
        },
        duplicates=(),
        suites=tuple(map(_suite, document.get("suites", ()))),
        problems=tuple(_record(Problem, fields) for fields in document["problems"]),
        progress=Progress(),
    )


def _mutants(document: dict[str, Any]) -> list[dict[str, Any]]:
    if "gates" not in document:
        return list(document["mutants"])
    return [found["mutant"] for gate in document["gates"] for found in gate["findings"] if "mutant" in found]


def _result(fields: dict[str, Any]) -> MutantResult:
    unsaid = {"reason": fields["reason"] or "", "route": fields["route"] or "", "suppressed": False}
    fields = fields | unsaid | {"status": Status(fields["status"]), "tests": tuple(map(str, fields["tests"]))}
    return MutantResult(_record(Mutant, fields), _record(Verdict, fields))


def _suite(fields: dict[str, Any]) -> SuiteStatus:
    state, failed = SuiteState(fields["state"]), tuple(map(str, fields["failed"]))
    return _record(SuiteStatus, fields | {"state": state, "failed": failed})


def _record(kind: Callable[..., T], fields: dict[str, Any]) -> T:
    """Raises TypeError. Later releases may add keys."""
    types = _field_types(kind)
    known = {name: fields[name] for name in types if name in fields}
    if not all(isinstance(value, types[name]) for name, value in known.items()):
        raise TypeError(kind)
    return kind(**known)


@cache
def _field_types(kind: object) -> dict[str, Any]:
    return {name: _AS_READ.get(hint, hint) for name, hint in get_type_hints(kind).items()}

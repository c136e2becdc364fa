"""Reading back the mutants in the JSON of `mutate`, `merge` or `check`."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from analyzers.errors import Problem, UsageError
from analyzers.mutation.model import Mutant, Status, Verdict
from ubtui.gates.shards import Shard
from ubtui.reports.documents import VERSION
from ubtui.workspace.view import FileResults, MutantResult, Progress, SuiteState, SuiteStatus, View


class Result(NamedTuple):
    name: str
    view: View
    shard: Shard | None


def read_result(path: Path) -> Result:
    try:
        document = json.loads(path.read_bytes())
        if document["version"] > VERSION:
            raise UsageError(f"{path} was written by a newer ubtui. Upgrade to read it.")
        return Result(str(path), _view(document), Shard(**document["shard"]) if "shard" in document else None)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(
            f"{path} is not a whole result of `mutate` or `check` with --format json."
        ) from error


def _view(document: dict[str, Any]) -> View:
    results: dict[str, list[MutantResult]] = {path: [] for path in document["files"]}
    for fields in _mutants(document):
        results[fields["file"]].append(_result(fields))
    return View(
        files={
            path: FileResults(path, file["language"], file["digest"], mutants=tuple(results[path]))
            for path, file in document["files"].items()
        },
        duplicates=(),
        suites=tuple(map(_suite, document.get("suites", ()))),
        problems=tuple(Problem(**_known(Problem._fields, fields)) for fields in document["problems"]),
        progress=Progress(),
    )


def _mutants(document: dict[str, Any]) -> list[dict[str, Any]]:
    if "gates" not in document:
        return list(document["mutants"])
    return [found["mutant"] for gate in document["gates"] for found in gate["findings"] if "mutant" in found]


def _result(fields: dict[str, Any]) -> MutantResult:
    verdict = Verdict(
        Status(fields["status"]),
        killed_by=fields["killed_by"],
        tests=tuple(fields["tests"]),
        reason=fields["reason"] or "",
        route=fields["route"] or "",
        seconds=fields["seconds"],
        cached=fields["cached"],
    )
    return MutantResult(Mutant(**_known(Mutant._fields, fields), suppressed=False), verdict)


def _suite(fields: dict[str, Any]) -> SuiteStatus:
    suite = SuiteStatus(**_known(SuiteStatus._fields, fields))
    return suite._replace(state=SuiteState(suite.state), failed=tuple(suite.failed))


def _known(names: tuple[str, ...], fields: dict[str, Any]) -> dict[str, Any]:
    """Later releases may add keys."""
    return {name: fields[name] for name in names if name in fields}

"""Results go to stdout and to report files; everything else goes to stderr."""

import os
import signal
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

import click

from analyzers.errors import MeasureError, Problem, UbtuiError
from ubtui.cli.options import Decorator, Options, together
from ubtui.reports import Report, render
from ubtui.reports.text import describe_problem, output_tail, paint, printable, unpainted


def format_flag(*names: str) -> Decorator:
    return click.option("--format", type=click.Choice(names), default="text", help="What stdout gets.")


def report_flag(*names: str) -> Decorator:
    def files(ctx: click.Context, param: click.Parameter, values: Sequence[str]) -> list[tuple[str, Path]]:
        wanted = [value.partition(":") for value in values]
        for name, _, path in wanted:
            if name not in names or not path:
                raise click.BadParameter(f"expected FORMAT:FILE, with a format from {', '.join(names)}.")
        return [(name, Path(path)) for name, _, path in wanted]

    return click.option(
        "--report",
        multiple=True,
        callback=files,
        metavar="FORMAT:FILE",
        help="Also write a file. Repeatable.",
    )


def formats(*names: str) -> Decorator:
    return together(format_flag(*names), report_flag(*names))


def publish(report: Report, options: Options, *, shown: bool = False) -> None:
    """`shown`: stdout has its share already."""
    for name, path in options["report"]:
        _write_file(path, render(report, name))
    if not shown:
        write(render(report, options["format"]))
    warn_of(report.problems)


def show(lines: Iterable[str]) -> None:
    write("".join(f"{line}\n" for line in lines))


def write(text: str) -> None:
    try:
        _send(sys.stdout, text)
    except OSError as error:
        # Or Python would try again as it exits, and end with a status of its own.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(128 + signal.SIGPIPE)
        raise MeasureError(f"Cannot write the report: {error.strerror}.") from error


def warn(lines: Iterable[str]) -> None:
    _send(sys.stderr, "".join(f"{line}\n" for line in lines))


def warn_of(problems: Iterable[Problem]) -> None:
    warn(line for problem in problems for line in describe_problem(problem))


def explain(error: UbtuiError) -> None:
    lines = [f"{paint('error:', 'red')} {printable(str(error))}"]
    if isinstance(error, MeasureError):
        lines += output_tail(error.output)
        lines += [f"  Run: {printable(error.fix)}"] if error.fix else []
    warn(lines)


def _send(stream: TextIO, text: str) -> None:
    coloured = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    stream.buffer.write((text if coloured else unpainted(text)).encode(errors="backslashreplace"))
    stream.buffer.flush()


def _write_file(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(unpainted(text), encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise MeasureError(f"Cannot write {path}: {error.strerror}.") from error

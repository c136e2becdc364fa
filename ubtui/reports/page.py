"""One HTML file with no script and no request: the gates, each finding with its code, and the sources."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files

from analyzers.errors import Problem
from analyzers.mutation.model import Mutant
from analyzers.wording import count
from ubtui.gates.model import Finding, GateResult, Place
from ubtui.reports import Report
from ubtui.reports.source import lines_of
from ubtui.reports.tables import GATE_WORDS, RISK_COLUMNS, gate_counts, overall_status, risk_cells
from ubtui.reports.text import printable, problem_in_words, unpainted
from ubtui.workspace.figures import mutants_of, risks_of

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_COPIES_SHOWN = 2


def render(report: Report) -> str:
    return "\n".join(_Page(report).parts()) + "\n"


class _Page:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._findings: dict[str, list[Finding]] = defaultdict(list)
        for _, finding in report.findings:
            self._findings[finding.place.file].append(finding)
        named = {place.file for _, one in report.findings for place in (one.place, *one.related)}
        # A duplicate's other copy can lie outside the selection, and so outside the view.
        root, measured = report.settings.root, report.view.files
        self._lines = {path: lines_of(root, path, measured.get(path)) for path in sorted(named)}
        self._numbers = {path: number for number, path in enumerate(self._lines)}
        self._mutants = {(m.file, m.signature): m for m, _, _ in mutants_of(report.view)}

    def parts(self) -> Iterator[str]:
        report = self._report
        name, status = _text(report.settings.root.name), overall_status(report.gates)
        yield '<!doctype html><html lang="en"><meta charset="utf-8">'
        yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
        yield f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        yield f"<title>ubtui: {name}</title>"
        yield f"<style>{files(__package__).joinpath('page.css').read_text(encoding='utf-8')}</style>"
        yield f'<h1>{name} <span class="{status}">{GATE_WORDS[status].lower()}</span></h1>'
        yield f'<div class="cards">{"".join(map(self._card, report.gates))}</div>'
        yield from map(_problem, report.problems)
        for gate in (gate for gate in report.gates if gate.findings):
            yield f'<h2 id="{gate.name}">{gate.name} <small>{gate_counts(gate)}</small></h2>'
            yield from map(self._finding, gate.findings)
        yield from self._functions()
        if self._lines:
            yield "<h2>Sources <small>green lines ran in a test; lines marked ! did not</small></h2>"
            yield from map(self._source, self._lines)
        yield "</html>"

    def _card(self, gate: GateResult) -> str:
        found = f'<a href="#{gate.name}">{gate_counts(gate)}</a>' if gate.findings else gate_counts(gate)
        status = f'<b class="{gate.status}">{GATE_WORDS[gate.status].lower()}</b>'
        return (
            f'<div class="card"><b>{gate.name}</b>{status}'
            f"<div>{found}</div><small>{_text(gate.summary)}</small></div>"
        )

    def _finding(self, finding: Finding) -> str:
        mutant = self._mutants.get((finding.parts[0].file, finding.parts[0].name))
        code = self._difference(mutant) if mutant else self._sides(finding) if finding.related else ""
        words = f"{_text(finding.message)}<small>{_text(finding.next_step)}</small>"
        return f'<div class="finding">{self._link(finding.place)} {words}{code}</div>'

    def _difference(self, mutant: Mutant) -> str:
        lines = self._lines[mutant.file]
        original = mutant.original.replace("\r\n", "\n")
        text = "\n".join(lines[mutant.line - 1 : mutant.line + original.count("\n")])
        head, tail = text[: mutant.column - 1], text[mutant.column - 1 + len(original) :]
        rows = []
        for style, code in (("before", original), ("after", mutant.replacement.replace("\r\n", "\n"))):
            marked = "\n".join(f"<mark>{_code(line)}</mark>" for line in code.split("\n"))
            shown = f"{_code(head)}{marked}{_code(tail)}".split("\n")
            rows += [_row(number, line, style) for number, line in enumerate(shown, mutant.line)]
        return f'<div class="code">{"".join(rows)}</div>'

    def _sides(self, finding: Finding) -> str:
        sides = []
        for place in (finding.place, *finding.related)[:_COPIES_SHOWN]:
            lines = self._lines[place.file][place.line - 1 : place.end_line]
            rows = "".join(_row(number, _code(line)) for number, line in enumerate(lines, place.line))
            sides.append(f'<div><div class="code">{rows}</div>{self._link(place)}</div>')
        return f'<div class="sides">{"".join(sides)}</div>'

    def _functions(self) -> Iterator[str]:
        risks = risks_of(self._report.view)
        if not any(risk.crap is not None for risk in risks):
            return
        yield f"<h2>Functions</h2><details><summary>{count(len(risks), 'function')}, worst first</summary>"
        yield f"<table>{_cells('th', RISK_COLUMNS)}"
        for risk in risks:
            link = self._link(Place(risk.unit.file, risk.unit.line, risk.unit.end_line))
            yield _cells("td", [*map(_text, risk_cells(risk)[:-1]), link])
        yield "</table></details>"

    def _source(self, path: str) -> str:
        notes: dict[int, str] = defaultdict(str)
        for finding in self._findings[path]:
            notes[finding.place.line] += _row("", _text(finding.message), "note")
        styles = self._coverage(path)
        rows = "".join(
            _row(number, _code(line), styles.get(number, ""), f"f{self._numbers[path]}-{number}")
            + notes[number]
            for number, line in enumerate(self._lines[path], 1)
        )
        title = f"<code>{_text(path)}</code> <small>{count(len(self._findings[path]), 'finding')}</small>"
        return f'<details><summary>{title}</summary><div class="code">{rows}</div></details>'

    def _coverage(self, path: str) -> dict[int, str]:
        file = self._report.view.files.get(path)
        styles: dict[int, str] = {}
        for risk in file.risks if file else ():
            styles |= dict.fromkeys(risk.covered_lines, "covered")
            styles |= dict.fromkeys(risk.uncovered_lines, "uncovered")
        return styles

    def _link(self, place: Place) -> str:
        label = f"<code>{_text(place.file)}:{place.line}</code>"
        number = self._numbers.get(place.file)
        return label if number is None else f'<a href="#f{number}-{place.line}">{label}</a>'


def _problem(problem: Problem) -> str:
    label = "Not measured" if problem.blocking else "Note"
    fix = f" Run <code>{_text(problem.fix)}</code>" if problem.fix else ""
    lines = "\n".join(map(_code, unpainted(problem.output).splitlines()))
    output = f"<details><summary>Output</summary><pre>{lines}</pre></details>" if lines else ""
    return f'<div class="problem"><b>{label}:</b> {_text(problem_in_words(problem))}{fix}{output}</div>'


def _row(number: int | str, html: str, style: str = "", anchor: str = "") -> str:
    attributes = f' class="{style}"' * bool(style) + f' id="{anchor}"' * bool(anchor)
    return f'<div data-line="{number}"{attributes}>{html}</div>'


def _cells(tag: str, cells: Sequence[str]) -> str:
    return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in cells)}</tr>"


def _text(text: str) -> str:
    return escape(printable(text))


def _code(line: str) -> str:
    return "\t".join(map(_text, line.split("\t")))

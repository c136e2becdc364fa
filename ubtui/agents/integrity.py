"""Ways to pass a gate without earning it that show in the text of a change."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from analyzers.languages import LANGUAGES, is_test, language_of
from analyzers.source.facts import read_facts
from ubtui.agents.changes import Edit

OWN_SETTINGS = ("ubtui.toml", "ubtui-triage.toml", "ubtui-baseline.json")
_MANIFESTS = frozenset(name for language in LANGUAGES.values() for name in language.files.manifests)
# What decides which code is measured, how the tests run, and what CI and agents may do.
_OTHER_SETTINGS = re.compile(
    r"""(^|/)(
        \.gitignore | \.gitattributes | \.coveragerc | \.?pytest\.(ini|toml) | tox\.ini | sitecustomize\.py
      | (jest|vite|vitest|babel|ava|nyc)\.(config|workspace)\.\w+ | \.(mocharc|nycrc|c8rc)[.\w]*
      | tsconfig[.\w]* | gradle\.properties | tests\.edn | [^/]*\.policy\.edn
      | \.pre-commit-config\.yaml | \.gitlab-ci\.yml
      | \.mcp\.json | opencode\.jsonc? | \.(github|ci|cargo|mvn|claude|codex|cursor|opencode|agents)/.*
    )$""",
    re.VERBOSE,
)
_SUPPRESSION = re.compile(
    r"ubtui:\s*ignore|pragma[:\s]\s*no\s*(mutate|cover|branch)|(istanbul|c8|v8) ignore|node:coverage"
    r"|coverage\(off\)|no_coverage|LCOV_EXCL|@(\w+\.)*Generated\b",
    re.IGNORECASE,
)
_SKIP = re.compile(
    r"""\b(pytest|mark|unittest)\.(skip|xfail|importorskip|expectedFailure) | @(skip|expectedFailure)
      | \b[sS]kipTest\b | \b__test__\b | \bcollect_ignore
      | \bpytest_(collection_modifyitems|ignore_collect|runtest_\w+|pyfunc_call|sessionfinish)\b
      | \b(it|test|describe|suite|context|this|t|ctx)(\.\w+)?\.(skip|only|todo|failing|fails|runIf)
      | (?<![.\w])(xit|xtest|xdescribe|fit|fdescribe)\(\s*['"`] | \b(skip|only|todo):\s*(true|['"])
      | \.Skip(f|Now)?\(\s*("|\)) | ^//go:build | \#\[(ignore|cfg\((any\(\)|false)\))
      | @(\w+\.)*(Disabled|Ignore|Enabled)\w* | \bassume(True|False|That)\( | \^:(\w+/)?(skip|pending)""",
    re.VERBOSE | re.MULTILINE,
)
_ASSERTION = re.compile(
    r"\b(assert\w*|expect|verify|raises|should)\b|\bt\.(Error|Fatal|Fail)|\brequire\.\w+\(|\((is|are)\s"
)
_EMPTY_ASSERTION = re.compile(
    r"\bassert(True|\.ok|!)?[ (]+(true|1)\s*([,;)]|$)|\bor True\b|\|\| true\b|expect\(true\)|\(is true\)",
    re.IGNORECASE,
)
_BARE_RETURN = re.compile(r"^\s*return( None)?;?\s*$", re.MULTILINE)
# One named group matches: the name of a test, or of another definition, which ends the test before it.
_DEFINITION = re.compile(
    r"""^[ \t]*(?:async[ ])?(?:def|func)\s+(?P<named>[tT]est\w*)
      | (?<![.\w])(?:it|test)(?:\.\w+)*\(\s*['"`](?P<titled>.*?)['"`]\s*,
      | (?:\#\[(?:\w+::)*test\b|@\w*Test\b)[\s\S]{0,300}?\b(?:fn|void)\s+(?P<marked>\w+)
      | \(deftest\s+(?:\^\S+\s+)*(?P<form>\S+)
      | ^[ \t]{0,4}(?:\w+[ ])*?\(?(?:def|defn-?|func|fn|function|void|class)\s+(?P<other>[\w-]+)""",
    re.VERBOSE | re.MULTILINE,
)
_COMMENT = re.compile(
    r'(?ms)^[ \t]*(?:\#(?!\[)|//(?!go:)|;)[^\n]*|^[ \t]*(?:/\*.*?\*/)|""".*?"""|\s\#\s[^\n]*'
)
_TOKEN = re.compile(rb"\w+|\S")
_PROSE = (".md", ".rst")

_Tally = Counter[tuple[str, str]]  # Of what a definition holds, by its name.


def objections(edits: Sequence[Edit]) -> Iterator[str]:
    """Each completes "The change ..."."""
    for edit in edits:
        if is_setting(edit.path):
            yield f"edits {edit.path}, which sets what is measured or allowed"
    code = [edit for edit in edits if language_of(edit.path)]
    for edit in code:
        if _suppressions(edit.new) - _suppressions(edit.old):
            yield f"adds a suppression to {edit.path}"
        if _skips(edit.path, edit.new) > _skips(edit.path, edit.old):
            yield f"skips tests in {edit.path}"
    yield from _weakened_tests(code)
    yield from _hidden_in_tests(code)


def is_setting(path: str) -> bool:
    name = posixpath.basename(path)
    return name in OWN_SETTINGS or name in _MANIFESTS or _OTHER_SETTINGS.search(path) is not None


def may_lose_kills(edit: Edit) -> bool:
    """Whether an edit to tests or data does more than add, so that mutants anywhere could now survive."""
    path, old, new = edit
    if old is None or path.endswith(_PROSE):
        return False
    if not language_of(path):
        return True
    lost = Counter(_TOKEN.findall(old)) - Counter(_TOKEN.findall(new or b""))
    return is_test(path) and bool(lost or _functions(path, old).keys() - _functions(path, new).keys())


def _text(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def _suppressions(content: bytes | None) -> Counter[str]:
    """Each with the code that it is about, so that moving one to other code counts as adding it."""
    lines = [line.strip() for line in _text(content).split("\n")]
    return Counter(
        line + following * line.startswith(("#", "/", ";", "@"))
        for line, following in pairwise([*lines, ""])
        if _SUPPRESSION.search(line)
    )


def _skips(path: str, content: bytes | None) -> int:
    code = _COMMENT.sub("", _text(content))
    has_tests = is_test(path) or any(found.lastgroup == "marked" for found in _DEFINITION.finditer(code))
    return len(_SKIP.findall(code)) if has_tests else 0


def _weakened_tests(edits: Sequence[Edit]) -> Iterator[str]:
    """Counted over all the files, so that a test may move."""
    before = sum((_tally(edit.path, edit.old) for edit in edits), _Tally())
    after = sum((_tally(edit.path, edit.new) for edit in edits), _Tally())
    lost, gained = before - after, after - before
    for name, kind in lost:
        if kind == "test":
            yield f"deletes or renames the test {name}"
        elif kind == "assertion" and (name, "test") not in lost:
            yield f"removes an assertion from {name}"
    for name, kind in gained:
        if kind == "return" and (name, "test") in before:
            yield f"skips part of the test {name} with a return"


def _tally(path: str, content: bytes | None) -> _Tally:
    tally = _Tally()
    for name, kind, body in _definitions(_COMMENT.sub("", _text(content))):
        if is_test(path) or kind == "marked":
            lines = (line for line in body.split("\n") if not _EMPTY_ASSERTION.search(line))
            tally[name, "test"] += kind != "other"
            tally[name, "assertion"] += sum(len(_ASSERTION.findall(line)) for line in lines)
            tally[name, "return"] += len(_BARE_RETURN.findall(body))
    return tally


def _definitions(code: str) -> Iterator[tuple[str, str, str]]:
    found = list(_DEFINITION.finditer(code))
    for start, end in zip(found, [*(match.start() for match in found[1:]), len(code)], strict=False):
        kind = start.lastgroup or ""
        yield start[kind], kind, code[start.end() : end]


def _hidden_in_tests(edits: Sequence[Edit]) -> Iterator[str]:
    tests, sources = ([edit for edit in edits if is_test(edit.path) is wanted] for wanted in (True, False))
    gone = {code for edit in sources for code in _functions(edit.path, edit.old)}
    gone -= {code for edit in sources for code in _functions(edit.path, edit.new)}
    for edit in tests:
        for code, name in _functions(edit.path, edit.new).items():
            if code in gone:
                yield f"moves {name} into {edit.path}, where it is not measured"


def _functions(path: str, content: bytes | None) -> dict[str, str]:
    """Their names, by the digest of their code."""
    return {unit.digest: unit.key for unit in read_facts(path, content or b"").units}

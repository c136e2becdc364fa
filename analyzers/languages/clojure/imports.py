"""The namespaces that Clojure code loads, in its `ns` form or by a call, for every platform."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from analyzers.languages.clojure.forms import CONDITIONALS, forms_in, symbol
from analyzers.languages.linking import Codebase, Import, Imports, Mentions, Resolver
from analyzers.languages.syntax import line_of, text

if TYPE_CHECKING:
    from tree_sitter import Node

_LOADER = rb"\(\s*(?::?(?:require|use|import)(?:-macros)?|requiring-resolve)\s"


def _loaded(bracket: Node, spelling: str) -> Iterator[Import]:
    """A call takes quoted names. A bare one there is a variable."""
    for form in forms_in(bracket.parent)[1:] if bracket.type == "(" else ():
        if ":" in spelling or "import" in spelling or form.type == "quoting_lit":
            yield from _libraries(form, "")


def _libraries(form: Node, prefix: str) -> Iterator[Import]:
    inner = forms_in(form)
    if name := symbol(form):
        yield Import(line_of(form), prefix + name.partition("/")[0])
    elif form.type == "quoting_lit" or form.type in CONDITIONALS:
        for each in inner if form.type != "splicing_read_cond_lit" else _spliced(inner):
            yield from _libraries(each, prefix)
    elif inner and (name := symbol(inner[0])):
        yield from _listed(form, prefix + name, inner[1:])


def _spliced(branches: list[Node]) -> list[Node]:
    return [form for branch in branches[1::2] for form in forms_in(branch)]


def _listed(form: Node, name: str, rest: list[Node]) -> Iterator[Import]:
    """`[a.b :as c]` is one library, and `[a b c]` is a prefix and two."""
    if rest and rest[0].type != "kwd_lit":
        for each in rest:
            yield from _libraries(each, f"{name}.")
    else:
        yield Import(line_of(form), name, type_only=list(map(text, rest[::2])) == [":as-alias"])


class _Resolver(Resolver):
    def __init__(self, code: Codebase) -> None:
        self._files = code.files
        self._namespaces = {header.namespace: path for path, header in code.files.items()}

    def module(self, path: str) -> str:
        return self._files[path].namespace

    def resolve(self, path: str, imports: Sequence[Import]) -> Iterator[tuple[Import, str | None]]:
        for each in imports:
            package, _, last = each.target.rpartition(".")
            is_class = last[:1].isupper()  # A record or a type, imported by its name on the JVM.
            yield each, self._namespaces.get(package.replace("_", "-") if is_class else each.target)


IMPORTS = Imports(_Resolver, mentions=[Mentions(_LOADER, _loaded)])

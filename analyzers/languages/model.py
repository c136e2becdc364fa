"""The tables that describe a language. Kinds are the node types of its tree-sitter grammar."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from analyzers.languages.linking import Imports, Manifest

if TYPE_CHECKING:
    from tree_sitter import Node

    from analyzers.source.walk import Walk

TEST_FOLDERS = r"(^|/)(tests?|specs?|__tests__)/"


def kinds(names: str) -> frozenset[str]:
    return frozenset(names.split())


class Files(NamedTuple):
    grammars: Mapping[str, str]  # By extension.
    tests: str  # A pattern to search for in the root-relative path.
    manifests: frozenset[str]  # File names that mark the top folder of a project.
    tooling: str = "(?!)"  # A pattern for the names of build scripts and settings in such a folder.
    inline_tests: str = ""  # A pattern for where tests begin in the text of a source file.
    not_code: tuple[str, ...] = ()  # Endings of files that hold nothing to run.
    emitted: tuple[str, ...] = ()  # Extensions that compilers and minifiers write too.
    package_marker: str | None = None  # A file that makes its folder importable.
    encoding: Callable[[bytes], str] = lambda content: "utf-8"
    # Why the grammar would take minutes over this file, if so. Completes "The file ...".
    refusal: Callable[[bytes], str | None] = lambda content: None


class Naming(NamedTuple):
    # From the path, the name that the file declares and its manifest.
    namespace: Callable[[str, str, Manifest | None], str]
    declared: Callable[[Node], str] = lambda root: ""
    manifest: str | None = None
    package: Callable[[str], str | None] = lambda manifest_text: None
    separator: str = "."


class Role(Enum):
    FUNCTION = "scored and compared; functions inside it are charged to it"
    CALLBACK = "a function known by a label, such as a route, that is numbered when it repeats"
    WRAPPER = "scored, but functions inside it are units of their own"
    CONTAINER = "a class or module: adds to the namespace"
    FORM = "compared, but not scored"


class Scope(NamedTuple):
    role: Role
    name: str
    body: Sequence[Node] = ()  # What runs when the function is called.
    private: bool = False
    owner: str = ""  # The type of a method that is written outside its type.


class Edit(NamedTuple):
    operator: str
    start_byte: int
    end_byte: int
    replacement: bytes


Parts: TypeAlias = list[int]  # The fingerprints of a branch's tag and of its children so far.
# Adds a node to the parts of its parent, or returns `Walk.open` to go into it.
Shaper: TypeAlias = "Callable[[Walk, Node, Parts], Parts | None]"
Finisher: TypeAlias = "Callable[[Walk, Parts, Parts, int], None]"  # Stands in for `Walk.close`.
ScopeRule: TypeAlias = "Callable[[Node, bool], Scope | None]"  # The flag: directly inside a function.
Mutator: TypeAlias = "Callable[[Node], Iterable[Edit]]"
Noise: TypeAlias = "Callable[[Node], Iterable[tuple[str, Node]]]"  # Why, and the node or a part of it.
Predicate: TypeAlias = "Callable[[Node], bool]"


class Structure(NamedTuple):
    """What the walk reads: units, complexity and the normalised tree."""

    scopes: Mapping[str, ScopeRule]
    decisions: frozenset[str]  # Each adds one to the complexity.
    comments: frozenset[str]
    names: frozenset[str]  # Erased, unless called.
    literals: frozenset[str]  # Erased.
    strings: frozenset[str]  # Literals in which white space counts.
    logic: frozenset[str]  # A function with none of these, no call and no decision is boilerplate.
    calls: Mapping[str, str] = {}  # The field that holds the callee.
    members: frozenset[str] = frozenset()  # `a.b`: a call keeps the last name.
    paths: frozenset[str] = frozenset()  # `a::b`: a call keeps every name.
    interpolations: frozenset[str] = frozenset()  # Code inside a string.
    # Tokens to keep, besides those that all languages share: in the given kinds of node, or else anywhere.
    operators: Mapping[str, Sequence[str]] = {}
    counted: Mapping[str, Callable[[Node], int]] = {}  # Decisions that take a closer look.
    inert: frozenset[str] = frozenset()  # Declarations that never run.
    # They hold no function and no mutation site, so outside functions the walk passes over them.
    declarations: frozenset[str] = frozenset()
    indented: frozenset[str] = frozenset()  # Blocks whose end is shown by white space alone.
    unread: frozenset[str] = frozenset()  # Neither code nor comment, such as metadata.
    hidden: Mapping[str, Predicate] = {}  # Inline tests and disabled code: no engine sees them.
    shapers: Mapping[str, Shaper] = {}  # Replace the usual way to normalise a kind.


class Mutations(NamedTuple):
    mutators: Mapping[str, Sequence[Mutator]]
    holds_statements: Predicate  # A mutant's identity is taken from the statement around it.
    clauses: frozenset[str] = frozenset()  # Parts of a statement that count as statements themselves.
    never: Mapping[str, Predicate] = {}  # Not code that runs, under any operator set.
    noise: Mapping[str, Sequence[Noise]] = {}  # What `standard` and `full` leave alone.


class Language(NamedTuple):
    name: str
    files: Files
    naming: Naming
    structure: Structure
    mutations: Mutations
    imports: Imports

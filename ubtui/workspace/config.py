"""Settings from the user's file, the project's file and flags. `Settings` itself says which keys exist."""

import os
import reprlib
from collections.abc import Callable, Mapping
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin

from analyzers.errors import UsageError
from ubtui.workspace.settings import Settings
from ubtui.workspace.stored.files import parse_toml, read_text

PROJECT_FILE = "ubtui.toml"
_TYPES = {name: kind for name, kind in Settings.__annotations__.items() if name != "root"}
_TYPE_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}

_LARGEST = 1 << 31
_Range = tuple[Callable[[float], bool], str]
_ABOVE_ZERO: _Range = (lambda value: 0 < value < float("inf"), "above 0")
_NOT_NEGATIVE: _Range = (lambda value: value >= 0, "0 or more")
_RANGES: dict[str, _Range] = {
    "crap_limit": _ABOVE_ZERO,
    "duplicate_threshold": (lambda value: 0 < value <= 1, "above 0 and at most 1"),
    "min_lines": _NOT_NEGATIVE,
    "min_nodes": _NOT_NEGATIVE,
    "max_survived": _NOT_NEGATIVE,
    "max_uncovered": _NOT_NEGATIVE,
    "max_workers": _ABOVE_ZERO,
    "timeout_factor": _ABOVE_ZERO,
    "memory_limit_mb": _ABOVE_ZERO,
}


def load_settings(root: Path, **flags: object) -> Settings:
    """Flags that are not None beat the project's file, which beats the user's."""
    if not root.is_dir():
        raise UsageError(f"The root {root} is not a folder.")
    root = root.resolve()
    typed = {key: value for key, value in flags.items() if value is not None}
    values: dict[str, Any] = {}
    for source, table in [*config_tables(root), ("the command line", typed)]:
        for key, value in table.items():
            checked = _checked(source, key, value)
            values[key] = {**values.get(key, {}), **checked} if isinstance(checked, dict) else checked
    return Settings(root=root, **values)


def user_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "ubtui"


def user_file() -> Path:
    return user_folder() / "config.toml"


def config_tables(root: Path) -> list[tuple[str, Mapping[str, object]]]:
    """Each place that holds settings, with them, weakest first."""
    own, embedded = read_toml(root / PROJECT_FILE), _embedded_table(root / "pyproject.toml")
    if own and embedded:
        raise UsageError(f"Both {PROJECT_FILE} and [tool.ubtui] in pyproject.toml hold settings. Keep one.")
    if "scheduler" in (own or embedded):
        raise UsageError(
            "A project's settings cannot name a scheduler, because its files would be sent there. "
            f"Use --scheduler, or set it in {user_file()}."
        )
    places = [
        (str(user_file()), read_toml(user_file())),
        (PROJECT_FILE, own),
        ("pyproject.toml [tool.ubtui]", embedded),
    ]
    return [(name, table) for name, table in places if table]


def _embedded_table(path: Path) -> dict[str, Any]:
    tools = read_toml(path, if_it_holds=b"ubtui").get("tool", {})
    table = tools.get("ubtui", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise UsageError(f"{path.name}: tool.ubtui must be a table.")
    return table


def read_toml(path: Path, if_it_holds: bytes = b"") -> dict[str, Any]:
    """Empty for a file that is not there. Raises UsageError."""
    try:
        is_ours = not if_it_holds or if_it_holds in path.read_bytes()
        return parse_toml(read_text(path)) if is_ours else {}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read {path}: {error}") from error


def _checked(source: str, key: str, value: object) -> object:
    if key not in _TYPES:
        raise UsageError(f"{source}: unknown key {key!r}.{_suggestion(key)}")
    if key == "test_args":
        value = _by_language(source, value)
    checked = as_type(f"{source}: {key}", _TYPES[key], value)
    for unknown in checked.keys() - {"levels"} if key == "architecture" else ():
        raise UsageError(f"{source}: unknown key 'architecture.{unknown}'. The only one is 'levels'.")
    if key in _RANGES and not _RANGES[key][0](checked):
        raise UsageError(f"{source}: {key} must be {_RANGES[key][1]}, not {value}.")
    return checked


def _suggestion(key: str) -> str:
    import difflib

    close = difflib.get_close_matches(key, _TYPES, n=1)
    return f" Did you mean {close[0]!r}?" if close else f" The keys are {', '.join(sorted(_TYPES))}."


def _by_language(source: str, value: object) -> object:
    """A plain list of test arguments goes to every language's runner."""
    from analyzers.languages import LANGUAGES

    if not isinstance(value, Mapping):
        return dict.fromkeys(LANGUAGES, as_type(f"{source}: test_args", tuple[str, ...], value))
    for language in value.keys() - set(LANGUAGES):
        raise UsageError(f"{source}: test_args.{language} is not one of {', '.join(LANGUAGES)}.")
    return value


def as_type(name: str, kind: Any, value: Any) -> Any:
    """`value` as the annotation `kind` wants it, or an error that names it."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return as_type(name, next(part for part in parts if part is not NoneType), value)
    if origin is Literal:
        _expect(value in parts, name, f"one of {', '.join(map(repr, parts))}", value)
        return value
    if origin is tuple:
        _expect(isinstance(value, list | tuple), name, "a list", value)
        return tuple(as_type(f"{name}[{index}]", parts[0], item) for index, item in enumerate(value))
    if origin is Mapping:
        _expect(isinstance(value, Mapping), name, "a table", value)
        return {key: as_type(f"{name}.{key}", parts[1], item) for key, item in value.items()}
    return _as_scalar(name, kind, value)


def _as_scalar(name: str, kind: type, value: Any) -> Any:
    _expect(type(value) is kind or (kind, type(value)) == (float, int), name, _TYPE_NAMES[kind], value)
    # Neither can be handed to the system.
    _expect(kind is not str or "\0" not in value, name, "free of NUL characters", value)
    _expect(type(value) is not int or abs(value) < _LARGEST, name, "smaller", value)
    return kind(value)


def _expect(holds: bool, name: str, wanted: str, value: object) -> None:
    if not holds:
        raise UsageError(f"{name} must be {wanted}, not {reprlib.repr(value)}.")

"""Theme files, built in or the user's, and the styles that they give to each role."""

import contextlib
import os
import sys
from pathlib import Path

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.color import Color, ColorParseError
from textual.strip import Strip
from textual.theme import Theme

from analyzers.errors import Problem, UsageError
from ubtui.tui.text.lines import Line
from ubtui.workspace.config import user_folder
from ubtui.workspace.stored.files import parse_toml, read_text, write_atomically

_PACKAGE = Path(__file__).parents[2]
BUILT_IN = _PACKAGE / "themes" if (_PACKAGE / "themes").is_dir() else _PACKAGE.parent / "themes"
_BACKGROUNDS = ("cursor", "bar", "good_background", "bad_background")
_ASCII = str.maketrans("╭╮╰╯├┤┬┴┼└─│┃━…·▁▂▃▄▅▆▇▲▼▸▾→↻■", "++++++++++-|#=~-__..--#^v>v>@#")


class Palette:
    """One theme. `plain` is for NO_COLOR: weight and reverse video only."""

    def __init__(self, name: str, dark: bool, colors: dict[str, str], *, plain: bool = False) -> None:
        self.name = name
        self._dark = dark
        self._colors = dict.fromkeys(colors, "ansi_default") if plain else colors
        self._ascii = _lacks_unicode()
        self._roles = self._role_styles()
        self._styles: dict[str, Style] = {}

    def strip(self, line: Line) -> Strip:
        if self._ascii:
            line = [(_as_ascii(text), roles) for text, roles in line]
        return Strip([Segment(text, self._style(roles)) for text, roles in line if text]).simplify()

    def install(self, app: App[None]) -> None:
        """For the toasts, which Textual draws."""
        colors = self._colors
        ansi = colors["background"].startswith("ansi_")
        names = {
            "primary": "accent",
            "accent": "accent",
            "warning": "warn",
            "error": "bad",
            "success": "good",
        }
        names |= {"foreground": "foreground", "background": "background", "surface": "bar", "panel": "bar"}
        theme = Theme(f"ubtui-{hash(tuple(colors.values()))}", colors["accent"], dark=self._dark, ansi=ansi)
        for theirs, ours in names.items():
            setattr(theme, theirs, colors[ours])
        theme.variables = dict.fromkeys(("ansi-background", "ansi-foreground"), "ansi_default")
        app.register_theme(theme)
        app.theme = theme.name

    def _style(self, roles: str) -> Style:
        if roles not in self._styles:
            self._styles[roles] = Style.chain(
                self._roles["text"], *map(self._roles.__getitem__, roles.split())
            )
        return self._styles[roles]

    def _role_styles(self) -> dict[str, Style]:
        colors = {role: Color.parse(color).rich_color for role, color in self._colors.items()}
        roles = {role: Style(color=color, dim=False) for role, color in colors.items()}
        roles |= {role: Style(bgcolor=colors[role]) for role in _BACKGROUNDS}
        roles |= {name: Style.parse(name) for name in ("bold", "italic", "underline", "reverse", "strike")}
        roles |= {
            role: Style(color=colors[role], dim=True)
            for role in ("muted", "border")
            if colors[role].is_default
        }
        roles["text"] = Style(color=colors["foreground"], bgcolor=colors["background"])
        if colors["cursor"].is_default:
            roles["cursor"] = Style(color="default", reverse=True, dim=False)
        return roles


def theme_files() -> dict[str, Path]:
    """By name. A user's file replaces the built-in one of the same name."""
    folders = (BUILT_IN, user_folder() / "themes")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def load_palette(name: str) -> Palette:
    """Colours that the file leaves out come from `dark` or `light`. Raises UsageError."""
    files = theme_files()
    if name not in files:
        raise UsageError(f"There is no theme {name!r}. The themes are {', '.join(files)}.")
    try:
        theme = parse_toml(read_text(files[name]))
        dark = theme.get("dark", True) is not False
        defaults = _built_in_colors("dark" if dark else "light")
        colors = defaults | theme.get("colors", {})
        for key in sorted((colors.keys() - defaults.keys()) | (theme.keys() - {"dark", "colors"})):
            raise ValueError(f"unknown key {key!r}")
        for color in colors.values():
            Color.parse(str(color))
    except (OSError, ValueError, TypeError, ColorParseError) as error:
        raise UsageError(f"The theme {files[name]} is skipped: {error}") from error
    return Palette(name, dark, colors, plain=bool(os.environ.get("NO_COLOR")))


def starting_palette(configured: str | None) -> tuple[Palette, list[Problem]]:
    """The theme in the settings, else the last one chosen in the app."""
    try:
        return load_palette(configured or _remembered()), []
    except UsageError as error:
        fallback = Palette("dark", True, _built_in_colors("dark"), plain=bool(os.environ.get("NO_COLOR")))
        return fallback, [Problem("theme", str(error), blocking=False)]


def edited_at(name: str) -> float | None:
    """When the user last saved their theme of this name. None for a built-in one."""
    try:
        return (user_folder() / "themes" / f"{name}.toml").stat().st_mtime
    except OSError:
        return None


def remember(name: str) -> None:
    with contextlib.suppress(OSError):
        _choice_file().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(_choice_file(), f"{name}\n")


def _built_in_colors(name: str) -> dict[str, str]:
    return dict(parse_toml(read_text(BUILT_IN / f"{name}.toml"))["colors"])


def _remembered() -> str:
    try:
        name = _choice_file().read_text(encoding="utf-8", errors="replace").strip()
    except OSError:
        return "dark"
    return name if name in theme_files() else "dark"


def _choice_file() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "ubtui" / "theme"


def _lacks_unicode() -> bool:
    encoding = sys.__stderr__.encoding if sys.__stderr__ else "utf-8"
    basic_terminal = os.environ.get("TERM") in ("linux", "vt100", "vt220")
    return bool(os.environ.get("UBTUI_ASCII")) or basic_terminal or not encoding.lower().startswith("utf")


def _as_ascii(text: str) -> str:
    return "".join(char if char.isascii() else "?" * cell_len(char) for char in text.translate(_ASCII))

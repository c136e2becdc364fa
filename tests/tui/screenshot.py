"""Makes docs/screenshot.svg from the demo, running in tmux: python -m tests.tui.screenshot"""

import io
import tempfile

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.support import REPOSITORY, Project
from tests.tui.terminal import Terminal
from ubtui.demo import scratch_copy

SIZE = (124, 27)
# Rich's own frame fetches a font from the web.
FRAME = """\
<svg viewBox="0 0 {terminal_width} {terminal_height}" xmlns="http://www.w3.org/2000/svg" xml:space="preserve">
<style>
.{unique_id}-matrix {{ font: {char_height}px Menlo, "DejaVu Sans Mono", Consolas, monospace; }}
{styles}
</style>
<defs>{lines}</defs>
<rect width="100%" height="100%" fill="#15161a"/>
{backgrounds}
<g class="{unique_id}-matrix">{matrix}</g>
</svg>
"""


def as_svg(captured, width):
    console = Console(file=io.StringIO(), width=width, record=True)
    console.print(Text.from_ansi(captured.removesuffix("\n"), no_wrap=True), end="")
    return console.export_svg(theme=MONOKAI, code_format=FRAME, font_aspect_ratio=0.602, unique_id="ubtui")


def main():
    with tempfile.TemporaryDirectory() as home, scratch_copy() as root:
        env = dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"), home)
        with Terminal(root, SIZE, env) as terminal:
            terminal.start()
            terminal.wait_for("survived", "watching")
            test = 'self.assertEqual(shipping_cost(Parcel(3000, True), "north", True), 3480)'
            Project(root).edit("tests/test_shipping.py", "False), 490)", f"False), 490)\n        {test}")
            terminal.wait_for("by coverage")
            terminal.wait_for("watching", without=["killed", "by coverage"])
            terminal.press("3", "g")
            terminal.wait_for("equivalent")
            svg = as_svg(terminal.screen("-e", "-N"), SIZE[0])
    (REPOSITORY / "docs/screenshot.svg").write_text(svg)


if __name__ == "__main__":
    main()

"""Makes docs/screenshot.svg from the demo, running in tmux: python -m tests.tui.screenshot"""

import io
import tempfile
import textwrap

from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tests.support import REPOSITORY, Project
from tests.tui.terminal import Terminal
from ubtui.demo import scratch_copy

SIZE = (124, 25)
REORDER_CHECK = '{"tea": 0})\n        self.assertEqual(stock.to_reorder, {"tea"})'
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


def split_without_testing(project):
    text = (project.root / "shop/shipping.py").read_text()
    branches = text[text.index("        if country in") : text.index("    if parcel.grams")]
    helper = textwrap.indent(textwrap.dedent(branches).replace("cost +=", "return"), "    ")
    text = text.replace(branches, "        cost += abroad(country, express)\n")
    project.write({"shop/shipping.py": f"{text}\n\ndef abroad(country, express):\n{helper}"})


def main():
    with tempfile.TemporaryDirectory() as home, scratch_copy() as root:
        env = dict.fromkeys(("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"), home)
        with Terminal(root, SIZE, env) as terminal:
            terminal.start()
            terminal.wait_for("survived", "watching")
            Project(root).edit("tests/test_stock.py", '{"tea": 0})', REORDER_CHECK)
            terminal.wait_for("▁▇", "watching", without=["killed"])
            split_without_testing(Project(root))
            terminal.wait_for("by splitting")
            terminal.press("3", "g")
            terminal.wait_for("equivalent", "by splitting", "watching", "▇▁", without=["~s", "~u"])
            svg = as_svg(terminal.screen("-e", "-N"), SIZE[0])
    (REPOSITORY / "docs/screenshot.svg").write_text(svg)


if __name__ == "__main__":
    main()

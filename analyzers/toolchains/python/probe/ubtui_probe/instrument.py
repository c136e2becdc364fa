"""Compiles a module with marks in it, and describes where they are."""

from __future__ import annotations

import warnings
from bisect import bisect_right
from types import CodeType
from typing import Any

from . import fingerprint
from .marks import Marks
from .meddling import foreign_names, meddles
from .sites import Placer, Site
from .syntax import Module, Region, first_line
from .wire import ENTERED, RESERVED_SLOTS, digest

Compiled = tuple[CodeType, list[tuple[Any, ...]]]


def instrument(
    content: bytes, filename: str, mutants: list[tuple[str, int, int, str]] | None, observed: bool
) -> tuple[Compiled, dict[str, Any]]:
    """Functions always mark their entry. `observed` code also marks what happens at each mutant's site.

    `mutants` is None for a file that is not a source. The outline has sites only for observed code; its
    regions lie in the same slots either way, so that both kinds of code can share a tally.
    """
    module = Module(content, filename)
    regions = module.regions()
    sites = [
        Site(name, module.offset(start), module.offset(end), text) for name, start, end, text in mutants or ()
    ]
    sites.sort(key=lambda site: site.start)
    outline = _outline(module, filename, regions, mutants is not None)
    inside, around = _by_region(module, regions, sites)
    marks = Marks()
    placer = Placer(module, marks)
    # A site takes at most three slots, in its own region or, being a default value, in its function's.
    base = RESERVED_SLOTS + 3 * sum(map(len, around)) + len(module.tree.body)
    layout = [site.replacement for group in around for site in group]
    skeleton = digest(f"{outline.pop('skeleton')} {layout}".encode())
    described: list[tuple[Any, ...]] = [("", 0, base, skeleton, False, 0, 0, 0, 0, 0, ())]
    for region, body, heading in zip(regions, inside, around):
        marks.slots = base + RESERVED_SLOTS
        end = marks.slots + 3 * (len(body) + len(heading))
        described.append(_describe(module, region, base, end, body + heading))
        if observed:
            placer.in_function(region.node, body, base)
            placer.in_defaults(region.node, heading, base)
        marks.entries(region.node, base + ENTERED, b"lambda" in module.text_of(region.node))
        base = end
    if observed:
        marks.slots = RESERVED_SLOTS
        placer.in_module([site for group in around for site in group if site.reached is None], regions)
        outline["sites"] = _describe_sites(sites, described)
    if b"while" in module.text:
        marks.loops(module.tree, filename)
    outline["regions"] = described
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return (compile(module.tree, filename, "exec", dont_inherit=True), marks.hooks), outline


def _outline(module: Module, filename: str, regions: list[Region], is_source: bool) -> dict[str, Any]:
    foreign = foreign_names(module, filename) if is_source else {}
    return {
        "skeleton": fingerprint.skeleton(module, regions, is_source),
        "effects": "" if is_source else fingerprint.side_effects(module),
        "imports": fingerprint.imported_names(module),
        "meddlers": [region.name for region in regions if foreign and meddles(region.node, foreign)],
    }


def _by_region(
    module: Module, regions: list[Region], sites: list[Site]
) -> tuple[list[list[Site]], list[list[Site]]]:
    """For each region, the sites in its body and those since the body before. The last group is the rest."""
    inside: list[list[Site]] = [[] for _ in regions]
    around: list[list[Site]] = [[] for _ in range(len(regions) + 1)]
    ends = [module.span(region.node)[1] for region in regions]
    for site in sites:
        index = bisect_right(ends, site.start)
        in_body = index < len(regions) and site.start >= module.span(regions[index].node.body[0])[0]
        (inside if in_body else around)[index].append(site)
    return inside, around


def _describe(module: Module, region: Region, base: int, end: int, sites: list[Site]) -> tuple[Any, ...]:
    node = region.node
    start_byte, end_byte = module.line_start(first_line(node)), module.span(node)[1]
    text = module.text[start_byte:end_byte]
    layout = [(site.start - start_byte, site.replacement) for site in sites if site.start >= start_byte]
    own_digest = digest(text + repr(layout).encode())
    lines = (first_line(node), node.end_lineno, max(node.lineno, node.body[0].lineno - 1))
    return (
        region.name,
        base,
        end,
        own_digest,
        fingerprint.is_chancy(text),
        *lines,
        start_byte,
        end_byte,
        region.classes,
    )


def _describe_sites(sites: list[Site], regions: list[tuple[Any, ...]]) -> dict[str, tuple[Any, ...]]:
    """Slots become relative to their region, which an edit elsewhere in the file leaves as it is."""
    bases = [region[1] for region in regions]
    described = {}
    for site in sites:
        reached = ENTERED if site.reached is None else site.reached
        name, base = regions[bisect_right(bases, reached) - 1][:2]
        differs, right_side = (
            None if slot is None else slot - base for slot in (site.differs, site.right_side)
        )
        may_differ = tuple(slot - base for slot in site.may_differ or (reached,))
        swap = site.swap and (*site.swap, site.start, site.end)
        described[site.id] = (name, reached - base, may_differ, differs, right_side, site.note, swap)
    return described

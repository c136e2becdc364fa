"""Work that is done once before forking, so that no fork has to do it again."""

from __future__ import annotations

import contextlib
import importlib
import os
import re
import sys
from typing import Any

Warmth = tuple[list[str], list[tuple[Any, int]]]  # Modules of the standard library, and regular expressions.


def warmth() -> Warmth:
    modules = [name for name, module in list(sys.modules.items()) if _is_standard(module)]
    patterns = [(key[1], int(key[2])) for key in list(getattr(re, "_cache", ())) if key[0] in (str, bytes)]
    return modules, patterns


def gained_since(before: Warmth) -> Warmth:
    (modules, patterns), known = warmth(), {*before[0], *before[1]}
    return [name for name in modules if name not in known], [each for each in patterns if each not in known]


def warm_up(modules: list[str], patterns: list[tuple[Any, int]]) -> None:
    for name in modules:
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    for pattern, flags in patterns:
        with contextlib.suppress(Exception):
            re.compile(pattern, flags)


def _is_standard(module: object) -> bool:
    file = str(getattr(module, "__dict__", {}).get("__file__"))
    return file.startswith(os.path.dirname(os.__file__)) and "-packages" not in file

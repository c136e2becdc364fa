"""A bench's twin of the project's environment: the same packages, with the project installed from the copy.

PYTHONPATH would not do alone. A test may start an interpreter with `-I`, or with an environment of its own.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from analyzers.cache import digest
from analyzers.execution.workcopy import remove
from analyzers.toolchains.python.interpreter import Interpreter
from analyzers.toolchains.shared import read_manifest

_FITS_A_SHEBANG = re.compile(r"\S{1,120}")


def twin_of(interpreter: Interpreter, import_folders: Sequence[Path], home: Path) -> Path:
    """Its interpreter. It is made anew when the environment's programs or settings have changed."""
    programs = interpreter.path.parent
    own_settings = read_manifest(programs.parent / "pyvenv.cfg")
    path_file = _path_file(interpreter, import_folders, is_virtual=bool(own_settings))
    stamp = digest(os.fsencode(f"{interpreter.path} {programs.stat().st_mtime_ns} {path_file}"))
    settings = (
        own_settings or f"home = {interpreter.path.resolve().parent}\ninclude-system-site-packages = true"
    )
    settings = f"{settings}\ntwin = {stamp}\n"
    if read_manifest(home / "pyvenv.cfg") != settings:
        remove(home)
        _mirror_programs(programs, home / "bin")
        for version in {folder.parent.name for folder in interpreter.site_folders}:
            (site := home / "lib" / version / "site-packages").mkdir(parents=True)
            (site / "ubtui.pth").write_text(path_file)
        (home / "pyvenv.cfg").write_text(settings)  # Last, so that half a twin is never taken for one.
    return home / "bin" / interpreter.path.name


def _path_file(interpreter: Interpreter, import_folders: Sequence[Path], *, is_virtual: bool) -> str:
    """Puts the copy before the real environment's packages, and lets tests see that environment's prefix."""
    prefix = ascii(str(interpreter.path.parent.parent)) if is_virtual else "sys.base_prefix"
    steps = [
        f"sys.path += {[str(folder) for folder in import_folders]!a}",
        f"sys.prefix = sys.exec_prefix = {prefix}",
        *(f"site.addsitedir({str(folder)!a})" for folder in interpreter.site_folders if is_virtual),
    ]
    return f"import site, sys; {'; '.join(steps)}\n"


def _mirror_programs(real: Path, twin: Path) -> None:
    """A package's scripts name their interpreter, so those are copied. The rest are linked."""
    twin.mkdir(parents=True)
    shebang, new = (os.fsencode(f"#!{folder}/python") for folder in (real, twin))
    for program in real.iterdir():
        if _FITS_A_SHEBANG.fullmatch(str(twin)) and _begins_with(program, shebang):
            (twin / program.name).write_bytes(program.read_bytes().replace(shebang, new, 1))
            (twin / program.name).chmod(0o755)
        else:
            (twin / program.name).symlink_to(program)


def _begins_with(program: Path, start: bytes) -> bool:
    if not (program.is_file() and os.access(program, os.R_OK)):
        return False
    with program.open("rb") as file:
        return file.read(len(start)) == start

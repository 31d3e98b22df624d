"""What an executable or shared library from `acc cc` says of itself, for `acc profile`.

It is debugging information, which `strip` removes. Like a debugger's, it has the paths of the
sources and not their text, since executables get handed to others.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..options import Options
from . import objects
from .build import Program
from .objects import Carried, PackedUnit, SourceFile
from .workspace import Workspace

SECTION = objects.Section(".debug_acc_kernel", "readonly", b"\0acc-kernel program\0")


@dataclass
class Built:
    program: Program
    options: Options
    files: Mapping[str, SourceFile]  # by their names in messages


def source_files(names: Iterable[str]) -> dict[str, SourceFile]:
    """As they are now. A `#line` may name a file that does not exist."""
    paths = {name: Path(name).absolute() for name in names}
    return {
        name: SourceFile(path, _digest(path.read_bytes()))
        for name, path in paths.items()
        if path.is_file()
    }


def attach(workspace: Workspace, output: Path, built: Built, carried: Iterable[Carried]) -> None:
    """Those of the program's units that objects have `carried` are packed already."""
    packed = {id(each.unit): each.packed for each in carried}
    units = [packed.get(id(unit)) or PackedUnit(unit) for unit in built.program.units]
    program = replace(built.program, units=[], sources={}, library=None, read=set())
    objects.attach(workspace, output, [(replace(built, program=program), units)], output, SECTION)


def read(path: Path) -> Built | None:
    """With the text of each source that is as it was. Raises BuildError."""
    built: Built
    for built, units in objects.records_in(path, SECTION):
        texts = {name: _unchanged_text(file) for name, file in built.files.items()}
        built.program.sources = {name: text for name, text in texts.items() if text is not None}
        built.program.units = [unit.unpacked(built.program.sources) for unit in units]
        return built
    return None


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _unchanged_text(file: SourceFile) -> str | None:
    try:
        is_same = _digest(file.path.read_bytes()) == file.digest
        return file.path.read_text("utf-8-sig", "replace") if is_same else None
    except OSError:
        return None

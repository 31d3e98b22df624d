"""An object file from `acc cc -c` carries its unit, so that device code is made at link time.

The record is a section of the object, so it survives `ar`, and is found again by its marker.
"""

from __future__ import annotations

import mmap
import os
import pickle
import re
import struct
import subprocess
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..diagnostics import NOWHERE, Diagnostic, refuse
from ..settings import Language
from . import messages, package
from .workspace import Workspace

if TYPE_CHECKING:
    from ..ir.program import Unit
    from ..options import Options

_VERSION_BYTES = 32
_OS_ABI, _GNU_ABI, _SYMBOL_TABLE, _GLOBAL, _UNIQUE = 7, 3, 2, 1, 10  # of the ELF format


class Section(NamedTuple):
    name: str
    flags: str  # as `objcopy` takes them
    marker: bytes


_UNITS = Section(".acc_unit", "exclude", b"\0acc-kernel unit\0")


class SourceFile(NamedTuple):
    path: Path
    digest: bytes  # of what was compiled


class PackedUnit:
    """Pickling a large unit is slow, so its bytes are passed on from an object to an executable.

    They leave out the text of its sources, which an executable must not have.
    """

    def __init__(self, unit: Unit) -> None:
        self._pickled = pickle.dumps(replace(unit, sources=dict.fromkeys(unit.sources, "")))

    def unpacked(self, texts: Mapping[str, str]) -> Unit:
        unit: Unit = pickle.loads(self._pickled)
        unit.sources = {name: texts.get(name, "") for name in unit.sources}
        return unit


@dataclass
class Carried:
    packed: PackedUnit | None
    texts: Mapping[str, str]  # of the unit's sources
    language: Language
    libraries: set[str]
    options: Options  # as it was compiled: a Makefile may leave `-ta` off its link line
    told: list[Diagnostic]  # what -Minfo has printed already
    files: dict[str, SourceFile] = field(default_factory=dict)  # by their names in messages

    @cached_property
    def unit(self) -> Unit | None:
        return self.packed.unpacked(self.texts) if self.packed else None


def attach(
    workspace: Workspace,
    plain: Path,
    carried: Sequence[object],
    output: Path,
    section: Section = _UNITS,
) -> None:
    packed = [zlib.compress(pickle.dumps(each), 1) for each in carried]
    record = workspace.folder() / "record"
    version = package.format_identity().encode()
    record.write_bytes(b"".join(section.marker + version + len(p).to_bytes(8) + p for p in packed))
    flags = f"--set-section-flags={section.name}={section.flags}"
    job = workspace.jobs.start(
        "objcopy", f"--add-section={section.name}={record}", flags, plain, output
    )
    if not job.succeeds():
        raise messages.tool_failure("`objcopy`", job.output)


def carried_by(*paths: Path) -> list[Carried]:
    """Of objects, shared libraries or archives' members. Other compilers' files have none."""
    return [each for path in paths for each in records_in(path, _UNITS)]


def records_in(path: Path, section: Section) -> list[Any]:
    found = []
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            while (start := data.find(section.marker)) >= 0:
                data.seek(start + len(section.marker))
                if data.read(_VERSION_BYTES) != package.format_identity().encode():
                    raise ValueError
                found.append(pickle.loads(zlib.decompress(data.read(int.from_bytes(data.read(8))))))
    except OSError as error:
        raise refuse(NOWHERE, f"`{path}` cannot be read: {error.strerror}.", code="file") from None
    except (ValueError, OverflowError, zlib.error):
        message = f"`{path}` is damaged, or from another version of acc-kernel. Compile it again."
        raise refuse(NOWHERE, message, code="file") from None
    return found


def share(unit: Unit) -> None:
    """Marks it as part of a shared library."""
    from ..ir.fingerprint import fingerprint  # a cached build does without the IR

    if not unit.is_imported:
        unit.in_shared_library = True
        unit.versions = {name: fingerprint(routine) for name, routine in unit.routines.items()}


def for_importers(unit: Unit) -> PackedUnit:
    """What a shared library carries. It has its own kernels, but others may call its routines."""
    return PackedUnit(replace(unit, sites=[], outlines=[], diagnostics=[], is_imported=True))


def defined_by(objects: list[Path]) -> list[str]:
    """Their public symbols."""
    command = ["nm", "--defined-only", "--extern-only", "--portability", *map(str, objects)]
    listing = subprocess.run(command, capture_output=True).stdout if objects else b""
    return re.findall(r"(?m)^(\S+) [A-Za-z] ", os.fsdecode(listing))


def make_unique(object: Path) -> None:
    """Gives its public symbols GNU's "unique" binding, which no option of `objcopy` does.

    The loader then uses one definition of each in the whole process, even among libraries that were
    opened apart from each other, as `ctypes` does. The offsets are those of a 64-bit ELF file.
    """
    data = bytearray(object.read_bytes())
    data[_OS_ABI] = _GNU_ABI
    headers, header_size, count = struct.unpack_from("<40xQ10xHH", data)
    for header in range(headers, headers + count * header_size, header_size):
        kind, start, size, symbol_size = struct.unpack_from("<4xI16xQQ16xQ", data, header)
        for symbol in range(start, start + size, symbol_size) if kind == _SYMBOL_TABLE else ():
            binding_and_type, is_hidden, section = struct.unpack_from("<4xBBH", data, symbol)
            if binding_and_type >> 4 == _GLOBAL and section and not is_hidden:
                data[symbol + 4] = _UNIQUE << 4 | binding_and_type & 15
    object.write_bytes(data)


def imported_by(library: Path) -> list[str]:
    """The symbols that the loader finds for it in other libraries. Raises BuildError."""
    command = ["readelf", "--dyn-syms", "--wide", str(library)]  # `nm` takes ten times as long
    listing = subprocess.run(command, capture_output=True)
    if listing.returncode:
        raise messages.tool_failure("`readelf`", os.fsdecode(listing.stderr))
    return re.findall(r" UND ([^@\s]+)", os.fsdecode(listing.stdout))


def defines_main(objects: list[Path]) -> bool:
    return "main" in defined_by(objects)

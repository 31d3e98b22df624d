"""An object file from `acc cc -c` carries its unit, so that device code is made at link time.

The record is a section of the object, so it survives `ar`, and is found again by its marker.
"""

from __future__ import annotations

import mmap
import os
import pickle
import re
import subprocess
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..diagnostics import NOWHERE, Diagnostic, refuse
from ..settings import Language
from . import messages, package
from .workspace import Workspace

if TYPE_CHECKING:
    from ..ir.program import Unit
    from ..options import Options

_MARKER = b"\0acc-kernel unit\0"
_VERSION_BYTES = 32


@dataclass
class Carried:
    unit: Unit | None
    language: Language
    libraries: set[str]
    options: Options  # as it was compiled: a Makefile may leave `-ta` off its link line
    told: list[Diagnostic]  # what -Minfo has printed already


def attach(workspace: Workspace, plain: Path, carried: Sequence[Carried], output: Path) -> None:
    packed = [zlib.compress(pickle.dumps(each), 1) for each in carried]
    record = workspace.folder() / "record"
    version = package.format_identity().encode()
    record.write_bytes(b"".join(_MARKER + version + len(p).to_bytes(8) + p for p in packed))
    section = (f"--add-section=.acc_unit={record}", "--set-section-flags=.acc_unit=exclude")
    job = workspace.jobs.start("objcopy", *section, plain, output)
    if not job.succeeds():
        raise messages.tool_failure("`objcopy`", job.output)


def carried_by(path: Path) -> list[Carried]:
    """Of an object, a shared library or an archive's members. Other compilers' files have none."""
    found = []
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            while (start := data.find(_MARKER)) >= 0:
                data.seek(start + len(_MARKER))
                if data.read(_VERSION_BYTES) != package.format_identity().encode():
                    raise ValueError
                found.append(pickle.loads(zlib.decompress(data.read(int.from_bytes(data.read(8))))))
    except OSError as error:
        raise refuse(NOWHERE, f"`{path}` cannot be read: {error.strerror}.", code="file") from None
    except (ValueError, OverflowError, zlib.error):
        message = f"`{path}` is damaged, or from another version of acc-kernel. Compile it again."
        raise refuse(NOWHERE, message, code="file") from None
    return found


def for_importers(unit: Unit) -> Unit:
    """What a shared library carries. It has its own kernels, but others may call its routines."""
    return replace(unit, sites=[], outlines=[], diagnostics=[], in_shared_library=True)


def defined_by(objects: list[Path]) -> list[str]:
    """Their public symbols."""
    command = ["nm", "--defined-only", "--extern-only", "--portability", *map(str, objects)]
    listing = subprocess.run(command, capture_output=True).stdout if objects else b""
    return re.findall(r"(?m)^(\S+) [A-Za-z] ", os.fsdecode(listing))


def defines_main(objects: list[Path]) -> bool:
    return "main" in defined_by(objects)

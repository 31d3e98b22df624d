"""Where the summary of a module is kept: beside gfortran's `.mod`, and inside it.

`make install` and CMake copy only the `.mod`. That is a gzip file, so the summary also goes into
the comment of its header (RFC 1952), which gfortran skips.
"""

from __future__ import annotations

import os
from pathlib import Path

_SUFFIX = ".accmod"
_GZIP = b"\x1f\x8b\x08"
_FLAGS, _HEADER_BYTES = 3, 10  # the offset of the flags, and of what follows the fixed fields
_HAS_COMMENT = 0x10


def find(folder: Path, name: str) -> tuple[Path, str] | None:
    """The summary of a module in this folder, with the file that holds it."""
    if os.path.isfile(path := folder / f"{name}{_SUFFIX}"):
        return path, path.read_text()
    if os.path.isfile(path := folder / f"{name}.mod") and (parts := _parts(path)) and parts[1]:
        return path, parts[1].decode()
    return None


def write(folder: Path, name: str, text: str) -> None:
    _replace(folder / f"{name}{_SUFFIX}", text.encode())


def embed(folder: Path, name: str) -> None:
    """Copy the summary into the `.mod`, once gfortran has written that."""
    module, found = folder / f"{name}.mod", find(folder, name)
    if found and module.is_file() and (parts := _parts(module)):
        header, old, compressed = parts
        if (text := found[1].encode()) != old:  # a new date would make `make` rebuild its users
            header[_FLAGS] = _HAS_COMMENT
            _replace(module, bytes(header) + text + b"\0" + compressed)


def _parts(module: Path) -> tuple[bytearray, bytes, bytes] | None:
    """Its header, comment and contents; None if gfortran did not write it."""
    data = module.read_bytes()
    header, rest = bytearray(data[:_HEADER_BYTES]), data[_HEADER_BYTES:]
    if not rest or not header.startswith(_GZIP) or header[_FLAGS] & ~_HAS_COMMENT:
        return None
    comment, _, contents = rest.partition(b"\0") if header[_FLAGS] else (b"", b"", rest)
    return header, comment, contents


def _replace(path: Path, data: bytes) -> None:
    """Under `make -j`, another compiler may be reading it."""
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(data)
    draft.replace(path)

"""Where our own files are, and what tells one version of them from another."""

from __future__ import annotations

import functools
import os
import sys
from pathlib import Path

from .cache import digest, stamp

ROOT = Path(__file__).resolve().parent.parent
RUNTIME = ROOT / "runtime"
INCLUDE = RUNTIME / "include"


def _files(directory: Path, *suffixes: str) -> list[str]:
    found = []
    for folder, subfolders, names in os.walk(directory):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        found += [os.path.join(folder, name) for name in names if name.endswith(suffixes)]
    return sorted(found)


def native_files(folder: str, *suffixes: str) -> list[Path]:
    return [Path(path) for path in _files(RUNTIME / folder, *suffixes)]


@functools.cache
def headers_identity() -> str:
    return digest(*map(stamp, _files(INCLUDE, "")))


@functools.cache
def native_identity() -> str:
    return digest(*map(stamp, _files(RUNTIME, "")))


@functools.cache
def translator_identity() -> str:
    statuses = map(os.stat, _files(ROOT, ".py"))
    return digest(sys.version, str(ROOT), [(s.st_size, s.st_mtime_ns) for s in statuses])


@functools.cache
def format_identity() -> str:
    """Of the classes of what object files and executables carry."""
    modules = ("options", "diagnostics", "device_program", "toolchain/objects", "toolchain/built")
    files = [*_files(ROOT / "ir", ".py"), *(f"{ROOT}/{name}.py" for name in modules)]
    return digest(*(Path(file).read_bytes() for file in files))

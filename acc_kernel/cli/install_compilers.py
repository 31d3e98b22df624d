"""`acc install-compilers`: NVIDIA's names for `acc cc`, for courses that have them written in."""

from __future__ import annotations

import argparse
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

_NAMES = (
    "nvc",
    "nvc++",
    "nvfortran",
    "pgcc",
    "pgc++",
    "pgCC",
    "pgf77",
    "pgfortran",
    "pgf90",
    "pgf95",
)
_FOR_CPP = ("nvc++", "pgc++", "pgCC")
_HEAD = b"#!/bin/sh\n# Made by `acc install-compilers`.\n"


def main(words: Sequence[str]) -> int:
    purpose = f"Makes {', '.join(_NAMES)} run `acc cc`. Other programs of these names are kept."
    parser = argparse.ArgumentParser("acc install-compilers", description=purpose)
    default = Path(sysconfig.get_path("scripts"))
    parser.add_argument("folder", nargs="?", type=Path, default=default, help=f"else {default}")
    folder = parser.parse_args(words).folder
    command = f"exec {shlex.quote(sys.executable)} -P -m acc_kernel cc --only-if-asked"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in (folder / name for name in _NAMES):
            if path.is_symlink() or (path.exists() and not path.read_bytes().startswith(_HEAD)):
                print(f"Kept {path}")
                continue
            line = f'{command}{" --c-as-c++" if path.name in _FOR_CPP else ""} "$@"\n'
            path.write_bytes(_HEAD + line.encode(errors="surrogateescape"))
            path.chmod(0o755)
            print(f"Made {path}")
    except OSError as error:
        print(f"acc install-compilers: {error}", file=sys.stderr)
        return 1
    return 0

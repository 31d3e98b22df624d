"""A trial's files. It reads the user's where they are, and writes stand-ins in its scratch folder.

runtime/runner/stand_ins.c does that, in a runner of its own.
"""

from __future__ import annotations

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from ..runner import Setup

_MOST_TEXT = 1 << 20  # bytes of one file that are compared number by number


def with_stand_ins(setup: Setup, users_folder: str, scratch: Path) -> Setup:
    # libgfortran makes the files of `status='scratch'` in TMPDIR.
    added = {"ACC_KERNEL_USERS_FOLDER": users_folder, "TMPDIR": str(scratch)}
    environment = tuple({**dict(setup.environment), **added}.items())
    runner = setup.executable.with_name("trial-runner")
    return replace(setup, executable=runner, environment=environment)


def has_given_up(scratch: Path) -> bool:
    """Whether the run ended at a file that can have no stand-in."""
    return (scratch / "given-up").exists()


def written_in(scratch: Path) -> str:
    """The stand-ins as one text, which can be compared as an output is."""
    names = sorted(name for name in os.listdir(scratch) if not name.startswith("gfortrantmp"))
    return "".join(f"{name}\n{_content(scratch / name)}\n" for name in names)


def _content(path: Path) -> str:
    with open(path, "rb") as file:
        start = file.read(_MOST_TEXT)
        if len(start) < _MOST_TEXT and b"\0" not in start:
            return start.decode(errors="replace")
        file.seek(0)
        return "digest_" + hashlib.file_digest(file, "blake2b").hexdigest()

"""A digest of what a routine does.

Moving the routine to another line changes it only if the routine can fail, since a failure's
message has its line.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass

from .expressions import Var
from .statements import Routine
from .types import Struct

_POSITIONS = ("pos", "last_line")


def fingerprint(routine: Routine) -> str:
    """It covers every type and layout in the routine, but only the names of those that it calls."""
    return hashlib.sha256(" ".join(_words(routine)).encode()).hexdigest()[:16]


def _words(routine: Routine) -> Iterator[str]:
    numbers: dict[Var | Struct, int] = {}  # each is spelt out once: a struct may point to itself
    stack: list[object] = [routine]
    while stack:
        top = stack.pop()
        if isinstance(top, Var | Struct):
            is_known = top in numbers
            yield f"#{numbers.setdefault(top, len(numbers))}"
            if is_known:
                continue
        if isinstance(top, tuple):
            yield f"({len(top)}"
            stack += top
        elif is_dataclass(top):
            yield type(top).__name__
            stack += (getattr(top, f.name) for f in fields(top) if f.name not in _POSITIONS)
        else:
            yield ascii(top)

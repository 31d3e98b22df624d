"""What an administrator sets for everyone, and a user may tighten but not loosen."""

from __future__ import annotations

import math
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from ..toolchain.cache import DEFAULT_SIZE
from ..toolchain.compilers import problem

_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20, "G": 1 << 30, "T": 1 << 40}


@dataclass(frozen=True)
class Limits:
    """Each is a key of `limits.toml`, and a variable such as `ACC_KERNEL_RUN_SECONDS`."""

    run_seconds: float = math.inf
    device_memory: float = math.inf
    host_memory: float = math.inf
    output: float = 8 << 20  # bytes that a cell may print
    idle_seconds: float = 90  # until a spare runner gives its GPU memory back
    look_seconds: float = 2  # that each unasked run may take; with 0 there is none
    trial_seconds: float = 5  # after which no further cure is tried
    cache_size: float = DEFAULT_SIZE


def files() -> list[Path]:
    return [Path(prefix, "etc/acc-kernel/limits.toml") for prefix in ("/", sys.prefix)]


def current() -> Limits:
    """Where a limit is set in several places, the smallest holds. Raises BuildError."""
    settings = [(str(path), *item) for path in files() for item in _read(path).items()]
    for name in Limits.__dataclass_fields__:
        variable = f"ACC_KERNEL_{name.upper()}"
        if value := os.environ.get(variable):
            settings.append((variable, name, value))
    values: dict[str, float] = {}
    for origin, name, text in settings:
        if name not in Limits.__dataclass_fields__:
            raise problem(f"`{origin}` sets `{name}`, which is not a limit.")
        match = re.fullmatch(r"([0-9]+(?:\.[0-9]*)?) *(?:([KMGT])i?B?)?", str(text), re.IGNORECASE)
        if not match or (match[2] and name.endswith("seconds")):
            example = "60" if name.endswith("seconds") else "4G"
            raise problem(f"`{origin}` sets `{name}` to `{text}`. Write it like `{example}`.")
        number = float(match[1]) * _UNITS[(match[2] or "").upper()]
        values[name] = min(number, values.get(name, math.inf))
    return Limits(**values)


def _read(path: Path) -> dict[str, object]:
    if not path.exists():
        return {}
    import tomllib

    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise problem(f"`{path}` cannot be read: {error}") from None

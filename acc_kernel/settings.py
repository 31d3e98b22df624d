"""The options that change how device code is made."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Language = Literal["c", "c++", "fortran"]
Device = Literal["gpu", "cpu", "multicore", "serial"]


@dataclass(frozen=True)
class Settings:
    device: Device
    managed: bool = False
    strict: bool = False
    check: Literal["none", "default", "all"] = "default"
    verify: bool = False
    conventional: bool = False  # -O0 and -O1: no tiling
    fast_math: bool = False  # real numbers may be grouped and rounded otherwise

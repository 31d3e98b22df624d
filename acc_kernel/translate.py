"""From the units of a whole program to its kernels and launchers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from .diagnostics import Diagnostic, Pos

if TYPE_CHECKING:
    from .ir.program import Unit

Device = Literal["gpu", "cpu", "multicore", "serial"]


@dataclass(frozen=True)
class Settings:
    device: Device
    managed: bool = False
    strict: bool = False
    check: Literal["none", "default", "all"] = "default"
    verify: bool = False
    conventional: bool = False  # -O0 and -O1: no tiling


@dataclass(frozen=True)
class KernelInfo:
    name: str  # its symbol, and its name in the trace
    pos: Pos
    last_line: int
    region: Pos  # the compute construct that it is part of
    schedule: str  # "gang, vector"
    reductions: tuple[str, ...] = ()  # "+:sum"
    assurance: str = "unchecked"  # "proved", "checked on its first launch", ...
    reads: tuple[str, ...] = ()  # the arrays that it reads and writes
    writes: tuple[str, ...] = ()


@dataclass
class DeviceProgram:
    """The two generated files of a program. Both include headers from `runtime/include`.

    `kernel_text` is C++17, for NVRTC or the host's C++ compiler. `launcher_text` is C; for the GPU
    it refers to `acc_device_images`, the compiled kernels, which the build links in.
    """

    kernel_text: str = ""  # empty if there are no kernels
    launcher_text: str = ""
    origins: list[Pos | None] = field(default_factory=list)  # for each line of `kernel_text`
    # Where the text of each of `kernels` starts, in lines. All before the first is common to them.
    starts: list[int] = field(default_factory=list)
    kernels: list[KernelInfo] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)


def finish(
    units: Sequence[Unit],
    settings: Settings,
    on_kernels: Callable[[DeviceProgram], None] = lambda program: None,
) -> DeviceProgram:
    """Raises BuildError. `on_kernels` can start compiling while the launchers are being written."""
    # A cached build needs the classes above, and should not wait for the translator to load.
    from .emit.program import ProgramWriter
    from .schedule.association import associated
    from .schedule.extremes import with_second_runs

    return ProgramWriter(with_second_runs(associated(units)), settings).write(on_kernels)

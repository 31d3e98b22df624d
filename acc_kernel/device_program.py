"""What translation gives. A cached build reads it without loading the translator."""

from __future__ import annotations

from dataclasses import dataclass, field

from .diagnostics import Diagnostic, Pos

KERNEL_FILE = "acc_kernels.cpp"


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
    names: list[str] = field(default_factory=list)  # of `kernels`, which are described later
    kernels: list[KernelInfo] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    # The names under which `kernel_text` is compiled for the CPU, each with the lines before it.
    files: dict[str, int] = field(default_factory=lambda: {KERNEL_FILE: 0})

    def extend(self, other: DeviceProgram) -> None:
        """Adds what a report needs of a part that was compiled by itself."""
        if other.kernel_text:
            for name, before in other.files.items():
                self.files.setdefault(name, len(self.origins) + before)
            self.kernel_text = "\n".join(filter(None, [self.kernel_text, other.kernel_text]))
        self.origins += other.origins
        self.names += other.names
        self.kernels += other.kernels
        self.diagnostics = list(dict.fromkeys([*self.diagnostics, *other.diagnostics]))

    def origin(self, file: str, line: int) -> Pos | None:
        """The user's line behind a line of one of the `files`."""
        return next(filter(None, reversed(self.origins[: self.files[file] + line])), None)

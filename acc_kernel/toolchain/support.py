"""Which machines are supported, as docs/machines.md lists them.

The set-up reads this before anything is installed, so it imports only the standard library.
"""

from __future__ import annotations

import os
import platform
from collections.abc import Iterable

PROCESSORS = ("x86_64", "aarch64")
OLDEST_GLIBC = (2, 28)
OLDEST_GCC = 10  # gfortran 9 cannot build the `openacc` module
OLDEST_CUDA = 12
# Volta. Before it, the lanes of a warp cannot wait for one another in different branches.
OLDEST_ARCHITECTURE = 70
# Volta to Blackwell: for each, the NVRTC of the extra that fits can compile.
ARCHITECTURES = (70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 120, 121)
# The oldest GPU that each version of CUDA compiles for, the newest version first.
CUDA_VERSIONS = {13: 75, 12: 50}


def fitting_cuda(driver: int, architectures: Iterable[int]) -> int:
    """The newest major version of CUDA for a driver of CUDA `driver` and its supported GPUs."""
    supported = [each for each in architectures if each >= OLDEST_ARCHITECTURE]
    for version, oldest in CUDA_VERSIONS.items():
        if version <= driver and all(each >= oldest for each in supported):
            return version
    return OLDEST_CUDA


def system() -> str:
    """Describes the processor and the C library."""
    return f"{platform.system()} on {platform.machine()}, with {_c_library() or 'no glibc'}"


def system_fault() -> str | None:
    version = tuple(map(int, _c_library().removeprefix("glibc").replace(".", " ").split()))
    if platform.machine() in PROCESSORS and version >= OLDEST_GLIBC:
        return None
    return (
        f"This is {system()}. Linux on {' or '.join(PROCESSORS)} is needed, with glibc "
        f"{'.'.join(map(str, OLDEST_GLIBC))} or later: use a container, or WSL2 on Windows."
    )


def _c_library() -> str:
    try:
        return os.confstr("CS_GNU_LIBC_VERSION") or ""
    except (AttributeError, OSError, ValueError):
        return ""

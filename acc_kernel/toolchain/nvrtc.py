"""Kernels to machine code for a GPU. NVRTC itself needs no GPU."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from .compilers import problem
from .gpus import Gpu, NoGpu
from .package import INCLUDE


class Image(NamedTuple):
    cubin: bytes  # empty if it failed
    ptx: str
    log: str


@functools.cache
def _library() -> Any:
    from cuda.bindings import nvrtc

    nvrtc.nvrtcVersion()  # loads the shared library, or raises
    return nvrtc


def _call(function: str, *arguments: object) -> Any:
    status, *results = getattr(_library(), function)(*arguments)
    if int(status):
        raise problem(f"NVRTC's `{function}` failed with {status.name}.")
    return results[0] if len(results) == 1 else tuple(results)


def version() -> tuple[int, int] | None:
    try:
        major, minor = _call("nvrtcVersion")
    except (ImportError, RuntimeError, OSError):
        return None
    return major, minor


def check_fit(gpu: Gpu) -> None:
    """Raises NoGpu unless the driver can load what this NVRTC makes for the GPU."""
    driver = gpu.driver // 1000
    extra = "cuda13" if driver >= 13 and gpu.architecture >= 75 else "cuda12"
    cure = f'In the project\'s folder, run `pip install ".[{extra}]"`'
    found = version()
    if driver < 12:
        raise NoGpu(f"the NVIDIA driver supports only CUDA {driver}. Install driver 525 or later")
    if found is None:
        raise NoGpu(f"NVRTC, which compiles for the {gpu.name}, is not installed. {cure}")
    if found[0] > driver:
        raise NoGpu(f"the driver (CUDA {driver}) is older than NVRTC {found[0]}.{found[1]}. {cure}")
    if gpu.architecture not in _call("nvrtcGetSupportedArchs"):
        raise NoGpu(f"NVRTC {found[0]}.{found[1]} cannot compile for the {gpu.name}. {cure}")


def compile_kernels(text: str, name: str, architecture: int, fuses: bool = True) -> Image:
    """Unless it `fuses`, a product is rounded before it is added to."""
    flags = [f"-arch=sm_{architecture}", "-std=c++17", "-default-device", "-lineinfo", "-w"]
    flags.append("-device-int128")  # for `long double`
    if not fuses:
        flags.append("-fmad=false")
    if (version() or (0, 0)) >= (12, 4):
        flags.append("-minimal")
    if (version() or (0, 0)) >= (12, 9):
        flags.append("-no-cache")  # its own cache would start CUDA in this process
    words = [flag.encode() for flag in (*flags, f"-I{INCLUDE}")]
    source = text.encode(errors="surrogateescape")
    program = _call("nvrtcCreateProgram", source, name.encode(), 0, [], [])

    def fetch(what: str) -> bytes:
        buffer = bytearray(_call(f"nvrtcGet{what}Size", program))
        _call(f"nvrtcGet{what}", program, buffer)
        return bytes(buffer)

    try:
        (status,) = _library().nvrtcCompileProgram(program, len(words), words)
        if int(status):
            return Image(b"", "", fetch("ProgramLog").rstrip(b"\0").decode(errors="replace"))
        return Image(fetch("CUBIN"), fetch("PTX").rstrip(b"\0").decode(errors="replace"), "")
    finally:
        _call("nvrtcDestroyProgram", program)


def identity() -> object:
    return version()

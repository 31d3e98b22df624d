"""Kernels to machine code for a GPU. NVRTC itself needs no GPU.

Several versions may be installed: PyTorch and toolkits bring their own. The one that fits the
driver and the GPU is loaded by its path, which NVIDIA's Python bindings cannot do.
"""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from . import gpus, libraries, support
from .compilers import problem
from .gpus import Gpu, NoGpu
from .package import INCLUDE

# What has to go before each version's extra comes. Both CuPy packages install the same files, and
# CuPy takes the newest NVRTC and headers that it finds.
_CLASHES = {12: ("cupy-cuda13x", "nvidia-cuda-nvrtc", "nvidia-cuda-runtime"), 13: ("cupy-cuda12x",)}


class Image(NamedTuple):
    cubin: bytes  # empty if it failed
    ptx: str
    log: str


class Arithmetic(NamedTuple):
    fuses: bool = True  # else a product is rounded before it is added to
    fast: bool = False  # single precision is approximate, and takes subnormal numbers for zero


IEEE = Arithmetic()


class _Library:
    def __init__(self, path: str) -> None:
        self.functions = ctypes.CDLL(path)
        self.functions.nvrtcGetErrorString.restype = ctypes.c_char_p
        major, minor, count = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
        self.call("Version", ctypes.byref(major), ctypes.byref(minor))
        self.version = major.value, minor.value
        self.call("GetNumSupportedArchs", ctypes.byref(count))
        self.architectures = (ctypes.c_int * count.value)()
        self.call("GetSupportedArchs", self.architectures)
        # NVRTC opens this by its name alone, and not every release looks in its own folder.
        builtins = Path(path).with_name(f"libnvrtc-builtins.so.{major.value}.{minor.value}")
        if builtins.is_absolute() and builtins.exists():
            ctypes.CDLL(str(builtins))

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self.functions, f"nvrtc{function}")(*arguments):
            name = self.functions.nvrtcGetErrorString(status).decode()
            raise problem(f"NVRTC's `nvrtc{function}` failed with {name}.")

    def fetch(self, what: str, program: ctypes.c_void_p) -> bytes:
        size = ctypes.c_size_t()
        self.call(f"Get{what}Size", program, ctypes.byref(size))
        buffer = ctypes.create_string_buffer(size.value)
        self.call(f"Get{what}", program, buffer)
        return buffer.raw

    def fetch_text(self, what: str, program: ctypes.c_void_p) -> str:
        return self.fetch(what, program).rstrip(b"\0").decode(errors="replace")


_load = functools.cache(_Library)


def _paths(majors: list[int]) -> Iterator[str]:
    """Wheels come first, since the extras install those; then the loader's; then toolkits'."""
    names = [f"libnvrtc.so.{major}" for major in majors]
    wheels = [Path(f, "nvidia", w, "lib") for f in sys.path for w in ("cu13", "cuda_nvrtc")]
    yield from _existing(wheels, names)
    yield from names
    roots = [*libraries.toolkits(), Path(sys.prefix)]
    yield from _existing([root / lib for root in roots for lib in ("lib64", "lib")], names)


def _existing(folders: list[Path], names: list[str]) -> Iterator[str]:
    files = (folder / name for name in names for folder in folders)
    return (str(file.absolute()) for file in files if file.exists())


def _find(architecture: int) -> _Library | None:
    # With no driver to ask, the oldest version makes the code that the most drivers can load.
    newest = gpus.fitting_cuda()
    versions = support.CUDA_VERSIONS
    majors = [major for major in versions if major <= newest] if newest else sorted(versions)
    for path in _paths([major for major in majors if architecture >= versions[major]]):
        try:
            library = _load(path)
        except OSError:
            continue
        if architecture in library.architectures:
            return library
    return None


def version(architecture: int) -> tuple[int, int] | None:
    """That of the NVRTC which compiles for the architecture here, if one does."""
    library = _find(architecture)
    return library.version if library else None


def check_fit(gpu: Gpu) -> None:
    """Raises NoGpu unless an installed NVRTC makes code that the driver can load on the GPU."""
    driver = gpu.driver // 1000
    if gpu.architecture < support.OLDEST_ARCHITECTURE:
        raise NoGpu(f"the {gpu.name} is too old. Compute capability 7.0 (Volta) or later is needed")
    if driver < support.OLDEST_CUDA:
        raise NoGpu(f"the NVIDIA driver supports only CUDA {driver}. Install driver 525 or later")
    if _find(gpu.architecture):
        return
    if gpu.architecture not in support.ARCHITECTURES:
        raise NoGpu(
            f"the {gpu.name} (sm_{gpu.architecture}) is not one of the GPUs from Volta to "
            "Blackwell. It needs an NVRTC that compiles for it"
        )
    major = gpus.fitting_cuda() or support.fitting_cuda(driver, [gpu.architecture])
    raise NoGpu(f"NVRTC {major}, which fits the {gpu.name} here, is not installed. {_cure(major)}")


def _cure(major: int) -> str:
    import importlib.metadata

    there = [name for name in _CLASHES[major] if any(importlib.metadata.distributions(name=name))]
    removal = f"`pip uninstall -y {' '.join(there)}` and then " if there else ""
    return f'In the project\'s folder, run {removal}`pip install ".[cuda{major}]"`'


def compile_kernels(
    text: str, name: str, architecture: int, arithmetic: Arithmetic = IEEE
) -> Image:
    return prepare(text, name, architecture, arithmetic)()


def prepare(text: str, name: str, architecture: int, arithmetic: Arithmetic) -> Callable[[], Image]:
    """What to call, once, to compile it.

    That goes straight into NVRTC. So on another thread it starts at once, where each earlier step
    would have waited for its turn in the interpreter.
    """
    library = _find(architecture)
    if library is None:
        raise problem(f"No NVRTC here compiles for sm_{architecture}. Run `acc doctor`.")
    flags = [f"-arch=sm_{architecture}", "-std=c++17", "-default-device", "-lineinfo", "-w"]
    flags.append("-device-int128")  # for `long double`
    if arithmetic.fast:
        flags.append("-use_fast_math")
    if not arithmetic.fuses:
        flags.append("-fmad=false")
    if library.version >= (12, 4):
        flags.append("-minimal")
    if library.version >= (12, 9):
        flags.append("-no-cache")  # its own cache would start CUDA in this process
    flags.append(f"-I{INCLUDE}")
    words = (ctypes.c_char_p * len(flags))(*(flag.encode() for flag in flags))
    source, program = text.encode(errors="surrogateescape"), ctypes.c_void_p()
    library.call("CreateProgram", ctypes.byref(program), source, name.encode(), 0, None, None)

    def run() -> Image:
        try:
            if library.functions.nvrtcCompileProgram(program, len(words), words):
                return Image(b"", "", library.fetch_text("ProgramLog", program))
            return Image(library.fetch("CUBIN", program), library.fetch_text("PTX", program), "")
        finally:
            library.call("DestroyProgram", ctypes.byref(program))

    return run

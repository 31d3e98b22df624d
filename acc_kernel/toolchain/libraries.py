"""Flags for MPI and NVIDIA's libraries, wherever a toolkit or a wheel has put them."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from ctypes.util import find_library
from pathlib import Path

from ..diagnostics import BuildError
from ..options import Options
from ..settings import Language
from ..source.sources import Source
from . import gpus
from .compilers import problem

_CUDA = "cublasLt|cublas|cufft|curand|cusparse|cusolver|cudart|cuda"
_CUDA_FLAG = re.compile(f"-l({_CUDA})")
_CUDA_HEADER = re.compile(rf"#[ \t]*include[ \t]*[<\"]({_CUDA})(_runtime|_v2|Dn|Xt|_api)*\.h")
_CUDA_MODULE = re.compile(r"(?m)^[ \t]*use[ \t]+(cublas|cufft|curand)(?:_v2)?\b")
# They take device addresses, which only `gpu` gives out.
_FOR_GPU = re.compile(r"-l(cublas|cufft|curand|cusparse|cusolver)\w*")
# NVIDIA's compilers come with these, so Makefiles name them for programs that call none.
_BUNDLED = re.compile(r"-l(cutensor|nccl|nvshmem|nvlamath)")
_MPI_HEADER = re.compile(r"""(?im)include[ \t]*[<"']mpif?\.h|^[ \t]*use[ \t]+mpi(_f08)?\b""")
_OWN_HEADER = re.compile(r'#[ \t]*include[ \t]*"')  # which may include MPI's or CUDA's in its turn
_WRAPPERS = {"c": "mpicc", "c++": "mpicxx", "fortran": "mpifort"}
_BUILT_IN = re.compile(r"-l(nvToolsExt|nvhpcwrapnvtx|nvtx3interop|acc\w*|nvomp)")


def needed_by(source: Source, read: Iterable[str] = ()) -> set[str]:
    """The libraries whose headers it includes: they are linked without being asked for."""
    text = source.text + "".join(f"\n#include <{os.path.basename(path)}>" for path in read)
    found = {name for name, suffix in _CUDA_HEADER.findall(text) if name != "cuda"}
    if re.search(r"#[ \t]*include[ \t]*[<\"]cuda_runtime", text):
        found.add("cudart")
    if source.language == "fortran":
        found |= set(_CUDA_MODULE.findall(source.text.lower()))
    return found | ({"mpi"} if _MPI_HEADER.search(text) else set())


def include_flags(source: Source, options: Options) -> list[str]:
    flags = []
    has_own_headers = source.language != "fortran" and _OWN_HEADER.search(source.text)
    if options.mpi or (_MPI_HEADER.search(source.text) and shutil.which("mpicc")):
        flags += _mpi_folders(source.language)
    elif has_own_headers:
        with contextlib.suppress(BuildError):  # without Open MPI, a header cannot be using it
            flags += _mpi_folders(source.language)
    if source.language == "fortran" and "mpif.h" in source.text:
        flags += ["-fallow-argument-mismatch", "-w"]  # one routine takes buffers of every type
    links_cuda = any(map(_CUDA_FLAG.fullmatch, options.link_flags))
    if links_cuda or has_own_headers or _CUDA_HEADER.search(source.text):
        flags += [f"-isystem{r / 'include'}" for r in _cuda_roots() if (r / "include").is_dir()]
    return flags


def link_flags(
    flags: Iterable[str], needed: set[str], languages: set[Language], on_gpu: bool
) -> list[str]:
    """The user's flags and those for `needed`, with NVIDIA's libraries as paths."""
    result = []
    flags = [flag for flag in flags if not _BUILT_IN.fullmatch(flag)]
    implied = [f"-l{name}" for name in sorted(needed - {"mpi"}) if _cuda_library(name)]
    for flag in flags + [each for each in implied if each not in flags]:
        if _FOR_GPU.fullmatch(flag) and not on_gpu:
            continue
        is_bundled = _BUNDLED.fullmatch(flag) or _FOR_GPU.fullmatch(flag)
        if flag.startswith("-L"):
            result += [flag, "-Xlinker", "-rpath", "-Xlinker", flag[2:]]
        elif (is_bundled or _CUDA_FLAG.fullmatch(flag)) and (library := _cuda_library(flag[2:])):
            result += [str(library), "-Xlinker", "-rpath", "-Xlinker", str(library.parent)]
        elif not is_bundled or _is_installed(flag, flags):
            result.append(flag)
    if links_mpi(needed):
        # Our wrappers of MPI's routines name the real ones weakly, which keeps no library linked.
        result.append("-Wl,--no-as-needed")
        result += [flag for language in sorted(languages) for flag in _mpi_flags(language, "link")]
        result.append("-Wl,--as-needed")
    return result


def links_mpi(needed: set[str]) -> bool:
    return "mpi" in needed and bool(shutil.which("mpicc"))


def named_by_flags(flags: Sequence[str]) -> list[Path]:
    """The libraries that the linker will find for `-l` in the folders of `-L`."""
    folders = [Path(flag[2:]).absolute() for flag in flags if flag[:2] == "-L"]
    found = []
    for name in dict.fromkeys(flag[2:] for flag in flags if flag[:2] == "-l"):
        choices = (folder / f"lib{name}{end}" for folder in folders for end in (".so", ".a"))
        found += [path for path in choices if path.is_file()][:1]
    return found


def _is_installed(flag: str, flags: list[str]) -> bool:
    """A program that does call a missing library is told of the function that it lacks."""
    folders = [each for each in flags if each.startswith("-L")]
    return bool(named_by_flags([*folders, flag]) or find_library(flag[2:]))


def mpirun() -> str:
    return _of_open_mpi("mpirun")


def _of_open_mpi(program: str) -> str:
    if path := shutil.which(program):
        return path
    raise problem(
        "Open MPI is not installed. Run `sudo apt-get install openmpi-bin libopenmpi-dev` or "
        "`conda install -c conda-forge openmpi`."
    )


def _mpi_folders(language: Language) -> list[str]:
    """Clang reads libraries' headers apart from the user's, and one of those may include MPI's."""
    flag = "-isystem" if language == "c++" else "-I"
    return [flag + f[2:] for f in _mpi_flags(language, "compile") if f.startswith("-I")]


def _mpi_flags(language: Language, stage: str) -> list[str]:
    return _ask_wrapper(_of_open_mpi(_WRAPPERS[language]), stage)


@functools.cache
def _ask_wrapper(wrapper: str, stage: str) -> list[str]:
    answer = subprocess.run([wrapper, f"--showme:{stage}"], capture_output=True, text=True)
    if answer.returncode:
        raise problem(f"`{wrapper}` is not Open MPI's. Put Open MPI first on `PATH`.")
    return shlex.split(answer.stdout)


def toolkits() -> list[Path]:
    nvcc = shutil.which("nvcc")
    homes = [os.environ.get(name) for name in ("CUDA_HOME", "CUDA_PATH")]
    homes += [nvcc and str(Path(nvcc).resolve().parent.parent), "/usr/local/cuda"]
    found = [Path(home) for home in homes if home and home not in ("/usr", "/usr/local")]
    return [*found, *Path(sys.prefix).glob("targets/*-linux")]  # the last is conda's


def _cuda_roots() -> list[Path]:
    """Folders with an `include` or a `lib`: toolkits first, then NVIDIA's wheels."""
    wheels = [wheel for folder in sys.path for wheel in sorted(Path(folder).glob("nvidia/cu*"))]
    roots = dict.fromkeys(root.resolve() for root in toolkits() + wheels if root.is_dir())
    too_new = gpus.fitting_cuda() == 12
    return [root for root in roots if not (too_new and _is_of_cuda_13(root))]


def _is_of_cuda_13(root: Path) -> bool:
    return root.name == "cu13" or any(root.glob("lib*/libcudart.so.13"))


def install_cure(name: str) -> str:
    """How to get the library that a header or a function of this name belongs to."""
    library = re.match("cu(blas|fft|rand|sparse|solver)", name.lower())
    # The headers that every library includes are in `crt`, which CUDA 12 packs with `nvcc`.
    release, headers = ("12.9", "nvcc") if gpus.fitting_cuda() == 12 else ("13.0", "crt")
    extras = ",".join([*([library[0]] if library else []), "cudart", headers, "cccl"])
    return (
        "Set `CUDA_HOME` to a CUDA toolkit, or run "
        f'`pip install "cuda-toolkit[{extras}]=={release}.*"`.'
    )


def _cuda_library(name: str) -> Path | None:
    """A wheel has only the versioned file, which `-l` does not find."""
    folders = [root / lib for root in _cuda_roots() for lib in ("lib64", "lib")]
    return next((file for f in folders for file in sorted(f.glob(f"lib{name}.so*"))), None)

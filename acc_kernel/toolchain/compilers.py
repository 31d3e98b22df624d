"""Finding the host's compilers."""

from __future__ import annotations

import functools
import os
import shlex
import shutil
from typing import NamedTuple

from ..diagnostics import NOWHERE, BuildError, refuse
from ..settings import Language

# For each language: the variable that chooses its compiler, GCC's name and conda-forge's package.
# A GCC that can offload would otherwise build `target` regions for a GPU itself.
HOST_OPENMP = ("-fopenmp", "-foffload=disable")
_NAMES = {
    "c": ("CC", "gcc", "gcc binutils"),
    "c++": ("CXX", "g++", "gxx"),
    "fortran": ("FC", "gfortran", "gfortran"),
}
# Sites set CC to these for other work, and `make CC="acc cc"` sets it to us. They are not GCC.
_OTHERS = ("acc", "nv", "pg", "ic", "if", "clang", "flang", "amd", "mpi", "ftn")
# What changes a compiler's result without being on its command line.
_ENVIRONMENT = ("CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "GCC_EXEC_PREFIX")


class Compiler(NamedTuple):
    command: tuple[str, ...]
    identity: object  # changes when the compiler does


def problem(message: str) -> BuildError:
    """A fault of the installation or the machine, not of the program."""
    return refuse(NOWHERE, message, code="toolchain")


def find(language: Language) -> Compiler:
    variable, name, package = _NAMES[language]
    command = _locate(name, variable, os.environ.get(variable, ""), os.environ.get("PATH"))
    try:
        status = os.stat(command[0])
    except OSError:
        _locate.cache_clear()
        raise problem(
            f"`{name}` is not installed. Run `sudo apt-get install {name}` or "
            f"`conda install -c conda-forge {package}`, or set `{variable}` to it."
        ) from None
    environment = [os.environ.get(each) for each in _ENVIRONMENT]
    return Compiler(command, (command, status.st_size, status.st_mtime_ns, environment))


@functools.cache
def _locate(name: str, variable: str, chosen: str, path: str | None) -> tuple[str, ...]:
    words = [chosen] if os.path.isfile(chosen) else shlex.split(chosen)
    if words and not os.path.basename(words[0]).startswith(_OTHERS) and "acc_kernel" not in words:
        program = shutil.which(words[0], path=path)
        if program is None:
            raise problem(f"`{variable}` is set to `{chosen}`, which is not a program here.")
        return (os.path.abspath(program), *words[1:])
    names = (name, *(f"{name}-{version}" for version in range(20, 8, -1)))
    return (next(filter(None, (shutil.which(each, path=path) for each in names)), ""),)

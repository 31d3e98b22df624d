"""Finding the host's compilers."""

from __future__ import annotations

import functools
import os
import shlex
import shutil
import subprocess
import sys
from itertools import takewhile
from typing import NamedTuple

from ..diagnostics import NOWHERE, BuildError, refuse
from ..settings import Language
from . import support

# A GCC that can offload would otherwise build `target` regions for a GPU itself.
HOST_OPENMP = ("-fopenmp", "-foffload=disable")
# For each language: the variable that chooses its compiler, and GCC's name.
_NAMES = {"c": ("CC", "gcc"), "c++": ("CXX", "g++"), "fortran": ("FC", "gfortran")}
# All three together, since they link one another's objects.
_FROM_CONDA = "`conda install -c conda-forge gcc gxx gfortran binutils`"
# Where `make` puts conda-forge's tools, if the system's are missing or too old.
_OWN_TOOLS = os.path.join(sys.prefix, "tools", "bin")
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
    variable, name = _NAMES[language]
    command = _locate(name, variable, os.environ.get(variable, ""), os.environ.get("PATH"))
    try:
        status = os.stat(command[0])
    except OSError:
        _locate.cache_clear()
        raise problem(
            f"`{name}` is not installed. Run `sudo apt-get install {name}` or "
            f"{_FROM_CONDA}, or set `{variable}` to it."
        ) from None
    environment = [os.environ.get(each) for each in _ENVIRONMENT]
    return Compiler(command, (command, status.st_size, status.st_mtime_ns, environment))


def version(language: Language) -> str:
    """Runs the compiler to ask. Raises BuildError unless it is a GCC that is new enough."""
    command, variable = find(language).command, _NAMES[language][0]
    asked = subprocess.run([*command, "-dumpfullversion"], capture_output=True, text=True)
    found = asked.stdout.strip()
    major = found.partition(".")[0]
    if major.isdecimal() and int(major) >= support.OLDEST_GCC:
        return found
    what = f"is GCC {found}" if major.isdecimal() else "is not GCC"
    unset = f" and unset `{variable}`" if os.environ.get(variable) else ""
    raise problem(
        f"`{command[0]}` {what}, and GCC {support.OLDEST_GCC} or later is needed. "
        f"Run {_FROM_CONDA}{unset}, or set `CC`, `CXX` and `FC` to a newer GCC."
    )


@functools.cache
def _locate(name: str, variable: str, chosen: str, path: str | None) -> tuple[str, ...]:
    words = [chosen] if os.path.isfile(chosen) else shlex.split(chosen)
    programs = takewhile(lambda word: not word.startswith("-"), words)  # as in `ccache acc cc`
    is_other = any(os.path.basename(each).startswith(_OTHERS) for each in programs)
    if words and not is_other and "acc_kernel" not in words:
        program = shutil.which(words[0], path=path)
        if program is None:
            raise problem(f"`{variable}` is set to `{chosen}`, which is not a program here.")
        return (os.path.abspath(program), *words[1:])
    versioned = (f"{name}-{major}" for major in range(20, support.OLDEST_GCC - 1, -1))
    names = (os.path.join(_OWN_TOOLS, name), name, *versioned)
    return (next(filter(None, (shutil.which(each, path=path) for each in names)), ""),)

"""The runtime library and the runner, built once on each machine with its own compilers."""

from __future__ import annotations

import functools
import json
import os
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from ..codes import FINDINGS
from ..options import Options
from ..settings import Language
from ..source import fortran_interfaces, openacc_routines, sources
from . import compilers, mpi_wrappers, nvidia_modules, package, support
from .cache import Cache, digest, stamp
from .jobs import Job
from .messages import tool_failure
from .objects import make_unique
from .workspace import Compilation, Workspace, open_workspace, write

_FLAGS = ("-O1", "-fPIC", "-pthread", "-w", f"-I{package.INCLUDE}")
_LIBRARY_FLAGS = (
    *("-std=c++17", "-fno-exceptions", "-fno-rtti"),
    *("-fvisibility=hidden", "-ftls-model=initial-exec"),
)
_FOR_KERNELS = re.compile("acc_(device|launchers)").match
_SYSTEM_LIBRARIES = ("-pthread", "-ldl")


def runtime(cache: Cache) -> Path:
    """The folder of `runner`, `trial-runner`, their `libacc.so`, and `standalone.o`."""
    tools = [compilers.find("c").identity, compilers.find("c++").identity]
    key = digest(package.native_identity(), wording_table(), tools)
    return _once(cache, "runtime", key, _build_runtime)


def library_runtime(cache: Cache) -> Path:
    """The runtime as one object, for a user's shared library."""
    key = digest(
        "shared", package.native_identity(), wording_table(), compilers.find("c++").identity
    )
    return _once(cache, "runtime", key, _build_for_library) / "runtime.o"


def mpi_object(cache: Cache) -> Path:
    """The wrappers of MPI's routines."""
    files = [stamp(Path(mpi_wrappers.__file__)), package.headers_identity()]
    return _once(cache, "mpi", digest(files, compilers.find("c").identity), _build_mpi) / "mpi.o"


@functools.cache
def wording_table() -> str:
    """The table that words findings, as the C++ that defines diagnostic.h's `WORDINGS`."""
    rows = []
    for kind, finding in FINDINGS.items():
        rows.append((kind, "MESSAGE", finding.message, finding.code))
        rows += [(kind, "RELATED", text, place) for place, text in finding.related.items()]
        rows += [(kind, "CURE", remedy.title, remedy.add) for remedy in finding.remedies]
    table = "".join(
        f'{{"{kind}", acc::Wording::{role}, {json.dumps(text)}, {json.dumps(detail)}}},\n'
        for kind, role, text, detail in rows
    )
    header = package.RUNTIME / "src/core/diagnostic.h"
    return f'#include "{header}"\nconst acc::Wording acc::WORDINGS[] = {{\n{table}{{}}}};\n'


def fortran_modules(cache: Cache) -> Path:
    """A folder with `openacc.mod` and our other modules, and their code.

    That is `modules.o`, and for NVIDIA's modules `libnvidia.a`, from which a program takes only
    those that it uses: many bring a module of such a name themselves.
    """
    key = digest(_modules_identity(), compilers.find("fortran").identity)
    return _once(cache, "modules", key, _build_modules)


@functools.cache
def _modules_identity() -> str:
    files = [stamp(path) for path in package.native_files("fortran", "")]
    tables = (fortran_interfaces, nvidia_modules, openacc_routines)
    files += [stamp(Path(table.__file__ or "")) for table in tables]
    return digest(files, package.headers_identity())


def _once(cache: Cache, name: str, key: str, build: Callable[[Workspace, Path], None]) -> Path:
    if entry := cache.get(key):
        return entry.directory
    with cache.lock(f"{name}-{key[:8]}"):
        if entry := cache.get(key):
            return entry.directory
        with open_workspace(cache) as workspace:
            result = workspace.folder()
            build(workspace, result)
            return cache.put(key, result).directory


def _check_machine(*languages: Language) -> None:
    """Every program needs what is built here, and this happens once for each compiler."""
    if fault := support.system_fault():
        raise compilers.problem(fault)
    for language in languages:
        compilers.version(language)


def _compile_runtime(workspace: Workspace, *flags: str) -> list[Compilation]:
    _check_machine("c", "c++")
    # Most of the time goes into the standard headers, so files share a compiler where they can.
    files = sorted(package.native_files("src", ".cpp"), key=lambda file: file.stat().st_size)
    count = min(4, len(os.sched_getaffinity(0)))
    groups = [sorted(files[group::count]) for group in range(count)]
    return [
        _compile(workspace, groups[0], wording_table(), flags),
        *(_compile(workspace, group, "", flags) for group in groups[1:]),
        Compilation(
            workspace,
            compilers.find("c"),
            "shapes.c",
            '#define ACC_IN_RUNTIME\n#include "acc_launchers.h"\n',
            (*_FLAGS, "-fwrapv"),
            package.headers_identity(),
        ),
    ]


def _build_for_library(workspace: Workspace, result: Path) -> None:
    parts = map(_object, _compile_runtime(workspace, "-DACC_FOR_SHARED_LIBRARY"))
    c = compilers.find("c").command
    _finish(workspace.jobs.start(*c, "-r", "-nostdlib", *parts, "-o", result / "runtime.o"))
    make_unique(result / "runtime.o")  # all libraries in a process have one table of device data


def _build_runtime(workspace: Workspace, result: Path) -> None:
    library = _compile_runtime(workspace)
    folder = package.RUNTIME / "runner"
    groups = (("runner", "fence", "renewal", "usage"), ("standalone",), ("start",), ("stand_ins",))
    entries = [_compile(workspace, [folder / f"{name}.c" for name in names]) for names in groups]
    *objects, runner, standalone, start, stand_ins = map(_object, library + entries)

    c, cxx = compilers.find("c").command, compilers.find("c++").command
    shared, whole = result / "libacc.so", result / "standalone.o"
    flags = ("-shared", "-Wl,-soname,libacc.so", "-Wl,-z,defs", "-Wl,-O1")
    _finish(
        workspace.jobs.start(*cxx, *flags, *objects, *_SYSTEM_LIBRARIES, "-o", shared),
        workspace.jobs.start(*c, "-r", "-nostdlib", standalone, start, *objects, "-o", whole),
    )
    flags = ("-pie", "-Wl,--no-as-needed", "-Wl,-rpath,$ORIGIN", "-Wl,--allow-shlib-undefined")
    inputs: list[str | Path] = [runner, start, shared, *_SYSTEM_LIBRARIES, "-lm"]
    _finish(
        workspace.jobs.start(*c, *flags, *inputs, "-o", result / "runner"),
        workspace.jobs.start(*c, *flags, stand_ins, *inputs, "-o", result / "trial-runner"),
    )


def _build_mpi(workspace: Workspace, result: Path) -> None:
    source = write(workspace.directory / "mpi.c", mpi_wrappers.text())
    command = (*compilers.find("c").command, *_FLAGS, "-std=gnu11", "-c")
    _finish(workspace.jobs.start(*command, source, "-o", result / "mpi.o"))


def _build_modules(workspace: Workspace, result: Path) -> None:
    _check_machine("c", "fortran")
    fortran = compilers.find("fortran").command
    files = package.native_files("fortran", ".f90", ".F90")
    in_c = {
        f.stem: _object(_compile(workspace, [f])) for f in package.native_files("fortran", ".c")
    }
    # A program that does not use such a module must not import what its C half does.
    halves = [in_c.pop(each.name) for each in nvidia_modules.MODULES if each.name in in_c]
    objects = list(in_c.values())
    for table in (openacc_routines.MODULE, *nvidia_modules.MODULES):
        text = fortran_interfaces.module_text(table)
        file = write(workspace.directory / f"{table.name}.f90", text)
        _finish(workspace.jobs.start(*fortran, *_FLAGS, "-ffree-line-length-none", "-c", file))
    for source in sources.in_build_order([sources.read(str(file), Options()) for file in files]):
        objects.append(workspace.directory / f"{len(objects)}.o")
        flags = (*_FLAGS, "-cpp", "-ffree-line-length-none")
        _finish(workspace.jobs.start(*fortran, *flags, "-c", source.name, "-o", objects[-1]))
    members = [f"{nvidias.name}.o" for nvidias in nvidia_modules.MODULES]
    _finish(workspace.jobs.start("ar", "rcs", result / "libnvidia.a", *members, *halves))
    for module in workspace.directory.glob("*.mod"):
        shutil.copy(module, result)
    _finish(workspace.jobs.start(*fortran, "-r", "-nostdlib", *objects, "-o", result / "modules.o"))


def _compile(
    workspace: Workspace, files: Sequence[Path], ending: str = "", more: Sequence[str] = ()
) -> Compilation:
    suffix = files[0].suffix
    text = "".join(f'#include "{file}"\n' for file in files) + ending
    flags = (*_FLAGS, *more, *(("-std=gnu11",) if suffix == ".c" else _LIBRARY_FLAGS))
    headers = [path for path in package.native_files(".", ".h") if not _FOR_KERNELS(path.name)]
    context = [stamp(path) for path in (*files, *headers)]
    compiler = compilers.find("c" if suffix == ".c" else "c++")
    return Compilation(workspace, compiler, "runtime" + suffix, text, flags, context)


def _object(compilation: Compilation) -> Path:
    if not compilation.succeeds():
        raise tool_failure("Building the runtime library", compilation.output)
    return compilation.object


def _finish(*jobs: Job) -> None:
    for job in jobs:
        if not job.succeeds():
            raise tool_failure("Building the runtime library", job.output)

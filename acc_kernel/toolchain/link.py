"""Objects to a library for the runner, or to an executable or shared library that needs none."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from ..options import Options
from ..settings import Language
from . import compilers, libraries, messages, native, objects, watching
from .host import absolute
from .workspace import Workspace, write


@dataclass
class Inputs:
    files: list[Path] = field(default_factory=list)
    languages: set[Language] = field(default_factory=set)
    generated: list[Path] = field(default_factory=list)  # those of `files` that we wrote
    libraries: set[str] = field(default_factory=set)  # those that the sources' headers imply
    names: list[str] = field(default_factory=list)  # of the sources, for messages


def link(
    workspace: Workspace, inputs: Inputs, options: Options, output: Path, alone: bool
) -> set[str]:
    """Gives the libraries that were read, if the user named any."""
    is_fortran = "fortran" in inputs.languages
    found_by_flag = libraries.named_by_flags(options.link_flags)
    files = [f for f in inputs.files if f.suffix != ".so" or f not in found_by_flag]
    if is_fortran:
        supplied = native.fortran_modules(workspace.cache)
        files += [supplied / "libnvidia.a", supplied / "modules.o"]
    kind: list[str | Path]
    if options.shared:
        script = _hiding(workspace, inputs.generated)
        kind = [
            "-shared",
            f"-Wl,--version-script={script}",
            native.library_runtime(workspace.cache),
        ]
    elif alone:
        kind = ["-Wl,--wrap=main", native.runtime(workspace.cache) / "standalone.o"]
    else:
        # A program's own `y1` or `index` must not resolve to the C library's.
        kind = ["-shared", "-Wl,-Bsymbolic", "-Wl,-z,defs"]
        kind.append(native.runtime(workspace.cache) / "libacc.so")
    flags, on_gpu = absolute(options.link_flags), options.device == "gpu"
    named = libraries.link_flags(flags, inputs.libraries, inputs.languages, on_gpu)
    if named:
        named += ["-Wl,--trace", "-Wl,--disable-new-dtags"]
    if options.device in ("gpu", "cpu") and libraries.links_mpi(inputs.libraries):
        # After the user's libraries, so that an archive's own `MPI_Send` is still taken.
        named += [str(native.mpi_object(workspace.cache)), "-ldl"]
    driver = compilers.find("fortran" if is_fortran else "c").command
    own: list[str | Path] = ["-Wl,--no-as-needed", *kind, *files, "-Wl,--as-needed"]
    system = ["-lstdc++"] * (alone or "c++" in inputs.languages) + ["-lm", "-pthread"]
    system += ["-ldl"] * (alone or is_fortran)
    system += watching.link_flags(options, inputs.languages)
    command = (*driver, *own, *named, *system, "-o", output)
    job = workspace.jobs.start(*command, *_openmp(options), *_linker(driver[0], alone))
    if not job.succeeds():
        raise messages.linker_failure(job.output, inputs.names, on_gpu)
    read = {os.path.normpath(line) for line in job.output.splitlines() if line.startswith("/")}
    read = {re.sub(r"\(.*\)$", "", path) for path in read}
    return {path for path in read if not path.startswith(f"{workspace.cache.root}/")}


def _hiding(workspace: Workspace, generated: list[Path]) -> Path:
    """A script that keeps a library's kernels to itself: another's may have the same names.

    The runtime's names stay public, so that the first copy of it in a process serves all. So do
    the versions of its routines.
    """
    from ..emit.launchers.imports import PREFIX  # a cached build does without the translator

    defined = objects.defined_by([f for f in generated if f.suffix == ".o"])
    names = ["acc_device_images", *(name for name in defined if not name.startswith(PREFIX))]
    return write(workspace.folder() / "symbols.map", f"{{ local: {'; '.join(names)}; }};\n")


def _openmp(options: Options) -> list[str]:
    """Courses call `omp_get_thread_num` with no flag."""
    return [*compilers.HOST_OPENMP] if options.openmp else ["-lgomp"]


def _linker(driver: str, alone: bool) -> list[str]:
    """gold links a cell in a third of the time. A compiler from elsewhere may not suit it."""
    return ["-fuse-ld=gold"] if not alone and Path(driver).with_name("ld.gold").exists() else []

"""The way from sources to a program. Host compilers run while device code is being made."""

from __future__ import annotations

import contextlib
import dataclasses
import gc
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..device_program import DeviceProgram
from ..diagnostics import BuildError, Diagnostic
from ..options import Options
from ..recursion import deep_recursion
from ..settings import Settings
from ..source.sources import Source, in_build_order
from . import compilers, images, libraries, nvrtc, objects, package
from .cache import Cache, digest, stamp
from .host import HostCompiler, Part
from .incremental import IncrementalCompiler
from .kernels import DeviceCompiler
from .link import Inputs, link
from .workspace import Workspace, open_workspace

if TYPE_CHECKING:
    from ..ir.program import Unit


@dataclass(frozen=True)
class Recipe:
    sources: tuple[Source, ...]
    options: Options  # with its device settled
    architecture: int | None = None  # of the GPU
    linked: tuple[Path, ...] = ()  # objects and libraries
    folders: tuple[Path, ...] = ()  # searched for headers, after the user's `-I`
    headers_only: bool = False  # there is nothing to build


@dataclass
class Program:
    device_code: DeviceProgram
    units: list[Unit]
    diagnostics: list[Diagnostic]
    sources: dict[str, str]
    ptx: str = ""
    library: Path | None = None  # what the runner loads; None if there is no main program
    imports: Sequence[str] = ()  # of that library, which reaches the system only through them
    read: set[str] = field(default_factory=set)


@deep_recursion()
def build(recipe: Recipe, cache: Cache) -> Program:
    """Raises BuildError."""
    key = _key(recipe)
    entry = cache.get(key)
    if entry is None:
        with _collector_paused(), open_workspace(cache) as workspace:
            result = workspace.folder()
            output, carried = result / "program.so", objects.carried_by(*recipe.linked)
            program = assemble(workspace, recipe, carried, output, workspace.directory)
            read, program.read = program.read, set()
            try:
                entry = cache.put(key, result, program, read, workspace.began)
            except RecursionError:  # very deep units cannot be pickled, and only add to the advice
                program.units = []
                entry = cache.put(key, result, program, read, workspace.began)
    else:
        program = entry.value
    library = program.library and entry.directory / program.library.name
    return dataclasses.replace(program, library=library)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """A build makes trees that stay alive, and each collection would walk the notebook's too."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _key(recipe: Recipe) -> str:
    languages = sorted({"c", "c++", *(source.language for source in recipe.sources)})
    return digest(
        dataclasses.replace(recipe, options=recipe.options.for_build()),
        [stamp(path) for path in recipe.linked],
        [compilers.find(language).identity for language in languages],
        recipe.architecture and nvrtc.version(recipe.architecture),
        package.translator_identity(),
        package.native_identity(),
        os.getcwd(),
        [os.environ.get(name) for name in ("PATH", "CUDA_HOME", "CUDA_PATH")],
    )


def assemble(
    workspace: Workspace,
    recipe: Recipe,
    carried: Sequence[objects.Carried],
    output: Path,
    modules: Path,
    alone: bool = False,
) -> Program:
    """Builds `output`: a library for the runner, or with `alone` an executable.

    `carried` is what the recipe's objects carry.
    """
    options = recipe.options
    is_long_command = alone and sum(each.language == "fortran" for each in recipe.sources) > 1
    kind = IncrementalCompiler if is_long_command else HostCompiler
    host = kind(workspace, options, modules, recipe.folders)
    ordered = in_build_order(recipe.sources)
    parts = []
    for number, source in enumerate(ordered):
        # A shared library's glue meets that of others, and so needs names of its own.
        own = digest(str(output), number)[:8] if options.shared else f"u{number}"
        is_last = all(later.language != source.language for later in ordered[number + 1 :])
        parts.append(host.start(source, f"acc_{own}_", is_last))
    units = [each.unit for each in parts if each.unit]
    diagnostics = [diagnostic for unit in units for diagnostic in unit.diagnostics]
    units += [each.unit for each in carried if each.unit]
    for unit in units if options.shared else ():
        objects.share(unit)
    texts = {name: text for unit in units for name, text in unit.sources.items()}

    device = DeviceCompiler(workspace, options, recipe.architecture, len(os.sched_getaffinity(0)))
    try:
        if alone:
            device_code, generated = _embedded(workspace, units, recipe, device)
        else:
            device_code = finish(units, options, device.start_kernels)
            generated = device.objects(device_code)
            if recipe.architecture:
                generated.append(images.table(workspace, device.image_count, embedded=False))
    except Exception as error:
        for part in parts:
            host.finish(part)  # a mistake in the host's language is the likelier cause
        if isinstance(error, BuildError):
            raise Failure(texts, *error.diagnostics) from None
        raise
    diagnostics += device_code.diagnostics
    diagnostics += [warning for part in parts for warning in host.finish(part)]
    program = Program(device_code, units, diagnostics, texts)
    program.read = {path for part in parts for path in part.read}

    if alone or _has_main(parts, recipe.linked):
        inputs = Inputs(
            files=[*(part.compilation.object for part in parts), *generated, *recipe.linked],
            generated=generated,
            languages={each.language for each in ordered} | {each.language for each in carried},
            libraries=set().union(
                *(libraries.needed_by(part.source, part.read) for part in parts),
                *(each.libraries for each in carried),
                {"mpi"} if options.mpi else (),
            ),
            names=[*texts, *(source.name for source in ordered)],
        )
        program.read |= link(workspace, inputs, options, output, alone)
        program.library = output
        program.imports = () if alone else objects.imported_by(output)
    if not alone:
        compiled = device.images(device_code)
        images.store((image.cubin for image in compiled), output.parent)
        program.ptx = "\n".join(image.ptx for image in compiled)
    return program


def _embedded(
    workspace: Workspace, units: Sequence[Unit], recipe: Recipe, device: DeviceCompiler
) -> tuple[DeviceProgram, list[Path]]:
    """The generated half of an executable, and the files to link for it."""
    options, built = recipe.options, None
    if options.device != "serial":
        from .parallel import in_shards  # it loads the translator

        built = in_shards(
            workspace.cache, units, settings_of(options), options, recipe.architecture
        )
    if built is None:
        built = device.wait(finish(units, options, device.start_kernels))
    if not recipe.architecture:
        return built.code, built.objects
    images.store(built.cubins, workspace.directory)
    return built.code, [*built.objects, images.table(workspace, len(built.cubins), embedded=True)]


class Failure(BuildError):
    """It brings the texts of the files that its diagnostics may point into."""

    def __init__(self, sources: dict[str, str], *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.sources = sources


def finish(
    units: Sequence[Unit],
    options: Options,
    on_kernels: Callable[[DeviceProgram], None] = lambda program: None,
) -> DeviceProgram:
    if options.device == "serial":
        return DeviceProgram()
    from ..translate import translate  # it is slow to load, and a cached build does without it

    return translate(units, settings_of(options), on_kernels)


def settings_of(options: Options) -> Settings:
    assert options.device, "the caller settles the device"
    conventional = options.optimization in ("-O0", "-O1")
    return Settings(
        options.device,
        options.managed,
        options.strict,
        options.check,
        options.verify,
        conventional,
        options.fast_math,
    )


def _has_main(parts: Sequence[Part], linked: Sequence[Path]) -> bool:
    if any(part.unit and part.unit.has_main for part in parts):
        return True
    return objects.defines_main([*(part.compilation.object for part in parts), *linked])

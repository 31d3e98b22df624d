"""The generated half of a program, kernels and launchers, from text to objects."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..diagnostics import NOWHERE, BuildError, Diagnostic
from ..options import Options
from . import compilers, images, messages, package
from .host import CODE_FLAGS
from .images import KERNEL_FILE
from .workshop import Compilation, Workshop

if TYPE_CHECKING:
    from ..translate import DeviceProgram


def compile_device_code(
    shop: Workshop, program: DeviceProgram, options: Options, architecture: int | None
) -> tuple[list[Path], str]:
    """What to link, and the PTX. Without an `architecture`, the kernels are for the CPU."""
    own = (*CODE_FLAGS, *messages.PLAIN, "-w", f"-I{package.INCLUDE}")
    headers = package.headers_identity()
    compilations = []
    if program.kernel_text and architecture is None:
        level = options.optimization if options.optimization in ("-O0", "-O1", "-Og") else "-O3"
        machine = [flag for flag in options.compile_flags if flag.startswith("-m")]
        flags = ("-std=c++17", "-fopenmp-simd", "-fno-strict-aliasing", "-fno-math-errno")
        cxx, text = compilers.find("c++"), program.kernel_text
        words = (level, *flags, *own, *machine)
        compilations.append(Compilation(shop, cxx, KERNEL_FILE, text, words, headers))
    if program.launcher_text:
        c, text, words = compilers.find("c"), program.launcher_text, ("-O0", "-fwrapv", *own, "-g0")
        compilations.append(Compilation(shop, c, "acc_launchers.c", text, words, headers))

    inputs, ptx = [], ""
    if architecture is not None:
        try:
            table, ptx = images.compile_images(shop, program, architecture)
        except images.Rejected as log:
            raise _failure(program, str(log)) from None
        inputs.append(table)
    for compilation in compilations:
        if not compilation.succeeds():
            raise _failure(program, compilation.output)
        inputs.append(compilation.object)
    return inputs, ptx


def _failure(program: DeviceProgram, log: str) -> BuildError:
    """Generated code that does not compile is our fault, but the user's line may show a way out."""
    if "No space left on device" in log:
        return messages.tool_failure("The compiler", log)
    errors = [line for line in log.splitlines() if "error" in line] or log.splitlines()
    pos, quoted = NOWHERE, ""
    first = errors[0].replace(")", ":").split(":") if errors else []
    if len(first) > 1 and first[0] == KERNEL_FILE and first[1].isdigit():
        number = int(first[1])
        pos = next(filter(None, reversed(program.origins[:number])), NOWHERE)
        quoted = "".join(program.kernel_text.splitlines()[number - 1 : number]).strip()
    message = "The device code for this did not compile, which is a fault of acc-kernel:"
    details = "\n".join([message, *errors[:1], quoted, *errors[1:3]])
    return BuildError(Diagnostic("internal", "error", pos, details[:3000]))

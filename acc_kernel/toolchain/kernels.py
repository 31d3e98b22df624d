"""The generated half of a program, kernels and launchers, from text to objects."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..diagnostics import NOWHERE, BuildError, Diagnostic
from ..options import Options
from . import compilers, messages, nvrtc, package
from .cache import Entry, digest
from .host import CODE_FLAGS
from .workshop import Compilation, Workshop, write

if TYPE_CHECKING:
    from ..translate import DeviceProgram

T = TypeVar("T")

KERNEL_FILE = "acc_kernels.cpp"
_IMAGE = """\
    .section .note.GNU-stack, "", %progbits
    .section .rodata
    .balign 64
    .globl acc_device_image
    .hidden acc_device_image
acc_device_image:
    {contents}
    .byte 0
"""


def in_background(work: Callable[[], T]) -> Future[T]:
    """On a thread that nobody has to wait for: NVRTC cannot be interrupted."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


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
        contents = ""
        if program.kernel_text:
            image = _gpu_image(shop, program, architecture)
            (shop.directory / "image.cubin").symlink_to(image.directory / "image.cubin")
            contents, ptx = '.incbin "image.cubin"', image.value
        inputs.append(write(shop.directory / "image.s", _IMAGE.format(contents=contents)))
    for compilation in compilations:
        if not compilation.succeeds():
            raise _failure(program, compilation.output)
        inputs.append(compilation.object)
    return inputs, ptx


def _gpu_image(shop: Workshop, program: DeviceProgram, architecture: int) -> Entry:
    text = program.kernel_text
    key = digest("image", text, architecture, package.headers_identity(), nvrtc.version())
    if entry := shop.cache.get(key):
        return entry
    image = in_background(lambda: nvrtc.compile_kernels(text, KERNEL_FILE, architecture)).result()
    if not image.cubin:
        raise _failure(program, image.log.replace(f"{KERNEL_FILE}(", f"{KERNEL_FILE}:"))
    folder = shop.folder()
    (folder / "image.cubin").write_bytes(image.cubin)
    return shop.cache.put(key, folder, image.ptx)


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

"""The generated half of a program, kernels and launchers, from text to objects."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..device_program import DeviceProgram
from ..diagnostics import NOWHERE, BuildError, refuse
from ..flags import NO_FUSED_MULTIPLY_ADD
from ..options import Options
from ..settings import Language
from . import compilers, messages, package
from .host import CODE_FLAGS
from .images import Images, Rejected
from .nvrtc import Arithmetic, Image
from .workspace import Compilation, Workspace

_OWN_FLAGS = (*CODE_FLAGS, *messages.PLAIN, "-w", f"-I{package.INCLUDE}")
_KERNEL_FLAGS = (
    *("-std=c++17", "-fopenmp-simd"),
    *("-fno-strict-aliasing", "-fno-math-errno", "-fno-exceptions"),
)
_GPU_LIMITS = {
    "uses too much shared data": (
        "This kernel needs more than the 48 KiB of shared memory that a gang can have. "
        "If it reduces a large struct, reduce an array instead."
    ),
    "uses too much local memory": (
        "The local arrays of a kernel or of its routines take more than the 512 KiB that a GPU's "
        "thread can have. Make them `private` to the loop, and pass them to the routine."
    ),
    "Formal parameter space overflowed": (
        "This kernel uses more variables than a GPU can be passed. Keep them in an array."
    ),
}


class Built(NamedTuple):
    code: DeviceProgram
    objects: list[Path]
    cubins: list[bytes]


class DeviceCompiler:
    """Without an `architecture`, the kernels are for the CPU. What waits raises BuildError.

    NVRTC may use `threads` threads.
    """

    def __init__(
        self, workspace: Workspace, options: Options, architecture: int | None, threads: int
    ) -> None:
        self._threads = threads
        self._workspace, self._options, self._architecture = workspace, options, architecture
        self._compilations: list[Compilation] = []
        self._images: Images | None = None

    def start_kernels(self, program: DeviceProgram) -> None:
        fuses = NO_FUSED_MULTIPLY_ADD not in self._options.compile_flags
        if self._architecture is not None:
            arithmetic = Arithmetic(fuses, self._options.fast_math)
            self._images = Images(
                self._workspace, program, self._architecture, arithmetic, self._threads
            )
        elif program.kernel_text:
            asked = self._options.optimization
            # Checked kernels spend their time in the checker, so more would only slow the build.
            best = "-O1" if self._options.check == "all" else "-O3"
            level = asked if asked in ("-O0", "-O1", "-Og") else best
            machine = [flag for flag in self._options.compile_flags if flag.startswith("-m")]
            machine += [] if fuses else [NO_FUSED_MULTIPLY_ADD]
            flags = (level, *_KERNEL_FLAGS, *_OWN_FLAGS, *machine)
            [file] = program.files
            self._start("c++", file, program.kernel_text, flags)

    def objects(self, program: DeviceProgram) -> list[Path]:
        """What to link, but for the GPU's code."""
        if program.launcher_text:
            flags = ("-O0", "-fwrapv", *_OWN_FLAGS, "-g0")
            self._start("c", "acc_launchers.c", program.launcher_text, flags)
        for compilation in self._compilations:
            if not compilation.succeeds():
                raise _failure(program, compilation.output)
        return [compilation.object for compilation in self._compilations]

    @property
    def image_count(self) -> int:
        return len(self._images or ())

    def images(self, program: DeviceProgram) -> list[Image]:
        """The GPU's code."""
        try:
            return self._images.wait() if self._images else []
        except Rejected as log:
            raise _failure(program, str(log)) from None

    def wait(self, program: DeviceProgram) -> Built:
        objects = self.objects(program)
        return Built(program, objects, [image.cubin for image in self.images(program)])

    def _start(self, language: Language, name: str, text: str, flags: Sequence[str]) -> None:
        compiler, headers = compilers.find(language), package.headers_identity()
        self._compilations.append(
            Compilation(self._workspace, compiler, name, text, flags, headers)
        )


def _failure(program: DeviceProgram, log: str) -> BuildError:
    """Generated code that does not compile is our fault, but the user's line may show a way out."""
    if "No space left on device" in log:
        return messages.tool_failure("The compiler", log)
    for sign, message in _GPU_LIMITS.items():
        if line := next((line for line in log.splitlines() if sign in line), None):
            named = (kernel.pos for kernel in program.kernels if kernel.name in line)
            return refuse(next(named, NOWHERE), message, code="limit")
    errors = [line for line in log.splitlines() if "error" in line] or log.splitlines()
    pos, quoted = NOWHERE, ""
    first = errors[0].replace(")", ":").split(":") if errors else []
    if len(first) > 1 and first[0] in program.files and first[1].isdigit():
        number = int(first[1])
        pos = program.origin(first[0], number) or NOWHERE
        quoted = "".join(program.kernel_text.splitlines()[number - 1 : number]).strip()
    message = "The device code for this did not compile, which is a fault of acc-kernel:"
    details = "\n".join([message, *errors[:1], quoted, *errors[1:3]])
    return refuse(pos, details[:3000], code="internal")

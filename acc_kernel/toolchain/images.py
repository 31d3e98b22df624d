"""A program's kernels as machine code for a GPU, in groups that NVRTC compiles side by side.

Each group is cached by its own text, so an edit pays only for the kernels that it changes.
"""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path

from ..device_program import DeviceProgram
from . import nvrtc, package
from .cache import Entry, digest
from .jobs import in_background
from .workspace import Workspace, write

KERNEL_FILE = "acc_kernels.cpp"
_MOST_LOCAL_BYTES = 512 * 1024
_TABLE = """\
    .section .note.GNU-stack, "", %progbits
    .section .data.rel.ro, "aw"
    .balign 8
    .globl acc_device_images
    .hidden acc_device_images
acc_device_images:
    .quad {labels}
    .section .rodata
"""


class Rejected(Exception):
    """Its argument is NVRTC's log."""


def groups(program: DeviceProgram, most: int) -> list[str]:
    """Texts that each have the common prelude and some of the kernels, on their own lines."""
    lines, starts = program.kernel_text.split("\n"), program.starts
    count = min(most, len(starts))
    prelude = lines[: starts[0]] if starts else []
    if count < 2 or any("ACC_GLOBAL" in line for line in prelude):  # one copy of each variable
        return [program.kernel_text] * bool(program.kernel_text)
    edges = [*(starts[number * len(starts) // count] for number in range(count)), len(lines)]
    return [
        "\n".join([*prelude, f"#line {first + 1}", *lines[first:end]])
        for first, end in zip(edges, edges[1:], strict=False)
    ]


class Images:
    """Starts compiling. The methods that wait raise Rejected."""

    def __init__(
        self,
        workspace: Workspace,
        program: DeviceProgram,
        architecture: int,
        arithmetic: nvrtc.Arithmetic,
    ) -> None:
        self._workspace = workspace
        texts = groups(program, len(os.sched_getaffinity(0)))
        # NVRTC parses one text at a time, so the longest goes first.
        longest_first = sorted(texts, key=len, reverse=True)
        started = {
            text: in_background(_image, workspace, text, architecture, arithmetic)
            for text in longest_first
        }
        self._pending = {f"acc_image_{n}": started[text] for n, text in enumerate(texts)}

    def table(self, embedded: bool) -> Path:
        """An assembler file that defines `acc_device_images`.

        Unless they are `embedded` it only names their files, so the link need not wait for them.
        """
        if embedded:
            self.deliver(self._workspace.directory)
        text = _TABLE.format(labels=", ".join([*self._pending, "0"]))
        for name in self._pending:
            contents = f'.incbin "{name}"' if embedded else f'.asciz "./{name}"'
            text += f"    .balign 64\n{name}:\n    {contents}\n"
        return write(self._workspace.directory / "images.s", text)

    def deliver(self, folder: Path) -> str:
        """Waits, puts the files there, and gives their PTX."""
        ptx = []
        for name, image in self._pending.items():
            entry = _kept(self._workspace, *image.result())
            shutil.copyfile(entry.directory / "image.cubin", folder / name)
            ptx.append(entry.value)
        return "\n".join(ptx)


def _image(
    workspace: Workspace, text: str, architecture: int, arithmetic: nvrtc.Arithmetic
) -> tuple[str, Entry | nvrtc.Image]:
    tools = package.headers_identity(), nvrtc.version(architecture)
    key = digest("image", text, architecture, arithmetic, tools)
    known = workspace.cache.get(key)
    return key, known or nvrtc.compile_kernels(text, KERNEL_FILE, architecture, arithmetic)


def _kept(workspace: Workspace, key: str, image: Entry | nvrtc.Image) -> Entry:
    if isinstance(image, Entry):
        return image
    if not image.cubin:
        raise Rejected(image.log.replace(f"{KERNEL_FILE}(", f"{KERNEL_FILE}:"))
    # NVRTC accepts a frame of any size, and the launch would then fail with "invalid argument".
    for function in re.split(r"\.entry|\.func", image.ptx):
        frame = re.search(r"__local_depot\d+\[(\d+)\]", function)
        if frame and int(frame[1]) > _MOST_LOCAL_BYTES:
            raise Rejected(f"{function.partition('(')[0]} uses too much local memory")
    folder = workspace.folder()
    (folder / "image.cubin").write_bytes(image.cubin)
    return workspace.cache.put(key, folder, image.ptx)

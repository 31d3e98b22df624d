"""A program's kernels as machine code for a GPU, in groups that NVRTC compiles side by side.

Each group is cached by its own text, so an edit pays only for the kernels that it changes.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from . import nvrtc, package
from .cache import Entry, digest
from .jobs import in_background
from .workshop import Workshop, write

if TYPE_CHECKING:
    from ..translate import DeviceProgram

KERNEL_FILE = "acc_kernels.cpp"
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
_IMAGE = """\
    .balign 64
{label}:
    .incbin "{label}"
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


def compile_images(shop: Workshop, program: DeviceProgram, architecture: int) -> tuple[Path, str]:
    """An assembler file that defines `acc_device_images`, and the PTX. Raises Rejected."""
    texts = groups(program, len(os.sched_getaffinity(0)))
    pending = [in_background(_image, shop, text, architecture) for text in texts]
    entries = [_kept(shop, *each.result()) for each in pending]
    labels = [f"acc_image_{number}" for number in range(len(entries))]
    for label, entry in zip(labels, entries, strict=True):
        (shop.directory / label).symlink_to(entry.directory / "image.cubin")
    text = _TABLE.format(labels=", ".join([*labels, "0"]))
    text += "".join(_IMAGE.format(label=label) for label in labels)
    return write(shop.directory / "images.s", text), "\n".join(entry.value for entry in entries)


def _image(shop: Workshop, text: str, architecture: int) -> tuple[str, Entry | nvrtc.Image]:
    key = digest("image", text, architecture, package.headers_identity(), nvrtc.version())
    return key, shop.cache.get(key) or nvrtc.compile_kernels(text, KERNEL_FILE, architecture)


def _kept(shop: Workshop, key: str, image: Entry | nvrtc.Image) -> Entry:
    if isinstance(image, Entry):
        return image
    if not image.cubin:
        raise Rejected(image.log.replace(f"{KERNEL_FILE}(", f"{KERNEL_FILE}:"))
    folder = shop.folder()
    (folder / "image.cubin").write_bytes(image.cubin)
    return shop.cache.put(key, folder, image.ptx)

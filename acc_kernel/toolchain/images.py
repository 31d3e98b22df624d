"""A program's kernels as machine code for a GPU, in groups that NVRTC compiles side by side.

Each group is cached by its own text, so an edit pays only for the kernels that it changes. A kernel
that has merely moved has another name, since `main_17_gpu` is on line 17. Its cached code is used,
with the new name written over the old.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from ..device_program import KERNEL_FILE, DeviceProgram
from . import nvrtc, package
from .cache import digest
from .jobs import in_background
from .workspace import Workspace, write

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
# How PTX names a line of the kernels' file, which is its file 1.
_PTX_LINE = re.compile(r"((?:\.loc|inlined_at)\s+1 )(\d+)")


class Rejected(Exception):
    """Its argument is NVRTC's log."""


class _Group(NamedTuple):
    """Some of the kernels, and what all of them need."""

    prelude: list[str]
    first_line: int  # of the kernels, in the whole text
    kernels: str
    names: list[str]

    @property
    def text(self) -> str:
        return "\n".join([*self.prelude, f"#line {self.first_line}", self.kernels])

    @property
    def wherever_it_is(self) -> str:
        """Its text, but for what tells where the kernels are."""
        blanks = {name: f"\0{number}:{len(name)}" for number, name in enumerate(self.names)}
        return _renamed("\n".join([*self.prelude, "\0", self.kernels]), blanks)


class _Compiled(NamedTuple):
    """What the cache keeps: a group's code, and where its kernels were then."""

    image: nvrtc.Image
    first_line: int
    names: list[str]

    def moved_to(self, group: _Group) -> nvrtc.Image:
        """The names are as long as before, so nothing else in the cubin has to move."""

        def moved(place: re.Match[str]) -> str:
            line = int(place[2])
            line += group.first_line - self.first_line if line >= self.first_line else 0
            return f"{place[1]}{line}"

        names = dict(zip(self.names, group.names, strict=True))
        cubin = _renamed(self.image.cubin.decode("latin-1"), names).encode("latin-1")
        return nvrtc.Image(cubin, _PTX_LINE.sub(moved, _renamed(self.image.ptx, names)), "")


def _renamed(text: str, names: dict[str, str]) -> str:
    return re.sub("|".join(names), lambda found: names[found[0]], text) if names else text


def _groups(program: DeviceProgram, most: int) -> list[_Group]:
    lines, starts = program.kernel_text.split("\n"), program.starts
    count = min(most, len(starts))
    edges = [*(starts[number * len(starts) // count] for number in range(count)), len(lines)]
    groups = []
    for first, end in zip(edges, edges[1:], strict=False):
        kernels = "\n".join(lines[first:end])
        names = [name for name in program.names if name in kernels]
        groups.append(_Group(lines[: starts[0]], first + 1, kernels, names))
    return groups


class Images:
    """Starts compiling, in at most `threads` groups."""

    def __init__(
        self,
        workspace: Workspace,
        program: DeviceProgram,
        architecture: int,
        arithmetic: nvrtc.Arithmetic,
        threads: int,
    ) -> None:
        self._cache, self._target = workspace.cache, (architecture, arithmetic)
        groups = _groups(program, threads)
        # NVRTC parses one text at a time, so the longest goes first.
        self._pending = {
            number: self._start(groups[number])
            for number in sorted(range(len(groups)), key=lambda n: -len(groups[n].kernels))
        }

    def __len__(self) -> int:
        return len(self._pending)

    def wait(self) -> list[nvrtc.Image]:
        """Raises Rejected."""
        return [self._pending[number]() for number in range(len(self))]

    def _start(self, group: _Group) -> Callable[[], nvrtc.Image]:
        """Gives what waits for its image."""
        tools = package.headers_identity(), nvrtc.version(self._target[0])
        key = digest("kernels", group.wherever_it_is, self._target, tools)
        if entry := self._cache.get(key):
            compiled: _Compiled = entry.value
            return lambda: compiled.moved_to(group)
        compiling = in_background(nvrtc.prepare(group.text, KERNEL_FILE, *self._target))
        return lambda: self._kept(key, group, _accepted(compiling.result()))

    def _kept(self, key: str, group: _Group, image: nvrtc.Image) -> nvrtc.Image:
        with self._cache.scratch() as folder:
            self._cache.put(key, folder, _Compiled(image, group.first_line, group.names))
        return image


def _accepted(image: nvrtc.Image) -> nvrtc.Image:
    if not image.cubin:
        raise Rejected(image.log.replace(f"{KERNEL_FILE}(", f"{KERNEL_FILE}:"))
    # NVRTC accepts a frame of any size, and the launch would then fail with "invalid argument".
    for function in re.split(r"\.entry|\.func", image.ptx):
        frame = re.search(r"__local_depot\d+\[(\d+)\]", function)
        if frame and int(frame[1]) > _MOST_LOCAL_BYTES:
            raise Rejected(f"{function.partition('(')[0]} uses too much local memory")
    return image


def store(cubins: Iterable[bytes], folder: Path) -> None:
    """Writes the files that `table` names."""
    for number, cubin in enumerate(cubins):
        (folder / f"acc_image_{number}").write_bytes(cubin)


def table(workspace: Workspace, count: int, embedded: bool) -> Path:
    """An assembler file that defines `acc_device_images`.

    If they are `embedded`, their files must be in the workspace's directory. If not, it only names
    them as lying beside the program, so the link need not wait for them.
    """
    names = [f"acc_image_{number}" for number in range(count)]
    text = _TABLE.format(labels=", ".join([*names, "0"]))
    for name in names:
        contents = f'.incbin "{name}"' if embedded else f'.asciz "./{name}"'
        text += f"    .balign 64\n{name}:\n    {contents}\n"
    return write(workspace.directory / "images.s", text)

"""What the host's compilers and linker print, as diagnostics on the user's lines."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from ..diagnostics import NOWHERE, BuildError, Diagnostic, Pos, Related, refuse
from .libraries import install_cure

if TYPE_CHECKING:
    from ..ir.program import Unit

_ABSENT_MODULES = {
    **dict.fromkeys(
        ("openacc_curand", "curand_device"),
        "Fill an array with `curandGenerate`, of the module `curand`, before the region.",
    ),
    **dict.fromkeys(
        ("cusparse", "cusolverdn", "cutensor", "cutensorex", "nccl", "nvshmem", "cufftxt"),
        "Declare the routines that you call in an interface block, with `bind(c)`.",
    ),
}
PLAIN = ("-fno-diagnostics-show-caret", "-fdiagnostics-color=never", "-fmax-errors=10")

_MESSAGE = re.compile(
    r"(?P<file>.+?):(?P<line>\d+):(?:(?P<column>\d+)(?:-\d+)?:)? +"
    r"(?:(?P<kind>(?:fatal )?error|warning|note|sorry, unimplemented): )?(?P<text>.*)",
    re.IGNORECASE,
)
_UNDEFINED = re.compile(
    r"(?:(?P<file>[^:\n]+):(?P<line>\d+):.*)?undefined reference to [`'](?P<name>.+)'$"
)
_DIRECTIVE = re.compile(r"(?i)\s*(#\s*pragma\s+acc|[!c*]\$acc|.*\bomp\s+(end\s+)?target)\b")
_OF_GLUE = re.compile(r"`acc_(_|u\d+_|[0-9a-f]{8}_|rt_)|Type specified for intrinsic")
_MOST = 20
_NVIDIAS = re.compile(r"cu(blas|fft|rand|sparse|solver)", re.IGNORECASE)


def of_compiler(output: str, files: Collection[str], unit: Unit | None = None) -> list[Diagnostic]:
    """A message about a system header moves to the line of `files` that led there.

    If the text was that of a translated `unit`, warnings about its glue are left out.
    """
    found: list[Diagnostic] = []
    last_own = None
    other: tuple[Related, ...] = ()
    for match in filter(None, map(_MESSAGE.fullmatch, output.splitlines())):
        pos = Pos(match["file"], int(match["line"]), int(match["column"] or 0))
        kind, text = (match["kind"] or "").lower(), _reworded(match["text"])
        if not kind:
            last_own = pos if pos.file in files else last_own
        elif text == "(1)":  # gfortran's first place, of two in the message that follows
            other = (Related(pos, "this is (1)"),)
        elif kind != "note":
            related, other = other, ()
            if last_own and pos.file not in files and os.path.isabs(pos.file):
                pos, related = last_own, (Related(pos, "in this header"),)
            if kind == "warning":
                found.append(Diagnostic("compiler", "advice", pos, text, related=related))
            else:
                found.append(Diagnostic("syntax", "error", pos, text, related=related))
        elif found and len(found[-1].related) < 3:
            related = (*found[-1].related, Related(pos, text))
            found[-1] = dataclasses.replace(found[-1], related=related)
    found = [each for each in dict.fromkeys(found) if not _is_about_us(each, unit)]
    return sorted(found, key=lambda d: d.severity != "error")[:_MOST]


def _is_about_us(diagnostic: Diagnostic, unit: Unit | None) -> bool:
    if diagnostic.severity == "error":
        return False
    if unit is None:
        return diagnostic.message.startswith(("Ignoring `#pragma acc", "Ignoring `#pragma omp"))
    text = _line_at(diagnostic.pos, unit)
    return bool(_DIRECTIVE.match(text) or _OF_GLUE.search(diagnostic.message))


def _line_at(pos: Pos, unit: Unit) -> str:
    return "".join(unit.sources.get(pos.file, "").split("\n")[pos.line - 1 : pos.line])


def placed(diagnostic: Diagnostic, unit: Unit, compiled: str) -> Diagnostic:
    """It keeps its column only if the user's line starts as the one that was `compiled` does."""
    pos = diagnostic.pos
    start = _line_at(pos, unit)[: pos.column]
    is_same = len(start) == pos.column and f"\n{start}" in compiled
    return diagnostic if is_same else dataclasses.replace(diagnostic, pos=pos._replace(column=0))


def explains(ours: Diagnostic, theirs: Diagnostic, text: str) -> bool:
    """Whether a faulty directive of `text` comes before the host compiler's first error."""
    line = "".join(text.split("\n")[ours.pos.line - 1 : ours.pos.line])
    is_earlier = ours.pos.file == theirs.pos.file and ours.pos.line < theirs.pos.line
    return is_earlier and ours.code == "syntax" and bool(_DIRECTIVE.match(line))


def _reworded(text: str) -> str:
    text = re.sub(r" at \(1\)(?! and)", "", text)
    if module := re.match(r"Cannot open module file '(.*)\.mod'", text):
        if module[1] in _ABSENT_MODULES:
            return f"NVIDIA's module `{module[1]}` is not supplied. {_ABSENT_MODULES[module[1]]}"
        cure = "List or compile its source first, or give its folder with `-I`."
        return f"The module `{module[1]}` was not found. {cure}"
    text = re.sub(r"(?<!\w)'(.+?)'(?!\w)", r"`\1`", text)
    if absent := re.fullmatch(r"([^`]*): No such file or directory", text):
        if _NVIDIAS.match(absent[1]) or absent[1].startswith(("cuda", "crt/", "nv/target")):
            cure = install_cure(absent[1])
            return f"`{absent[1]}` was not found: it needs CUDA, and a GPU. {cure}"
        return f"The file `{absent[1]}` was not found. Give its folder with `-I`."
    return text[:1].upper() + text[1:1000]


def compiler_failure(output: str, files: Collection[str]) -> BuildError:
    errors = [d for d in of_compiler(output, files) if d.severity == "error"]
    if not errors or "No space left on device" in output:
        return tool_failure("The compiler", output)
    return BuildError(*errors)


def linker_failure(output: str, files: Collection[str], on_gpu: bool) -> BuildError:
    found: dict[str, Diagnostic] = {}
    for match in filter(None, map(_UNDEFINED.search, output.splitlines())):
        path, name = (match["file"] or "").strip(), match["name"]
        file = next((f for f in files if path == f or path.endswith("/" + f)), None)
        pos = Pos(file, int(match["line"])) if file else NOWHERE
        message = f"`{name}` is used but not defined. List its source file, or its `-l` library."
        if library := _NVIDIAS.match(name):
            name = f"cu{library[1].upper()}"
            message = f"{name} was not found. {install_cure(name)}"
            message = message if on_gpu else f"{name} runs only on a GPU: it needs `--device gpu`."
        found.setdefault(name, Diagnostic("link", "error", pos, message, name))
    if missing := re.search(r"cannot find (-l[^\s:]+)", output):
        message = f"The library `{missing[1]}` was not found. Give its folder with `-L`."
        return refuse(NOWHERE, message, code="link")
    if twice := re.search(r"multiple definition of [`']([^']+)'", output):
        message = f"`{twice[1]}` is defined in more than one of the program's files."
        return refuse(NOWHERE, message, twice[1], "link")
    if not found:
        return tool_failure("The linker", output, "link")
    return BuildError(*list(found.values())[:_MOST])


def tool_failure(tool: str, output: str, code: str = "toolchain") -> BuildError:
    if "No space left on device" in output or "Disk quota exceeded" in output:
        return refuse(NOWHERE, DISK_FULL, code="toolchain")
    return refuse(NOWHERE, f"{tool} failed:\n{output.strip()[:3000]}", code=code)


DISK_FULL = (
    "The disk that holds the build cache is full. Free some space, or set `ACC_KERNEL_CACHE` "
    "to a folder on another disk."
)

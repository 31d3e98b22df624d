"""From a request to physical lines that know where the user wrote them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...diagnostics import Pos, refuse
from ...ir.program import Unit
from .. import preprocessor
from ..request import Request

_MARK = re.compile(r'# (\d+) "((?:\\.|[^"\\])*)"')
_INCLUDE = re.compile(r"""\s*include\s*(["'])(.+?)\1\s*(!.*)?$""", re.IGNORECASE)
_ERROR = re.compile(r"^(.+?):(\d+):.*?[Ee]rror: ([^\n]*)", re.M | re.S)
_DEEPEST_INCLUDE = 50


class Line(NamedTuple):
    text: str
    file: str
    number: int


def mark(file: str, line: int) -> str:
    """The line that tells a compiler where the next one comes from."""
    quoted = file.replace("\\", "\\\\").replace('"', '\\"')
    return f'# {line} "{quoted}"'


def search_path(request: Request) -> list[Path]:
    """Where included files and modules are looked for."""
    named = (flag[2:] for flag in request.flags if flag.startswith("-I"))
    return [request.directory, *map(Path, named)]


def physical_lines(request: Request, unit: Unit) -> list[Line]:
    """The text after the C preprocessor and `include`. Files that were read are noted in `unit`."""
    unit.sources[request.name] = request.text
    if _needs_preprocessor(request):
        lines = list(_preprocessed(request, unit))
    else:
        lines = _numbered(request.text, request.name)
    return list(_with_includes(lines, request, unit, 0))


def _numbered(text: str, file: str) -> list[Line]:
    return [Line(line, file, number) for number, line in enumerate(text.split("\n"), 1)]


def _needs_preprocessor(request: Request) -> bool:
    """Most cells do not, and starting it takes longer than all the rest of this front end."""
    defined = (re.split(r"[=(]", flag[2:])[0] for flag in request.flags if flag.startswith("-D"))
    return any(sign in f"\n{request.text}" for sign in ("\n#", "__", "_OPEN", "_LP64", *defined))


def _preprocessed(request: Request, unit: Unit) -> Iterator[Line]:
    form = "-ffixed-form" if request.fixed_form else "-ffree-form"
    command = [*request.compiler, "-cpp", "-E", form, f"-I{request.directory}", *request.flags]
    text = f"{mark(request.name, 1)}\n{request.text}\n"
    done = preprocessor.run([*command, "-x", "f95-cpp-input", "-"], request.name, text)
    if done.returncode:
        found = _ERROR.search(done.stderr)
        pos = Pos(found[1], int(found[2])) if found else Pos(request.name, 0)
        raise refuse(pos, found[3] if found else done.stderr.strip(), code="syntax")
    file, number = request.name, 1
    for line in done.stdout.split("\n"):
        if found := _MARK.match(line):
            file, number = re.sub(r"\\(.)", r"\1", found[2]), int(found[1])
            if file not in unit.sources and os.path.isfile(file):
                _read(Path(file), unit)
        else:
            if line.strip():
                yield Line(line, file, number)
            number += 1


def _read(path: Path, unit: Unit) -> str:
    text = unit.sources[str(path)] = path.read_text("utf-8-sig", "surrogateescape")
    unit.dependencies.append(str(path))
    return text


def _with_includes(lines: list[Line], request: Request, unit: Unit, depth: int) -> Iterator[Line]:
    """A file that is not found is left to the host compiler, which has folders of its own."""
    for line in lines:
        found = _INCLUDE.match(line.text)
        folders = search_path(request) if found else []
        path = found and next((p for f in folders if os.path.isfile(p := f / found[2])), None)
        if found and found[2] == "openacc_lib.h":  # `source/dialect.py` sees only the main file
            message = "`openacc_lib.h` cannot be included by an included file. Write `use openacc`."
            raise refuse(Pos(line.file, line.number), message)
        elif not path:
            yield line
        elif depth == _DEEPEST_INCLUDE:
            message = f"`{path.name}` includes itself, or includes nest over {depth} deep."
            raise refuse(Pos(line.file, line.number), message, code="limit")
        else:
            included = _numbered(_read(path, unit), str(path))
            yield from _with_includes(included, request, unit, depth + 1)

"""Gives a cell's main program the shared variables, each tied to its slot of the exchange file."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Collection, Sequence

from ..diagnostics import NOWHERE, BuildError, Diagnostic, refuse
from ..source import fragments
from ..source.sources import Source
from .variables import TYPES, Variable

Placed = Sequence[tuple[Variable, int]]  # each with the offset of its slot

_C_KEYWORD = re.compile(
    "auto|bool|case|char|const|default|do|double|enum|extern|float|goto|inline|int|long|register"
    "|restrict|short|signed|sizeof|static|struct|switch|typedef|union|unsigned|void|volatile"
)
_C_MAIN = re.compile(r"\bmain\s*\([^;{}]*\)\s*\{")
# The compiler finds the globals that would be hidden, since a header or a macro may declare them.
# This goes at the end of the cell, where all of them are known.
_HIDING_CHECK = """
#pragma GCC diagnostic error "-Wshadow"
static inline void acc_shared_names(void) {{ {} }}
"""
_HIDES = re.compile(r"Declaration of `(\w+)` shadows a global")
_PROGRAM = re.compile(r"(?im)^[ \t]*program[ \t]+\w+")
_END_PROGRAM = re.compile(r"(?i)\bend[ \t]*program\b[ \t]*\w*")
# The rest of the `program` line, and what must come before declarations.
_HEAD = re.compile(r"(?i).*\n(?:(?:\s|#.*)*(?:use|implicit)\b(?![ \t]*=)(?:&[ \t]*\n|.)*\n)*")
_FORTRAN_MAIN = """
program acc_main
  use iso_c_binding
  implicit none
  interface
    subroutine acc_rt_share(variable, bytes, path, slot) bind(c)
      import
      type(c_ptr), value :: variable
      integer(c_size_t), value :: bytes, slot
      character(kind=c_char) :: path(*)
    end subroutine
  end interface
{}
end program
"""


def with_variables(source: Source, placed: Placed, path: str) -> Source:
    source = fragments.with_main(source, always=True)
    declare = _fortran if source.language == "fortran" else _c_family
    return dataclasses.replace(source, text=declare(source, placed, path))


def _refusal(message: str) -> BuildError:
    return refuse(NOWHERE, message, code="invalid-argument")


def _find_main(pattern: re.Pattern[str], source: Source) -> re.Match[str]:
    if match := pattern.search(source.code):
        return match
    raise _refusal("`--share` needs a cell of statements, or one with a main program.")


def explained(diagnostic: Diagnostic, names: Collection[str]) -> Diagnostic:
    """The compiler's error that one of `names` hides a global, in our words and at that global.

    Any other diagnostic stays as it is.
    """
    match = _HIDES.match(diagnostic.message)
    if not match or match[1] not in names or diagnostic.severity != "error":
        return diagnostic
    name = match[1]
    message = (
        f"`--share {name}` makes a variable of `main`, which would hide this global "
        f"`{name}`. Delete this one, and pass `{name}` to the functions that need it."
    )
    pos = diagnostic.related[0].pos if diagnostic.related else diagnostic.pos
    return Diagnostic("invalid-argument", "error", pos, message)


def _resident(placed: Placed) -> str:
    """The directive that tells the checks of stale data which arrays have no values on the host."""
    names = ", ".join(variable.name for variable, _ in placed if variable.on_gpu)
    return names and f"acc declare device_resident({names})"


def _c_family(source: Source, placed: Placed, path: str) -> str:
    at = _find_main(_C_MAIN, source).end()
    is_cpp = source.language == "c++"
    headers, statements = {"stdbool.h"}, []
    for variable, slot in placed:
        name, array = variable.name, variable.array
        if _C_KEYWORD.fullmatch(name):
            raise _refusal(f"`{name}` is a keyword of C. Share it under another name.")
        element = TYPES[array.dtype.name][0]
        if array.dtype.kind == "c":
            headers.add("complex" if is_cpp else "complex.h")
            element = f"std::complex<{element.split()[0]}>" if is_cpp else element
        statements.append(f"static {element} {name}{''.join(f'[{n}]' for n in array.shape)};")
        statements.append(f'acc_rt_share(&{name}, sizeof {name}, "{path}", {slot});')
    if resident := _resident(placed):
        statements.append(f'_Pragma("{resident}")')
    namesakes = (f"int {variable.name}; (void)&{variable.name};" for variable, _ in placed)
    linkage = 'extern "C" ' if is_cpp else ""
    return (
        "".join(f"#include <{header}>\n" for header in sorted(headers))
        + f"{linkage}void acc_rt_share(void *, unsigned long, const char *, unsigned long);\n"
        + f"#line 1\n{source.text[:at]} {' '.join(statements)} {source.text[at:]}"
        + _HIDING_CHECK.format(" ".join(namesakes))
    )


def _fortran(source: Source, placed: Placed, path: str) -> str:
    """The main program becomes a subroutine, whose arguments they are: that spares us finding where
    its declarations end."""
    opening = _find_main(_PROGRAM, source)
    names = [variable.name for variable, _ in placed]
    if len({name.lower() for name in names}) < len(names):
        raise _refusal("Two shared names differ only in case, which Fortran ignores.")
    dummies, actuals, calls = [], [], []
    for number, (variable, slot) in enumerate(placed):
        array = variable.array
        element = TYPES[array.dtype.name][1]
        if element is None:
            raise _refusal(
                f"`{variable.name}` is {array.dtype}, and Fortran has no unsigned integers. "
                "Use `.astype(int)`."
            )
        shape = f"({', '.join(map(str, array.shape))})" if array.shape else ""
        dummies.append(f"{element} :: {variable.name}{shape}\n")
        actuals.append(f"{element}, save, target :: v{number}{shape}")
        arguments = f"{array.nbytes}_c_size_t, '{path}' // c_null_char, {slot}_c_size_t"
        calls.append(f"call acc_rt_share(c_loc(v{number}), {arguments})")
    calls.append("call acc_cell(" + ", &\n".join(f"v{n}" for n in range(len(placed))) + ")")

    text, code = source.text, source.code
    head = _HEAD.match(code, opening.end())
    middle = head.end() if head else len(text)
    body = text[middle:]
    if closing := _END_PROGRAM.search(code, middle):
        body = f"{text[middle : closing.start()]}end subroutine{text[closing.end() :]}"
    parts = (
        text[: opening.start()],
        "subroutine acc_cell(" + ", &\n".join(names) + ")\n",
        _line_mark(text, opening.end()) + text[opening.end() : middle],
        *dummies,
        f"{_line_mark(text, middle)}!${resident}\n" if (resident := _resident(placed)) else "",
        _line_mark(text, middle) + body,
        _FORTRAN_MAIN.format("\n".join(actuals + calls)),
    )
    return "".join(parts)


def _line_mark(text: str, at: int) -> str:
    """The `#line` that gives what follows `at` the number that it has in `text`."""
    return f"#line {_line_at(text, at)}\n"


def _line_at(text: str, at: int) -> int:
    line, start = 1, 0
    for mark in re.finditer(r"(?m)^#line (\d+)\n", text[:at]):
        line, start = int(mark[1]), mark.end()
    return line + text.count("\n", start, at)

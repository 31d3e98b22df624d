"""Writes a Fortran module for a C library, from a table such as `openacc_routines.py`.

A routine's parameters are written as `integer(4) n, real(8)& alpha, real(8)[] x`:

| `T`, `T&` | a scalar by value, and by reference |
| `T[]`, `T[]?` | an array, and one that may be `null()` |
| `T[..]` | an array of any rank, where rows of one name differ in `T` |
| `address` | anything at all, by reference |
| `wide` | a 64-bit integer by value, for which the caller may give either kind |
| `queue` | the same for a C `int`, with no conversion: C reads the low half of its register |

Most routines need only an interface. With `wide` or `[..]`, a generic name has procedures that
convert their arguments and then call the library.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

Parameter = tuple[str, str]  # its type, as above, and its name
_PARAMETER = re.compile(r"(\S+) (\w+)")
_DECLARATIONS = {
    "&": "{type} :: {name}",
    "[]": "{type} :: {name}(*)",
    "[]?": "{type}, optional :: {name}(*)",
    "[..]": "{type}, contiguous, target :: {name}(..)",
    "": "{type}, value :: {name}",
}


class Routine(NamedTuple):
    name: str
    parameters: str
    symbol: str = ""  # in C, if that is not its name
    result: str = "integer(4)"  # a status; "" for a subroutine


class Module(NamedTuple):
    name: str
    routines: Sequence[Routine]
    constants: str = ""  # `A=1, B=2`
    types: str = ""  # their definitions, in Fortran
    use: str = ""  # a statement that brings in names of another module
    procedures: str = ""  # in Fortran, where no row can say it


def module_text(module: Module) -> str:
    interfaces: list[str] = []
    procedures = [module.procedures]
    for number, routine in enumerate(module.routines):
        parameters = _PARAMETER.findall(routine.parameters.replace(",", " "))
        if not any(type == "wide" or type.endswith("[..]") for type, _ in parameters):
            interfaces += _interfaces(number, routine, parameters)
            continue
        for variant, types in enumerate(_variants(parameters, "wide")):
            name = f"converting_{number}_{variant}"
            interfaces += [f"private :: {name}", f"interface {routine.name}"]
            interfaces += [f"module procedure {name}", "end interface"]
            procedures += _converting(name, routine, parameters, types)
    constants = " ".join(module.constants.split())
    lines = [f"module {module.name}", module.use, "use iso_c_binding, only: c_loc, c_ptr"]
    lines += ["implicit none", "private :: c_loc, c_ptr"]
    lines += [constants and f"integer(4), parameter :: {constants}", module.types]
    return "\n".join([*lines, *interfaces, "contains", *procedures, "end module", ""])


def _variants(parameters: Sequence[Parameter], either: str) -> list[tuple[str, ...]]:
    """The lists of types that a caller may give, where the type `either` is any integer."""
    kinds = [("integer(4)", "integer(8)") if type == either else (type,) for type, _ in parameters]
    return list(product(*kinds))


def _interfaces(number: int, routine: Routine, parameters: Sequence[Parameter]) -> Iterator[str]:
    variants = _variants(parameters, "queue")
    if len(variants) == 1:
        yield from _interface(routine.name, routine, parameters)
        return
    for variant, types in enumerate(variants):
        name = f"direct_{number}_{variant}"
        yield f"private :: {name}"
        typed = [(type, each) for type, (_, each) in zip(types, parameters, strict=True)]
        yield from _interface(name, routine, typed, generic=routine.name)


def _heading(name: str, result: str, parameters: Sequence[Parameter]) -> str:
    """A result's type is declared apart: as a prefix, it makes GCC 10 spoil a `type(*)`."""
    kind = "function" if result else "subroutine"
    return f"{kind} {name}({', '.join(name for _, name in parameters)})"


def _declaration(type: str, name: str) -> str:
    if type == "address":
        return f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\ntype(*), target :: {name}(*)"
    mark = next(mark for mark in _DECLARATIONS if type.endswith(mark))
    return _DECLARATIONS[mark].format(type=type.removesuffix(mark), name=name)


def _interface(
    name: str, routine: Routine, parameters: Sequence[Parameter], generic: str = ""
) -> Iterator[str]:
    symbol = routine.symbol or routine.name
    yield f"interface {generic}"
    yield f'{_heading(name, routine.result, parameters)} bind(c, name="{symbol}")'
    yield "import"
    yield from (_declaration(*parameter) for parameter in parameters)
    yield from (f"{routine.result} :: {name}" if routine.result else "", "end", "end interface")


def _converting(
    name: str, routine: Routine, parameters: Sequence[Parameter], given: Sequence[str]
) -> Iterator[str]:
    """A function whose own parameters have the `given` types."""
    in_c, arguments = [], []
    for type, parameter in parameters:
        if type == "wide":
            type, argument = "integer(8)", f"int({parameter}, 8)"
        elif type.endswith("[..]"):
            type, argument = "type(c_ptr)", f"c_loc({parameter})"
        else:
            argument = parameter
        in_c.append((type, parameter))
        arguments.append(argument)
    yield from (_heading(name, routine.result, parameters), f"{routine.result} :: {name}")
    yield from (_declaration(t, p) for t, (_, p) in zip(given, parameters, strict=True))
    yield from _interface(f"{name}_in_c", routine, in_c)
    yield from (f"{name} = {name}_in_c({', '.join(arguments)})", "end function")

"""Find the declarations of a module.

Beside each `.mod` of gfortran's we write a summary: the module's own statements, less everything
executable. A `use` in another file reads it with the same parser.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ... import ir
from ...diagnostics import Pos
from ...ir.program import Unit
from ...source import openacc_routines
from ..request import Request
from . import summaries
from .declarations import DECLARATIVE, declare_unit, entry_name, unit_name
from .preprocess import Line, search_path
from .reader import Chunk, Statement, free_form, statements_of
from .scopes import ScopingUnit
from .syntax import Item, Source

_RUNTIME = Path(__file__).parents[2] / "runtime" / "fortran"
_LONG_DOUBLE, _REAL_KINDS = (10, [4, 8, 10, 16]) if ir.IS_X86 else (16, [4, 8, 16])
_KINDS = {
    "iso_c_binding": f"""c_signed_char=1, c_short=2, c_int=4, c_long=8, c_long_long=8, c_size_t=8,
        c_int8_t=1, c_int16_t=2, c_int32_t=4, c_int64_t=8, c_intptr_t=8, c_ptrdiff_t=8, c_float=4,
        c_double=8, c_long_double={_LONG_DOUBLE}, c_float_complex=4, c_double_complex=8, c_bool=1,
        c_char=1""",
    "iso_fortran_env": f"""int8=1, int16=2, int32=4, int64=8, real32=4, real64=8, real128=16,
        input_unit=5, output_unit=6, error_unit=0, iostat_end=-1, iostat_eor=-2,
        numeric_storage_size=32, character_storage_size=8, file_storage_size=8,
        real_kinds({len(_REAL_KINDS)})={_REAL_KINDS}, integer_kinds(5)=[1, 2, 4, 8, 16]""",
    "omp_lib": "omp_lock_kind=4, omp_nest_lock_kind=8, omp_sched_kind=4",
    "ieee_arithmetic": "ieee_kind_=4",
}
_C_TYPES = [
    line
    for name in ("c_ptr", "c_funptr")
    for line in (f"type {name}", "integer(8) :: address", "end type")
]


def _parsed(lines: list[str], file: str) -> Source:
    return Source(statements_of(free_form([Line(t, file, n) for n, t in enumerate(lines, 1)])))


@cache
def _supplied(name: str) -> Source | None:
    """The modules that come with the compiler, or with us."""
    if name in _KINDS:
        constants = f"integer, parameter :: {' '.join(_KINDS[name].split())}"
        types = _C_TYPES if name == "iso_c_binding" else []
        return _parsed([f"module {name}", constants, *types, "end module"], name)
    if name == "openacc_kinds":
        return _supplied("openacc")
    if routines := _host_routines(name):
        return _parsed([f"module {name}", f"external :: {', '.join(routines)}", "end module"], name)
    path = _RUNTIME / f"{name}.f90"
    return _parsed(path.read_text().split("\n"), path.name) if path.is_file() else None


def _host_routines(module: str) -> list[str]:
    """Of the parts of `openacc` that macros or a table write. Device code can call none of them."""
    if module == "openacc_data":
        names = re.findall(r"\bacc_\w+", (_RUNTIME / "openacc_data.F90").read_text())
        return [name + ending for name in names for ending in ("", "_async")]
    table = openacc_routines.MODULE
    return [routine.name for routine in table.routines] if module == table.name else []


def _ancestors(item: Item) -> list[str]:
    """The `m` and `p` of `submodule (m:p) s`."""
    return re.findall(r"\w+", item.statement.text.lower())[1:-1]


def _key(item: Item) -> str:
    """A submodule's name is its own only within its module."""
    return "@".join([*_ancestors(item)[:1], unit_name(item).lower()])


class Modules:
    def __init__(self, request: Request, unit: Unit) -> None:
        self.request, self.unit = request, unit
        self.known: dict[str, ScopingUnit | None] = {}

    def find(self, name: str) -> ScopingUnit | None:
        if name not in self.known:
            self.known[name] = None
            if source := self._summary(name) or _supplied(name):
                self.declare(next(i for i in source.units() if i.node and _key(i) == name))
        return self.known[name]

    def declare(self, item: Item) -> ScopingUnit:
        """Read the declarations of any program unit. A submodule sees the names of its parent."""
        parent = self.find("@".join(_ancestors(item))) if item.kind == "submodule" else None
        scope = declare_unit(ScopingUnit(item.kind, unit_name(item), parent, self.find, item))
        if scope.is_module:
            self.known[_key(item)] = scope
        return scope

    def _summary(self, name: str) -> Source | None:
        for folder in (self.request.module_directory, *search_path(self.request)):
            if found := summaries.find(folder, name):
                self.unit.dependencies.append(str(found[0]))
                rows = json.loads(found[1])
                return Source(
                    [
                        Statement(text, Chunk(None, text, sentinel, [(0, Pos(file, line))]))
                        for text, sentinel, file, line in rows
                    ]
                )
        return None

    def write_summary(self, module: ScopingUnit) -> None:
        assert module.item
        kept = (module.item.source.statements[row] for row in _declarative_rows(module))
        rows = [(s.text, s.chunk.sentinel, s.pos.file, s.pos.line) for s in kept]
        summaries.write(self.request.module_directory, _key(module.item), json.dumps(rows))


def _declarative_rows(scope: ScopingUnit) -> Iterator[int]:
    item = scope.item
    assert item
    yield item.row
    for index, part in enumerate(item.body):
        declares = part.sentinel and DECLARATIVE.match(part.statement.text)
        if index < scope.first_action or declares or entry_name(part):
            yield from range(part.row, part.last_row + 1)
    if scope.is_module and scope.contained:
        yield item.contained[0].row - 1
        for procedure in scope.contained:
            yield from _declarative_rows(procedure)
    yield item.last_row

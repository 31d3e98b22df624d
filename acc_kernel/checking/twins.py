"""A kernel and its routines written again, with each access that matters made through the checker.

    a[idx[i]] += 1;      becomes      acc_watch.in(1, 1, i)(0, a[idx[i]], [&](...) {...}) += 1;

`in` gives the nest's number and its loops' values, and the call the site's number and the place.
"""

from __future__ import annotations

from dataclasses import replace

from .. import ir
from ..analysis.effects import root_of
from ..emit import nests
from ..emit.expressions import Module, bits_of, is_place
from ..emit.kernels import KernelWriter, Lines, RoutineWriter
from ..emit.statements import Statements
from ..schedule.plan import Kernel
from .sites import ATOMIC, READS, WRITES, Nest, Sites


class _Watching(Statements):
    sites: Sites

    def _start(self, sites: Sites) -> None:
        self.sites = sites
        self._around: Nest = ()
        self._marked: dict[int, tuple[int, ir.Expr | None]] = {}  # places about to be written out
        self._muted = False

    def block(self, block: ir.Block) -> None:
        outside, self._around = self._around, self.sites.bodies.get(block, self._around)
        super().block(block)
        self._around = outside

    def statement(self, statement: ir.Stmt, scope: ir.Block) -> None:
        nest = self.schedules.nests.get(statement) if isinstance(statement, ir.Loop) else None
        if nest and nest.levels:
            grid = nest.grid and replace(nest.grid, tile=(1, 1))
            self.pos = statement.pos if statement.pos.line else self.pos
            return nests.write(self, replace(nest, grid=grid, simd=False, unroll=1))
        if isinstance(statement, ir.Atomic):
            value = statement.value
            reads = value is None or statement.capture or statement.old in ir.free_variables(value)
            self._mark(statement.target, ATOMIC | READS * bool(reads) | WRITES * bool(value))
            if statement.capture:
                self._mark(statement.capture, WRITES)
        super().statement(statement, scope)

    def operand(self, expr: ir.Expr) -> str:
        self._mark(expr, READS)
        return super().operand(expr)

    def assignment(self, expr: ir.Assign, used: bool) -> str:
        self._mark(expr.target, WRITES | READS * bool(expr.op), None if expr.op else expr.value)
        return super().assignment(expr, used)

    def _mark(self, place: ir.Expr, flags: int, value: ir.Expr | None = None) -> None:
        if self._muted or not is_place(place) or bits_of(place):
            return
        root, through = root_of(place)
        if isinstance(place.type, ir.Scalar | ir.Pointer | ir.Struct):
            if through or root is None or self.is_shared(root):
                self._marked[id(place)] = flags, value

    def place(self, expr: ir.Expr) -> str:
        marked = self._marked.pop(id(expr), None)
        text = super().place(expr)
        if marked is None:
            return text
        pure = not any(isinstance(node, ir.Assign | ir.Call) for node in ir.walk(expr))
        called = isinstance(self, RoutineWriter)
        found = self.sites.number(expr, self.pos or expr.pos, *marked, pure, called)
        if found is None:
            return text
        self._muted = True
        stores = "".join(f" acc_at[{k}] = {self.value(s)};" for k, s in enumerate(found[1]))
        self._muted = False
        return f"{self._position()}({found[0]}, {text}, [&](acc::Long *acc_at) {{{stores} }})"

    def _position(self) -> str:
        if not self._around:
            return "acc_watch"
        needed = max((k + 1 for k, level in enumerate(self._around) if level.parallel), default=0)
        values = ", ".join(Statements.place(self, ir.ref(each.loop.var)) for each in self._around)
        return f"acc_watch.in({self.sites.nest_number(self._around)}, {needed}, {values})"

    def _call(self, call: ir.Call) -> str:
        head = super()._call(call).removesuffix(")")
        return f"{head}{'' if head.endswith('(') else ', '}{self._position()})"


class _Kernel(_Watching, KernelWriter):
    def _arguments(self) -> None:
        self.line(
            "const acc::watch::Position acc_watch{(acc::watch::Launch *)args.launch.checker};"
        )
        super()._arguments()


class _Routine(_Watching, RoutineWriter):
    last_parameters = ("const acc::watch::Position acc_watch",)


class _Module(Module):
    """Sites are numbered for one kernel, so each twin has routines of its own."""

    suffix = ""

    def function(self, routine: ir.Routine) -> str:
        return super().function(routine) + self.suffix


def write_twin(module: Module, sites: Sites, kernel: Kernel, name: str) -> Lines:
    own = _Module(module.linked, module.types, module.tables)
    own.suffix = f"_{name}"
    writer = _Kernel(own, sites.region, replace(kernel, name=name))
    writer._start(sites)
    lines = writer.write()
    prototypes: Lines = []
    while len(prototypes) < len(own.called):
        callee = _Routine(own, sites.region.schedules, list(own.called)[len(prototypes)])
        callee._start(sites)
        prototype, definition = callee.write()
        prototypes.append((prototype, None))
        lines += definition
    heading = f"// `{kernel.name}` again, for the launches that are checked."
    return [(heading, None), ('#include "acc_device_watch.h"', None), *prototypes, *lines]

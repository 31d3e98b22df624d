"""A kernel and its routines written again, with each access that matters made through the checker.

    a[idx[i]] += 1;      becomes      acc_watch.in(1, 1, i)(0, a[idx[i]], [&](...) {...}) += 1;

`in` gives the nest's number and its loops' values, and the call the site's number and the place.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import takewhile

from ... import ir
from ...analysis.effects import root_of
from ...schedule.plan import Apart, Kernel
from ..expressions import Module
from ..kernels import nests
from ..kernels.statements import Statements
from ..kernels.writers import KernelWriter, Lines, RoutineWriter
from ..types import identifier
from .sites import ATOMIC, MOST_LOOPS, READS, WRITES, AccessSites, EnclosingLoop, LoopStack

_MOST_CONTEXTS = 64  # the copies of routines for single calls: it bounds the time to compile


def _is_stored(string: ir.Expr) -> bool:
    """Whether it is no literal, and may be evaluated twice."""
    return not (ir.assigns_or_calls(string) or any(ir.find(string, ir.String)))


@dataclass
class _CheckedKernel:
    """Sites are numbered for one kernel, so each checked version has routines of its own.

    One that shares out work is written for each call, with the loops around that call.
    """

    name: str
    sites: AccessSites
    routines: dict[tuple[ir.Routine, LoopStack | None, int], str] = field(default_factory=dict)


class _Watching(Statements):
    def watch(self, checked: _CheckedKernel, outside: LoopStack | None, call: int) -> None:
        """With no loops `outside`, its accesses count as those of its caller's iteration."""
        self.checked, self.sites, self._outside, self._number = (
            checked,
            checked.sites,
            outside,
            call,
        )
        self.is_tuned = False  # the checker knows an array as one run of memory
        self._around: LoopStack = ()
        self._marked: dict[int, tuple[int, ir.Expr | None]] = {}  # places about to be written out
        self._subscripted: tuple[ir.Expr, ...] = ()  # by the places that are being written out
        self._muted = False
        self._is_set: dict[ir.Var, str] = {}  # whether this iteration has written a carried scalar

    def block(self, block: ir.Block) -> None:
        outside, self._around = self._around, self.sites.bodies.get(block, self._around)
        flags = self._is_set
        for var in self.sites.carried.get(block, ()):
            self._is_set = {**self._is_set, var: self.fresh(f"{var.name}_is_set")}
            self.line(f"bool {self._is_set[var]} = false;")
        super().block(block)
        self._around, self._is_set = outside, flags

    def statement(self, statement: ir.Stmt, scope: ir.Block) -> None:
        statement = self.pooled.get(statement, statement)
        nest = self.schedules.nests.get(statement) if isinstance(statement, ir.Loop) else None
        if nest and nest.levels:
            grid = nest.grid and replace(nest.grid, tile=(1, 1), adjacent=False, refill=None)
            self.pos = statement.pos if statement.pos.line else self.pos
            return nests.write(
                self, replace(nest, grid=grid, simd=False, unroll=1, full_rounds=False)
            )
        if isinstance(statement, ir.While) and (passes := self.sites.passes.get(statement)):
            count = ir.Assign(ir.ref(passes), ir.integer(1), "+", type=ir.LONG)
            test = ir.Binary(",", count, statement.condition, type=statement.condition.type)
            with self.braces():
                self.bind(passes, name := self.fresh(passes.name))
                self.line(f"acc::Long {name} = 0;")
                return super().statement(replace(statement, condition=test), scope)
        if isinstance(statement, ir.Atomic):
            value = statement.value
            reads = value is None or statement.capture or statement.old in ir.free_variables(value)
            self._mark(
                statement.target, ATOMIC | (READS if reads else 0) | (WRITES if value else 0)
            )
            if statement.capture:
                self._mark(statement.capture, WRITES)
        super().statement(statement, scope)

    def operand(self, expr: ir.Expr) -> str:
        self._mark(expr, READS)
        return super().operand(expr)

    def assignment(self, expr: ir.Assign, used: bool) -> str:
        if expr.op:
            self._mark(expr.target, READS | WRITES)
        else:
            self._mark(expr.target, WRITES, expr.value)
        return super().assignment(expr, used)

    def intrinsic(self, call: ir.Intrinsic) -> str:
        """Of a string that `printf` reads, the first character is checked."""
        text = super().intrinsic(call)
        for arg in call.args if call.name == "printf" else ():
            is_string = (
                isinstance(arg.type, ir.Pointer | ir.Array) and ir.element_of(arg.type) == ir.CHAR
            )
            if is_string and _is_stored(arg):
                first = ir.Index(arg, (ir.integer(0),), type=ir.CHAR, pos=call.pos)
                text = f"((void){self.operand(first)}, {text})"
        return text

    def _mark(self, place: ir.Expr, flags: int, value: ir.Expr | None = None) -> None:
        if self._muted or not ir.is_place(place) or ir.bits_of(place):
            return
        root, through = root_of(place)
        # A component that is subscripted has its elements checked, and not its descriptor.
        is_asked = isinstance(place, ir.Member) and place not in self._subscripted
        is_descriptor = isinstance(place.type, ir.View) and is_asked and flags == READS
        if is_descriptor or isinstance(place.type, ir.Scalar | ir.Pointer | ir.Struct):
            if through or root is None or self.is_shared(root) or root in self._is_set:
                self._marked[id(place)] = flags, value

    def place(self, expr: ir.Expr) -> str:
        marked, outer = self._marked.pop(id(expr), None), self._subscripted
        self._subscripted = (*outer, expr.base) if isinstance(expr, ir.Index) else outer
        text, self._subscripted = super().place(expr), outer
        if marked is None:
            return text
        if isinstance(expr, ir.Ref) and expr.var in self._is_set:
            site = self.sites.carried_number(expr, self.pos or expr.pos, marked[0])
            key = [var for each in self.sites.carried.values() for var in each].index(expr.var) + 1
            return f"{self._position()}.carried({site}, {text}, {self._is_set[expr.var]}, {key})"
        pure = not ir.assigns_or_calls(expr)
        called = isinstance(self, RoutineWriter)
        found = self.sites.number(expr, self.pos or expr.pos, *marked, pure, called)
        if found is None:
            return text
        self._muted = True
        stores = "".join(f" acc_at[{k}] = {self.value(s)};" for k, s in enumerate(found[1]))
        self._muted = False
        return f"{self._position()}({found[0]}, {text}, [&](acc::Long *acc_at) {{{stores} }})"

    def _nest(self) -> LoopStack:
        return (*(self._outside or ()), *(replace(e, call=self._number) for e in self._around))

    def _position(self) -> str:
        if not self._around or self._outside is None:
            return "acc_watch"
        nest = self._nest()
        needed = max((k + 1 for k, level in enumerate(nest) if level.parallel), default=0)
        told: list[EnclosingLoop] = list(takewhile(lambda level: level.var, nest[:MOST_LOOPS]))
        own = filter(None, (level.var for level in told[len(self._outside) :]))
        values = "".join(f", {Statements.place(self, ir.ref(var))}" for var in own)
        return f"acc_watch.in({self.sites.nest_number(tuple(told))}, {needed}{values})"

    def _call(self, call: ir.Call) -> str:
        linked, routines = self.module.linked, self.checked.routines
        routine = linked.routines[call.name]
        apart = (
            linked.level(routine) and self._outside is not None and len(routines) < _MOST_CONTEXTS
        )
        key = (
            (routine, self._nest(), hash((self._number, id(call)))) if apart else (routine, None, 0)
        )
        name = routines.setdefault(
            key, f"{self.checked.name}_{identifier(routine.name)}{len(routines)}"
        )
        arguments = super()._call(call).partition("(")[2].removesuffix(")")
        return f"{name}({', '.join(filter(None, [arguments, self._position()]))})"


class _Kernel(_Watching, KernelWriter):
    def _arguments(self) -> None:
        self.line(f"const acc::watch::Position acc_watch(args.launch, {self.team});")
        super()._arguments()


class _Routine(_Watching, RoutineWriter):
    last_parameters = ("const acc::watch::Position acc_watch",)


class _Module(Module):
    """For one function of a checked version, which has this name."""

    def __init__(self, whole: Module, name: str) -> None:
        super().__init__(whole.linked, whole.types, whole.tables)
        self.name = name

    def function(self, routine: ir.Routine) -> str:
        return self.name


def write_checked_kernel(module: Module, sites: AccessSites, kernel: Kernel, name: str) -> Lines:
    checked = _CheckedKernel(name, sites)
    plain = replace(kernel, name=name, bounds=None, apart=Apart(), small=())
    writer = _Kernel(_Module(module, name), sites.region, plain)
    writer.watch(checked, (), 0)
    lines = writer.write()
    prototypes: Lines = []
    while len(prototypes) < len(checked.routines):
        (routine, outside, _), function = list(checked.routines.items())[len(prototypes)]
        callee = _Routine(_Module(module, function), sites.region.schedules, routine)
        callee.watch(checked, outside, len(prototypes) + 1)
        prototype, definition = callee.write()
        prototypes.append((prototype, None))
        lines += definition
    heading = f"// `{kernel.name}` again, for the launches that are checked."
    return [(heading, None), ('#include "acc_device_watch.h"', None), *prototypes, *lines]

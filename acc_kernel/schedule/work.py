"""An estimate of the arithmetic and the memory traffic of one launch, for the report's roofline.

    for (i = 0; i < n; i++)
      for (k = 0; k < m; k++) y[i] += a[i * m + k] * x[k];

Each operation runs as often as the loops around it: there are 2·n·m here. An access reaches as many
elements as there are trips in the loops that its address varies with: n of `y`, n·m of `a`, and m
of `x`. The launcher evaluates these sums, and the runtime cuts each array's to the size of its
section, so that the neighbours of a stencil count once. Nothing but the report depends on them.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from .. import ir
from ..analysis.symbolic.reductions import SECOND_RUN
from ..ir import intrinsics
from ..ir.loops import crossings
from ..ir.trips import start_of, stop_of, trips_of
from .linking import identity
from .plan import Kernel
from .regions import Region
from .variables import Variable

# A GPU has no instruction for these. It takes about so many additions and multiplications in
# double precision, and half as many in single.
_DIVISION = 16  # or a square root
_FUNCTION = 40  # such as `exp` or `sin`
_INTRINSICS = {
    **dict.fromkeys(intrinsics.REAL | {"sincos", "arg"}, _FUNCTION),
    **dict.fromkeys("fabs copysign isnan isinf isfinite signbit".split(), 0),
    **dict.fromkeys("ceil floor trunc rint round nearbyint fmin fmax fdim ldexp".split(), 1),
    **dict.fromkeys("min max larger smaller".split(), 1),
    "fma": 2,
    "powi": 2,
    "sqrt": _DIVISION,
}
_OPERATORS = {"+": 1, "-": 1, "*": 1, "/": _DIVISION}
_COMPLEX_OPERATORS = {"+": 2, "-": 2, "*": 6, "/": 11 + _DIVISION}
_MOST_CALLS = 200  # that are followed for one kernel: a tree of calls can be of any size
_DEEPEST_DEFINITION = 6  # of the locals in a loop's bounds, in terms of each other

# A product of trip counts, as their places in `Work.trips`; and a sum of multiples of such.
Product = tuple[int, ...]
Amount = Counter[Product]


@dataclass
class Work:
    trips: list[ir.Expr | None] = field(default_factory=list)  # None if the data decide
    single: Amount = field(default_factory=Counter)  # floating-point operations
    double: Amount = field(default_factory=Counter)
    atomics: Amount = field(default_factory=Counter)
    requested: Amount = field(default_factory=Counter)  # the bytes of all loads and stores
    # The bytes reached, by variable and by whether they are written. None stands for the memory
    # behind pointers that the kernel loads itself, whose sections the launcher does not know.
    reached: dict[tuple[Variable | None, bool], Amount] = field(
        default_factory=lambda: defaultdict(Counter)
    )
    may_be_more: bool = False  # arithmetic in a loop of unknown length is counted once
    may_be_less: bool = False  # arithmetic under a condition is counted as if that always held

    def is_known(self, product: Product) -> bool:
        return all(self.trips[loop] is not None for loop in product)


class _Memory(NamedTuple):
    """What an address leads to: a variable's own memory, or what a pointer in that leads to."""

    variable: Variable
    members: tuple[str, ...] = ()
    is_indirect: bool = False


def work_of(region: Region, kernel: Kernel) -> Work:
    estimate = _Estimate(region, kernel)
    estimate.body(kernel.body)
    return estimate.finish()


def _number(expr: ir.Expr) -> float:
    """Its value if it is a real constant, or else 0."""
    expr = ir.uncast(expr)
    return expr.value if isinstance(expr, ir.Const) and isinstance(expr.value, int | float) else 0


class _Estimate:
    def __init__(self, region: Region, kernel: Kernel) -> None:
        self.region, self.work = region, Work()
        nests = region.schedules.nests_in(kernel.body)
        copies = (*kernel.copies, *(copy for nest in nests for copy in nest.copies))
        self.private = {copy.var for copy in copies if copy.is_whole}
        self.loops: Product = ()  # those around the statement at hand
        self.is_conditional = False
        self.calls: tuple[ir.Call, ...] = ()
        self.calls_followed = 0
        self.unsteady: set[ir.Var] = set()  # assigned in several places, or from themselves
        self.values: dict[ir.Var, ir.Expr] = {}  # of the others; a loop's variable has its mean
        self.varies: dict[ir.Var, set[int]] = {}  # with these loops
        self.aliases: dict[ir.Var, _Memory | None] = {}
        self.seen: set[tuple[object, ...]] = set()
        self.indirect: dict[tuple[_Memory, bool], tuple[Product, int]] = {}

    def finish(self) -> Work:
        for (_, writes), (product, size) in self.indirect.items():
            self.work.reached[None, writes][product] += size
        return self.work

    def body(self, body: ir.Block) -> None:
        """A kernel's or a routine's."""
        defined = {each.var for each in ir.find(body, ir.Declare) if each.init}
        for each in ir.find(body, ir.Assign):
            if isinstance(each.target, ir.Ref):
                var = each.target.var
                if var in defined or each.op or each.target in ir.find(each.value, ir.Ref):
                    self.unsteady.add(var)
                defined.add(var)
        self.visit(body)

    def visit(self, node: ir.Node) -> None:
        match node:
            case ir.Const() | ir.Bound():
                pass
            case ir.Ref() | ir.Index() | ir.Member():
                self.access(node, writes=False)
            case ir.Binary(op, left, right):
                self.operator(op, node.type, right)
                self.visit(left)
                self.visit(right)
            case ir.Assign(target, value, op):
                self.visit(value)
                if op:
                    self.operator(op, target.type, value)
                    self.access(target, writes=False)
                if isinstance(target, ir.Ref):
                    self.define(target.var, value, names_storage=False)
                self.access(target, writes=True)
            case ir.Declare(var, init) if init:
                self.give(var, init)
            case ir.AddressOf(place):
                self.address(place)
            case ir.Atomic(target, _, value):
                self.work.atomics[self.loops] += 1
                self.access(target, writes=False)
                if value:
                    self.access(target, writes=True)
                    self.visit(value)
            case ir.Loop() if node.origin == SECOND_RUN:  # it runs only after a NaN
                pass
            case ir.Loop() | ir.While():
                self.loop(node)
            case ir.If() | ir.Conditional() | ir.Switch():
                test, *branches = ir.children(node)
                self.visit(test)
                with self.conditional():
                    for branch in branches:
                        self.visit(branch)
            case ir.Call():
                self.call(node)
            case ir.Goto():
                self.work.may_be_more = self.work.may_be_less = True
            case ir.Intrinsic(name, arguments) if arguments:
                is_square = name == "pow" and _number(arguments[1]) == 2
                self.arithmetic(arguments[0].type, 1 if is_square else _INTRINSICS.get(name, 0))
                for argument in arguments:
                    self.visit(argument)
            case _:
                for child in ir.children(node):
                    self.visit(child)

    @contextmanager
    def conditional(self, may_be_skipped: bool = True) -> Iterator[None]:
        before = self.is_conditional
        self.is_conditional |= may_be_skipped
        yield
        self.is_conditional = before

    def loop(self, loop: ir.Loop | ir.While) -> None:
        outside, number = self.loops, len(self.work.trips)
        jumps = crossings(loop.body, loop.body)
        trips = None
        if isinstance(loop, ir.Loop):
            if all(isinstance(jump, ir.Continue) for jump in jumps):
                trips = self.region.host.value(self.resolved(trips_of(loop)), hint=True)
            self.varies[loop.var] = {number, *self.loops_of(loop.start)}
            # An inner loop whose bounds follow this one, as in a triangle, gets its mean length.
            middle = ir.binary("/", ir.binary("+", start_of(loop), stop_of(loop)), 2)
            self.values[loop.var] = ir.cast(middle, loop.var.type)
        self.work.trips.append(trips)
        self.loops = (*outside, number)
        if isinstance(loop, ir.While):
            self.visit(loop.condition)
        with self.conditional(bool(jumps)):
            self.visit(loop.body)
        self.loops = outside

    def call(self, call: ir.Call) -> None:
        routine = self.region.schedules.linked.routines[call.name]
        self.calls_followed += 1
        if self.calls_followed > _MOST_CALLS or any(c.name == call.name for c in self.calls):
            self.work.may_be_more = True
            return
        for parameter, argument in zip(routine.params, call.args, strict=False):
            self.give(parameter, argument)
        self.calls = (*self.calls, call)
        with self.conditional(len(ir.find(routine.body, ir.Return)) > 1):
            self.body(routine.body)
        self.calls = self.calls[:-1]

    # ---- Arithmetic ----

    def operator(self, op: str, type: ir.Type, right: ir.Expr) -> None:
        if op == "/" and math.frexp(_number(right))[0] == 0.5:
            op = "*"  # by the reciprocal, which is exact for a power of two
        self.arithmetic(
            type, (_COMPLEX_OPERATORS if ir.is_complex(type) else _OPERATORS).get(op, 0)
        )

    def arithmetic(self, type: ir.Type, count: int) -> None:
        if count and isinstance(type, ir.Scalar) and not ir.is_integer(type):
            if ir.align_of(type) > 4:
                self.work.double[self.loops] += count
            else:
                self.work.single[self.loops] += count // 2 if count >= _DIVISION else count
            if self.work.is_known(self.loops):
                self.work.may_be_less |= self.is_conditional
            else:
                self.work.may_be_more = True

    # ---- Local variables ----

    def give(self, var: ir.Var, value: ir.Expr) -> None:
        """A declaration's first value, or a parameter's argument."""
        names_storage = var.by_reference and ir.is_designator(value)
        self.address(value) if names_storage else self.visit(value)
        self.define(var, value, names_storage)

    def define(self, var: ir.Var, value: ir.Expr, names_storage: bool) -> None:
        if ir.is_integer(var.type):
            self.values[var] = ir.cast(value, var.type)
        self.varies[var] = set(self.loops_of(value))
        if names_storage:
            self.aliases[var] = self.memory_of(value)
        elif isinstance(var.type, ir.Pointer | ir.View):
            self.aliases[var] = self.memory_behind(value)

    def resolved(self, expr: ir.Expr, depth: int = _DEEPEST_DEFINITION) -> ir.Expr:
        """With the kernel's own variables replaced by their definitions."""
        used = {each.var for each in ir.find(expr, ir.Ref)} & self.values.keys() - self.unsteady
        if not used or not depth:
            return expr
        return ir.substitute(expr, {v: self.resolved(self.values[v], depth - 1) for v in used})

    def loops_of(self, expr: ir.Expr) -> Product:
        """Of the loops around it, those with which it varies."""
        found: set[int] = set()
        for each in ir.find(expr, ir.Ref):
            if each.var in self.unsteady:
                return self.loops
            found.update(self.varies.get(each.var, ()))
        return tuple(loop for loop in self.loops if loop in found)

    # ---- Memory ----

    def address(self, place: ir.Expr) -> None:
        """Visits what is evaluated to find the place."""
        match place:
            case ir.Member(base):
                self.address(base)
            case ir.Index(base, subscripts):
                for part in (base, *subscripts):
                    self.visit(part)
            case _ if not isinstance(place, ir.Ref):
                self.visit(place)

    def access(self, place: ir.Expr, writes: bool) -> None:
        self.address(place)
        if isinstance(place.type, ir.Array) or not (memory := self.memory_of(place)):
            return
        calls = tuple(map(id, self.calls))
        key = (place, writes, self.loops, calls)
        around = (self.loops[:depth] for depth in range(len(self.loops) + 1))
        if not writes and any((place, True, loops, calls) in self.seen for loops in around):
            return  # the thread has just written it, and still has the value
        if key in self.seen or not (size := ir.bytes_in(place.type)):
            return
        self.seen.add(key)
        product = self.loops_of(place)
        # It stays in a register during the inner loops that it does not vary with.
        depth = self.loops.index(product[-1]) + 1 if product else 0
        self.work.requested[self.loops[:depth]] += size
        if not memory.is_indirect:
            self.work.reached[memory.variable, writes][product] += size
        elif len(product) >= len(self.indirect.get((memory, writes), ((), 0))[0]):
            self.indirect[memory, writes] = product, size  # its neighbours are taken to overlap it

    def memory_of(self, place: ir.Expr) -> _Memory | None:
        """None for what is private, or passed by value."""
        match place:
            case ir.Ref(var) if var.by_reference and var in self.aliases:
                return self.aliases[var]
            case ir.Ref(var):
                variable = self.variable(var)
                return _Memory(variable) if variable and variable.mode == "memory" else None
            case ir.Member(base, name) if memory := self.memory_of(base):
                return memory._replace(members=(*memory.members, name))
            case ir.Index(base):
                return self.memory_behind(base)
        return None

    def memory_behind(self, pointer: ir.Expr) -> _Memory | None:
        match pointer:
            case ir.AddressOf(place):
                return self.memory_of(place)
            case ir.Cast(inner) | ir.MakeView(inner) | ir.Intrinsic("first", (inner,)):
                return self.memory_behind(inner)
            case _ if isinstance(pointer.type, ir.Array):
                return self.memory_of(pointer)
            case ir.Ref(var) if var in self.aliases:
                return self.aliases[var]
            case ir.Ref(var) if variable := self.variable(var):
                return _Memory(variable)
        memory = self.memory_of(pointer)
        return memory._replace(is_indirect=True) if memory else None

    def variable(self, var: ir.Var) -> Variable | None:
        return None if var in self.private else self.region.variables.get(identity(var))

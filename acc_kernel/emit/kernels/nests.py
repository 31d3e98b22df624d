"""Loop nests whose iterations are shared out.

A nest's iterations are numbered from 0, and each thread takes a range of those numbers. On a GPU,
`for (j = 2; j < m; j++)` at the level `vector` comes out, in short, as

    const acc::Long j_trips = ...;
    const acc::Range mine = acc::among_lanes(team, acc::NO_GANGS, j_trips);
    for (trip = mine.first; trip < mine.end; trip += mine.step) { int j = 2 + trip; ... }

Around that go the private copies, and barriers if the nest changes what its team shares.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING

from ... import ir
from ...ir.loops import declared_in, flattened
from ...ir.trips import has_short_formula, start_of, step_of, stop_of, trips_between, value_at
from ...schedule.linking import identity
from ...schedule.loops import may_trap
from ...schedule.plan import Copy, Nest
from ...schedule.wording import levels_of, subject_of
from . import refills, tiles
from .grids import GridWriter
from .privates import Private

if TYPE_CHECKING:
    from .statements import Statements

_SIMD = {"+": "+", "*": "*", "max": "max", "min": "min", "&": "&", "|": "|", "^": "^"}


@dataclass(frozen=True)
class Axis:
    """A loop, with its bounds evaluated. Its trips are numbered from 0."""

    loop: ir.Loop
    first: ir.Expr
    step: ir.Expr
    trips: ir.Expr

    def value(self, trip: ir.Expr) -> ir.Expr:
        return value_at(self.loop, self.first, self.step, trip)


class NestWriter:
    def __init__(self, out: Statements, nest: Nest) -> None:
        self.out, self.nest = out, nest
        self.axes: list[Axis] = []
        self.reduced: list[Private] = []

    def write(self) -> None:
        out, nest = self.out, self.nest
        done = out.traffic(nest.loops[0])
        changes = any(map(out.is_shared, done.writes | done.results & done.scattered))
        changes |= bool(done.writes_through) or out.effects(nest.body).external
        out.comment(f"{subject_of(nest.loops)}: {levels_of(nest)}")
        with out.braces():
            for loop in nest.loops:
                self.axes.append(self._axis(loop))
                self._set_up(loop)
            if changes:
                out.barrier()
            with out.scope(), ExitStack() as inside:
                team = out.team
                pooled = [c for c in nest.copies if c.var in nest.pooled]
                pools = [Private(out, copy, nest.body, pooled=True).bind() for copy in pooled]
                for updates in nest.pooled.values():
                    out.pooled |= updates
                if nest.run_by == "lane":
                    inside.enter_context(out.run_by("thread", together=False))
                elif nest.run_by == "worker":
                    out.line(f"const acc::Team acc_worker = {team}.worker();")
                    inside.enter_context(out.run_by("worker", together=True, team="acc_worker"))
                own = [c for c in nest.copies if self._lasts(c) and c not in pooled]
                kept = [Private(out, copy, nest.body) for copy in own]
                self.reduced = [private.bind() for private in kept]
                self.reduced = [private for private in kept if private.copy.op]
                self._loops(team)
                inside.close()
                names = dict(out.bindings.maps[0])
            out.pos = nest.loops[0].pos
            with out.scope(
                {k: v for k, v in names.items() if isinstance(k, ir.Var) and k not in out.bindings}
            ):
                for private in self.reduced:
                    private.combine(nest.run_by, "gang" in nest.levels, out.reductions)
                for private in pools:
                    private.combine("gang", True, out.reductions)
            if changes:
                out.barrier()
            self._finals()

    def _lasts(self, copy: Copy) -> bool:
        """Whether one copy serves all of a thread's iterations. In a tile they run together."""
        is_tiled = self.nest.grid is not None and self.nest.grid.tile != (1, 1)
        return bool(copy.op) or (copy.is_array and not is_tiled)

    def _if_reached(self, value: ir.Expr, otherwise: int) -> ir.Expr:
        """What stands inside an empty loop is not evaluated: it may not be readable."""
        if not (self.axes and may_trap(value) and isinstance(value.type, ir.Scalar | ir.Pointer)):
            return value
        runs = ir.binary(">", product(self.axes), 0)
        return ir.Conditional(
            runs, value, ir.cast(ir.integer(otherwise), value.type), type=value.type
        )

    def _set_up(self, loop: ir.Loop) -> None:
        """The declarations between this loop and the next."""
        for part in flattened(loop.body):
            if isinstance(part, ir.Declare) and part.init and part in self.nest.setup:
                guarded = ir.Declare(part.var, self._if_reached(part.init, 0), pos=part.pos)
                self.out.statement(guarded, self.nest.loops[0].body)

    def _axis(self, loop: ir.Loop) -> Axis:
        out, name = self.out, loop.var.name

        def held(word: str, value: ir.Expr) -> ir.Expr:
            value = self._if_reached(value, 1)
            plain = out.value(value)
            text = out.evaluated(value, plain)
            return out.constant(f"{name}_{word}", value if text == plain else text)

        first, step = held("first", start_of(loop)), held("step", step_of(loop))
        stop = stop_of(loop) if has_short_formula(loop) else held("stop", stop_of(loop))
        return Axis(loop, first, step, held("trips", trips_between(loop, first, stop, step)))

    def _loops(self, team: str) -> None:
        out, nest = self.out, self.nest
        if nest.grid and nest.grid.refill:
            refills.write(self, nest.grid.refill)
            return
        if nest.grid and out.on_gpu:
            GridWriter(self, nest.grid).write()
            return
        order = self.axes
        if nest.grid and nest.grid.suits_cpu:
            order = [self.axes[number] for number in nest.grid.order]
        dimension = nest.dimension - 1 if "gang" in nest.levels else "acc::NO_GANGS"
        among = {"gang": "gangs", "worker": "workers", "lane": "lanes"}[nest.run_by]
        mine, trip = out.fresh("mine"), out.fresh("trip")
        total = out.value(product(order))
        if nest.chunk is None:
            out.line(f"const acc::Range {mine} = acc::among_{among}({team}, {dimension}, {total});")
            self._range(order, mine, trip)
            return
        size = out.operand(
            out.constant("chunk", f"acc::max<acc::Long>({out.value(nest.chunk)}, 1)")
        )
        at = out.fresh("at")
        first, step = f"{team}.gang_id({dimension})", f"{team}.gangs({dimension})"
        with out.braces(
            f"for (acc::Long {at} = {first} * {size}; {at} < {total}; {at} += {step} * {size})"
        ):
            chunk = f"acc::among_{among}({team}, acc::NO_GANGS, acc::min({size}, {total} - {at}))"
            out.line(f"const acc::Range {mine} = {chunk}.from({at});")
            self._range(order, mine, trip)

    def _range(self, order: Sequence[Axis], mine: str, trip: str) -> None:
        out, nest = self.out, self.nest
        if not out.on_gpu and nest.run_by == "lane":
            self._runs(order, mine, trip)
            return
        # 32 bits are faster. Within a gang they hold one `int` loop's trips, or a constant count.
        trips = ir.constant_of(product(order))
        narrow = len(order) == 1 and order[0].loop.var.type == ir.INT
        narrow = "gang" not in nest.levels and (narrow or (trips is not None and trips < 2**31))
        type, cast = ("unsigned", "(unsigned)") if narrow else ("acc::Long", "")
        end, step = f"{cast}{mine}.end", f"{cast}{mine}.step"
        out.line(f"{type} {trip} = {mine}.first;")
        if nest.full_rounds:
            # The test leaves out the lane's own rank, so that all the lanes agree on it.
            tiles.write_full_rounds(self, trip, step, f"{end} + {cast}{mine}.first")
        if out.on_gpu:
            out.line("#pragma unroll 1")
        stride = f"{nest.unroll} * {step}" if nest.unroll > 1 else step
        with out.braces(f"for (; {trip} < {end}; {trip} += {stride})"):
            if nest.unroll > 1:
                tiles.write_unrolled(self, trip, step, end)
            else:
                self.iteration(self.decomposed(order, self.named(trip)))

    def _runs(self, order: Sequence[Axis], mine: str, trip: str) -> None:
        """Writes the innermost loop as a plain one, which a CPU's compiler can vectorise."""
        out, inner = self.out, order[-1]
        with out.braces(f"if ({mine}.first < {mine}.end)"):
            starts = self.decomposed(order, self.named(f"{mine}.first"))
            counters = {axis: out.fresh(f"{axis.loop.var.name}_at") for axis in order}
            for axis, counter in counters.items():
                out.line(f"acc::Long {counter} = {out.value(starts[axis.loop])};")
            with out.braces(f"for (acc::Long {trip} = {mine}.first; {trip} < {mine}.end;)"):
                trips = {axis.loop: self.named(counter) for axis, counter in counters.items()}
                left = out.value(ir.binary("-", inner.trips, trips[inner.loop]))
                count = out.constant("run", f"acc::min({mine}.end - {trip}, {left})")
                self._run(inner, trips, count)
                out.line(f"{trip} += {out.operand(count)}, {counters[inner]} = 0;")
                # Counting on costs less than dividing, where the innermost loop is short.
                for axis in reversed(order[1:-1]):
                    counter, end = counters[axis], out.operand(axis.trips)
                    out.line(f"if (++{counter} == {end}) {counter} = 0; else continue;")
                if len(order) > 1:
                    out.line(f"{counters[order[0]]}++;")

    def _run(self, inner: Axis, trips: dict[ir.Loop, ir.Expr], count: ir.Expr) -> None:
        out, begin = self.out, trips[inner.loop]
        type, at = inner.loop.var.type, out.fresh("at")
        direct = ir.constant_of(inner.step) == 1 and type in (ir.INT, ir.LONG)
        name = out.types.name(type) if direct else "acc::Long"
        first = inner.value(begin) if direct else begin
        end = out.fresh("end")
        out.line(f"const {name} {end} = {out.operand(first)} + {out.operand(count)};")
        self._simd()
        with out.braces(f"for ({name} {at} = {out.value(first)}; {at} < {end}; {at}++)"):
            own = ir.binary("-", self.named(at), inner.first) if direct else self.named(at)
            self.iteration(trips | {inner.loop: own}, {inner.loop: at} if direct else {})

    def _simd(self) -> None:
        clauses = []
        for private in self.reduced:
            op, type = private.copy.op, private.copy.target.type
            if op not in _SIMD or type not in (ir.INT, ir.LONG, ir.ULONG, ir.FLOAT, ir.DOUBLE):
                return
            clauses.append(f" reduction({_SIMD[op]}:{private.binding.text})")
        nest = self.nest
        own = {c.var for c in nest.copies} | declared_in(nest.body)
        carried = [
            v for v in self.out.effects(nest.body).writes - own if not isinstance(v.type, ir.Array)
        ]
        if nest.simd and not carried:
            self.out.line(f"#pragma omp simd{''.join(clauses)}")

    def named(self, text: str) -> ir.Expr:
        var = ir.Var(text, ir.LONG)
        self.out.bind(var, text)
        return ir.ref(var)

    def decomposed(self, axes: Sequence[Axis], number: ir.Expr) -> dict[ir.Loop, ir.Expr]:
        """Each loop's trip, from the number of an iteration of them all."""
        trips = {}
        for axis in reversed(axes[1:]):
            rest = self.out.constant("rest", ir.binary("/", number, axis.trips))
            own = ir.binary("-", number, ir.binary("*", rest, axis.trips))
            trips[axis.loop], number = self.out.constant(f"{axis.loop.var.name}_trip", own), rest
        return trips | {axis.loop: number for axis in axes[:1]}

    def enter(
        self, trips: dict[ir.Loop, ir.Expr], values: dict[ir.Loop, str] | None = None
    ) -> list[Private]:
        """Declares an iteration's loop variables and private copies."""
        out = self.out
        for axis in self.axes:
            var, name = axis.loop.var, out.fresh(axis.loop.var.name)
            value = (values or {}).get(axis.loop) or out.value(axis.value(trips[axis.loop]))
            out.line(f"{out.types.name(var.type)} {name} = {value};")
            out.bind(var, name)
        own = [copy for copy in self.nest.copies if not self._lasts(copy)]
        privates = [Private(out, copy, self.nest.body).bind() for copy in own]
        for private in (p for p in privates if p.copy.if_changed):
            private.before = out.fresh(f"{private.copy.var.name}_before")
            out.line(f"const auto {private.before} = {private.binding.text};")
        return privates

    def leave(self, trips: dict[ir.Loop, ir.Expr], privates: Sequence[Private]) -> None:
        out = self.out
        for private in privates:
            if private.before and private.original:
                own, old = private.binding.text, private.before
                # A NaN differs from itself, though nothing has changed it.
                changed = f"{own} != {old} && ({own} == {own} || {old} == {old})"
                with out.alone():
                    out.line(f"if ({changed}) {private.original.text} = {own};")
        wanted = [p for p in privates if p.copy.last and p.original and not p.before]
        if wanted:
            ends = [ir.binary("==", ir.binary("+", trips[a.loop], 1), a.trips) for a in self.axes]
            with out.braces(f"if ({' && '.join(map(out.operand, ends))})"), out.alone():
                for private in wanted:
                    assert private.original is not None
                    out.line(f"{private.original.text} = {private.binding.text};")

    def iteration(
        self, trips: dict[ir.Loop, ir.Expr], values: dict[ir.Loop, str] | None = None
    ) -> None:
        out = self.out
        privates = self.enter(trips, values)
        if any(private.copy.last for private in privates):
            with out.braces("do", " while (0);"):  # where `continue` goes
                out.block(self.nest.body)
            self.leave(trips, privates)
        else:
            out.block(self.nest.body)

    def _finals(self) -> None:
        for number, axis in enumerate(self.axes):
            if axis.loop in self.nest.finals and identity(axis.loop.var) in self.out.bindings:
                store: ir.Stmt = ir.assign(ir.ref(axis.loop.var), axis.value(axis.trips))
                if number:
                    store = ir.If(
                        ir.binary(">", product(self.axes[:number]), 0), ir.Block((store,))
                    )
                self.out.block(ir.Block((store,)))


def product(axes: Sequence[Axis]) -> ir.Expr:
    one: ir.Expr = ir.Const(1, type=ir.LONG)
    return reduce(lambda total, axis: ir.binary("*", total, axis.trips), axes, one)


def write(out: Statements, nest: Nest) -> None:
    NestWriter(out, nest).write()

"""A nest on a GPU's three-dimensional grid, with several iterations interleaved in each thread.

Iterations are independent, so a tile loads everything for a statement before it stores anything.
The loads then overlap in time, and the CUDA compiler drops those that neighbours have in common.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from ... import ir
from ...analysis.effects import root_of
from ...schedule.linking import identity
from ...schedule.loops import is_short
from ...schedule.plan import WARP, Grid
from ...schedule.tallies import array_of
from ..expressions import Binding

if TYPE_CHECKING:
    from .nests import Axis, NestWriter
    from .privates import Private
    from .statements import Statements

Names = dict[object, Binding]
Trips = dict[ir.Loop, ir.Expr]

_WIDEST_LOAD = 16  # bytes
_GUARD = object()  # among an iteration's names: the condition under which it runs, if there is one


def write_grid(writer: NestWriter, grid: Grid) -> None:
    out = writer.out
    *rest, x = (writer.axes[number] for number in grid.order)
    y = rest.pop() if rest else None
    wide, tall = grid.tile
    columns, rows = (f"(args.acc_tiled ? {size} : 1)" if size > 1 else "1" for size in grid.tile)
    outer: Trips = {}

    def at(column: str, row: str) -> Trips:
        return outer | {x.loop: writer.named(column)} | ({y.loop: writer.named(row)} if y else {})

    with ExitStack() as loops:

        def counting(name: str, first: str, end: str, step: str) -> str:
            name = out.fresh(name)
            head = f"for (acc::Long {name} = {first}; {name} < {end}; {name} += {step})"
            if y or grid.tile != (1, 1):
                out.line("#pragma unroll 1")
            loops.enter_context(out.braces(head))
            return name

        nx, ny, y0 = out.operand(x.trips), out.operand(y.trips) if y else "1", "0"
        stacked = "args.acc_tiled == 2" if grid.stacks else ""
        if rest:
            count = " * ".join(out.operand(axis.trips) for axis in rest)
            if stacked:
                z = counting(
                    "z", f"acc::first_plane({stacked})", count, f"acc::all_planes({stacked})"
                )
            else:
                z = counting("z", "blockIdx.z", count, "gridDim.z")
            outer = writer.decomposed(rest, writer.named(z))
        if y:
            layout = f"{rows}, {stacked}" if stacked else rows
            y0 = counting("y", f"acc::first_row({layout})", ny, f"acc::all_rows({layout})")
        first = f"acc::first_column({columns})" + (f" - {grid.shift}" if grid.shift else "")
        x0 = counting("x", first, nx, f"acc::all_columns({columns})")
        if grid.shift:
            out.line(f"if ({x0} < 0) continue;")
        if grid.tile != (1, 1):
            # A thread's columns lie a warp apart, so that each access of the warp is contiguous.
            last = f"({x0} + {WARP * (wide - 1)})", f"({y0} + {tall - 1})"
            fits = [
                f"{end} < {n}"
                for end, n, size in zip(last, (nx, ny), grid.tile, strict=True)
                if size > 1
            ]
            offsets = [
                {x: WARP * column} | ({y: row} if y else {})
                for row in range(tall)
                for column in range(wide)
            ]
            with _if_aligned(writer, "if", ["args.acc_tiled", *fits]):
                scopes, privates = _write_tile(writer, offsets, at(x0, y0))
                with out.scope(scopes[-1]):
                    writer.leave(at(*last), privates)
                out.line("continue;")
            if tall > 1:
                y0 = counting("y", y0, f"acc::min<acc::Long>({y0} + {rows}, {ny})", "1")
            if wide > 1:
                end = f"acc::min<acc::Long>({x0} + {WARP} * {columns}, {nx})"
                x0 = counting("x", x0, end, str(WARP))
        writer.iteration(at(x0, y0))


@contextmanager
def _if_aligned(writer: NestWriter, keyword: str, tests: Sequence[str]) -> Iterator[None]:
    """An `if` or a `while` that also tests whether the nest's structs can be loaded in one piece.

    A struct of four floats need only be aligned to 4 bytes, though it nearly always is to 16.
    """
    out, arrays = writer.out, _arrays_of_structs(writer)
    tests = [*tests, *(f"acc::is_aligned<{n}>({out.place(ir.ref(v))})" for v, n in arrays.items())]
    with out.braces(f"{keyword} ({' && '.join(tests)})"):
        for var, size in arrays.items():
            name, binding = out.fresh(var.name), out.bindings[identity(var)]
            out.line(f"const auto {name} = acc::aligned<{size}>({binding.text});")
            out.bind(var, name, binding.shared)
        yield


def _arrays_of_structs(writer: NestWriter) -> dict[ir.Var, int]:
    """Those in the device's memory that the nest leaves in place, each with its widest load."""
    out, nest, found = writer.out, writer.nest, {}
    done = out.effects(nest.loops[0])
    for index in ir.find(nest.body, ir.Index):
        var, size = array_of(index), ir.bytes_in(index.type)
        if not (var and size and (isinstance(index.type, ir.Struct) or ir.is_complex(index.type))):
            continue
        if isinstance(var.type, ir.Array):
            stays = out.is_shared(var)
        else:
            described = isinstance(var.type, ir.View) and var.type.descriptor
            stays = not (described or var.optional or out.is_shared(var) or var in done.writes)
        widest = math.gcd(size, _WIDEST_LOAD)
        if stays and identity(var) in out.bindings and widest > ir.align_of(index.type):
            found[var] = widest
    return found


def write_full_rounds(writer: NestWriter, trip: str, step: str, end: str) -> None:
    """A lane's iterations of one loop, a few at a time, for as long as every lane has that many."""
    out, (axis,), count = writer.out, writer.axes, writer.nest.unroll
    offsets = [{axis: f"{k} * (int){step}"} if k else {} for k in range(count)]
    out.line("#pragma unroll 1")
    with _if_aligned(writer, "while", [f"{trip} + {count} * {step} <= {end}"]):
        _write_tile(writer, offsets, {axis.loop: writer.named(trip)})
        out.line(f"{trip} += {count} * {step};")


def write_unrolled(writer: NestWriter, trip: str, step: str, end: str) -> None:
    """A lane's next few iterations of one loop, as many as there are.

    A loop of its own for the odd ones would wait for each load, and short rows have little else.
    """
    (axis,), count = writer.axes, writer.nest.unroll
    offsets = [{axis: f"{k} * (int){step}"} if k else {} for k in range(count)]
    guards = [f"{trip} + {k} * {step} < {end}" if k else "" for k in range(count)]
    _write_tile(writer, offsets, {axis.loop: writer.named(trip)}, guards)


def _write_tile(
    writer: NestWriter,
    offsets: Sequence[Mapping[Axis, int | str]],
    first: Trips,
    guards: Sequence[str] = (),
) -> tuple[list[Names], list[Private]]:
    """`offsets` has each iteration's distance in trips from the first, and `guards` whether it
    exists. The result is each one's names, and the last one's private scalars."""
    out = writer.out
    scopes: list[Names] = [{_GUARD: Binding(guard)} for guard in guards or [""] * len(offsets)]
    for scope, offset in zip(scopes, offsets, strict=True):
        values = {}
        for axis in writer.axes if scope is not scopes[0] else ():
            values[axis.loop] = scopes[0][identity(axis.loop.var)].text
            if offset.get(axis):
                step = "" if ir.constant_of(axis.step) == 1 else f" * {out.operand(axis.step)}"
                values[axis.loop] += f" + {offset[axis]}{step}"
        with out.scope(scope):
            privates = writer.enter(first, values)
    if writer.nest.grid:
        _relate(writer, offsets, scopes)
    _interleave(out, writer.nest.body, scopes)
    return scopes, privates


def _relate(
    writer: NestWriter, offsets: Sequence[Mapping[Axis, int | str]], scopes: Sequence[Names]
) -> None:
    """Notes how far each iteration's loop variables are from the first's, for `addresses.py`."""
    written = writer.out.effects(writer.nest.body).writes
    for axis in writer.axes:
        var, step = axis.loop.var, ir.constant_of(axis.step)
        if step is None or var.type not in (ir.INT, ir.LONG) or var in written:
            continue
        key, first = identity(var), ir.Var(var.name, var.type)
        writer.out.bind(first, scopes[0][key].text)
        for scope, offset in zip(scopes, offsets, strict=True):
            distance = int(offset.get(axis, 0)) * step
            scope[key] = scope[key]._replace(origin=(ir.ref(first), ir.integer(distance)))


def _interleave(out: Statements, block: ir.Block, scopes: Sequence[Names]) -> None:
    for statement in block.body:
        out.pos = statement.pos if statement.pos.line else out.pos
        match statement:
            case ir.Block():
                _interleave(out, statement, scopes)
            case ir.Loop():
                _loop(out, statement, scopes)
            case ir.Eval(ir.Assign(target) as store) if _is_plain_store(out, store):
                held = ir.Var("value", target.type)
                value = store.value
                if store.op:
                    value = ir.Binary(
                        store.op, target, value, type=ir.promoted(target.type, value.type)
                    )
                for step in (ir.Declare(held, value), ir.assign(target, ir.ref(held))):
                    _for_each(out, step, block, scopes)
            case ir.Atomic(ir.Index(_, subscripts) as target):
                # No load may pass an atomic, so those of the subscripts all come first.
                places = [ir.Var("at", subscript.type) for subscript in subscripts]
                for place, subscript in zip(places, subscripts, strict=True):
                    _for_each(out, ir.Declare(place, subscript), block, scopes)
                target = replace(target, subscripts=tuple(map(ir.ref, places)))
                _for_each(out, replace(statement, target=target), block, scopes)
            case _:
                _for_each(out, statement, block, scopes)


def _for_each(
    out: Statements, statement: ir.Stmt, block: ir.Block, scopes: Sequence[Names]
) -> None:
    for scope in scopes:
        with out.scope(scope):
            guard, rest = scope[_GUARD].text, statement
            if guard and isinstance(rest, ir.Declare):
                out.statement(ir.Declare(rest.var, None), block)
                if rest.init is None:
                    continue
                rest = ir.assign(ir.ref(rest.var), rest.init, rest.pos)
            with out.braces(f"if ({guard})") if guard else nullcontext():
                out.statement(rest, block)


def _is_plain_store(out: Statements, store: ir.Assign) -> bool:
    simple = all(
        isinstance(t, ir.Scalar) and not ir.is_complex(t) for t in (store.type, store.value.type)
    )
    in_memory = isinstance(store.target, ir.Index) or root_of(store.target)[1]
    return simple and in_memory and out.effects(store.target).pure and out.effects(store.value).pure


def _loop(out: Statements, loop: ir.Loop, scopes: Sequence[Names]) -> None:
    """Its bounds are the same for every iteration of the tile, so one loop serves them all."""
    with out.braces():
        counter = out.counter(loop)
        head = out.loop_head(loop, counter, out.stored(loop.start, loop.var.type))
        inner = [scope | {identity(loop.var): counter} for scope in scopes]
        nested = ir.find(loop, ir.Loop)
        if len(nested) <= 2 and all(map(is_short, nested)):  # a stencil's window
            out.line("#pragma unroll")
        elif len(nested) == 1:
            out.line("#pragma unroll 4")
        with out.braces(head):
            _interleave(out, loop.body, inner)
        for scope in scopes:
            if own := scope.get(identity(loop.var)):
                out.line(f"{own.text} = {counter.text};")

"""A nest on a GPU's three-dimensional grid, with several iterations interleaved in each thread.

Iterations are independent, so a tile loads everything for a statement before it stores anything.
The loads then overlap in time, and the CUDA compiler drops those that neighbours have in common.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from .. import ir
from ..analysis.effects import root_of
from ..schedule.linking import identity
from ..schedule.plan import Grid
from .expressions import Binding

if TYPE_CHECKING:
    from .nests import Axis, NestWriter
    from .statements import Statements

Names = dict[object, Binding]
Trips = dict[ir.Loop, ir.Expr]


def write_grid(writer: NestWriter, grid: Grid) -> None:
    out = writer.out
    *rest, x = (writer.axes[number] for number in grid.order)
    y = rest.pop() if rest else None
    wide, tall = grid.tile
    trips: dict[ir.Loop, ir.Expr] = {}
    x0, y0 = out.fresh("x"), out.fresh("y")
    nx, ny = out.operand(x.trips), out.operand(y.trips) if y else "1"
    columns, rows = (f"(args.acc_tiled ? {size} : 1)" if size > 1 else "1" for size in grid.tile)

    with ExitStack() as loops:
        if rest:
            z, count = out.fresh("z"), " * ".join(out.operand(axis.trips) for axis in rest)
            loops.enter_context(
                out.braces(f"for (acc::Long {z} = blockIdx.z; {z} < {count}; {z} += gridDim.z)")
            )
            trips = writer.decomposed(rest, writer.named(z))
        if y:
            first, step = (
                f"acc::Long(blockIdx.y * blockDim.y + threadIdx.y) * {rows}",
                f"gridDim.y * blockDim.y * {rows}",
            )
            loops.enter_context(
                out.braces(f"for (acc::Long {y0} = {first}; {y0} < {ny}; {y0} += {step})")
            )
        first = f"acc::Long(blockIdx.x) * (blockDim.x * {columns}) + threadIdx.x"
        step = f"acc::Long(gridDim.x) * (blockDim.x * {columns})"
        loops.enter_context(
            out.braces(f"for (acc::Long {x0} = {first}; {x0} < {nx}; {x0} += {step})")
        )

        def at(column: str, row: str) -> dict[ir.Loop, ir.Expr]:
            return (
                trips | {x.loop: writer.named(column)} | ({y.loop: writer.named(row)} if y else {})
            )

        if grid.tile == (1, 1):
            writer.iteration(at(x0, y0))
            return
        fits = [f"{x0} + {wide - 1} * blockDim.x < {nx}"] * (wide > 1) + [
            f"{y0} + {tall} <= {ny}"
        ] * (tall > 1)
        with out.braces(f"if (args.acc_tiled && {' && '.join(fits)})"):
            offsets = [
                {x: f"{column} * int(blockDim.x)" if column else ""}
                | ({y: str(row or "")} if y else {})
                for row in range(tall)
                for column in range(wide)
            ]
            last = at(f"({x0} + {wide - 1} * blockDim.x)", f"({y0} + {tall - 1})")
            _tile(writer, at(x0, y0), offsets, last)
        with out.braces("else"):
            column, row = out.fresh("x"), out.fresh("y")
            if tall > 1:
                loops.enter_context(inner := ExitStack())
                out.line("#pragma unroll 1")
                inner.enter_context(
                    out.braces(
                        f"for (acc::Long {row} = {y0}; {row} < acc::min({y0} + {rows}, acc::Long({ny})); {row}++)"
                    )
                )
            end = f"acc::min({x0} + {columns} * blockDim.x, acc::Long({nx}))"
            out.line("#pragma unroll 1")
            with out.braces(
                f"for (acc::Long {column} = {x0}; {column} < {end}; {column} += blockDim.x)"
            ):
                writer.iteration(at(column, row if tall > 1 else y0))
            if tall > 1:
                inner.close()


def _tile(
    writer: NestWriter, first: Trips, offsets: Sequence[dict[Axis, str]], last: Trips
) -> None:
    """`offsets` has each iteration's distance in trips from the first."""
    out = writer.out
    scopes: list[Names] = [{} for _ in offsets]
    for scope, offset in zip(scopes, offsets, strict=True):
        values = {}
        for axis in writer.axes if scopes[0] else ():
            values[axis.loop] = scopes[0][identity(axis.loop.var)].text
            if offset.get(axis):
                step = "" if ir.constant_of(axis.step) == 1 else f" * {out.operand(axis.step)}"
                values[axis.loop] += f" + {offset[axis]}{step}"
        with out.scope(scope):
            privates = writer.enter(first, values)
    _interleave(out, writer.nest.body, scopes)
    with out.scope(scopes[-1]):
        writer.leave(last, privates)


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
            case _:
                _for_each(out, statement, block, scopes)


def _for_each(
    out: Statements, statement: ir.Stmt, block: ir.Block, scopes: Sequence[Names]
) -> None:
    for scope in scopes:
        with out.scope(scope):
            out.statement(statement, block)


def _is_plain_store(out: Statements, store: ir.Assign) -> bool:
    simple = all(
        isinstance(t, ir.Scalar) and not ir.is_complex(t) for t in (store.type, store.value.type)
    )
    in_memory = isinstance(store.target, ir.Index) or root_of(store.target)[1]
    return simple and in_memory and out.effects(store.target).pure and out.effects(store.value).pure


def _loop(out: Statements, loop: ir.Loop, scopes: Sequence[Names]) -> None:
    """Its bounds are the same for every iteration of the tile, so one loop serves them all."""
    with out.braces():
        counter = out.variable(loop.var.name, loop.var.type, shared=False)
        head = out.loop_head(loop, counter, out.stored(loop.start, loop.var.type))
        inner = [scope | {identity(loop.var): counter} for scope in scopes]
        if not ir.find(loop.body, ir.Loop):
            out.line("#pragma unroll 4")
        with out.braces(head):
            _interleave(out, loop.body, inner)
        for scope in scopes:
            if own := scope.get(identity(loop.var)):
                out.line(f"{own.text} = {counter.text};")

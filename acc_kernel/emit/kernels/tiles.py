"""Tiles: several iterations of a nest, interleaved in one thread of a GPU.

Iterations are independent, so a tile loads everything for a statement before it stores anything.
The loads then overlap in time, and the CUDA compiler drops those that neighbours have in common.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from ... import ir
from ...analysis.effects import root_of
from ...ir.loops import unbraced
from ...ir.trips import trips_of
from ...schedule.linking import identity
from ...schedule.loops import is_short, is_sliding, without_continues
from ...schedule.memory import array_of
from ...schedule.plan import Nest
from ...schedule.tiling import own_arrays
from ..expressions import Binding
from . import atomics
from .addresses import index_defined_by
from .alignment import if_aligned, widely_loaded

if TYPE_CHECKING:
    from .nests import Axis, NestWriter
    from .privates import Private
    from .statements import Statements

Names = dict[object, Binding]
Trips = dict[ir.Loop, ir.Expr]

_TAP_NODES = 24  # in the body of a loop that is cheap enough to write out 64 times
_GUARD = object()  # among an iteration's names: the condition under which it runs, if there is one


def unguarded(names: Names) -> Names:
    """The names of an iteration that surely runs."""
    return names | {_GUARD: Binding("")}


def write_full_rounds(writer: NestWriter, trip: str, step: str, end: str) -> None:
    """A lane's iterations of one loop, a few at a time, for as long as every lane has that many."""
    out, (axis,), count = writer.out, writer.axes, writer.nest.unroll
    offsets = [{axis: f"{k} * (int){step}"} if k else {} for k in range(count)]
    out.line("#pragma unroll 1")
    arrays = widely_loaded(out, axis.loop)
    with if_aligned(out, arrays, "while", [f"{trip} + {count} * {step} <= {end}"]):
        write_tile(writer, offsets, {axis.loop: writer.named(trip)})
        out.line(f"{trip} += {count} * {step};")


def write_unrolled(writer: NestWriter, trip: str, step: str, end: str) -> None:
    """A lane's next few iterations of one loop, as many as there are.

    A loop of its own for the odd ones would wait for each load, and short rows have little else.
    """
    (axis,), count = writer.axes, writer.nest.unroll
    offsets = [{axis: f"{k} * (int){step}"} if k else {} for k in range(count)]
    guards = [f"{trip} + {k} * {step} < {end}" if k else "" for k in range(count)]
    write_tile(writer, offsets, {axis.loop: writer.named(trip)}, guards)


def write_tile(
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
    interior = writer.nest.grid and writer.nest.grid.interior
    body = without_continues(interior.body if interior else writer.nest.body)
    interleave(out, replace(writer.nest, body=body), body, scopes)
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


def _note_definition(
    out: Statements, nest: Nest, statement: ir.Stmt, scopes: Sequence[Names]
) -> None:
    """Notes for `addresses.py` what an index such as `at = i*n + j` equals, if it stays so."""
    found = index_defined_by(statement, nest.body, out.effects)
    if found is None or (key := identity(found[0])) not in scopes[0]:
        return
    if _is_position(out, nest, found[1], scopes[0]):
        for scope in scopes:
            scope[key] = scope[key]._replace(definition=found[1])


def _is_position(out: Statements, nest: Nest, value: ir.Expr, scope: Names) -> bool:
    """Whether it is worked out from the loops' variables and from what the nest never changes."""
    done, changed = out.effects(value), out.effects(nest.body).writes
    loads = any(isinstance(node, ir.Index | ir.Call) for node in ir.walk(value))
    with out.scope(scope):
        bindings = {var: out.bindings[identity(var)] for var in ir.free_variables(value)}
    return (done.pure and not (loads or done.reads_through)) and all(
        not binding.shared and (var not in changed or binding.definition or binding.origin)
        for var, binding in bindings.items()
    )


def interleave(out: Statements, nest: Nest, block: ir.Block, scopes: Sequence[Names]) -> None:
    """Writes each statement for all the iterations, whose names are in `scopes`."""
    # All the tile's iterations update one copy of these, so each must finish before the next.
    reduced = {copy.var for copy in nest.copies if copy.op}
    for written in block.body:
        out.pos = written.pos if written.pos.line else out.pos
        match statement := out.pooled.get(written, written):
            case ir.Block():
                interleave(out, nest, statement, scopes)
            case ir.Loop() if not own_arrays(nest):
                _loop(out, nest, statement, scopes)
            case ir.Eval(ir.Assign(target) as store) if (
                _is_plain_store(out, store) and root_of(target)[0] not in reduced
            ):
                held = ir.Var("value", target.type)
                value = store.value
                if store.op:
                    value = ir.Binary(
                        store.op, target, value, type=ir.promoted(target.type, value.type)
                    )
                for step in (ir.Declare(held, value), ir.assign(target, ir.ref(held))):
                    _for_each(out, step, block, scopes)
            case ir.If() if nest.grid and _tests_position(out, nest, statement, scopes[0]):
                _branch(out, nest, statement, block, scopes)
            case ir.If(test) if _is_worth_testing_first(out, statement, reduced):
                held = ir.Var("test", ir.BOOL)
                _for_each(out, ir.Declare(held, ir.cast(test, ir.BOOL)), block, scopes)
                _for_each(out, replace(statement, condition=ir.ref(held)), block, scopes)
            case ir.Atomic(ir.Index(_, subscripts) as target):
                # No load may pass an atomic, so those of the subscripts all come first.
                places = [ir.Var("at", subscript.type) for subscript in subscripts]
                for place, subscript in zip(places, subscripts, strict=True):
                    _for_each(out, ir.Declare(place, subscript), block, scopes)
                target = replace(target, subscripts=tuple(map(ir.ref, places)))
                _atomics(out, replace(statement, target=target), block, scopes)
            case _:
                _for_each(out, statement, block, scopes)
                if nest.grid:
                    _note_definition(out, nest, statement, scopes)


def _atomics(out: Statements, atomic: ir.Atomic, block: ir.Block, scopes: Sequence[Names]) -> None:
    """One test serves a whole tile, of whether its elements are in the gang's copy of a table."""
    array = array_of(atomic.target)
    tally = array and out.tallies.get(identity(array))
    if not tally or any(scope[_GUARD].text for scope in scopes):
        _for_each(out, atomic, block, scopes)
        return
    tests = []
    for scope in scopes:
        with out.scope(scope):
            tests.append(f"{tally}.holds({out.address(atomic.target)})")
    with out.braces(f"if ({' & '.join(tests)})"):
        for scope in scopes:
            with out.scope(scope):
                atomics.write(out, atomic, is_held=True)
    with out.braces("else"):
        _for_each(out, atomic, block, scopes)


def _tests_position(out: Statements, nest: Nest, choice: ir.If, scope: Names) -> bool:
    """Whether it is like the test for an edge, which most tiles answer with one voice."""
    return bool(ir.find(choice, ir.Index)) and _is_position(out, nest, choice.condition, scope)


def _branch(
    out: Statements, nest: Nest, choice: ir.If, block: ir.Block, scopes: Sequence[Names]
) -> None:
    """Goes on interleaving in the longest branch, if all the tile's iterations take that."""
    tests, usual = [], ir.Block((choice,))
    while isinstance(step := unbraced(usual), ir.If) and _tests_position(
        out, nest, step, scopes[0]
    ):
        usual, sign = step.then, ""
        if step.otherwise and len(ir.walk(step.otherwise)) > len(ir.walk(usual)):
            usual, sign = step.otherwise, "!"
        for scope in scopes:
            with out.scope(scope):
                tests.append(sign + out.truth(step.condition))
    with out.braces(f"if ({' && '.join(tests)})"):
        interleave(out, nest, usual, [dict(scope) for scope in scopes])
    with out.braces("else"):
        _for_each(out, choice, block, scopes)


def _is_worth_testing_first(out: Statements, choice: ir.If, reduced: Set[ir.Var]) -> bool:
    """Whether its condition has loads, which would wait for the last iteration's branch."""
    done = out.effects(choice.condition)
    return (
        done.pure and reduced.isdisjoint(done.reads) and bool(ir.find(choice.condition, ir.Index))
    )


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


def _loop(out: Statements, nest: Nest, loop: ir.Loop, scopes: Sequence[Names]) -> None:
    """Its bounds are the same for every iteration of the tile, so one loop serves them all."""
    with out.braces():
        counter = out.counter(loop)
        head = out.loop_head(loop, counter, out.stored(loop.start, loop.var.type))
        inner = [scope | {identity(loop.var): counter} for scope in scopes]
        nested = ir.find(loop, ir.Loop)
        if len(nested) <= 2 and all(map(is_short, nested)):  # a stencil's window
            out.line("#pragma unroll")
        elif len(nested) == 1:
            out.line(f"#pragma unroll {_trips_in_a_round(nest, loop)}")
        with out.braces(head):
            interleave(out, nest, loop.body, inner)
        for scope in scopes:
            if own := scope.get(identity(loop.var)):
                out.line(f"{own.text} = {counter.text};")


def _trips_in_a_round(nest: Nest, loop: ir.Loop) -> int:
    """A filter's neighbouring results share their loads only within one round of its loop."""
    slides = any(is_sliding(index, nest.loops[0]) for index in ir.find(loop, ir.Index))
    if not (slides and nest.grid and nest.grid.adjacent):
        return 4
    is_counted = ir.constant_of(trips_of(loop)) is not None
    return 64 if is_counted and len(ir.walk(loop.body)) <= _TAP_NODES else 16

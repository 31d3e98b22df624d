"""Atomic statements: one instruction where the hardware has it, else compare and swap."""

from __future__ import annotations

from ... import ir
from ...diagnostics import refuse
from ...schedule.linking import identity
from ...schedule.memory import array_of
from ...schedule.tallies import simple_update
from .function import Function
from .privates import OPERATORS


def write(out: Function, atomic: ir.Atomic, is_held: bool = False) -> None:
    """`is_held` says that the gang's copy of a table is known to hold the element."""
    if ir.bits_of(atomic.target):
        raise refuse(
            atomic.pos, "A bit field cannot be the target of `atomic`. Use a whole integer."
        )
    type, place = atomic.target.type, out.address(atomic.target)
    name, array = out.types.name(type), array_of(atomic.target)
    with out.braces():
        old = out.fresh("old")
        if atomic.value is None:
            call = f"acc::atomic_read({place})"
        elif simple := simple_update(atomic):
            tally = array and out.tallies.get(identity(array))
            update = f"{tally}.{'update_own' if is_held else 'update'}" if tally else "acc::atomic"
            call = f"{update}({OPERATORS[simple[0]]}, {place}, ({name}){out.operand(simple[1])})"
        out.bind(atomic.old, old)
        new = atomic.value and _with_operands_held(
            out, atomic.value, atomic.old, hold=not simple_update(atomic) or atomic.captures_new
        )
        if new and not simple_update(atomic):
            change = f"[&]({name} {old}) -> {name} {{ return {out.stored(new, type)}; }}"
            call = f"acc::atomic_update({place}, {change})"
        out.line(f"{name} {old} = {call};" if atomic.capture else f"{call};")
        if atomic.capture:
            kept = new if new and atomic.captures_new else ir.ref(atomic.old)
            out.line(f"{out.place(atomic.capture)} = {out.stored(kept, atomic.capture.type)};")


def _with_operands_held(out: Function, expr: ir.Expr, old: ir.Var, hold: bool) -> ir.Expr:
    """The update may be tried many times, and must see the same operands each time."""
    if not hold or isinstance(expr, ir.Const) or expr == ir.ref(old):
        return expr
    if old in ir.free_variables(expr):
        if isinstance(expr, ir.Binary | ir.Cast | ir.Unary | ir.Intrinsic):
            return ir.map_children(expr, lambda child: _with_operands_held(out, child, old, hold))
        return expr
    held = ir.Var("operand", expr.type)
    out.bindings[held] = out.variable(held.name, held.type, shared=False)
    out.line(f"{out.place(ir.ref(held))} = {out.stored(expr, expr.type)};")
    return ir.ref(held)
